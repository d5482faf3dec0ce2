// Whole commands, from start to exit.

import { counted, markdownOf, times } from "../support/measure.mjs";
import { binary, startPlenum } from "../support/plenum.mjs";
import { output } from "../support/processes.mjs";

export default async function (report) {
  const plenum = await startPlenum();
  const env = { PLENUM_URL: plenum.url, PLENUM_TOKEN: (await plenum.owner()).token };
  const run = (args, input) => output(binary(), args, { env, input });
  report("plenum --help", "", await times(20, () => run(["--help"])));
  report("plenum message post", "", await times(50, () => run(["message", "post", "general", "Hello"])));
  report(
    "plenum message list --json",
    counted(50, "messages"),
    await times(20, () => run(["message", "list", "general", "--json"])),
  );
  for (const size of [100, 10_000]) {
    const [markdown, input] = [markdownOf(size), counted(size, "blocks")];
    let id;
    report(
      "plenum doc import",
      input,
      await times(5, async () => (id = await run(["doc", "import", "general", "-"], markdown))),
    );
    report("plenum doc export", input, await times(5, () => run(["doc", "export", id.trim()])));
  }
}
