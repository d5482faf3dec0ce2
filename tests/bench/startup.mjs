// From starting the process to /readyz, on the embedded Postgres.

import { sample, timed } from "../support/measure.mjs";
import { personalPlenum } from "../support/plenum.mjs";
import { scoped } from "../support/scope.mjs";

async function life() {
  const plenum = await personalPlenum();
  const start = () => timed(() => plenum.start());
  const figures = { "first start": await start(), "stop on SIGTERM": await timed(() => plenum.stop()) };
  figures["later start"] = await start();
  await plenum.kill();
  return { ...figures, "start after kill -9": await start() };
}

export default async function (report) {
  const lives = await sample(3, () => scoped(life));
  for (const figure of Object.keys(lives[0]))
    report(
      figure,
      "empty",
      lives.map((figures) => figures[figure]),
    );
}
