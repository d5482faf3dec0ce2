import { Info } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Message } from '@/api/types';
import { MemberAvatar } from '@/features/members/MemberAvatar';
import { useSession } from '@/features/session/session';
import { Badge } from '@/ui/Badge';
import { classes } from '@/ui/classes';
import { formatMoment, formatTime } from '@/ui/dates';
import { Detail } from '@/ui/Detail';
import { Markdown } from './Markdown';
import type { Room } from './room';
import type { Outgoing } from './timeline';

type RowProps = {
  author: Pick<Message['author'], 'id' | 'kind' | 'name'>;
  /** Whether it goes on from a row by the same author, and so needs no name. */
  continues?: boolean;
  note?: ReactNode;
  children: ReactNode;
};

export function Row({ author, continues, note, children }: RowProps) {
  return (
    <article aria-label={author.name} className={classes('flex gap-3 px-5 py-1 hover:bg-hover', !continues && 'mt-2')}>
      <div className="w-8 shrink-0 pt-0.5">{!continues && <MemberAvatar member={author} size="large" />}</div>
      <div className="min-w-0 flex-1">
        {!continues && (
          <div className="flex items-center gap-2">
            <span className="truncate font-semibold">{author.name}</span>
            {author.kind === 'agent' && <Badge>Agent</Badge>}
            <span className="shrink-0 text-xs text-faint">{note}</span>
          </div>
        )}
        {children}
      </div>
    </article>
  );
}

export const MessageRow = memo(function MessageRow({ message, continues }: { message: Message; continues: boolean }) {
  const time = (
    <time dateTime={message.created_at} title={formatMoment(message.created_at)}>
      {formatTime(message.created_at)}
    </time>
  );
  return (
    <Row author={message.author} continues={continues} note={time}>
      {message.kind === 'notice' ? (
        <div role="note" aria-label="Notice from Plenum" className="mt-1 flex gap-2.5 rounded-lg border bg-sunken p-3">
          <Info className="mt-0.75 text-muted" />
          <Markdown text={message.text} />
        </div>
      ) : (
        <Markdown text={message.text} />
      )}
    </Row>
  );
});

export function OutgoingRow({ room, message, continues }: { room: Room; message: Outgoing; continues: boolean }) {
  return (
    <Row author={useSession().member} continues={continues} note={!message.error && 'Sending…'}>
      <div className="text-faint">
        <Markdown text={message.text} />
      </div>
      {message.error && (
        <p role="alert" className="mt-0.5 text-[13px] text-danger">
          Not sent. <Detail text={message.error} />{' '}
          <button type="button" className="link mr-2" onClick={() => room.resend(message)}>
            Retry
          </button>
          <button type="button" className="link" onClick={() => room.discard(message)}>
            Discard
          </button>
        </p>
      )}
    </Row>
  );
}
