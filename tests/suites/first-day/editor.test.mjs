// The real editor, on documents that the server wrote.

import * as Y from "yjs";
import { openWindow, startBrowser } from "../../support/browser.mjs";
import { openFrames } from "../../support/frames.mjs";
import { logOf } from "../../support/history.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { RICH_MARKDOWN } from "../../support/rich-text.mjs";
import { assert, test } from "../../support/test.mjs";
import { sleep, until } from "../../support/wait.mjs";

const [plenum, browser] = [await startPlenum(), await startBrowser()];
const ada = await plenum.owner();
const ben = await ada.invite("Ben");
const open = (name, document) => openWindow(browser, plenum, name, `/c/general/d/${document}`, ben);

/** Every insertion and deletion that the document has had. */
async function historyOf(document) {
  return Y.snapshot((await openFrames(plenum, await ada.ticket(document))).load());
}

/** Clicks into the editor, which is when it would tidy a document, and expects nothing to have changed. */
async function assertUnchanged(window, document, before, lastWords) {
  await until(`"${lastWords}"`, async () => (await window.blocks()).join().includes(lastWords));
  await window.editor.focus();
  await window.page.keyboard.press("ArrowDown");
  await window.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  await window.shows("saved");
  assert.deepEqual(await historyOf(document), before);
  window.assertNoFaults();
}

test("the editor shows every kind of block and mark, and changes nothing by opening them", async () => {
  const document = await ada.import(RICH_MARKDOWN);
  const before = await historyOf(document);
  const window = await open("editor-rich", document);
  await assertUnchanged(window, document, before, "Last paragraph.");
  const parts = ["h1", "h3", "strong", "em", "s", "p code", "a[href]", "blockquote ul", "ul ul ol", 'ol[start="3"]'];
  for (const part of [...parts, "input:checked", "pre code", "hr", "th", "td strong", "p br"]) {
    assert.ok(await window.editor.locator(part).count(), `There is no ${part}.`);
  }
  assert.equal(await ada.export(document), RICH_MARKDOWN);
});

test("the editor changes nothing in awkward documents either", async () => {
  const endings = [
    "| a | |\n|-|-|\n| ragged |",
    "- - a\n-\n- > b\n- [ ] c",
    "![alt](/a.png) **`x`** <b>raw</b>\n\n---",
    "```\n```",
  ];
  for (const ending of endings) {
    const document = await ada.import(`Opening\n\n${ending}`);
    const before = await historyOf(document);
    await assertUnchanged(await open("editor-awkward", document), document, before, "Opening");
  }
});

test("an open editor follows each operation, and sends nothing back", async () => {
  const document = await ada.import(RICH_MARKDOWN);
  const window = await open("editor-operations", document);
  await window.editor.click();
  const [first, second] = await ada.outline(document);
  const operations = [
    ["doc.insert", { markdown: "| Inserted 表 |\n|-|\n| 😀 |" }, "Inserted 表"],
    ["doc.replace-text", { find: "太字 😀", replace: "細字 🎉" }, "細字 🎉 text"],
    ["doc.delete-blocks", { blocks: [{ id: second.id, version: second.version }] }, "Launch plan 🚀,设计"],
    [
      "doc.replace",
      { block: first.id, version: first.version, markdown: "1. Replaced\n   - [ ] *nested*" },
      "Replaced",
    ],
  ];
  for (const [name, input, words] of operations) {
    await ada.call(name, { document, ...input });
    await assertUnchanged(window, document, await historyOf(document), words);
  }
  const before = await historyOf(document);
  await window.page.reload();
  await assertUnchanged(window, document, before, "Replaced");
  const bens = (await logOf(plenum, document)).filter((row) => row.author === ben.member.id);
  assert.deepEqual(bens, []);
});

test("what is typed in the editor exports as Markdown", async () => {
  const { id: document } = await ada.call("doc.create", { channel: "general", title: "Typed" });
  const window = await open("editor-typed", document);
  await window.editor.click();
  await window.type("# Title\nSome **bold** 字😀\n- one\ntwo");
  await window.shows("saved");
  assert.equal(await ada.export(document), "# Title\n\nSome **bold** 字😀\n\n- one\n- two\n");
});

test("G1: an edit shows as saving for as long as Postgres is down", async () => {
  const document = await ada.import("Before");
  const window = await open("editor-outage", document);
  await window.placeCaretAfter("Before");
  await window.shows("saved");
  await plenum.postgres.crash();
  try {
    await window.type(" and during");
    for (const pause of [0, 1000, 2000]) {
      await sleep(pause);
      assert.equal(await window.saveState(), "saving");
    }
  } finally {
    await plenum.postgres.start();
  }
  await window.shows("saved");
  await window.page.close();
  await plenum.crash();
  assert.equal(await ada.export(document), "Before and during\n");
});

test("pasted Markdown becomes formatting, and Tab indents code", async () => {
  const document = await ada.import("");
  const window = await open("editor-paste", document);
  await window.shows("saved");
  await window.editor.focus();
  await window.editor.evaluate((editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, "# Plan\n\nSome **bold** text\n\n```\ncode\n```");
  for (const part of ["h1", "strong", "pre"]) await window.editor.locator(part).waitFor();
  await window.editor.locator("pre").click();
  for (const key of ["End", "Enter", "Tab", "x"]) await window.page.keyboard.press(key);
  await until("the indented line", async () => /code\n\s+x\n```/.test(await ada.export(document)));
  window.assertNoFaults();
});
