// A client that writes Hocuspocus frames itself, for what a real provider would never send or does not show.

import { once } from "node:events";
import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import WebSocket from "ws";
import * as Y from "yjs";
import { defer } from "./scope.mjs";
import { PATIENCE } from "./wait.mjs";

const [SYNC, AWARENESS, AUTH, CLOSE, SYNC_STATUS] = [0, 1, 2, 7, 8];
const [STEP_1, STEP_2, UPDATE] = [0, 1, 2];

/** lib0's encoding of a list: numbers as varints, strings and bytes with their length before them. */
export function encode(...parts) {
  const encoder = encoding.createEncoder();
  for (const part of parts) {
    if (typeof part === "number") encoding.writeVarUint(encoder, part);
    else if (typeof part === "string") encoding.writeVarString(encoder, part);
    else encoding.writeVarUint8Array(encoder, part);
  }
  return encoding.toUint8Array(encoder);
}

/** Makes `change` in `doc`, and gives the update. */
export function updateFrom(doc, change) {
  let update;
  doc.once("update", (bytes) => (update = bytes));
  doc.transact(() => change(doc));
  return update;
}

export const typed = (doc, text) => updateFrom(doc, () => doc.getText("text").insert(doc.getText("text").length, text));

/** One document on a socket. */
class Session {
  /** The answer to each update so far: true for committed. */
  acknowledgements = [];
  /** The Step2 and every update that the server has sent. */
  updates = [];
  sent = 0;

  constructor(socket, key) {
    Object.assign(this, { socket, key });
  }

  receive(decoder) {
    const [type, subtype] = [decoding.readVarUint(decoder), decoding.readVarUint(decoder)];
    if (type === SYNC_STATUS) this.acknowledgements.push(subtype === 1);
    if (type === AUTH && subtype === 1) this.denial = decoding.readVarString(decoder);
    if (type === AUTH && subtype === 2) this.scope = decoding.readVarString(decoder);
    if (type !== SYNC || subtype === STEP_1) return;
    this.updates.push(decoding.readVarUint8Array(decoder));
    this.isSynced ||= subtype === STEP_2;
  }

  write(...parts) {
    this.socket.raw.send(encode(this.key, ...parts));
  }

  waitFor(what, condition) {
    const state = () => ({
      key: this.key,
      denial: this.denial,
      sent: this.sent,
      answered: this.acknowledgements.length,
    });
    return this.socket.waitFor(what, condition, state);
  }

  /** Sends updates without pausing, and gives whether all were committed. */
  async send(...updates) {
    const first = this.sent;
    for (const update of updates) this.write(SYNC, UPDATE, update);
    const last = (this.sent += updates.length);
    const isRefused = () => this.denial !== undefined && this.acknowledgements.includes(false, first);
    await this.waitFor("an answer to each update", () => this.acknowledgements.length >= last || isRefused());
    return !this.acknowledgements.slice(first, last).includes(false);
  }

  /** Sends updates that must all be committed. */
  async commit(...updates) {
    if (!(await this.send(...updates))) throw new Error(`An update to ${this.key} was refused: ${await this.denied()}`);
  }

  async denied() {
    await this.waitFor("a denial", () => this.denial !== undefined);
    return this.denial;
  }

  announce(clientId, clock, state) {
    this.write(AWARENESS, encode(1, clientId, clock, JSON.stringify(state)));
  }

  /** A document made of all that the server has sent. */
  load(doc = new Y.Doc()) {
    for (const update of this.updates) Y.applyUpdate(doc, update);
    return doc;
  }

  get text() {
    return this.load().getText("text").toString();
  }

  close() {
    this.write(CLOSE);
    this.socket.sessions.delete(this.key);
  }
}

class FrameSocket {
  sessions = new Map();
  #waiting = new Set();
  #opened = 0;

  constructor(raw) {
    this.raw = raw;
    raw.on("message", (message) => {
      const decoder = decoding.createDecoder(new Uint8Array(message));
      if (message.length > 1) this.sessions.get(decoding.readVarString(decoder))?.receive(decoder);
      this.#waiting.forEach((check) => check());
    });
    raw.on("close", (code) => {
      this.closeCode = code;
      this.#waiting.forEach((check) => check());
    });
  }

  /** Checks after each frame rather than on a timer, so that benchmarks can use it too. */
  waitFor(what, condition, state = () => ({}), timeout = 3 * PATIENCE) {
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const check = (isLate) => {
        const isMet = condition();
        if (!isMet && !isLate && this.closeCode === undefined) return;
        clearTimeout(timer);
        this.#waiting.delete(check);
        if (isMet) return resolve();
        failure.message = `Gave up waiting for ${what}: ${JSON.stringify({ ...state(), closeCode: this.closeCode })}`;
        failure.stack = failure.stack.replace("Error", failure.message);
        reject(failure);
      };
      const timer = setTimeout(check, timeout, true);
      this.#waiting.add(check);
      check();
    });
  }

  async closed() {
    await this.waitFor("the socket to close", () => this.closeCode !== undefined);
    return this.closeCode;
  }

  /** Signs in to a document, and waits until it is served or denied. */
  async open({ name, token }, stateVector = Uint8Array.of(0)) {
    const session = new Session(this, this.#opened++ ? `${name}\0${this.#opened}` : name);
    this.sessions.set(session.key, session);
    session.write(AUTH, 0, token);
    session.write(SYNC, STEP_1, stateVector);
    await session.waitFor("the document", () => session.isSynced || session.denial !== undefined);
    return session;
  }
}

export async function frameSocket(plenum, { path = "/v1/sync", ...options } = {}) {
  const raw = new WebSocket(plenum.socketUrl + path, options).on("error", () => {});
  defer(() => raw.terminate());
  const socket = new FrameSocket(raw);
  await once(raw, "open");
  return socket;
}

/** One document on a socket of its own. */
export async function openFrames(plenum, ticket) {
  return (await frameSocket(plenum)).open(ticket);
}

/** The `text` of a document, as a newcomer gets it in the first reply. */
export async function storedText(plenum, ticket) {
  const session = await openFrames(plenum, ticket);
  session.socket.raw.terminate();
  if (session.denial) throw new Error(`${ticket.name} did not open: ${session.denial}`);
  return session.text;
}
