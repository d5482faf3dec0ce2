// A node:test reporter: a line for each test, the cause under each failure, and a tally for tests/run.

import { appendFileSync } from "node:fs";
import { inspect } from "node:util";

function tally(outcome) {
  if (process.env.PLENUM_TALLY) appendFileSync(process.env.PLENUM_TALLY, `${outcome}\n`);
}

function explain(error) {
  const cause = error.cause ?? error;
  const text = cause.stack ?? inspect(cause);
  const lines = text.split("\n").filter((line) => !/^\s+at .*(node:|support\/(scope|test)\.mjs)/.test(line));
  return lines.map((line) => `       ${line.slice(0, 600)}\n`).join("");
}

export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") yield data.message;
    if (type !== "test:pass" && type !== "test:fail") continue;
    // A skip with no reason is a test that ONLY did not choose.
    if (data.skip === true) continue;
    const seconds = data.details.duration_ms / 1000;
    const title = seconds < 2 ? data.name : `${data.name} (${seconds.toFixed(0)} s)`;
    if (type === "test:fail") {
      tally("failed");
      yield `FAILED ${title}\n${explain(data.details.error)}`;
    } else if (data.skip) {
      tally("skipped");
      yield `skip   ${title}: ${data.skip}\n`;
    } else {
      tally("passed");
      yield `ok     ${title}\n`;
    }
  }
}
