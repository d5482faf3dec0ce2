import { CircleAlert, CloudCheck, CloudOff, CloudUpload } from 'lucide-react';
import { classes } from '@/ui/classes';
import { useStore } from '@/ui/store';
import type { LiveDocument } from './sync/LiveDocument';

const LOOKS = {
  saving: { label: 'Saving…', icon: CloudUpload, tone: 'text-faint' },
  saved: { label: 'Saved', icon: CloudCheck, tone: 'text-faint' },
  offline: { label: 'Offline', icon: CloudOff, tone: 'bg-warning-soft font-medium text-warning' },
  refused: { label: 'Refused', icon: CircleAlert, tone: 'bg-danger-soft font-medium text-danger' },
};

export function SaveStatus({ live }: { live: LiveDocument }) {
  const state = useStore(live.saveState);
  const loaded = useStore(live.loaded);
  const { label, icon: Icon, tone } = LOOKS[state];
  return (
    <div
      role="status"
      aria-label="Save state"
      // It changes with every key, which is too often to speak. Trouble has an alert of its own.
      aria-live="off"
      data-save-state={state}
      className={classes('flex h-7 shrink-0 items-center gap-1.5 rounded-md px-2 text-[13px]', tone)}
    >
      <Icon />
      {/* A fixed width keeps the header still as the label changes. */}
      <span className="min-w-13">{state === 'saving' && !loaded ? 'Opening…' : label}</span>
    </div>
  );
}
