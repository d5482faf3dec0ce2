// What a view shows in place of its content.

import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, CloudOff, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Failure } from '@/api/failure';
import { Button } from './Button';
import { classes } from './classes';
import { Detail } from './Detail';

export function Loading({ what, className = 'p-5' }: { what: string; className?: string }) {
  return (
    <div aria-busy className={classes('w-full animate-appear-late space-y-3', className)}>
      <span className="sr-only">Loading {what}…</span>
      {['w-2/5', 'w-4/5', 'w-3/5'].map((width) => (
        <div key={width} className={classes('h-3.5 animate-pulse rounded bg-selected', width)} />
      ))}
    </div>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; action?: ReactNode; children: ReactNode };

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center px-6 py-10 text-center">
      <span className="mb-3 flex size-10 items-center justify-center rounded-xl bg-selected text-muted">
        <Icon className="size-5" />
      </span>
      <p className="font-semibold">{title}</p>
      <p className="mt-1 wrap-anywhere text-muted">{children}</p>
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

export function Failed({ what, error, onRetry }: { what: string; error: unknown; onRetry: () => unknown }) {
  const failure = Failure.from(error);
  return (
    <div role="alert" className="flex flex-1">
      <Empty
        icon={failure.code === 'unreachable' ? CloudOff : CircleAlert}
        title={`Couldn’t load ${what}`}
        action={<Button onClick={onRetry}>Try again</Button>}
      >
        <Detail text={failure.message} />
      </Empty>
    </div>
  );
}

type LoadedProps<T> = { what: string; query: UseQueryResult<T>; children: (data: T) => ReactNode };

/** A query's data. What has loaded once stays on screen when a refresh fails. */
export function Loaded<T>({ what, query, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  if (query.errorUpdateCount === 0) return <Loading what={what} />;
  // The library clears the error during each new attempt, and the view should not flicker meanwhile.
  return <Failed what={what} error={query.error ?? Failure.unreachable()} onRetry={() => query.refetch()} />;
}

export function OfflineBanner({ children }: { children: ReactNode }) {
  return (
    <div role="alert" className="flex gap-2 border-b bg-warning-soft px-4 py-1.5 text-[13px]/5 text-warning">
      <CloudOff className="mt-0.5" />
      <p>{children}</p>
    </div>
  );
}
