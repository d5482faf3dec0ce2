// How much one node carries, by `plenum load`, which shares the machine with it.

import { canMeasureCpu, counted, cpuOf, memoryOf } from "../support/measure.mjs";
import { startPlenum } from "../support/plenum.mjs";
import { withChildren } from "../support/processes.mjs";
import { scoped } from "../support/scope.mjs";

const isSmall = Boolean(process.env.SMALL);
const DOCUMENTS = isSmall ? [10] : [100, 500, 1000, 2000, 4000];
const CROWD = isSmall ? { people: 5, megabytes: 1 } : { people: 150, megabytes: 4 };

/** Runs a scenario on a new server. Adds its peak memory in megabytes, and milliseconds of CPU. */
function measured(scenario, sizes) {
  return scoped(async () => {
    const plenum = await startPlenum();
    const { pid } = plenum.process;
    const used = () => [cpuOf([pid]), cpuOf(withChildren(plenum.postgres.process.pid))];
    const before = used();
    let memory = 0;
    const look = () => (memory = Math.max(memory, memoryOf(pid)));
    const timer = setInterval(look, scenario === "join" ? 50 : 1000);
    const figures = await plenum.load(scenario, sizes).finally(() => clearInterval(timer));
    const [server, postgres] = used().map((after, index) => after - before[index]);
    return { ...figures, memory: look(), cpu: { server, Postgres: postgres } };
  });
}

export default async function (report) {
  for (const documents of DOCUMENTS) {
    const figures = await measured("typing", { documents, people: 3, typists: 1, seconds: isSmall ? 1 : 10 });
    const input = `${counted(documents, "documents")} of 3`;
    report("keys", input, [figures.keys_per_second], "/s");
    report("key to another's screen, p99", input, [figures.key_to_screen_ms.p99]);
    report("key to acknowledgement, p99", input, [figures.key_to_acknowledgement_ms.p99]);
    for (const [part, cpu] of canMeasureCpu ? Object.entries(figures.cpu) : []) {
      report(`CPU per key, ${part}`, input, [(1000 * cpu) / figures.keys], "µs");
    }
    report("the server's peak memory", input, [figures.memory], "MB");
  }

  const { open_ms: open, memory } = await measured("join", CROWD);
  const input = `${CROWD.people} people, ${CROWD.megabytes} MB`;
  report("joining at once, the median person", input, [open.p50]);
  report("joining at once, the last person", input, [open.max]);
  report("the server's peak memory", input, [memory], "MB");
}
