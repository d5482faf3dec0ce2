// What a chat shows, and how news changes it. History, events and replies overlap and come in any
// order, so every merge here may be repeated.

import type { Message, Run } from '@/api/types';

/** A message that the server has not confirmed. `key` is its `Idempotency-Key`. */
export type Outgoing = { key: string; text: string; document: string | undefined; written: Date; error?: string };

export type Timeline = {
  /** Oldest first. */
  messages: Message[];
  outgoing: Outgoing[];
  runs: Record<string, Run>;
  /** What each run has written of its reply. */
  drafts: Record<string, string>;
};

export const EMPTY_TIMELINE: Timeline = { messages: [], outgoing: [], runs: {}, drafts: {} };

export const isActive = (run: Run) => run.state === 'queued' || run.state === 'running';

export function withMessages(timeline: Timeline, arrived: Message[]): Timeline {
  const known = new Set(timeline.messages.map(({ id }) => id));
  const fresh = arrived.filter(({ id }) => !known.has(id));
  return {
    ...timeline,
    messages: [...timeline.messages, ...fresh].sort((one, other) => one.position - other.position),
    outgoing: timeline.outgoing.filter(({ key }) => !arrived.some((message) => message.operation_id === key)),
  };
}

/** Starts again from the latest page, since older messages in memory may be separated from it by a gap. */
export function withLatestPage(timeline: Timeline, page: Message[]): Timeline {
  const start = page[0]?.position ?? 0;
  return withMessages({ ...timeline, messages: timeline.messages.filter(({ position }) => position >= start) }, page);
}

export function withRuns(timeline: Timeline, arrived: Run[]): Timeline {
  const runs = { ...timeline.runs };
  const drafts = { ...timeline.drafts };
  for (const run of arrived) {
    if (run.revision <= (runs[run.id]?.revision ?? -1)) continue;
    runs[run.id] = run;
    if (!isActive(run)) delete drafts[run.id];
  }
  return { ...timeline, runs, drafts };
}

export function withDraft(timeline: Timeline, id: string, text: string): Timeline {
  const run = timeline.runs[id];
  const { [id]: _replaced, ...others } = timeline.drafts;
  return { ...timeline, drafts: text && (!run || isActive(run)) ? { ...others, [id]: text } : others };
}

export function withOutgoing(timeline: Timeline, key: string, change: (message: Outgoing) => Outgoing[]): Timeline {
  return { ...timeline, outgoing: timeline.outgoing.flatMap((each) => (each.key === key ? change(each) : each)) };
}
