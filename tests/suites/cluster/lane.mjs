// A process that runs fault plans one after another, on a Postgres and a Redis of its own.
// It is sent a seed, and answers `{ failure }`.

import assert from "node:assert/strict";
import { ALLOW_LOOPBACK, ownerWithScribe } from "../../support/agents.mjs";
import { emptied, startCluster } from "../../support/cluster.mjs";
import { startModel } from "../../support/model.mjs";
import { recentLogs } from "../../support/plenum.mjs";
import { startPostgres } from "../../support/postgres.mjs";
import { Random } from "../../support/random.mjs";
import { startRedis } from "../../support/redis.mjs";
import { scoped, unwind } from "../../support/scope.mjs";
import { sleep } from "../../support/wait.mjs";
import { carryOut, planOf } from "./faults.mjs";
import { witnessWrites } from "./witness.mjs";
import { Load, askScribe, chat, editTogether, operate, typeOnce } from "./workload.mjs";

/** Gives a function that starts every part of the workload. Each host holds a document, and each gateway has a typist in each. */
async function prepare(load, model) {
  const { cluster, ada } = load;
  const hosts = cluster.nodes.filter((node) => node.role !== "gateway");
  const victim = () => load.random.pick(hosts);
  const documents = await Promise.all(hosts.map((node) => cluster.documentOn(node)));
  // No heir opens these, so only the fence can stop their old holder, and not a clash of sequence numbers.
  const solitary = cluster.gateways.filter((node) => hosts.includes(node));
  const own = await Promise.all(solitary.map((node) => cluster.documentOn(node)));
  const [shared, channel] = [await cluster.documentOn(victim()), await cluster.channelOn(victim(), ada)];
  const [operated, written] = [await ada.import("Notes"), await ada.import("Notes")];
  const editing = await editTogether(load, shared);
  return () => [
    ...documents.flatMap((document) => cluster.gateways.map((node) => typeOnce(load, document, node))),
    ...solitary.map((node, index) => typeOnce(load, own[index], node)),
    typeOnce(load, shared, load.anyGateway()),
    editing(),
    chat(load, channel),
    operate(load, operated),
    askScribe(load, model, written),
  ];
}

async function run(plan, { postgres, redis }) {
  await emptied(postgres);
  const model = await startModel();
  const cluster = await startCluster(plan.roles, { env: ALLOW_LOOPBACK, postgres, redis, hasLinks: true });
  const load = new Load(cluster, await ownerWithScribe(cluster.gateways[0], model), new Random(plan.seed));
  const begin = await prepare(load, model);
  // Only now, since an import writes its first row with no actor.
  const assertNoTrespass = await witnessWrites(postgres);
  try {
    const working = Promise.all(begin());
    working.catch(() => {});
    await sleep(400);
    await carryOut(plan, cluster);
    await sleep(300);
    load.isOver = true;
    const parts = await working;
    await assertNoTrespass();
    await cluster.settled(cluster.nodes);
    await Promise.all(parts.map((part) => part.settle?.()));
    load.isAbandoned = true;
    const survivor = await cluster.survivor();
    for (const part of parts) await part.verify(survivor);
    await assertNoTrespass();
    for (const node of cluster.nodes) assert.doesNotMatch(node.process.stderr, /panicked/);
  } finally {
    load.isOver = load.isAbandoned = true;
  }
}

let services;
process.on("disconnect", () => unwind().finally(() => process.exit()));
process.on("message", async (seed) => {
  const started = Date.now();
  try {
    services ??= { postgres: await startPostgres(), redis: await startRedis() };
    await scoped(() => run(planOf(seed), services));
    process.send({});
  } catch (error) {
    process.send({ failure: error.stack + recentLogs(started) });
  }
});
