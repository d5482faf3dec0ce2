import { Hash } from 'lucide-react';
import type { Channel } from '@/api/types';
import { useIsAdmin } from '@/features/session/session';
import { Guide } from './Guide';

/** What stands above a channel's first message. */
export function ChannelIntro({ channel }: { channel: Channel }) {
  const admin = useIsAdmin();
  return (
    <div className="px-5 pt-8">
      <span className="flex size-11 items-center justify-center rounded-xl bg-accent-soft text-accent-ink">
        <Hash className="size-5.5" />
      </span>
      <h2 className="mt-3 text-xl font-semibold tracking-tight wrap-anywhere">Welcome to #{channel.name}</h2>
      <p className="mt-1 text-muted">Talk here, write documents together, and mention an agent to put it to work.</p>
      {admin && channel.name === 'general' && <Guide channel={channel} />}
    </div>
  );
}
