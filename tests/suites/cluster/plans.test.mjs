// Seeded fault plans on real processes, under edits, messages and runs. A seed fixes the plan, but not the timing.

import { fork } from "node:child_process";
import { once } from "node:events";
import { defer } from "../../support/scope.mjs";
import { test } from "../../support/test.mjs";
import { gate, range } from "../../support/wait.mjs";
import { describe, planOf } from "./faults.mjs";

const LONGEST_PLAN = 150_000;

const [, first, last = first] = (process.env.SEEDS ?? process.env.SEED ?? "1-6").match(/^(\d+)(?:-(\d+))?$/) ?? [];
if (!(Number(last) >= Number(first))) throw new Error("SEED must be like 7, and SEEDS like 1-200.");
const plans = range(last - first + 1).map((index) => ({ ...planOf(Number(first) + index), outcome: gate() }));
const waiting = [];
const lanes = new Set();
const endLanes = () => [...lanes].map((lane) => lane.kill() && once(lane, "exit"));
defer(() => Promise.all(endLanes()), endLanes);

function openLane() {
  const lane = fork(new URL("lane.mjs", import.meta.url), {
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  lanes.add(lane.on("exit", () => lanes.delete(lane)));
  return lane;
}

async function work() {
  let lane;
  for (let plan; (plan = waiting.shift());) {
    const current = (lane ??= openLane());
    const timer = setTimeout(() => current.kill(), LONGEST_PLAN);
    const onExit = () => plan.outcome.open({ failure: "The plan's process hung or crashed." });
    current.once("exit", onExit).once("message", plan.outcome.open).send(plan.seed);
    const { failure } = await plan.outcome;
    clearTimeout(timer);
    current.off("exit", onExit);
    // A plan that failed may have left Postgres or Redis down.
    if (failure || waiting.length === 0) {
      if (current.connected) current.disconnect();
      lane = undefined;
    }
  }
}

for (const [index, plan] of plans.entries()) {
  const name = `G1, G2, G3, G6: seed ${plan.seed}: ${plan.faults.map(({ fault }) => fault).join(", ")}`;
  const body = async () => {
    // The first test to run starts the plans of all those after it.
    if (!plan.isQueued) {
      waiting.push(...plans.slice(index).map((later) => Object.assign(later, { isQueued: true })));
      range(Number(process.env.PARALLEL ?? 2)).forEach(work);
    }
    const { failure } = await plan.outcome;
    if (failure)
      throw new Error(`Replay with SEED=${plan.seed} ONLY=seed tests/run cluster\n${describe(plan)}\n${failure}`);
  };
  test(name, body, { timeout: 2 * LONGEST_PLAN });
}
