import type { ReactNode } from 'react';

type SectionProps = { title: string; description: ReactNode; action?: ReactNode; children: ReactNode };

export function Section({ title, description, action, children }: SectionProps) {
  return (
    <section className="mt-8">
      <div className="mb-4 flex flex-wrap items-end gap-x-6 gap-y-3">
        <div className="min-w-60 flex-1">
          <h2 className="text-base font-semibold">{title}</h2>
          <p className="mt-0.5 text-muted">{description}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

type RowsProps<T> = { label: string; items: T[]; empty?: string; children: (item: T) => ReactNode };

export function Rows<T extends { id: string }>({ label, items, empty, children }: RowsProps<T>) {
  if (items.length === 0) {
    return <p className="rounded-xl border border-dashed border-line-strong p-6 text-center text-muted">{empty}</p>;
  }
  return (
    <ul aria-label={label} className="divide-y rounded-xl border">
      {items.map((item) => (
        <li key={item.id}>{children(item)}</li>
      ))}
    </ul>
  );
}

type RowProps = { picture: ReactNode; title: ReactNode; detail: string; children?: ReactNode };

export function Row({ picture, title, detail, children }: RowProps) {
  return (
    <div className="flex items-center gap-3 py-3 pr-3 pl-4">
      <span className="flex size-8 shrink-0 items-center justify-center rounded-lg text-muted has-[>svg]:bg-selected">
        {picture}
      </span>
      <div className="min-w-0 flex-1">
        <p className="flex flex-wrap items-center gap-x-2 font-medium wrap-anywhere">{title}</p>
        <p className="line-clamp-2 text-[13px] wrap-anywhere text-faint">{detail}</p>
      </div>
      <div className="flex items-center">{children}</div>
    </div>
  );
}
