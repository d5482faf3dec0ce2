// What is acknowledged survives the server, the database, and any order of arrival.

import * as Y from "yjs";
import { openFrames, storedText, typed } from "../../support/frames.mjs";
import { compacted, filler, logOf } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { CLIENTS, edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, sleep, until } from "../../support/wait.mjs";

const plenum = await startPlenum();

test("G1: an update is in Postgres by the time it is acknowledged", async () => {
  const document = ticket(plenum);
  const [ada, doc] = [await openFrames(plenum, document), new Y.Doc()];
  for (const index of range(10)) {
    await ada.commit(typed(doc, `<key ${index}>`));
    assert.ok((await logOf(plenum, document.name)).some((row) => row.updates.toString().includes(`<key ${index}>`)));
  }
});

test("each update is acknowledged once, even a duplicate or an empty one", async () => {
  const document = ticket(plenum);
  const [ada, update] = [await openFrames(plenum, document), typed(new Y.Doc(), "once")];
  await ada.commit(update, update, Uint8Array.of(0, 0), update);
  assert.equal((await ada.socket.open(document)).text, "once");
  assert.deepEqual(ada.acknowledgements, [true, true, true, true]);
});

test("G1: kill -9 in the middle of typing loses no acknowledged key", async () => {
  for (const round of range(3)) {
    const documents = range(8).map(() => ticket(plenum));
    const writers = await Promise.all(documents.map((document) => openFrames(plenum, document)));
    const typing = writers.map(async (writer) => {
      const doc = new Y.Doc();
      while (await writer.send(...range(3).map(() => typed(doc, "k"))).catch(() => false));
    });
    await until("some typing", () => writers.every((writer) => writer.acknowledgements.length > 20 + 15 * round));
    await plenum.crash();
    await Promise.all(typing);
    for (const [index, document] of documents.entries()) {
      const [stored, acknowledged] = [
        (await storedText(plenum, document)).length,
        writers[index].acknowledgements.length,
      ];
      assert.ok(stored >= acknowledged, `${acknowledged} keys were acknowledged, and ${stored} are stored.`);
    }
  }
});

test("every client reconnects after a crash, and brings what it typed meanwhile", async () => {
  const document = ticket(plenum);
  const editors = await Promise.all(CLIENTS.map((client) => edit(plenum, document, { client })));
  await plenum.kill();
  editors.forEach((editor, index) => editor.type(String(index)));
  await plenum.start();
  for (const editor of editors) await becomes(() => [...editor.text].sort().join(""), "0123");
});

test("G1: an edit that comes before its predecessor outlasts a snapshot and a restart, and shows when that comes", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  const [first, second] = [typed(doc, "first!"), typed(doc, " second")];
  const before = Y.encodeStateVector(doc);
  doc.getText("text").delete(5, 1);
  await (await openFrames(plenum, document)).commit(Y.encodeStateAsUpdate(doc, before), second, ...filler());
  await compacted(plenum, document.name);
  await plenum.crash();

  const watcher = await edit(plenum, document);
  assert.equal(watcher.text, "");
  await (await openFrames(plenum, document)).commit(first);
  await watcher.sees("first second");
  assert.equal(await storedText(plenum, document), "first second");
});

test("G1: nothing is acknowledged while Postgres is down, and all is once it is back", async () => {
  const document = ticket(plenum);
  const [ada, ben] = [await edit(plenum, document), await edit(plenum, document)];
  await plenum.postgres.crash();
  try {
    ada.type("during the outage");
    await ben.sees("during the outage");
    await sleep(1500);
    assert.ok(ada.provider.unsyncedChanges > 0, "An edit was acknowledged with no database.");
  } finally {
    await plenum.postgres.start();
  }
  await ada.saved();
  assert.deepEqual([ada.closes, ada.denials], [[], []]);
  await plenum.kill();
  for (const editor of [ada, ben]) editor.close();
  await plenum.start();
  assert.equal(await storedText(plenum, document), "during the outage");
});

test("a document opened while Postgres is down is served once it is back, and never as empty", async () => {
  const document = ticket(plenum);
  await (await openFrames(plenum, document)).commit(typed(new Y.Doc(), "kept"));
  await plenum.crash();
  await plenum.postgres.crash();
  const opening = edit(plenum, document).then((editor) => editor.text);
  await sleep(1000);
  await plenum.postgres.start();
  assert.equal(await opening, "kept");
});
