// What happens when nothing happens. Any probe would count as activity, so this file waits on the clock, once.

import * as Y from "yjs";
import { openFrames, storedText, typed } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { CLIENTS, edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, sleep } from "../../support/wait.mjs";

/** Longer than an unused actor lives, and than a provider waits for a message before it reconnects. */
const QUIET = 36_000;

const plenum = await startPlenum();
const ada = await plenum.owner();
await ada.post("Before");
const stream = await ada.follow();

const [kept, erased] = [ticket(plenum), ticket(plenum)];
for (const document of [kept, erased]) {
  const session = await openFrames(plenum, document);
  await session.commit(typed(new Y.Doc(), "written"));
  session.close();
}
const loners = await Promise.all(CLIENTS.map((client) => edit(plenum, ticket(plenum), { client })));
loners.push(await edit(plenum, ticket(plenum), { awareness: null }));
await sleep(QUIET);

test("a document that nobody has open leaves memory, and is read from Postgres when it is opened again", async () => {
  for (const table of ["document_log", "document_snapshots"]) {
    await plenum.sql(`DELETE FROM ${table} WHERE document = $1`, [erased.name]);
  }
  assert.equal(await storedText(plenum, erased), "");
  assert.equal(await storedText(plenum, kept), "written");
});

test("a lone client that types nothing keeps its connection", async () => {
  for (const loner of loners) {
    loner.type("awake");
    await loner.saved();
    assert.deepEqual(loner.closes, [], loner.client);
  }
});

test("a quiet channel's stream stays open, and its order goes on", async () => {
  assert.equal((await ada.post("After")).position, 2);
  await becomes(() => stream.texts(), ["After"]);
});
