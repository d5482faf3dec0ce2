// What Plenum adds to a run. The model is scripted, and answers at once.

import { ALLOW_LOOPBACK, ended, ownerWithScribe, runsOf } from "../support/agents.mjs";
import { counted, markdownOf, sample } from "../support/measure.mjs";
import { callsTool, startModel } from "../support/model.mjs";
import { startPlenum } from "../support/plenum.mjs";
import { edit } from "../support/providers.mjs";

export default async function (report) {
  const [plenum, model] = [await startPlenum(ALLOW_LOOPBACK), await startModel()];
  const ada = await ownerWithScribe(plenum, model);
  for (const size of [100, 10_000]) {
    const document = await ada.import(markdownOf(size));
    const editor = await edit(plenum, await ada.ticket(document));
    const runs = await sample(20, async () => {
      model.requests = [];
      model.script.push(callsTool("doc_insert", { document, after: "start", markdown: "A summary." }));
      const shown = new Promise((resolve) => editor.doc.once("update", () => resolve(performance.now())));
      const posted = performance.now();
      await ada.post("@scribe summarise", { document });
      const [onScreen, [{ at: asked }]] = [await shown, model.requests];
      await ended(ada, (await runsOf(ada))[0]);
      return { toModel: asked - posted, toScreen: onScreen - asked };
    });
    report(
      "mention to model request",
      counted(size, "blocks"),
      runs.map((run) => run.toModel),
    );
    report(
      "tool call to the first frame on screen",
      counted(size, "blocks"),
      runs.map((run) => run.toScreen),
    );
  }
}
