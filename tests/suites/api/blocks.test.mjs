// Operations on a document's blocks, watched through a real Yjs client.

import * as Y from "yjs";
import { startPlenum } from "../../support/plenum.mjs";
import { edit } from "../../support/providers.mjs";
import { bodyOf, linesOf, textsOf, typeAfter } from "../../support/rich-text.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, sleep } from "../../support/wait.mjs";
import { assertEditorAccepts } from "./editor-schema.mjs";

const plenum = await startPlenum();
const ada = await plenum.owner();

async function open(markdown) {
  const document = await ada.import(markdown);
  const editor = await edit(plenum, await ada.ticket(document));
  const shows = async (...lines) => {
    await becomes(() => linesOf(editor.doc), lines);
    assertEditorAccepts(editor.doc);
  };
  return { document, editor, shows, blocks: await ada.outline(document) };
}

const asRead = ({ id, version }) => ({ id, version });

test("an outline gives each block's kind, level and first words, and a read gives its Markdown", async () => {
  const { document, blocks } = await open("## Title\n\nSome **bold** text\n\n- Item");
  const shape = blocks.map(({ kind, level, preview }) => [kind, level, preview]);
  assert.deepEqual(shape, [
    ["heading", 2, "Title"],
    ["paragraph", null, "Some bold text"],
    ["bulletList", null, "Item"],
  ]);
  const read = await ada.call("doc.read", { document, from: blocks[1].id, limit: 1 });
  assert.deepEqual(read, { blocks: [{ ...asRead(blocks[1]), markdown: "Some **bold** text" }], next: blocks[2].id });
});

test("a long document is read in parts that add up to all of it", async () => {
  const paragraphs = range(300).map((index) => `Paragraph ${index} ${"word ".repeat(100)}end`);
  const document = await ada.import(paragraphs.join("\n\n"));
  const parts = [await ada.call("doc.read", { document })];
  while (parts.at(-1).next) parts.push(await ada.call("doc.read", { document, from: parts.at(-1).next }));
  assert.ok(parts.length > 1);
  assert.deepEqual(
    parts.flatMap((part) => part.blocks.map((block) => block.markdown)),
    paragraphs,
  );
});

test("ids hold through typing, inserts and a restart, and only a changed block's version changes", async () => {
  const { document, editor, blocks } = await open("One\n\nTwo\n\nThree");
  typeAfter(editor.doc, "Two", " and a half");
  await editor.saved();
  await ada.call("doc.insert", { document, after: "start", markdown: "Zero" });
  await plenum.crash();
  const after = (await ada.outline(document)).slice(1);
  assert.deepEqual(
    after.map(({ id }) => id),
    blocks.map(({ id }) => id),
  );
  assert.deepEqual(
    after.map(({ version }, index) => version === blocks[index].version),
    [true, false, true],
  );
});

test("a block's version changes with a deletion or a format too", async () => {
  const { document, editor, blocks } = await open("Some text");
  const versions = new Set([blocks[0].version]);
  for (const change of [(text) => text.delete(0, 1), (text) => text.format(0, 3, { bold: {} })]) {
    change(textsOf(editor.doc)[0]);
    await editor.saved();
    versions.add((await ada.outline(document))[0].version);
  }
  assert.equal(versions.size, 3);
});

test("blocks are inserted at the start, at the end, or after a block", async () => {
  const { document, shows, blocks } = await open("B\n\nE");
  await ada.call("doc.insert", { document, after: "start", markdown: "# A" });
  await ada.call("doc.insert", { document, markdown: "F" });
  const made = await ada.call("doc.insert", { document, after: blocks[0].id, markdown: "C\n\n> D" });
  await shows("A", "B", "C", "D", "E", "F");
  assert.deepEqual(made.blocks, (await ada.outline(document)).slice(2, 4));
  await ada.refused(404, "doc.insert", { document, after: "1-99999", markdown: "Lost" });
});

test("an empty document can be read and written", async () => {
  const { id: document } = await ada.call("doc.create", { channel: "general", title: "Empty" });
  assert.equal((await ada.export(document)).trim(), "");
  await ada.call("doc.insert", { document, markdown: "First" });
  assert.equal(await ada.export(document), "First\n");
});

test("a block is replaced by one or several, and blocks are deleted, down to the last", async () => {
  const { document, shows, blocks } = await open("One\n\nTwo\n\nThree");
  await ada.call("doc.replace", {
    document,
    block: blocks[1].id,
    version: blocks[1].version,
    markdown: "## Dos\n\n- Zwei",
  });
  await shows("One", "Dos", "Zwei", "Three");
  await ada.call("doc.delete-blocks", { document, blocks: [blocks[2], blocks[0]].map(asRead) });
  await shows("Dos", "Zwei");
  await ada.call("doc.delete-blocks", { document, blocks: (await ada.outline(document)).map(asRead) });
  await shows();
});

test("a stale version is a conflict that gives the current text, and nothing changes", async () => {
  const { document, editor, blocks } = await open("One\n\nTwo");
  typeAfter(editor.doc, "Two", " typed meanwhile");
  await editor.saved();
  const stale = await ada.refused(409, "doc.replace", {
    document,
    block: blocks[1].id,
    version: blocks[1].version,
    markdown: "Lost",
  });
  assert.match(stale.detail, /Two typed meanwhile/);
  await ada.refused(409, "doc.delete-blocks", { document, blocks: blocks.map(asRead) });
  assert.equal(await ada.export(document), "One\n\nTwo typed meanwhile\n");
});

test("replace-text changes a unique piece and keeps the formatting around it", async () => {
  const { document } = await open("We ship **on Monday** or *later*.\n\n- In a [nested place](https://example.com)");
  await ada.call("doc.replace-text", { document, find: "Monday", replace: "Friday" });
  await ada.call("doc.replace-text", { document, find: "nested", replace: "deep" });
  await ada.call("doc.replace-text", { document, find: " or later", replace: "" });
  assert.equal(await ada.export(document), "We ship **on Friday**.\n\n- In a [deep place](https://example.com)\n");
});

test("replace-text refuses text that is missing or ambiguous, and a block narrows it", async () => {
  const { document, shows, blocks } = await open("A cat\n\nAnother cat\n\naaa");
  for (const [find, why] of [
    ["dog", /not|no /i],
    ["cat", /2|more than once|twice/],
    ["aa", /2|more than once|twice/],
  ]) {
    const { status, body } = await ada.attempt("doc.replace-text", { document, find, replace: "x" });
    assert.ok([400, 404, 409].includes(status), `"${find}" gave ${status}.`);
    assert.match(body.detail, why);
  }
  await ada.call("doc.replace-text", { document, find: "cat", replace: "dog", block: blocks[1].id });
  await shows("A cat", "Another dog", "aaa");
});

test("offsets agree with Yjs around emoji and CJK, whoever wrote them", async () => {
  const { document, editor, shows } = await open("👨‍👩‍👧 家族 😀 target 𝒳 終");
  typeAfter(editor.doc, "家族", "🎉é");
  await editor.saved();
  await ada.call("doc.replace-text", { document, find: "target", replace: "的🎯" });
  await ada.call("doc.replace-text", { document, find: "😀", replace: "😁" });
  await shows("👨‍👩‍👧 家族🎉é 😁 的🎯 𝒳 終");
  typeAfter(editor.doc, "🎯", "!");
  await becomes(() => ada.export(document), "👨‍👩‍👧 家族🎉é 😁 的🎯! 𝒳 終\n");
});

test("what someone types offline in a paragraph survives an operation on it", async () => {
  const { document, editor, shows } = await open("Start middle end");
  await editor.goOffline();
  typeAfter(editor.doc, "Start", " typed");
  await ada.call("doc.replace-text", { document, find: "middle", replace: "centre" });
  editor.goOnline();
  await shows("Start typed centre end");
});

test("operations and typing at the same time lose nothing of either", async () => {
  const { document, editor, shows } = await open("Typed: x");
  const inserting = Promise.all(range(10).map(() => ada.call("doc.insert", { document, markdown: "Inserted" })));
  for (const _ of range(50)) {
    typeAfter(editor.doc, "Typed: ", "x");
    await sleep(2);
  }
  await inserting;
  await shows(`Typed: ${"x".repeat(51)}`, ...range(10).map(() => "Inserted"));
});

test("G5: an operation is logged under its caller", async () => {
  const ben = await ada.invite("Ben");
  const document = await ada.import("Hello");
  await ben.call("doc.insert", { document, markdown: "From Ben" });
  const log = await plenum.sql("SELECT author, run FROM document_log WHERE document = $1 ORDER BY sequence", [
    document,
  ]);
  assert.deepEqual(log.at(-1), { author: ben.member.id, run: null });
});

test("G9: a document that a client filled with foreign types can still be read and edited", async () => {
  const { document, editor } = await open("Known");
  const unknown = new Y.XmlElement("mystery");
  unknown.insert(0, [new Y.XmlText("Inside")]);
  const heading = new Y.XmlElement("heading");
  heading.setAttribute("level", 1e12);
  bodyOf(editor.doc).insert(1, [unknown, heading, new Y.XmlText("Bare"), new Y.Map(), new Y.XmlHook("hook"), 7]);
  await editor.saved();
  await ada.outline(document);
  await ada.call("doc.insert", { document, markdown: "Still works" });
  assert.match(await ada.export(document), /^Known\n[^]*Still works\n$/);
});
