// The attributed log, and snapshots of it.

import * as Y from "yjs";
import { openFrames, storedText, typed } from "../../support/frames.mjs";
import { compacted, logOf } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { range, until } from "../../support/wait.mjs";

const plenum = await startPlenum();

async function pair() {
  const document = ticket(plenum, { sub: "ada" });
  const [ada, ben] = [document, ticket(plenum, { doc: document.name, sub: "ben" })];
  return { document, ada: await openFrames(plenum, ada), ben: await openFrames(plenum, ben) };
}

async function sendersOf(document, text) {
  const rows = (await logOf(plenum, document.name)).filter((row) => row.updates.toString().includes(text));
  return rows.map(({ workspace, author, run, relayed }) => ({ workspace, author, run, relayed }));
}

const sentBy = (author, relayed = false) => [{ workspace: "app", author, run: null, relayed }];

test("G5: the log names the sender of each update, even when both arrive together", async () => {
  const { document, ada, ben } = await pair();
  await Promise.all([ada.commit(typed(new Y.Doc(), "by Ada")), ben.commit(typed(new Y.Doc(), "by Ben"))]);
  assert.deepEqual(await sendersOf(document, "by Ada"), sentBy("ada"));
  assert.deepEqual(await sendersOf(document, "by Ben"), sentBy("ben"));
});

test("G5: new content under another person's client id is logged as relayed by its sender", async () => {
  const { document, ada, ben } = await pair();
  const adas = new Y.Doc();
  await ada.commit(typed(adas, "stored"));
  await ben.commit(typed(adas, " resent"));
  assert.deepEqual(await sendersOf(document, " resent"), sentBy("ben", true));

  await plenum.crash();
  const again = await openFrames(plenum, ticket(plenum, { doc: document.name, sub: "ben" }));
  await again.commit(typed(adas, " after a restart"));
  assert.deepEqual(await sendersOf(document, " after a restart"), sentBy("ben", true));
  assert.equal(await storedText(plenum, document), "stored resent after a restart");
});

test("opening a document adds nothing to its log", async () => {
  const document = ticket(plenum);
  const ada = await edit(plenum, document);
  ada.type("text, with a deletion");
  ada.doc.getText("text").delete(0, 1);
  await ada.saved();
  const before = await logOf(plenum, document.name);
  const ben = await edit(plenum, ticket(plenum, { doc: document.name, sub: "ben" }));
  await ben.goOffline();
  ben.goOnline();
  await ben.saved();
  assert.deepEqual(await logOf(plenum, document.name), before);
});

test("after a few hundred edits there is a snapshot, and history is merged by author", async () => {
  const { document, ada, ben } = await pair();
  const docs = [new Y.Doc(), new Y.Doc()];
  for (const [index, writer] of [ada, ben].entries()) {
    for (const _ of range(100)) await writer.commit(...range(3).map(() => typed(docs[index], "ab"[index])));
  }
  const expected = await storedText(plenum, document);
  assert.equal(expected.length, 600);
  await compacted(plenum, document.name);
  const rows = () => logOf(plenum, document.name);
  await until("the log to be merged", async () => (await rows()).length < 20, {
    state: async () => (await rows()).length,
  });
  assert.deepEqual([...new Set((await rows()).map((row) => row.author))], ["ada", "ben"]);

  await ada.commit(typed(new Y.Doc(), "!"));
  await plenum.crash();
  assert.equal((await storedText(plenum, document)).replace("!", ""), expected);
  assert.equal((await storedText(plenum, document)).length, 601);
});
