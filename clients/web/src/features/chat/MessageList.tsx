import { Fragment } from 'react';
import type { Message, Run } from '@/api/types';
import { useSession } from '@/features/session/session';
import { formatDay, sameDay } from '@/ui/dates';
import { useStore } from '@/ui/store';
import { MessageRow, OutgoingRow } from './MessageRow';
import type { Room } from './room';
import { ActiveRunRow, UnfinishedRunRow } from './RunRow';
import { isActive } from './timeline';

const PAUSE_MILLISECONDS = 5 * 60_000;

export function MessageList({ room }: { room: Room }) {
  const me = useSession().member.id;
  const { messages, outgoing, runs, drafts } = useStore(room.timeline);
  const inOrder = Object.values(runs).sort((one, other) => (one.id < other.id ? -1 : 1));

  const unfinished = new Map<string, Run[]>();
  for (const run of inOrder.filter((each) => !isActive(each) && each.state !== 'succeeded')) {
    unfinished.set(run.message, [...(unfinished.get(run.message) ?? []), run]);
  }

  const continues = (previous: Message | undefined, author: string, at: Date) =>
    previous?.kind === 'text' &&
    previous.author.id === author &&
    !unfinished.has(previous.id) &&
    sameDay(previous.created_at, at) &&
    at.getTime() - Date.parse(previous.created_at) < PAUSE_MILLISECONDS;

  return (
    <div role="log" aria-label="Messages">
      {messages.map((message, index) => {
        const previous = messages[index - 1];
        const at = new Date(message.created_at);
        return (
          <Fragment key={message.id}>
            {!(previous && sameDay(previous.created_at, at)) && <Day at={message.created_at} />}
            <MessageRow message={message} continues={continues(previous, message.author.id, at)} />
            {unfinished.get(message.id)?.map((run) => (
              <UnfinishedRunRow key={run.id} room={room} run={run} />
            ))}
          </Fragment>
        );
      })}
      {outgoing.map((message, index) => (
        <OutgoingRow
          key={message.key}
          room={room}
          message={message}
          continues={index > 0 || continues(messages.at(-1), me, message.written)}
        />
      ))}
      {inOrder.filter(isActive).map((run) => (
        <ActiveRunRow key={run.id} room={room} run={run} draft={drafts[run.id]} />
      ))}
    </div>
  );
}

function Day({ at }: { at: string }) {
  return (
    <div className="mx-5 mt-4 flex items-center gap-3 text-xs font-medium text-faint before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line">
      {formatDay(at)}
    </div>
  );
}
