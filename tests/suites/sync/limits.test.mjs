// Bad input is refused, is neither stored nor passed on, and costs only its sender.

import { once } from "node:events";
import WebSocket from "ws";
import * as Y from "yjs";
import { encode, frameSocket, openFrames, storedText, typed, updateFrom } from "../../support/frames.mjs";
import { logOf } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { ticket } from "../../support/providers.mjs";
import { defer } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";

const MIB = 2 ** 20;
const plenum = await startPlenum();

/** One struct of a content type, from client 1 in the root `text`, followed by `content` and no deletions. */
const updateWith = (type, ...content) => Buffer.concat([encode(1, 1, 1, 0, type, 1, "text"), ...content, encode(0)]);
const [STRING, ANY] = [4, 8];
const nestedList = (depth) => Buffer.concat([Buffer.alloc(depth * 2, Uint8Array.of(117, 1)), Uint8Array.of(126)]);

const MALFORMED = {
  "no bytes": new Uint8Array(),
  "a cut-off update": typed(new Y.Doc(), "some text").slice(0, -4),
  "a count of clients far beyond its size": encode(2 ** 40, 1),
  "a count of structs far beyond its size": encode(1, 2 ** 31, 1, 0),
  "a count of deletions far beyond its size": encode(0, 1, 1, 2 ** 31),
  "a list that claims two billion items": updateWith(ANY, encode(1, 117, 2 ** 31)),
  "a list nested 200,000 deep": updateWith(ANY, encode(1), nestedList(200_000)),
  "text that is not UTF-8": updateWith(STRING, encode(Uint8Array.of(0xc3, 0x28))),
  "an unknown content type": updateWith(31, encode(1)),
};

for (const [kind, update] of Object.entries(MALFORMED)) {
  test(`G9: ${kind} is refused, and ends only that session`, async () => {
    const document = ticket(plenum);
    const [watcher, socket] = [await openFrames(plenum, document), await frameSocket(plenum)];
    const [sender, neighbour] = [await socket.open(document), await socket.open(ticket(plenum))];
    assert.equal(await sender.send(update), false);
    assert.match(await sender.denied(), /\w+ \w+/);
    assert.deepEqual(await logOf(plenum, document.name), []);

    await neighbour.commit(typed(new Y.Doc(), "unaffected"));
    await (await openFrames(plenum, document)).commit(typed(new Y.Doc(), "good"));
    await watcher.waitFor("the good update", () => watcher.updates.length > 1);
    assert.deepEqual([watcher.updates.length, watcher.text], [2, "good"]);
  });
}

test("y-websocket is closed with 4400, which it takes as final, for a malformed update", async () => {
  const { name, token } = ticket(plenum);
  const socket = new WebSocket(`${plenum.socketUrl}/v1/yjs/${name}?token=${token}`);
  defer(() => socket.terminate());
  await once(socket, "open");
  socket.send(encode(0, 2, MALFORMED["a cut-off update"]));
  assert.equal((await once(socket, "close"))[0], 4400);
});

test("G9: frames that mean nothing cost at most their own socket", async () => {
  const bystander = await openFrames(plenum, ticket(plenum));
  for (const frame of ["text", Buffer.alloc(0), Buffer.alloc(20, 0xff), encode("d", 0, 9, "x"), encode("d", 99)]) {
    const session = await openFrames(plenum, ticket(plenum));
    session.socket.raw.send(frame);
    await session.send(Uint8Array.of(0, 0)).catch(() => assert.ok(session.socket.closeCode));
  }
  await bystander.commit(typed(new Y.Doc(), "unaffected"));
});

test("G9: a message over 64 MiB closes its socket with 1009", async () => {
  const document = ticket(plenum);
  const session = await openFrames(plenum, document);
  session.write(0, 2, new Uint8Array(65 * MIB));
  assert.equal(await session.socket.closed(), 1009);
  assert.equal(await storedText(plenum, document), "");
});

/** Sends `next()` until one is refused, and gives how many were committed. */
async function committedBeforeRefusal(document, most, next) {
  const session = await openFrames(plenum, document);
  for (const count of range(most)) if (!(await session.send(next(count)))) return count;
  assert.fail(`All ${most} updates were accepted.`);
}

test("G9: nesting built up one level at a time stops at 100, and the whole nest can be deleted", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  let innermost = doc.getMap("nest");
  const deepen = () => updateFrom(doc, () => (innermost = innermost.set("inner", new Y.Map())));
  const depth = await committedBeforeRefusal(document, 110, deepen);
  assert.ok(depth >= 98 && depth <= 100, `It stopped at ${depth}.`);

  const session = await openFrames(plenum, document);
  await session.commit(updateFrom(session.load(), (stored) => stored.getMap("nest").clear()));
  assert.deepEqual((await openFrames(plenum, document)).load().getMap("nest").toJSON(), {});
});

test("G9: a deep nest sent innermost first cannot get past the limit either", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  let innermost = doc.getMap("nest");
  const levels = range(300).map(() => updateFrom(doc, () => (innermost = innermost.set("inner", new Y.Map()))));
  await (await openFrames(plenum, document)).send(...levels.reverse());
  let depth = 0;
  for (let map = (await openFrames(plenum, document)).load().getMap("nest"); (map = map.get("inner"));) depth++;
  assert.ok(depth <= 100, `It serves a nest ${depth} deep.`);
});

test("G9: a document stops growing at 32 MiB, and can still be opened and cut down", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  assert.equal(await committedBeforeRefusal(document, 8, () => typed(doc, "x".repeat(6 * MIB))), 5);
  const session = await openFrames(plenum, document);
  const stored = session.load();
  assert.equal(stored.getText("text").length, 30 * MIB);
  await session.commit(updateFrom(stored, () => stored.getText("text").delete(0, 29 * MIB)));
});

test("G9: edits that wait for a predecessor stop at 16 MiB, and others can still write", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  typed(doc, "never sent");
  assert.equal(await committedBeforeRefusal(document, 6, () => typed(doc, "x".repeat(5 * MIB))), 3);
  await (await openFrames(plenum, document)).commit(typed(new Y.Doc(), "unaffected"));
  assert.equal(await storedText(plenum, document), "unaffected");
});

test("G9: a reader that stops reading is dropped, and holds nobody up", async () => {
  const [document, doc] = [ticket(plenum), new Y.Doc()];
  const [ada, ben, slow] = await Promise.all(range(3).map(() => openFrames(plenum, document)));
  slow.socket.raw.pause();
  for (const round of range(56)) {
    await ada.commit(typed(doc, "x".repeat(MIB / 2)));
    await ben.waitFor("the update", () => ben.updates.length > round + 1);
  }
  assert.equal(ben.text.length, 28 * MIB);
  slow.socket.raw.resume();
  await slow.socket.closed();
  assert.equal(slow.load().store.pendingStructs, null, "An update was skipped rather than the socket closed.");
});

test("G9: a socket that never signs in cannot queue without bound", async () => {
  const socket = await frameSocket(plenum);
  for (const _ of range(80)) socket.raw.send(encode("document", 0, 2, new Uint8Array(MIB)));
  await socket.closed();
});

test("G9: a socket holds at most 1,000 documents", async () => {
  const [document, socket] = [ticket(plenum), await frameSocket(plenum)];
  for (const _ of range(20)) {
    for (const session of await Promise.all(range(50).map(() => socket.open(document)))) assert.ok(session.isSynced);
  }
  const oneMore = await socket.open(document).catch(() => ({ isSynced: false }));
  assert.ok(!oneMore.isSynced);
});
