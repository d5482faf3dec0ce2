import { ChevronDown } from 'lucide-react';
import type { ComponentProps } from 'react';

export function Select(props: ComponentProps<'select'>) {
  return (
    <div className="relative flex items-center">
      <select className="control appearance-none pr-9" {...props} />
      <ChevronDown className="pointer-events-none absolute right-3 text-muted" />
    </div>
  );
}
