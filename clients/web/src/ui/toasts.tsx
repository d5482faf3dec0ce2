import { CircleAlert, Info, X } from 'lucide-react';
import { Failure } from '@/api/failure';
import { IconButton } from './Button';
import { Detail } from './Detail';
import { Store, useStore } from './store';

type Toast = { text: string; failed: boolean };

const toasts = new Store<Toast[]>([]);

function show(toast: Toast, milliseconds: number) {
  toasts.update((shown) => [...shown.filter(({ text }) => text !== toast.text), toast]);
  setTimeout(() => dismiss(toast), milliseconds);
}

function dismiss(toast: Toast) {
  toasts.update((shown) => shown.filter((other) => other !== toast));
}

export const notify = (text: string) => show({ text, failed: false }, 3000);

/** Reports a failed action that has no form to show it in. */
export const notifyFailure = (error: unknown) => show({ text: Failure.from(error).message, failed: true }, 8000);

export function Toasts() {
  return (
    <div aria-live="polite" className="pointer-events-none fixed inset-x-4 top-1 z-60 flex flex-col items-center gap-2">
      {useStore(toasts).map((toast) => (
        <div key={toast.text} className="floating pointer-events-auto flex max-w-md items-center gap-2.5 p-2 pl-3.5">
          {toast.failed ? <CircleAlert className="text-danger" /> : <Info className="text-muted" />}
          <p className="min-w-0 wrap-anywhere">
            <Detail text={toast.text} />
          </p>
          <IconButton label="Dismiss" icon={X} onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
