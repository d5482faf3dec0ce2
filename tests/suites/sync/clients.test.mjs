// Real providers of every supported version, on both protocols.

import { storedText } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { CLIENTS, HOCUSPOCUS_CLIENTS, Editor, edit, openSocket, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, sleep, until } from "../../support/wait.mjs";

const plenum = await startPlenum();

test("providers 2, 3 and 4 and y-websocket type into one document and converge", async () => {
  const document = ticket(plenum);
  const editors = await Promise.all(CLIENTS.map((client) => edit(plenum, document, { client })));
  for (const round of range(25)) {
    editors.forEach((editor, index) => editor.type(["a", "é", "字", "😀"][index], round % 2 ? 0 : undefined));
    await sleep(1);
  }
  await until("all 100 characters", () => editors.every((editor) => [...editor.text].length === 100));
  for (const editor of editors) assert.equal(editor.text, editors[0].text);
  assert.equal(await storedText(plenum, document), editors[0].text);
});

for (const client of CLIENTS) {
  test(`${client}: the first sync holds the whole document`, async () => {
    const document = ticket(plenum);
    const ada = await edit(plenum, document);
    for (const word of ["one ", "two ", "three"]) ada.type(word);
    await ada.saved();
    const ben = new Editor(plenum, document, { client });
    const atSync = await new Promise((resolve) => ben.provider.on("synced", () => resolve(ben.text)));
    assert.equal(atSync, "one two three");
  });

  test(`${client}: inserts and deletes made offline arrive on reconnecting`, async () => {
    const document = ticket(plenum);
    const [ada, ben] = [await edit(plenum, document, { client }), await edit(plenum, document)];
    ada.type("cut keep");
    await ben.sees("cut keep");
    await ada.goOffline();
    ada.doc.getText("text").delete(0, 4);
    ada.type(" offline");
    ben.type("online ", 0);
    await ben.saved();
    ada.goOnline();
    await ada.sees("online keep offline");
    await ben.sees("online keep offline");
  });
}

for (const client of HOCUSPOCUS_CLIENTS) {
  test(`${client}: one socket carries many documents, and closing one leaves the rest`, async () => {
    const socket = openSocket(plenum, client);
    const documents = range(10).map(() => ticket(plenum));
    const editors = await Promise.all(documents.map((document) => edit(plenum, document, { client, socket })));
    editors[0].close();
    for (const index of range(10).slice(1)) {
      editors[index].type(`text ${index}`);
      await editors[index].saved();
      assert.equal(await storedText(plenum, documents[index]), `text ${index}`);
    }
    assert.deepEqual(socket.closes, []);
  });
}

test("a document closed and opened again on one socket works, as in React's strict mode", async () => {
  const [document, socket] = [ticket(plenum), openSocket(plenum, "v4")];
  (await edit(plenum, document, { socket })).close();
  const again = await edit(plenum, document, { socket });
  again.type("again");
  await again.saved();
  assert.equal(await storedText(plenum, document), "again");
});

test("with sessionAwareness, two sessions of one document share a socket", async () => {
  const document = ticket(plenum);
  const options = { socket: openSocket(plenum, "v4"), sessionAwareness: true };
  const [left, right] = [await edit(plenum, document, options), await edit(plenum, document, options)];
  left.type("shared");
  left.awareness.setLocalStateField("user", { name: "Left" });
  await right.sees("shared");
  await becomes(() => right.others().length, 1);
  await left.saved();
  assert.equal(await storedText(plenum, document), "shared");
});

test("a token that is slow to come does not lose what was typed before it", async () => {
  const { name, token } = ticket(plenum);
  const ada = new Editor(plenum, { name, token: () => sleep(200, token) });
  ada.type("early");
  await becomes(() => storedText(plenum, { name, token }), "early");
});

test("a name with slashes and non-ASCII letters is the same document on both protocols", async () => {
  const document = ticket(plenum, { doc: "team/plans/设计" });
  const [ada, ben] = [await edit(plenum, document), await edit(plenum, document, { client: "y-websocket" })];
  ben.type("hello");
  await ada.sees("hello");
});

test("a 5 MB paste reaches the others and is kept", async () => {
  const document = ticket(plenum);
  const [ada, ben] = [await edit(plenum, document), await edit(plenum, document, { client: "y-websocket" })];
  const paste = "Five megabytes, 字. ".repeat(250_000);
  ada.type(paste);
  await ada.saved();
  await until("the paste", () => ben.text === paste);
  await plenum.crash();
  assert.ok((await storedText(plenum, document)) === paste);
});
