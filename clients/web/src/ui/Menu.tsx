import * as Primitive from '@radix-ui/react-dropdown-menu';
import { Check, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

const ITEM =
  'flex h-8 cursor-pointer items-center gap-2.5 rounded-md px-2 outline-none select-none data-disabled:opacity-50 data-highlighted:bg-selected';

type MenuProps = Primitive.DropdownMenuContentProps & { trigger: ReactNode };

export function Menu({ trigger, ...content }: MenuProps) {
  return (
    <Primitive.Root modal={false}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          align="start"
          sideOffset={6}
          collisionPadding={8}
          className="floating max-h-(--radix-dropdown-menu-content-available-height) max-w-80 min-w-52 overflow-y-auto p-1"
          {...content}
        />
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export function MenuItem({ icon: Icon, children, ...rest }: Primitive.DropdownMenuItemProps & { icon: LucideIcon }) {
  return (
    <Primitive.Item className={ITEM} {...rest}>
      <Icon className="text-muted" />
      <span className="truncate">{children}</span>
    </Primitive.Item>
  );
}

type ChoicesProps<T> = {
  label: string;
  choices: readonly T[];
  chosen: T | undefined;
  onChoose: (choice: T) => void;
};

export function MenuChoices<T extends { label: string; icon: LucideIcon }>(props: ChoicesProps<T>) {
  return (
    <Primitive.RadioGroup aria-label={props.label} value={props.chosen?.label}>
      <Primitive.Label className="px-2 py-1 text-xs font-medium text-faint">{props.label}</Primitive.Label>
      {props.choices.map((choice) => (
        <Primitive.RadioItem
          key={choice.label}
          value={choice.label}
          className={ITEM}
          onSelect={() => props.onChoose(choice)}
        >
          <choice.icon className="text-muted" />
          {choice.label}
          <Primitive.ItemIndicator className="ml-auto">
            <Check />
          </Primitive.ItemIndicator>
        </Primitive.RadioItem>
      ))}
    </Primitive.RadioGroup>
  );
}

export function MenuSeparator() {
  return <Primitive.Separator className="-mx-1 my-1 border-t" />;
}
