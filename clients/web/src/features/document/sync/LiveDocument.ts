// One document's connection. It reconnects for as long as that could help, and says `saved` only
// when the server has acknowledged every edit.

import { MessageType, type onMessageParameters } from '@hocuspocus/provider';
import { Awareness } from 'y-protocols/awareness';
import * as Y from 'yjs';
import { Failure } from '@/api/failure';
import { Store } from '@/ui/store';
import { CountingProvider, UnqueuedSocket } from './provider';

export type SaveState = 'saving' | 'saved' | 'offline' | 'refused';

type Link =
  | { phase: 'opening' }
  | { phase: 'connected' }
  | { phase: 'offline'; reason?: string }
  | { phase: 'refused'; reason: string };

const RETRY_MILLISECONDS = 400;
const MESSAGE_TOO_BIG = 1009;

export class LiveDocument {
  readonly doc = new Y.Doc();
  readonly awareness = new Awareness(this.doc);

  readonly saveState = new Store<SaveState>('saving');
  /** Why the server turned us away, if it said. */
  readonly reason = new Store<string | undefined>(undefined);
  /** Whether the content has arrived. Before then, the document only looks empty. */
  readonly loaded = new Store(false);
  readonly writable = new Store(false);
  /** Whether there are local edits that the server has not acknowledged. */
  readonly unsaved = new Store(false);

  readonly #socket: UnqueuedSocket;
  readonly #provider: CountingProvider;
  readonly #fetchToken: () => Promise<string>;
  #link: Link = { phase: 'opening' };
  /** Counts up as each connection ends, so that work begun for one does not spill into the next. */
  #connection = 0;
  #updateRefused = false;

  constructor(url: string, name: string, fetchToken: () => Promise<string>) {
    this.#fetchToken = fetchToken;
    // A socket of its own, as closing the socket is the only way to make a provider start again.
    this.#socket = new UnqueuedSocket({ url, delay: RETRY_MILLISECONDS, minDelay: RETRY_MILLISECONDS, maxDelay: 1500 });
    this.#provider = new CountingProvider({
      websocketProvider: this.#socket,
      name,
      document: this.doc,
      awareness: this.awareness,
      token: () => this.#token(),
      onMessage: (received) => this.#noticeRefusal(received),
      onAuthenticationFailed: ({ reason }) => this.#denied(reason),
      onClose: ({ event }) => this.#closed(event.code),
      onUnsyncedChanges: () => this.#publish(),
      onSynced: () => {
        this.#become({ phase: 'connected' });
        this.loaded.set(true);
      },
    });
    this.#provider.attach();
    this.doc.on('update', (_update, origin) => {
      if (origin !== this.#provider) this.unsaved.set(true);
    });
  }

  /** Never rejects, as the provider would go on without a token. Never settles for a connection that has ended. */
  async #token(): Promise<string> {
    const connection = this.#connection;
    while (connection === this.#connection) {
      try {
        const token = await this.#fetchToken();
        if (connection === this.#connection) return token;
      } catch (error) {
        const failure = Failure.from(error);
        if (!failure.transient && failure.code !== 'unauthenticated') this.#refuse(failure.message);
        else if (this.#link.phase === 'opening') this.#become({ phase: 'offline' });
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS * 2));
      }
    }
    return new Promise(() => {});
  }

  /** The provider ignores a negative acknowledgement. It is what tells a refused edit from a lapsed token. */
  #noticeRefusal({ message }: onMessageParameters) {
    message.readVarString();
    if (message.readVarUint() === MessageType.SyncStatus && message.readVarUint() === 0) this.#updateRefused = true;
  }

  #denied(reason: string) {
    if (this.#updateRefused) return this.#refuse(reason);
    // If access is gone for good, the next connection's request for a token says so.
    this.#become({ phase: 'offline', reason });
    this.#socket.webSocket?.close();
  }

  #closed(code: number) {
    this.#connection++;
    this.#updateRefused = false;
    if (code === MESSAGE_TOO_BIG) this.#refuse('An edit is larger than the server accepts.');
    else if (this.#link.phase !== 'offline') this.#become({ phase: 'offline' });
    // The server can also end a document and leave its socket open.
    this.#socket.webSocket?.close();
  }

  /** Final: every later edit builds on the refused one, so sending again would be refused again. */
  #refuse(reason: string) {
    this.#connection++;
    this.#become({ phase: 'refused', reason });
    this.#socket.disconnect();
  }

  #become(link: Link) {
    if (this.#link.phase !== 'refused') this.#link = link;
    this.#publish();
  }

  #publish() {
    const link = this.#link;
    const saved = link.phase === 'connected' && this.#provider.settled;
    this.saveState.set(link.phase === 'offline' || link.phase === 'refused' ? link.phase : saved ? 'saved' : 'saving');
    this.reason.set('reason' in link ? link.reason : undefined);
    this.writable.set(link.phase !== 'refused' && this.#provider.authorizedScope === 'read-write');
    if (saved) this.unsaved.set(false);
  }

  destroy() {
    this.#connection++;
    this.#provider.destroy();
    this.#socket.destroy();
    this.doc.destroy();
  }
}
