// The real, unmodified Yjs providers, behind one small interface.

import * as v2 from "provider-v2";
import * as v3 from "provider-v3";
import * as v4 from "provider-v4";
import WebSocket from "ws";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";
import { unique } from "./plenum.mjs";
import { defer } from "./scope.mjs";
import { becomes, until } from "./wait.mjs";

const hocuspocus = { v2, v3, v4 };
export const HOCUSPOCUS_CLIENTS = Object.keys(hocuspocus);
export const CLIENTS = [...HOCUSPOCUS_CLIENTS, "y-websocket"];

// Each y-websocket provider adds an exit listener.
process.setMaxListeners(0);

/** A WebSocket class that records close codes, and like a browser's does not throw when nobody listens for errors. */
function recordingSocket(closes) {
  return class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols);
      this.on("error", () => {}).once("open", () => this.on("close", (code) => closes.push(code)));
    }
  };
}

/** A document's name and a token for it, signed with the server's secret. The default is a new document. */
export function ticket(plenum, claims = {}) {
  const name = claims.doc ?? unique("document");
  return { name, token: plenum.sign({ ...claims, doc: name }) };
}

/** A Hocuspocus socket, which several editors can share. */
export function openSocket(plenum, client) {
  const closes = [];
  const url = `${plenum.socketUrl}/v1/sync`;
  const retries = { delay: 100, minDelay: 100, maxDelay: 500 };
  const WebSocketPolyfill = recordingSocket(closes);
  const socket = new hocuspocus[client].HocuspocusProviderWebsocket({
    url,
    WebSocketPolyfill,
    quiet: true,
    ...retries,
  });
  defer(() => socket.destroy());
  return Object.assign(socket, { closes });
}

export class Editor {
  doc = new Y.Doc();
  denials = [];

  constructor(plenum, { name, token }, { client = "v4", socket, ...options } = {}) {
    this.client = client;
    if (client === "y-websocket") {
      this.closes = [];
      const settings = { params: { token }, disableBc: true, WebSocketPolyfill: recordingSocket(this.closes) };
      this.provider = this.link = new WebsocketProvider(`${plenum.socketUrl}/v1/yjs`, name, this.doc, settings);
    } else {
      this.link = socket ?? openSocket(plenum, client);
      this.closes = this.link.closes;
      const onAuthenticationFailed = ({ reason }) => this.denials.push(reason);
      const settings = { name, token, document: this.doc, broadcast: false, quiet: true, onAuthenticationFailed };
      this.provider = new hocuspocus[client].HocuspocusProvider({
        websocketProvider: this.link,
        ...settings,
        ...options,
      });
      this.provider.attach?.();
    }
    this.awareness = this.provider.awareness;
    defer(() => this.close());
  }

  get text() {
    return this.doc.getText("text").toString();
  }

  type(text, at = this.doc.getText("text").length) {
    this.doc.getText("text").insert(at, text);
  }

  sees(text) {
    return becomes(() => this.text, text);
  }

  /** The `user` of everyone else who is present. */
  others() {
    const states = [...this.awareness.getStates()].filter(([id]) => id !== this.doc.clientID);
    return states.flatMap(([, state]) => state.user ?? []);
  }

  state = () => {
    const { client, denials, closes, provider } = this;
    return { client, denials, closes, synced: provider.synced, unacknowledged: provider.unsyncedChanges };
  };

  synced() {
    return until("the first sync", () => this.provider.synced, { state: this.state });
  }

  /** Waits until the server has acknowledged every edit. y-websocket has no acknowledgements. */
  saved() {
    return until("acknowledgements", () => this.provider.synced && !(this.provider.unsyncedChanges > 0), {
      state: this.state,
    });
  }

  async goOffline() {
    const before = this.closes.length;
    this.link.disconnect();
    await until("the socket to close", () => this.closes.length > before);
  }

  goOnline() {
    this.link.connect();
  }

  close() {
    if (this.doc.isDestroyed) return;
    this.provider.destroy();
    this.doc.destroy();
  }
}

/** Opens a document and waits until it is in sync. */
export async function edit(plenum, ticket, options) {
  const editor = new Editor(plenum, ticket, options);
  await editor.saved();
  return editor;
}
