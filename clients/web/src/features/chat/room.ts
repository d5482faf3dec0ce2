// One channel's chat: its stream, its history and what is being sent. A room outlives its view, so
// that unsent messages survive a visit to another channel.

import { api, call, LARGEST_PAGE, operationId } from '@/api/client';
import { Failure } from '@/api/failure';
import { queryClient, SESSION_KEY } from '@/api/queryClient';
import type { ChannelEvent, Message, Run } from '@/api/types';
import { refreshDocuments, rememberDocument } from '@/features/document/documents';
import { noticeMember } from '@/features/members/members';
import { warnOnLeaving } from '@/ui/leaving';
import { Store } from '@/ui/store';
import { followEvents } from './stream';
import {
  EMPTY_TIMELINE,
  type Outgoing,
  withDraft,
  withLatestPage,
  withMessages,
  withOutgoing,
  withRuns,
} from './timeline';

type History =
  | { phase: 'loading' }
  | { phase: 'failed'; error: unknown }
  /** `earlier` is the cursor of the page before those shown. */
  | { phase: 'loaded'; earlier: string | null };

const SEND_TIMEOUT_MILLISECONDS = 20_000;

const rooms = new Map<string, Room>();

export function roomOf(channel: string) {
  const room = rooms.get(channel) ?? new Room(channel);
  rooms.set(channel, room);
  return room;
}

export class Room {
  readonly timeline = new Store(EMPTY_TIMELINE);
  readonly history = new Store<History>({ phase: 'loading' });
  readonly offline = new Store(false);
  /** What is in the composer. */
  readonly unsent = new Store('');

  readonly #channel: string;
  /** Whether history has been read since the stream began. */
  #caughtUp = false;
  #earlierRuns: { cursor: string; before: number } | undefined;
  #sending = Promise.resolve();

  constructor(channel: string) {
    this.#channel = channel;
    const guard = () => {
      const hasFailed = this.timeline.get().outgoing.some(({ error }) => error);
      warnOnLeaving(this, hasFailed || this.unsent.get().trim() !== '');
    };
    this.timeline.subscribe(guard);
    this.unsent.subscribe(guard);
  }

  /** Keeps the room up to date until the returned function is called. */
  follow() {
    this.#caughtUp = false;
    return followEvents(this.#channel, {
      onEvent: (event) => this.#receive(event),
      onBreak: () => {
        this.offline.set(true);
        // A stream does not say why it failed. If the session has ended, this finds out.
        void queryClient.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
      },
    });
  }

  #receive(event: ChannelEvent) {
    switch (event.type) {
      case 'ready':
        this.offline.set(false);
        // Reading only once the stream is live leaves no moment that neither covers.
        if (!this.#caughtUp) void this.loadLatest();
        break;
      case 'message': {
        const { author, run, mentions } = event.message;
        [author.id, ...mentions].forEach(noticeMember);
        this.timeline.update((timeline) =>
          withMessages(run ? withDraft(timeline, run, '') : timeline, [event.message]),
        );
        break;
      }
      case 'run':
        this.#addRuns([event.run]);
        break;
      case 'draft':
        this.timeline.update((timeline) => withDraft(timeline, event.run, event.text));
        break;
      case 'document':
        rememberDocument(event.document);
        break;
    }
  }

  async loadLatest() {
    void refreshDocuments(this.#channel);
    try {
      const [page] = await Promise.all([this.#readMessages(), this.#readRuns()]);
      await this.#readRunsBackTo(page.items[0]);
      this.timeline.update((timeline) => withLatestPage(timeline, page.items));
      this.history.set({ phase: 'loaded', earlier: page.next_cursor });
      this.#caughtUp = true;
    } catch (error) {
      this.history.set({ phase: 'failed', error });
    }
  }

  async loadEarlier() {
    const history = this.history.get();
    if (history.phase !== 'loaded' || !history.earlier) return;
    const page = await this.#readMessages(history.earlier);
    await this.#readRunsBackTo(page.items[0]);
    if (this.history.get() !== history) return;
    this.timeline.update((timeline) => withMessages(timeline, page.items));
    this.history.set({ phase: 'loaded', earlier: page.next_cursor });
  }

  #readMessages(cursor?: string) {
    const params = { path: { channel: this.#channel }, query: { cursor } };
    return call(api.GET('/v1/channels/{channel}/messages', { params }));
  }

  async #readRuns(cursor?: string) {
    const params = { path: { channel: this.#channel }, query: { cursor, limit: LARGEST_PAGE } };
    const { items, next_cursor } = await call(api.GET('/v1/channels/{channel}/runs', { params }));
    const oldest = items.at(-1);
    this.#earlierRuns =
      next_cursor && oldest ? { cursor: next_cursor, before: Date.parse(oldest.created_at) } : undefined;
    this.#addRuns(items);
  }

  async #readRunsBackTo(message: Message | undefined) {
    while (message && this.#earlierRuns && this.#earlierRuns.before >= Date.parse(message.created_at)) {
      await this.#readRuns(this.#earlierRuns.cursor);
    }
  }

  #addRuns(runs: Run[]) {
    for (const run of runs) noticeMember(run.agent);
    this.timeline.update((timeline) => withRuns(timeline, runs));
  }

  send(text: string, document: string | undefined) {
    const message = { key: operationId(), text, document, written: new Date() };
    this.timeline.update((timeline) => ({ ...timeline, outgoing: [...timeline.outgoing, message] }));
    this.#post(message);
  }

  /** Sends again under the same key, so that the message is posted once even if the first try arrived (G6). */
  resend({ error: _error, ...message }: Outgoing) {
    this.timeline.update((timeline) => withOutgoing(timeline, message.key, () => [message]));
    this.#post(message);
  }

  discard({ key }: Outgoing) {
    this.timeline.update((timeline) => withOutgoing(timeline, key, () => []));
  }

  /** One at a time, so that messages land in the order that they were written. */
  #post({ key, text, document }: Outgoing) {
    this.#sending = this.#sending.then(async () => {
      try {
        const message = await call(
          api.POST('/v1/channels/{channel}/messages', {
            params: { path: { channel: this.#channel }, header: { 'Idempotency-Key': key } },
            body: { text, document },
            signal: AbortSignal.timeout(SEND_TIMEOUT_MILLISECONDS),
          }),
        );
        this.timeline.update((timeline) => withMessages(timeline, [message]));
      } catch (failure) {
        const error = Failure.from(failure).message;
        this.timeline.update((timeline) => withOutgoing(timeline, key, (message) => [{ ...message, error }]));
      }
    });
  }

  async stopRun(run: string) {
    this.#addRuns([await call(api.POST('/v1/runs/{run}/stop', { params: { path: { run } } }))]);
  }

  async retryRun(run: string) {
    this.#addRuns([await call(api.POST('/v1/runs/{run}/retry', { params: { path: { run } } }))]);
  }
}
