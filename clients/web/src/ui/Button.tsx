import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import { classes } from './classes';

const VARIANTS = {
  primary: 'bg-accent text-white shadow-xs enabled:hover:brightness-110',
  secondary: 'border border-line-strong bg-raised text-ink shadow-xs enabled:hover:bg-sunken',
  ghost: 'text-muted enabled:hover:bg-hover enabled:hover:text-ink',
  danger: 'bg-danger-solid text-white shadow-xs enabled:hover:brightness-110',
};

const SIZES = { small: 'h-7 gap-1.5 px-2.5 text-[13px] [&>svg]:size-3.5', medium: 'h-9.5 gap-2 px-3.5' };

type ButtonProps = ComponentProps<'button'> & {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
  busy?: boolean;
};

export function Button(props: ButtonProps) {
  const { variant = 'secondary', size = 'medium', icon: Icon, busy, disabled, className, children, ...rest } = props;
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={classes(
        'inline-flex shrink-0 items-center justify-center rounded-lg font-medium whitespace-nowrap transition disabled:opacity-60',
        VARIANTS[variant],
        SIZES[size],
        className,
      )}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<'button'> & { label: string; icon: LucideIcon };

export function IconButton({ label, icon: Icon, className, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={classes(
        'inline-flex size-7 shrink-0 items-center justify-center rounded-md text-muted transition pointer-coarse:size-9',
        'enabled:hover:bg-hover enabled:hover:text-ink disabled:opacity-40',
        'aria-pressed:bg-accent-soft! aria-pressed:text-accent-ink!',
        className,
      )}
      {...rest}
    >
      <Icon />
    </button>
  );
}
