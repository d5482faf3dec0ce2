import { useQuery } from '@tanstack/react-query';
import { Bot, Check, ChevronRight, Cpu, FileText, UserPlus, X } from 'lucide-react';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Channel } from '@/api/types';
import { createDocument } from '@/features/document/actions';
import { useDocuments } from '@/features/document/documents';
import { useCurrentMembers } from '@/features/members/members';
import { useSession } from '@/features/session/session';
import { modelQuery } from '@/features/settings/model';
import { IconButton } from '@/ui/Button';
import { classes } from '@/ui/classes';
import { readPreference, writePreference } from '@/ui/preferences';

/** The first steps in a new workspace. It goes once they are all done. */
export function Guide({ channel }: { channel: Channel }) {
  const me = useSession().member.id;
  const members = useCurrentMembers();
  const model = useQuery(modelQuery).data;
  const documents = useDocuments(channel).data;
  const [dismissed, setDismissed] = useState(() => readPreference('guide-dismissed') === me);
  if (dismissed || !model || !documents || members.length === 0) return null;

  const steps = [
    {
      title: 'Invite someone',
      help: 'Send a teammate a link to join.',
      icon: UserPlus,
      done: members.some(({ id, kind }) => kind === 'human' && id !== me),
      start: () => navigate('/settings/members'),
    },
    {
      title: 'Set a model',
      help: 'Anthropic, OpenAI or your own server.',
      icon: Cpu,
      done: model.model !== null,
      start: () => navigate('/settings/model'),
    },
    {
      title: 'Add an agent',
      help: 'It answers when you mention it.',
      icon: Bot,
      done: members.some(({ kind }) => kind === 'agent'),
      start: () => navigate('/settings/agents'),
    },
    {
      title: 'Make a document',
      help: 'People and agents write in it together.',
      icon: FileText,
      done: documents.length > 0,
      start: () => createDocument(channel),
    },
  ];
  const finished = steps.filter((step) => step.done).length;
  if (finished === steps.length) return null;

  function dismiss() {
    writePreference('guide-dismissed', me);
    setDismissed(true);
  }

  return (
    <section aria-label="Get started" className="mt-5 max-w-lg overflow-hidden rounded-xl border shadow-xs">
      <div className="flex items-center gap-2 bg-sunken py-2 pr-2 pl-4">
        <h3 className="font-semibold">Get started</h3>
        <span className="mr-auto text-[13px] text-faint">
          {finished} of {steps.length} done
        </span>
        <IconButton label="Hide this guide" icon={X} onClick={dismiss} />
      </div>
      {steps.map(({ title, help, icon: Icon, done, start }) => (
        <button
          key={title}
          type="button"
          className="flex w-full items-center gap-3 border-t px-4 py-2.5 text-left -outline-offset-2 hover:bg-hover"
          onClick={start}
        >
          <span
            className={classes(
              'flex size-8 shrink-0 items-center justify-center rounded-full',
              done ? 'bg-success/12 text-success' : 'bg-accent-soft text-accent-ink',
            )}
          >
            {done ? <Check /> : <Icon />}
          </span>
          <span className="flex-1">
            <span className={classes('block font-medium', done && 'text-faint line-through')}>{title}</span>
            <span className="block text-[13px] text-faint">{done ? 'Done' : help}</span>
          </span>
          <ChevronRight className="text-faint" />
        </button>
      ))}
    </section>
  );
}
