import { type LucideIcon, Menu } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '@/ui/Button';
import { overlay } from './overlay';

export function PageHeader({
  icon: Icon,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <header className="flex h-13 shrink-0 items-center gap-1.5 border-b px-3 md:pl-5">
      <IconButton label="Open sidebar" icon={Menu} className="md:hidden" onClick={() => overlay.set('sidebar')} />
      {Icon && <Icon className="text-faint" />}
      <h1 className="mr-auto truncate text-[15px] font-semibold">{title}</h1>
      {children}
    </header>
  );
}
