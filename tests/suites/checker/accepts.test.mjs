// The server accepts all that real Yjs writes, and serves back what real Yjs would have made of it.

import { isDeepStrictEqual } from "node:util";
import * as Y from "yjs";
import { openFrames } from "../../support/frames.mjs";
import { compacted, filler } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { ticket } from "../../support/providers.mjs";
import { Random, SEED } from "../../support/random.mjs";
import { assert, test } from "../../support/test.mjs";
import { range, until } from "../../support/wait.mjs";
import { DELIVERIES, Session, contentOf, listener } from "./sessions.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 4);
const plenum = await startPlenum();

const cases = Object.entries(DELIVERIES).flatMap(([delivery, deliver], index) =>
  range(ROUNDS).map((round) => {
    const session = new Session(new Random(SEED * 1e6 + round * 100 + index));
    session.play(60 + 60 * (round % 4));
    const label = `SEED=${SEED}, round ${round}, delivered ${delivery}`;
    return {
      label,
      delivery,
      session,
      document: ticket(plenum),
      sent: deliver(session),
      reference: listener(session.updates),
    };
  }),
);

function assertSame(doc, { label, reference }, who) {
  try {
    assert.deepEqual(contentOf(doc), contentOf(reference));
  } catch (error) {
    assert.fail(`${who} differs from the reference (${label}):\n${error.message.slice(0, 2000)}`);
  }
}

async function commit({ document, label }, updates) {
  const writer = await openFrames(plenum, document);
  if (!(await writer.send(...updates))) assert.fail(`Refused (${label}): ${await writer.denied()}`);
}

async function assertNewcomerAgrees(one) {
  assertSame(listener((await openFrames(plenum, one.document)).updates), one, "A newcomer");
}

async function compactAndRestart() {
  for (const one of cases) {
    const padding = filler();
    await commit(one, padding);
    Y.applyUpdate(one.reference, Y.mergeUpdates(padding));
  }
  await compacted(plenum, ...cases.map((one) => one.document.name));
  await plenum.crash();
}

test("the sessions hold every kind of struct and content that Yjs writes", () => {
  const structs = cases.flatMap((one) => one.sent.flatMap((update) => Y.decodeUpdate(update).structs));
  const kinds = new Set(structs.map((struct) => (struct.content ?? struct).constructor.name));
  const contents = ["Any", "Binary", "Deleted", "Doc", "Embed", "Format", "String", "Type"];
  assert.deepEqual(kinds, new Set(["GC", "Skip", ...contents.map((kind) => `Content${kind}`)]));
  assert.ok(
    cases.some((one) => one.reference.getText("text").toString().includes("\ufffd")),
    "No pair was split.",
  );
});

for (const delivery of Object.keys(DELIVERIES)) {
  test(`sessions delivered ${delivery} are accepted, and watchers and newcomers get the same document`, async () => {
    for (const one of cases.filter((one) => one.delivery === delivery)) {
      const watcher = await openFrames(plenum, one.document);
      const half = one.sent.length >> 1;
      await commit(one, one.sent.slice(0, half));
      const latecomer = await openFrames(plenum, one.document);
      await commit(one, one.sent.slice(half));
      await assertNewcomerAgrees(one);
      for (const [who, { updates }] of Object.entries({ "A watcher": watcher, "A latecomer": latecomer })) {
        const agrees = () => isDeepStrictEqual(contentOf(listener(updates)), contentOf(one.reference));
        await until(who, agrees, { timeout: 5000, state: () => assertSame(listener(updates), one, who) });
      }
    }
  });
}

test("a client that holds part of a document gets exactly the rest", async () => {
  for (const one of cases) {
    const { updates, random } = one.session;
    const doc = listener(updates.slice(0, random.below(updates.length)));
    const { socket } = await openFrames(plenum, one.document);
    assertSame((await socket.open(one.document, Y.encodeStateVector(doc))).load(doc), one, "A returning client");
  }
});

test("G1: a snapshot and a restart change nothing", async () => {
  await compactAndRestart();
  for (const one of cases) await assertNewcomerAgrees(one);
});

test("G1: edits made offline, to content that a snapshot has since dropped, merge as in Yjs", async () => {
  for (const one of cases) {
    const { session, reference } = one;
    const updates = session.clients.flatMap((client) => session.play(25, [client]));
    await commit(one, session.random.oneIn(2) ? updates : session.clients.map(({ doc }) => Y.encodeStateAsUpdate(doc)));
    for (const update of updates) Y.applyUpdate(reference, update);
    await assertNewcomerAgrees(one);
  }
  await compactAndRestart();
  for (const one of cases) await assertNewcomerAgrees(one);
});

test("G1: updates that wait for lost predecessors come through a snapshot whole", async () => {
  for (const one of cases) {
    const { random, updates } = one.session;
    one.withheld = updates.filter(() => random.oneIn(10));
    Object.assign(one, { document: ticket(plenum), reference: listener(updates) });
    await commit(
      one,
      updates.filter((update) => !one.withheld.includes(update)),
    );
  }
  await compactAndRestart();
  for (const one of cases) {
    await commit(one, one.withheld);
    await assertNewcomerAgrees(one);
  }
});
