// Damaged updates: the server answers each, stays up, and never serves what would make Yjs throw.

import * as Y from "yjs";
import { encode, frameSocket, typed } from "../../support/frames.mjs";
import { compacted, filler } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { ticket } from "../../support/providers.mjs";
import { Random, SEED } from "../../support/random.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";
import { Session } from "./sessions.mjs";

const TRIALS = 100 * Number(process.env.ROUNDS ?? 4);
const plenum = await startPlenum();

const spliced = (bytes, at, removed, added) => Buffer.concat([bytes.slice(0, at), added, bytes.slice(at + removed)]);

const MUTATIONS = {
  "flipped bits": (random, bytes, at) => spliced(bytes, at, 1, Uint8Array.of(bytes[at] ^ (1 << random.below(8)))),
  "numbers a little off": (random, bytes, at) =>
    spliced(bytes, at, 1, Uint8Array.of(bytes[at] + random.pick([-2, -1, 1, 2]))),
  "truncation and cuts": (random, bytes, at) => spliced(bytes, at, random.pick([1, 3, bytes.length]), Buffer.alloc(0)),
  "splices of other updates": (random, bytes, at, other) => {
    const from = random.below(other.length);
    return spliced(bytes, at, random.below(12), other.slice(from, from + 1 + random.below(24)));
  },
  "huge counts": (random, bytes, at) => {
    const counts = [2 ** 16, 2 ** 31 - 1, 2 ** 31, 2 ** 32, 2 ** 53 - 1].map((count) => encode(count));
    return spliced(bytes, at, 1, random.pick([...counts, Buffer.alloc(11, 0xff)]));
  },
};

/** Documents that hold an accepted mutant. */
const survivors = [];

function assertLoads(session, label) {
  assert.ok(session.isSynced, `The document no longer opens (${label}): ${session.denial}`);
  try {
    const doc = session.load();
    Y.applyUpdate(new Y.Doc(), Y.encodeStateAsUpdate(doc));
  } catch (error) {
    assert.fail(`Yjs throws "${error.message}" on what the server sent (${label}).`);
  }
}

/** Sends the start of a session, then a mutant of what came next, then the rest. Gives whether the mutant was accepted. */
async function trial(socket, random, mutate, name) {
  const updates = new Session(random).play(4 + random.below(16));
  const cut = random.below(updates.length);
  const original = Y.mergeUpdates(updates.slice(cut, cut + random.pick([1, 1, 3, 20])));
  let mutant = original;
  random.several(2, () => (mutant = mutate(random, mutant, random.below(mutant.length), random.pick(updates))));
  const label = `SEED=${SEED}, ${name}: ${Buffer.from(mutant).toString("hex").slice(0, 400)}`;

  const document = ticket(plenum);
  const [watcher, sender] = await Promise.all([socket.open(document), socket.open(document)]);
  await sender.commit(...updates.slice(0, cut));
  const isAccepted = await sender.send(mutant);
  // An accepted mutant may clash with the honest updates after it, so those may be refused.
  const follower = await socket.open(document);
  const isRestAccepted = await follower.send(...updates.slice(cut));
  assert.ok(isAccepted || isRestAccepted, `A refused update left a trace (${label}): ${follower.denial}`);

  const newcomer = await socket.open(document);
  for (const session of [watcher, follower, newcomer]) assertLoads(session, label);
  for (const session of [watcher, sender, follower, newcomer]) session.close();
  if (isAccepted) survivors.push({ document, label });
  return isAccepted;
}

for (const [index, [kind, mutate]] of Object.entries(MUTATIONS).entries()) {
  test(`G9: updates with ${kind} are accepted or refused, and Yjs loads what is served`, async () => {
    const socket = await frameSocket(plenum);
    const outcomes = [];
    for (const batch of range(TRIALS / 20)) {
      const numbers = range(20).map((offset) => batch * 20 + offset);
      const run = (number) => trial(socket, new Random(SEED * 1e6 + number * 10 + index), mutate, `trial ${number}`);
      outcomes.push(...(await Promise.all(numbers.map(run))));
    }
    assert.deepEqual(new Set(outcomes), new Set([true, false]), "The mutants were all accepted or all refused.");
    assert.equal(plenum.process.status, null);
    assert.doesNotMatch(plenum.process.stderr, /panicked/);
  });
}

test("G9: documents that hold accepted mutants can be compacted, reloaded and edited", async () => {
  const sample = new Random(SEED).shuffled(survivors).slice(0, TRIALS / 8);
  assert.ok(sample.length > 0);
  const before = await frameSocket(plenum);
  const padding = filler();
  for (const { document } of sample) await (await before.open(document)).commit(...padding);
  await compacted(plenum, ...sample.map(({ document }) => document.name));
  assert.doesNotMatch(plenum.process.stderr, /panicked/);
  await plenum.crash();

  const after = await frameSocket(plenum);
  for (const { document, label } of survivors) {
    const session = await after.open(document);
    assertLoads(session, label);
    session.close();
  }
  for (const { document } of sample) await (await after.open(document)).commit(typed(new Y.Doc(), "still editable"));
});
