import type { UseQueryResult } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Loading } from '@/ui/states';
import { closeOverlay } from './overlay';

export const SIDEBAR_ROW = 'flex h-7.5 w-full items-center gap-2 rounded-md px-2 text-muted pointer-coarse:h-10';

type SectionProps<T> = {
  title: string;
  query: UseQueryResult<T[]>;
  empty?: string;
  actions?: ReactNode;
  children: (item: T) => ReactNode;
};

export function SidebarSection<T extends { id: string }>({ title, query, empty, actions, children }: SectionProps<T>) {
  return (
    <section>
      <div className="flex min-h-7 items-center pl-2">
        <h2 className="mr-auto text-xs font-medium text-faint">{title}</h2>
        {actions}
      </div>
      {query.isPending && <Loading what={title.toLowerCase()} className="p-2" />}
      {query.isLoadingError && (
        <p className="px-2 py-1 text-[13px] text-faint">
          Couldn’t load these.{' '}
          <button type="button" className="link" onClick={() => query.refetch()}>
            Try again
          </button>
        </p>
      )}
      {query.data?.length === 0 && <p className="px-2 py-1 text-[13px] text-faint">{empty}</p>}
      <ul aria-label={title} className="space-y-px">
        {query.data?.map((item) => (
          <li key={item.id}>{children(item)}</li>
        ))}
      </ul>
    </section>
  );
}

type LinkProps = { href: string; icon: LucideIcon; label: string; current: boolean; children?: ReactNode };

export function SidebarLink({ href, icon: Icon, label, current, children }: LinkProps) {
  return (
    <Link
      href={href}
      aria-current={current ? 'page' : undefined}
      className={`${SIDEBAR_ROW} hover:bg-hover aria-[current]:bg-selected aria-[current]:font-medium aria-[current]:text-ink`}
      onClick={closeOverlay}
    >
      <Icon className="text-faint" />
      <span className="mr-auto truncate">{label}</span>
      {children}
    </Link>
  );
}
