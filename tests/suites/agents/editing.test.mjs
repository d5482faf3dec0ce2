// An agent's edits, as the people in the document see them.

import { ALLOW_LOOPBACK, ask, ended, ownerWithScribe } from "../../support/agents.mjs";
import { logOf } from "../../support/history.mjs";
import { callsTool, startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { edit } from "../../support/providers.mjs";
import { bodyOf, linesOf, plainText, textsOf, typeAfter } from "../../support/rich-text.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";
import * as Y from "yjs";

const plenum = await startPlenum(ALLOW_LOOPBACK);
const SUMMARY = `Summary: ${"we agreed on 计划 😀 and moved on; ".repeat(12)}the end.`;

async function scribeInserts() {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  const document = await ada.import("Notes: x");
  model.script.push(callsTool("doc_insert", { document, after: "start", markdown: SUMMARY }));
  return { ada, document, editor: await edit(plenum, await ada.ticket(document)) };
}

test("an edit arrives in several frames under the agent's caret, which then leaves", async () => {
  const { ada, editor } = await scribeInserts();
  const [frames, carets] = [new Set(), []];
  editor.doc.on("update", () => frames.add(linesOf(editor.doc).at(-2) ?? ""));
  editor.awareness.on("change", () =>
    carets.push(...[...editor.awareness.getStates().values()].filter((state) => state.cursor)),
  );
  await ended(ada, await ask(ada, "@scribe summarise"));
  await becomes(() => linesOf(editor.doc), [SUMMARY, "Notes: x"]);

  assert.ok(frames.size >= 3, `It came in ${frames.size} frames.`);
  for (const frame of frames) assert.ok(SUMMARY.startsWith(frame) && frame.isWellFormed(), frame);
  assert.deepEqual([...new Set(carets.map(({ user }) => `${user.id} ${user.name}`))], [`${ada.scribe.id} Scribe`]);
  const placeOf = ({ cursor }) =>
    Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON(cursor.head), editor.doc);
  const places = carets.map(placeOf).filter((place) => place?.type === textsOf(editor.doc)[0]);
  assert.ok(places.length >= 2, "The caret did not follow the text.");
  await becomes(() => editor.others(), []);
});

test("what a person types meanwhile is left alone, even inside the agent's paragraph", async () => {
  const { ada, document, editor } = await scribeInserts();
  let keys = 0;
  editor.doc.on("update", (_, origin) => {
    if (origin !== editor.provider) return;
    typeAfter(editor.doc, "Notes: ", "x");
    textsOf(editor.doc)[0].insert(0, "§");
    keys++;
  });
  await ended(ada, await ask(ada, "@scribe summarise"));
  const unmixed = () => linesOf(editor.doc).map((line) => line.replaceAll("§", ""));
  await until("the whole summary", () => unmixed()[0] === SUMMARY, { state: unmixed });
  await editor.saved();
  const exported = await ada.export(document);
  assert.equal(exported.replaceAll("§", ""), `${SUMMARY}\n\nNotes: ${"x".repeat(keys + 1)}\n`);
  assert.equal(exported.split("§").length - 1, keys);
});

test("a person may delete the agent's paragraph while it is being written, and the agent is told", async () => {
  const { ada, document, editor } = await scribeInserts();
  editor.doc.on(
    "update",
    () => bodyOf(editor.doc).length === 2 && plainText(textsOf(editor.doc)[0]) && bodyOf(editor.doc).delete(0),
  );
  const { run } = await ended(ada, await ask(ada, "@scribe summarise"));
  await becomes(() => ada.export(document), "Notes: x\n");
  assert.deepEqual(linesOf(editor.doc), ["Notes: x"]);
  const { steps } = await ada.call("run.get", { run: run.id });
  assert.match(JSON.parse(steps.find((step) => step.type === "tool").output).warning, /Read the document again/);
});

test("the rest appears at once when a person puts their caret into it", async () => {
  const { ada, editor } = await scribeInserts();
  let frames = 0;
  editor.doc.on("update", () => {
    const caret = Y.createRelativePositionFromTypeIndex(textsOf(editor.doc)[0], 0);
    if (frames++ === 0) editor.awareness.setLocalStateField("cursor", { anchor: caret, head: caret });
  });
  await ended(ada, await ask(ada, "@scribe summarise"));
  await becomes(() => linesOf(editor.doc), [SUMMARY, "Notes: x"]);
  assert.ok(frames < 25, `It came in ${frames} of its 40 frames.`);
});

test("G5, G8: the log names the agent and its run, and each run writes under a client id of its own", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  const document = await ada.import("Notes");
  const runs = [];
  for (const markdown of ["First", "Second"]) {
    model.script.push(callsTool("doc_insert", { document, markdown }), { text: "Done." });
    runs.push((await ended(ada, await ask(ada, "@scribe add"))).run.id);
  }
  const rows = (await logOf(plenum, document)).filter((row) => row.author === ada.scribe.id);
  assert.deepEqual([...new Set(rows.map((row) => row.run))], runs);
  const { doc } = await edit(plenum, await ada.ticket(document));
  assert.equal(Y.decodeStateVector(Y.encodeStateVector(doc)).size, 3);
});

test("G7: a run cannot read, list or change anything in another channel", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  const { id: channel } = await ada.call("channel.create", { name: "board" });
  const document = await ada.import("Confidential text", { channel, title: "Confidential title" });
  await ada.post("Confidential message", { channel });
  const tools = {
    doc_read: { document },
    doc_outline: { document },
    doc_insert: { document, markdown: "Graffiti" },
    doc_rename: { document, title: "Graffiti" },
    doc_list: { channel },
    doc_create: { channel: "board", title: "Graffiti" },
    message_list: { channel: "board" },
  };
  model.script.push({ calls: Object.entries(tools).map(([name, input]) => ({ name, input })) });
  const { steps } = await ended(ada, await ask(ada, "@scribe look around"));
  assert.deepEqual(
    steps.flatMap((step) => step.failed ?? []),
    Object.keys(tools).map(() => true),
  );
  assert.doesNotMatch(model.requests.at(-1).prompt, /Confidential/);
  assert.equal(await ada.export(document), "Confidential text\n");
  assert.deepEqual(
    (await ada.call("doc.list", { channel })).items.map(({ title }) => title),
    ["Confidential title"],
  );
});
