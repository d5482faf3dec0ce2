import { Bot } from 'lucide-react';
import { classes } from './classes';

const SIZES = {
  small: 'size-5 text-[10px] [&>svg]:size-3.5',
  medium: 'size-6.5 text-xs',
  large: 'size-8 text-[13px] [&>svg]:size-4.5',
};

export type AvatarSize = keyof typeof SIZES;

/** People are round and agents are square. It is decoration: a name always goes with it. */
export function Avatar(props: { name: string; color: string; agent: boolean; size: AvatarSize }) {
  const [initial] = props.name.trim();
  return (
    <span
      aria-hidden
      style={{ backgroundColor: props.color }}
      className={classes(
        'flex shrink-0 items-center justify-center font-semibold text-white uppercase select-none',
        props.agent ? 'rounded-[28%]' : 'rounded-full',
        SIZES[props.size],
      )}
    >
      {props.agent ? <Bot /> : initial}
    </span>
  );
}
