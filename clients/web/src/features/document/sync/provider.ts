// The Hocuspocus provider, changed so that its count of unacknowledged edits is exact.
//
// Acknowledgements carry no id. The stock provider sets its count to 1 as a handshake starts, and
// forgets the updates that it queued or sent before then. Their acknowledgements would be taken for
// those of later edits. Here such updates are never sent: the handshake's Step2 carries them.

import { HocuspocusProvider, HocuspocusProviderWebsocket } from '@hocuspocus/provider';

export class UnqueuedSocket extends HocuspocusProviderWebsocket {
  override send(message: unknown) {
    if (this.webSocket?.readyState === WebSocket.OPEN) super.send(message);
  }
}

export class CountingProvider extends HocuspocusProvider {
  /** Whether this connection's handshake has started. */
  #counting = false;

  /** Whether Postgres has committed every local edit (G1). */
  get settled() {
    return this.#counting && this.synced && !this.hasUnsyncedChanges;
  }

  override documentUpdateHandler(update: Uint8Array, origin: unknown) {
    if (this.#counting) super.documentUpdateHandler(update, origin);
  }

  override startSync() {
    // Peers remember our presence clock from the last connection, and ignore a state that does not raise it.
    this.awareness?.setLocalState(this.awareness.getLocalState());
    super.startSync();
    this.#counting = true;
  }

  override onClose() {
    this.#counting = false;
    super.onClose();
    // Likewise, we would ignore theirs.
    for (const client of this.awareness?.meta.keys() ?? []) {
      if (client !== this.document.clientID) this.awareness?.meta.delete(client);
    }
  }
}
