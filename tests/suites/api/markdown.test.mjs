// Import and export. Whatever is imported must be valid in the web app's editor.

import { openFrames } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { Random, SEED } from "../../support/random.mjs";
import { RICH_MARKDOWN, linesOf } from "../../support/rich-text.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";
import { assertEditorAccepts } from "./editor-schema.mjs";

const plenum = await startPlenum();
const ada = await plenum.owner();

async function imported(markdown) {
  const document = await ada.import(markdown);
  const doc = (await openFrames(plenum, await ada.ticket(document))).load();
  return { lines: linesOf(doc), content: assertEditorAccepts(doc), exported: await ada.export(document) };
}

test("a document with every kind of block and mark exports as it was imported", async () => {
  assert.equal((await imported(RICH_MARKDOWN)).exported, RICH_MARKDOWN);
});

test("CRLF line ends and a byte-order mark make no difference", async () => {
  const windows = await imported(`\ufeff${RICH_MARKDOWN.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(windows, await imported(RICH_MARKDOWN));
});

const AWKWARD = {
  "text that looks like Markdown":
    "\\# not a heading\n\n1\\. not a list\n\n\\*stars\\*, \\_lines\\_, \\[brackets\\](x), \\<b\\>, &amp;amp; and \\`ticks\\`",
  "fences and ticks inside code": "````\n```\ninner\n```\n````\n\n`` a`b ``",
  "pipes and empty cells in a table": "| a \\| b | |\n| --- | --- |\n| `x\\|y` |",
  "overlapping marks": "***both*** **bold *and italic*** [**bold link**](https://example.com/a_(b)) **`code`**",
  "list items that begin with another block": "- - inner\n- > quote\n- # heading\n-\n- ```\n  code\n  ```",
  "task and plain items in one list": "- [ ] task\n- plain\n\n1. [x] numbered task",
  "two lists in a row": "- one\n\n* two\n\n1. three\n\n1) four",
  "empty blocks": ">\n\n#\n\n```\n```",
  "raw HTML and images": '<script>alert(1)</script>\n\nText <b>bold</b> ![alt](https://example.com/a.png "title")',
};

for (const [kind, markdown] of Object.entries(AWKWARD)) {
  test(`${kind}: the export imports as the same document`, async () => {
    const first = await imported(markdown);
    assert.deepEqual(await imported(first.exported), first);
  });
}

test("random Markdown is valid in the editor, and keeps its words through export and import", async () => {
  const pieces = [
    ..."*_`~[]()<>#|\\!- ",
    "**",
    "\n",
    "\n\n",
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\n> ",
    "\n```\n",
    "\n- [ ] ",
    "\n|-|-|\n",
    "](x)",
  ];
  const words = ({ lines }) => lines.join("").match(/word|字|😀/gu) ?? [];
  const random = new Random(SEED);
  for (const _ of range(60)) {
    const markdown = random.several(60, () => random.pick(random.oneIn(3) ? ["word", "字", "😀"] : pieces)).join("");
    try {
      const first = await imported(markdown);
      assert.deepEqual(words(await imported(first.exported)), words(first));
    } catch (error) {
      assert.fail(`SEED=${SEED}, ${JSON.stringify(markdown)}: ${error.message}`);
    }
  }
});

test("the title is the one given, or else the opening heading, or else the file's name", async () => {
  const titleOf = async (input) =>
    (await ada.call("doc.import", { channel: "general", file_name: "notes.md", ...input })).title;
  assert.equal(await titleOf({ markdown: "# Heading", title: "Given" }), "Given");
  assert.equal(await titleOf({ markdown: "\ufeff# The *heading*\r\n\r\nText" }), "The heading");
  assert.match(await titleOf({ markdown: "Text" }), /^notes(\.md)?$/);
});

test("G9: Markdown nested thousands deep is flattened or refused, and the server lives", async () => {
  for (const markdown of [
    `${"> ".repeat(20_000)}deep`,
    `${"- ".repeat(5000)}deep`,
    `${"*a **b ".repeat(5000)}c${"** d*".repeat(5000)}`,
  ]) {
    const { status, body } = await ada.attempt("doc.import", { channel: "general", title: "Deep", markdown });
    assert.ok([200, 400, 413].includes(status), `It answered ${status}.`);
    if (status === 200) await ada.export(body.id);
  }
});
