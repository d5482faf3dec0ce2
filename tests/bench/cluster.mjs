// What a lost node costs in waiting, and what more nodes cost in CPU.

import { emptied, startCluster, typeThrough } from "../support/cluster.mjs";
import { canMeasureCpu, counted, cpuOf, sample } from "../support/measure.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { withChildren } from "../support/processes.mjs";
import { startRedis } from "../support/redis.mjs";
import { scoped } from "../support/scope.mjs";

const isSmall = Boolean(process.env.SMALL);
const [LIGHT, HEAVY] = isSmall ? [10, 20] : [200, 1000];
const TYPING = { people: 3, typists: 1, seconds: isSmall ? 1 : 10 };

async function pause(cluster, report, signal, name) {
  const [left, right, holder] = cluster.nodes;
  const runs = await sample(isSmall ? 1 : 7, async () => {
    const fault = () => holder.process.kill(signal).then(() => cluster.settled());
    const longest = await scoped(async () => typeThrough(fault, await cluster.documentOn(holder), left, right));
    await holder.start();
    await cluster.settled();
    return longest;
  });
  report(
    `${name}: slowest key to a screen`,
    "3 nodes",
    runs.map((run) => run.seen),
  );
  report(
    `${name}: slowest acknowledgement`,
    "3 nodes",
    runs.map((run) => run.acknowledged),
  );
}

/** The people in each document are at different nodes, as far as there are nodes. Opening the sockets is counted too. */
async function costOfAKey({ nodes, postgres, redis }, documents, report) {
  const used = () => ({
    servers: cpuOf(nodes.map((node) => node.process.pid)),
    Postgres: cpuOf(withChildren(postgres.process.pid)),
    Redis: cpuOf([redis.process.pid]),
  });
  const runs = await sample(isSmall ? 1 : 3, async () => {
    const before = used();
    const figures = await nodes[0].load("typing", { ...TYPING, documents }, nodes);
    const costs = Object.entries(used()).map(([part, after]) => [part, (1000 * (after - before[part])) / figures.keys]);
    return {
      figures,
      costs: { "in all": costs.reduce((sum, [, cost]) => sum + cost, 0), ...Object.fromEntries(costs) },
    };
  });
  const input = `${counted(nodes.length, nodes.length > 1 ? "nodes" : "node")}, ${documents} × 3 people`;
  for (const part of Object.keys(runs[0].costs))
    report(
      `CPU per key, ${part}`,
      input,
      runs.map((run) => run.costs[part]),
      "µs",
    );
  report(
    "key to another's screen, p99",
    input,
    runs.map((run) => run.figures.key_to_screen_ms.p99),
  );
}

export default async function (report) {
  const [postgres, redis] = [await startPostgres(), await startRedis()];
  const withNodes = (count, measure) =>
    scoped(async () =>
      measure(await startCluster(Array(count).fill("all"), { postgres: await emptied(postgres), redis })),
    );
  await withNodes(3, (cluster) => pause(cluster, report, "SIGTERM", "drain"));
  await withNodes(3, (cluster) => pause(cluster, report, "SIGKILL", "kill -9"));
  if (!canMeasureCpu) return;
  for (const count of [1, 3, 6]) await withNodes(count, (cluster) => costOfAKey(cluster, LIGHT, report));
  await withNodes(3, (cluster) => costOfAKey(cluster, HEAVY, report));
}
