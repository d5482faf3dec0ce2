import { ArrowUp, AtSign, FileText } from 'lucide-react';
import { type KeyboardEvent, useEffect, useId, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { Channel, Document, Member } from '@/api/types';
import { refreshMembers, useCurrentMembers } from '@/features/members/members';
import { useSession } from '@/features/session/session';
import { IconButton } from '@/ui/Button';
import { isComposing } from '@/ui/keys';
import { useStore } from '@/ui/store';
import { MentionList } from './MentionList';
import { suggestMentions } from './mentions';
import type { Room } from './room';

/** The server's `MESSAGE_CHARACTERS`. Checking here leaves the text where it can be shortened. */
const LONGEST = 40_000;

type ComposerProps = { room: Room; channel: Channel; document: Document | undefined; onSent: () => void };

export function Composer({ room, channel, document, onSent }: ComposerProps) {
  const me = useSession().member.id;
  const others = useCurrentMembers().filter(({ id }) => id !== me);
  const text = useStore(room.unsent);
  const input = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  /** Zero while suggestions are dismissed, as no mention can end there. */
  const [caret, setCaret] = useState(0);
  const [step, setStep] = useState(0);

  const mention = suggestMentions(text, caret, others);
  const highlighted = mention.members.at(step % mention.members.length);
  const excess = text.length > LONGEST ? Array.from(text).length - LONGEST : 0;
  const sendable = text.trim() !== '' && excess <= 0;

  const startingMention = caret > 0 && text[caret - 1] === '@';
  useEffect(() => {
    if (startingMention) void refreshMembers();
  }, [startingMention]);

  function edit(next: string, nextCaret: number) {
    room.unsent.set(next);
    setCaret(nextCaret);
    setStep(0);
  }

  function replace(from: number, to: number, insert: string) {
    const end = from + insert.length;
    flushSync(() => edit(text.slice(0, from) + insert + text.slice(to), end));
    input.current?.focus();
    input.current?.setSelectionRange(end, end);
  }

  const complete = (member: Member) => replace(mention.start, caret, `@${member.handle} `);

  function startMention() {
    const at = input.current?.selectionStart ?? text.length;
    replace(at, at, /\S/.test(text[at - 1] ?? '') ? ' @' : '@');
  }

  function send() {
    if (!sendable) return;
    room.send(text.trim(), document?.id);
    edit('', 0);
    input.current?.focus();
    onSent();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent) || event.shiftKey) return;
    const actions: Record<string, () => void> = highlighted
      ? {
          ArrowDown: () => setStep(step + 1),
          ArrowUp: () => setStep(step - 1),
          Enter: () => complete(highlighted),
          Tab: () => complete(highlighted),
          Escape: () => setCaret(0),
        }
      : { Enter: send };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  return (
    <div className="mx-auto w-full max-w-4xl px-4 pb-4">
      <div className="relative rounded-xl border border-line-strong bg-raised shadow-xs focus-within:border-accent-ink">
        {highlighted && (
          <MentionList id={listId} members={mention.members} highlighted={highlighted} onChoose={complete} />
        )}
        {/* The hidden copy of the text gives the box its height. */}
        <div className="unkerned relative text-base/6 sm:text-[14.5px]/6">
          <div
            aria-hidden
            className="invisible max-h-[35dvh] overflow-hidden px-3.5 pt-2.5 wrap-anywhere whitespace-pre-wrap"
          >
            {`${text} `}
          </div>
          <textarea
            ref={input}
            value={text}
            aria-label={`Message #${channel.name}`}
            placeholder={`Message #${channel.name}`}
            aria-autocomplete="list"
            aria-controls={highlighted && listId}
            aria-activedescendant={highlighted && `${listId}-${highlighted.id}`}
            enterKeyHint="send"
            className="absolute inset-0 size-full resize-none px-3.5 pt-2.5 outline-none"
            onChange={({ target }) => edit(target.value, target.selectionStart)}
            onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
            onBlur={() => setCaret(0)}
            onKeyDown={onKeyDown}
          />
        </div>
        <div className="flex items-center gap-1.5 p-2">
          <IconButton label="Mention someone" icon={AtSign} onClick={startMention} />
          {excess > 0 ? (
            <p role="alert" className="text-xs text-danger">
              A message holds {LONGEST.toLocaleString()} characters. Remove {excess.toLocaleString()}.
            </p>
          ) : (
            document && (
              <p
                title="An agent that you mention will know that you mean this document."
                className="flex min-w-0 items-center gap-1.5 rounded-md bg-hover px-2 py-1 text-xs text-muted"
              >
                <FileText className="size-3.5" />
                <span className="truncate">About {document.title}</span>
              </p>
            )
          )}
          <IconButton
            label="Send"
            icon={ArrowUp}
            disabled={!sendable}
            className="ml-auto enabled:bg-accent! enabled:text-white! disabled:bg-selected"
            onClick={send}
          />
        </div>
      </div>
    </div>
  );
}
