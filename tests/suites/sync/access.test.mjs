// Document tokens: who is served, who may write, and for how long.

import * as Y from "yjs";
import { frameSocket, openFrames, storedText, typed } from "../../support/frames.mjs";
import { logOf } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { CLIENTS, HOCUSPOCUS_CLIENTS, Editor, edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";

const plenum = await startPlenum();
const now = () => Date.now() / 1000;

async function documentWith(text) {
  const document = ticket(plenum);
  await (await openFrames(plenum, document)).commit(typed(new Y.Doc(), text));
  return document;
}

function badTokens(doc) {
  const [, claims] = plenum.sign({ doc }).split(".");
  return {
    empty: "",
    garbled: "not.a.token",
    unsigned: `${Buffer.from('{"alg":"none","typ":"JWT"}').toString("base64url")}.${claims}.`,
    "signed with another secret": plenum.sign({ doc }, "another secret that is long enough!"),
    expired: plenum.sign({ doc, exp: now() - 1 }),
    "without an expiry": plenum.sign({ doc, exp: undefined }),
    "for another document": plenum.sign({ doc: "other" }),
    "with an unknown access": plenum.sign({ doc, access: "admin" }),
    "with an overlong subject": plenum.sign({ doc, sub: "x".repeat(513) }),
    "with a NUL in its workspace": plenum.sign({ doc, workspace: "a\0b" }),
  };
}

test("G4: a bad token is denied and is sent nothing, and the socket goes on serving", async () => {
  const { name, token } = await documentWith("secret");
  const socket = await frameSocket(plenum);
  for (const [kind, bad] of Object.entries(badTokens(name))) {
    const session = await socket.open({ name, token: bad });
    assert.ok(session.denial, `A token that is ${kind} was accepted.`);
    assert.deepEqual(session.updates, []);
  }
  assert.equal((await socket.open({ name, token })).text, "secret");
});

for (const client of HOCUSPOCUS_CLIENTS) {
  test(`G4: ${client} hears that it was denied, and its edits go nowhere`, async () => {
    const document = await documentWith("secret");
    const mallory = new Editor(plenum, { ...document, token: "wrong" }, { client });
    mallory.type("graffiti");
    await until("the denial", () => mallory.denials.length, { state: mallory.state });
    assert.equal(mallory.text, "graffiti");
    assert.equal(await storedText(plenum, document), "secret");
  });
}

test("G4: y-websocket with a bad token is sent nothing", async () => {
  const { name } = await documentWith("secret");
  for (const token of Object.values(badTokens(name))) {
    const mallory = new Editor(plenum, { name, token }, { client: "y-websocket" });
    await new Promise((resolve) => mallory.provider.once("connection-close", resolve));
    assert.equal(mallory.text, "");
    mallory.close();
  }
});

test("G4: only a person with write access sends updates; the others read", async () => {
  const document = await documentWith("original");
  for (const claims of [{ access: "read" }, { access: "comment" }, { access: "suggest" }, { kind: "agent" }]) {
    const reader = await openFrames(plenum, ticket(plenum, { doc: document.name, ...claims }));
    assert.deepEqual([reader.scope, reader.text], ["readonly", "original"]);
    assert.equal(await reader.send(typed(reader.load(), " and more")), false);
  }
  assert.equal(await storedText(plenum, document), "original");
  assert.equal((await logOf(plenum, document.name)).length, 1);
});

for (const client of CLIENTS) {
  test(`G4: a read-only ${client} follows edits across a reconnect, and cannot make any`, async () => {
    const document = ticket(plenum);
    const ada = await edit(plenum, document);
    const reader = await edit(plenum, ticket(plenum, { doc: document.name, sub: "ben", access: "read" }), { client });
    ada.type("xone");
    ada.doc.getText("text").delete(0, 1);
    await reader.sees("one");
    await reader.goOffline();
    ada.type(" two");
    reader.goOnline();
    await reader.sees("one two");
    await reader.saved();

    reader.type("graffiti ", 0);
    // Presence follows the edit on the same socket, so by its arrival the edit has been dealt with.
    reader.awareness.setLocalStateField("user", { name: "Ben" });
    await until("the edit to be dealt with", () => ada.others().length || reader.denials.length || reader.closes[1]);
    assert.deepEqual([ada.text, await storedText(plenum, document)], ["one two", "one two"]);
  });
}

test("G4: the same name in two workspaces is two documents", async () => {
  const [north, south] = ["north", "south"].map((workspace) => ticket(plenum, { doc: "plan", workspace }));
  const [ada, ben] = [await edit(plenum, north), await edit(plenum, south)];
  ada.type("north's");
  ben.type("south's");
  await Promise.all([ada.saved(), ben.saved()]);
  assert.deepEqual([ada.text, ben.text], ["north's", "south's"]);
  await plenum.crash();
  assert.deepEqual([await storedText(plenum, north), await storedText(plenum, south)], ["north's", "south's"]);
});

test("G4: signing in again cannot turn a session into another workspace's", async () => {
  const [north, south] = ["north", "south"].map((workspace) => ticket(plenum, { doc: "ledger", workspace }));
  const session = await openFrames(plenum, {
    ...north,
    token: plenum.sign({ doc: "ledger", workspace: "north", access: "read" }),
  });
  session.write(2, 0, south.token);
  await session.send(typed(new Y.Doc(), "graffiti")).catch(() => "The socket may be closed instead.");
  assert.equal(await storedText(plenum, north), "");
});

test("G4: a connection is closed when its token runs out", async () => {
  const document = ticket(plenum, { exp: now() + 3 });
  const editors = await Promise.all(CLIENTS.map((client) => edit(plenum, document, { client })));
  await until("the sockets to close", () => editors.every((editor) => editor.closes.length), {
    state: () => editors.map((editor) => editor.state()),
  });
  const lasting = ticket(plenum, { doc: document.name });
  await (await openFrames(plenum, lasting)).commit(typed(new Y.Doc(), "after"));
  await until("a denial on reconnecting", () => editors[2].denials.length);
  for (const editor of editors) assert.equal(editor.text, "");
});

test("a v4 provider is asked for a new token in time, and keeps its connection", async () => {
  const { name } = ticket(plenum);
  const expiries = [];
  const token = () => plenum.sign({ doc: name, exp: expiries[expiries.push(now() + 3) - 1] });
  const ada = await edit(plenum, { name, token });
  await until("the first token to be well past its expiry", () => now() > expiries[0] + 1.5);
  ada.type("still here");
  await ada.saved();
  assert.deepEqual([ada.closes, ada.denials], [[], []]);
  assert.ok(expiries.length > 1 && expiries.length < 10, `It was asked ${expiries.length} times.`);
  await becomes(() => storedText(plenum, ticket(plenum, { doc: name })), "still here");
});
