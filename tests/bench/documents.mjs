// Document operations, over HTTP.

import { counted, markOf, markdownOf, times } from "../support/measure.mjs";
import { startPlenum } from "../support/plenum.mjs";

export default async function (report) {
  const ada = await (await startPlenum()).owner();
  for (const [size, runs] of [
    [100, 20],
    [10_000, 5],
    [50_000, 3],
  ]) {
    const [markdown, input] = [markdownOf(size), counted(size, "blocks")];
    let document;
    report("import", input, await times(runs, async () => (document = await ada.import(markdown))));
    report("export", input, await times(runs, () => ada.export(document)));
    report("outline", input, await times(runs, () => ada.outline(document)));
    const middle = (await ada.outline(document))[size / 2].id;
    report(
      "read 20 blocks from the middle",
      input,
      await times(20, () => ada.call("doc.read", { document, from: middle, limit: 20 })),
    );
    report(
      "insert in the middle",
      input,
      await times(20, () => ada.call("doc.insert", { document, after: middle, markdown: "New." })),
    );
    const replace = (run) =>
      ada.call("doc.replace-text", { document, find: markOf(size / 2 + run), replace: "changed" });
    report("replace-text", input, await times(20, replace));
  }
}
