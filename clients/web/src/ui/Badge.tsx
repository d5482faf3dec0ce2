import type { ReactNode } from 'react';

export function Badge({ children }: { children: ReactNode }) {
  return <span className="shrink-0 rounded bg-selected px-1.5 text-[11px]/4.5 font-medium text-muted">{children}</span>;
}
