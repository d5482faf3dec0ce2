// Clocks and generated inputs for benchmarks.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { withChildren } from "./processes.mjs";
import { range } from "./wait.mjs";

export const counted = (count, things) => `${count.toLocaleString("en")} ${things}`;

export async function timed(action) {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

/** Collects what `take` gives, one run after another. */
export async function sample(runs, take) {
  const samples = [];
  for (const run of range(runs)) samples.push(await take(run));
  return samples;
}

/** The milliseconds that each run of `action` takes. */
export const times = (runs, action) => sample(runs, (run) => timed(() => action(run)));

export const canMeasureCpu = existsSync("/proc/self/stat");

/** Milliseconds of CPU that the server and its Postgres have used. */
export const cpuUsed = (plenum) => cpuOf([plenum.process.pid, ...withChildren(plenum.postgres.process.pid)]);

/** Milliseconds of CPU that these processes have used, counting their children that have ended. */
export function cpuOf(pids) {
  const ticks = pids.flatMap((pid) => {
    const file = `/proc/${pid}/stat`;
    return existsSync(file) ? readFileSync(file, "utf8").split(") ")[1].split(" ").slice(11, 15) : [];
  });
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

/** A process's resident memory, in megabytes. */
export const memoryOf = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;

/** Markdown with this many top-level blocks. Block `n` holds `markOf(n)`, and no other does. */
export function markdownOf(blocks) {
  const kinds = [
    (mark) => `## Section ${mark}`,
    (mark) => `Paragraph ${mark} has **bold** words, a [link](https://example.com) and enough else to fill a line.`,
    (mark) => `- Item ${mark}\n- Another item`,
    (mark) => `Paragraph ${mark} is plain, with 漢字 and 😀 among the words that fill the rest of its line.`,
  ];
  return range(blocks)
    .map((index) => kinds[index % kinds.length](markOf(index)))
    .join("\n\n");
}

export const markOf = (index) => `no.${index};`;
