// A random editing session among real Yjs clients, ways to deliver it, and a way to compare outcomes.

import * as Y from "yjs";
import { range } from "../../support/wait.mjs";
import { editSomewhere, rootsOf } from "./edits.mjs";

export class Session {
  /** Each client's own updates, in the order they were made. */
  updates = [];
  /** What clients sent each other when they met: diffs against a state vector. */
  diffs = [];

  constructor(random) {
    this.random = random;
    this.clients = range(2 + random.below(3)).map(() => this.join());
  }

  join() {
    const { random } = this;
    const doc = new Y.Doc({ gc: !random.oneIn(3) });
    doc.clientID = random.pick([2 ** 8, 2 ** 32 - 2 ** 20, 2 ** 50]) + random.below(2 ** 20);
    doc.on("update", (update, origin) => origin === "peer" || this.updates.push(update));
    const undo = random.oneIn(2)
      ? new Y.UndoManager(rootsOf(doc), { captureTimeout: 0, trackedOrigins: new Set(["me"]) })
      : null;
    rootsOf(doc);
    return { doc, undo };
  }

  edit({ doc, undo }) {
    const { random } = this;
    if (undo && random.oneIn(8)) return random.oneIn(3) ? undo.redo() : undo.undo();
    doc.transact(() => random.several(3, () => editSomewhere(random, doc)), "me");
  }

  tell(from, to) {
    const diff = Y.encodeStateAsUpdate(from.doc, Y.encodeStateVector(to.doc));
    this.diffs.push(diff);
    Y.applyUpdate(to.doc, diff, "peer");
  }

  /** Plays on, and gives the new updates. */
  play(steps, clients = this.clients) {
    const first = this.updates.length;
    for (const _ of range(steps)) {
      const [client, other] = [this.random.pick(clients), this.random.pick(clients)];
      if (client !== other && this.random.oneIn(4)) this.tell(client, other);
      else this.edit(client);
    }
    return this.updates.slice(first);
  }
}

function inBatches(random, updates) {
  const [rest, batches] = [[...updates], []];
  while (rest.length) batches.push(Y.mergeUpdates(rest.splice(0, 1 + random.below(12))));
  return batches;
}

/** Each turns a session into updates that add up to all of it. */
export const DELIVERIES = {
  "in order": ({ updates }) => updates,
  shuffled: ({ random, updates }) => random.shuffled(updates),
  "backwards and twice": ({ updates }) => [...updates.toReversed(), ...updates],
  "merged in order": ({ random, updates }) => inBatches(random, updates),
  "merged with gaps": ({ random, updates }) => inBatches(random, random.shuffled(updates)),
  "as diffs of a merge": ({ random, updates }) => {
    const prefixes = [1, 2, 3].map((third) =>
      Y.mergeUpdates(updates.slice(0, Math.ceil((updates.length * third) / 3))),
    );
    const known = prefixes.map((prefix) => Y.encodeStateVectorFromUpdate(prefix));
    return random.shuffled(prefixes.map((prefix, index) => (index ? Y.diffUpdate(prefix, known[index - 1]) : prefix)));
  },
  "as whole states": ({ clients }) => clients.map(({ doc }) => Y.encodeStateAsUpdate(doc)),
  "as overlapping diffs, states and updates": ({ random, clients, diffs, updates }) => {
    const states = clients.map(({ doc }) => Y.encodeStateAsUpdate(doc));
    return random.shuffled([...diffs, ...states, ...updates.filter(() => random.oneIn(2))]);
  },
};

/** A document that only listens. Yjs tidies formats after a remote update, which is an edit, so that is turned off. */
export function listener(updates = []) {
  const doc = new Y.Doc();
  doc.on("afterTransaction", (transaction) => (transaction._needFormattingCleanup = false));
  rootsOf(doc);
  for (const update of updates) Y.applyUpdate(doc, update);
  return doc;
}

function describe(value) {
  const entries = (pairs) => new Map([...pairs].map(([key, inner]) => [key, describe(inner)]));
  if (value instanceof Y.Doc) return { subdocument: value.guid, meta: value.meta, autoLoad: value.autoLoad };
  if (!(value instanceof Y.AbstractType)) return value;
  const kind = [value.constructor.name, value.nodeName, value.hookName].join();
  if (value instanceof Y.Map) return { kind, entries: entries(value.entries()) };
  const attributes = entries(Object.entries(value.getAttributes?.() ?? {}));
  if (!(value instanceof Y.Text)) return { kind, attributes, children: value.toArray().map(describe) };
  const units = value.toDelta().flatMap(({ insert, attributes: format }) => {
    return (typeof insert === "string" ? insert.split("") : [describe(insert)]).map((unit) => [unit, format]);
  });
  return { kind, attributes, units };
}

/** All that can be read from a document, and how much it has taken in from each client. */
export function contentOf(doc) {
  const clocks = Y.decodeStateVector(Y.encodeStateVector(doc));
  return { clocks, roots: rootsOf(doc).map(describe) };
}
