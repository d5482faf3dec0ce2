// The fence, and what happens while Redis or Postgres is out of reach.

import * as Y from "yjs";
import { emptied, startCluster, typeThrough } from "../../support/cluster.mjs";
import { openFrames, storedText, typed } from "../../support/frames.mjs";
import { logOf } from "../../support/history.mjs";
import { startPostgres } from "../../support/postgres.mjs";
import { startRedis } from "../../support/redis.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, sleep, until } from "../../support/wait.mjs";
import { witnessWrites } from "./witness.mjs";

const [postgres, redis] = [await startPostgres(), await startRedis()];
const clusterOf = async (...roles) => startCluster(roles, { postgres: await emptied(postgres), redis, hasLinks: true });
const incarnations = async (cluster) => (await cluster.members()).map((row) => row.incarnation).sort();

test("G2: a write that reaches Postgres after its node was fenced commits nothing", async () => {
  const cluster = await clusterOf("all", "all");
  const [other, holder] = cluster.nodes;
  const [document, incarnation, doc] = [await cluster.documentOn(holder), await holder.incarnation(), new Y.Doc()];
  const assertNoTrespass = await witnessWrites(postgres);
  const ada = await openFrames(holder, document);
  // The second is sent on a connection that the first has made ready, so it needs no reply to reach Postgres whole.
  await ada.commit(typed(doc, "before"));
  holder.links.postgres.silence();
  const late = ada.commit(typed(doc, " late"));
  await cluster.fenced(incarnation);
  assert.equal(ada.acknowledgements.length, 1);
  await cluster.settled([other]);
  const ben = await openFrames(other, document);
  holder.links.postgres.heal();

  await late;
  await assertNoTrespass();
  await becomes(() => ben.text, "before late");
  await cluster.settled();
  assert.notEqual(await holder.incarnation(), incarnation);
  assert.equal(await storedText(await cluster.survivor(), document), "before late");
});

test("G2: a node that has not yet learnt that it was fenced commits no edit and no message", async () => {
  const cluster = await clusterOf("all", "all");
  const [other, holder] = cluster.nodes;
  const ada = await holder.owner();
  const [document, channel] = [await cluster.documentOn(holder), await cluster.channelOn(holder, ada)];
  const assertNoTrespass = await witnessWrites(postgres);
  const session = await openFrames(holder, document);
  await postgres.sql("DELETE FROM nodes WHERE address = $1", [holder.address]);
  const posting = ada.call("message.post", { channel, text: "Once" }, { key: "once" });
  await Promise.all([session.commit(typed(new Y.Doc(), "once")), posting]);
  await assertNoTrespass();
  assert.deepEqual(
    (await ada.via(other).messages(channel)).map((message) => message.text),
    ["Once"],
  );
  assert.equal(await storedText(await cluster.survivor(), document), "once");
});

const link = (service, how) => [(node) => node.links[service][how](), (node) => node.links[service].heal()];
const ISOLATIONS = {
  "is frozen": [(node) => node.freeze(), (node) => node.thaw()],
  "finds Redis silent": link("redis", "silence"),
  "has its link to Postgres reset": link("postgres", "reset"),
};

for (const [how, [isolate, restore]] of Object.entries(ISOLATIONS)) {
  test(`G2: a node that ${how} is fenced, and rejoins by itself as another incarnation`, async () => {
    const cluster = await clusterOf("all", "all");
    const [other, holder] = cluster.nodes;
    const [document, incarnation] = [await cluster.documentOn(holder), await holder.incarnation()];
    const assertNoTrespass = await witnessWrites(postgres);
    const own = await openFrames(holder, document);
    const [solitary, doc] = [await openFrames(holder, await cluster.documentOn(holder)), new Y.Doc()];
    await solitary.commit(typed(doc, "before"));
    const fault = async () => {
      isolate(holder);
      await cluster.fenced(incarnation);
      const late = solitary.commit(typed(doc, " late"));
      await cluster.settled([other]);
      restore(holder);
      await late;
      await cluster.settled();
    };
    const { text } = await typeThrough(fault, document, other, other);
    await becomes(() => own.text, text);
    assert.notEqual(await holder.incarnation(), incarnation);
    assert.equal(await other.metric("plenum_nodes_fenced_total"), 1);
    await assertNoTrespass();
    assert.equal(await storedText(await cluster.survivor(), document), text);
  });
}

test("G5: an edit that was seen, and lost with its holder, is logged again as relayed", async () => {
  const cluster = await clusterOf("all", "all");
  const [other, holder] = cluster.nodes;
  const document = await cluster.documentOn(holder);
  const [ada, ben] = [await openFrames(holder, document), await openFrames(other, document)];
  holder.links.postgres.reset();
  ada.send(typed(new Y.Doc(), "seen")).catch(() => {});
  await becomes(() => ben.text, "seen");
  await holder.kill();
  const authors = async () => (await logOf(other, document.name)).map(({ author, relayed }) => [author, relayed]);
  await becomes(authors, [["plenum", true]]);
  assert.deepEqual(ada.acknowledgements, []);
  assert.equal(await storedText(await cluster.survivor(), document), "seen");
});

const OUTAGES = {
  async "G3: Redis is away for longer than a lease"({ nodes }) {
    await redis.crash();
    for (const node of nodes) await becomes(() => node.metric("plenum_redis_connected"), 0);
    await sleep(3000);
    await redis.start();
    for (const node of nodes) await becomes(() => node.metric("plenum_redis_connected"), 1);
  },
  async "G3: Redis, which holds no key, is flushed"() {
    assert.equal(await redis.command("DBSIZE"), ":0");
    assert.equal(await redis.command("FLUSHALL"), "+OK");
  },
  async "G3: Redis drops a third of the messages between nodes"({ nodes }) {
    let count = 0;
    for (const node of nodes) node.links.redis.drop((channel) => channel !== "plenum:nodes" && ++count % 3 === 0);
    await until("messages to be dropped", () => nodes.every((node) => node.links.redis.dropped >= 5));
    await until("a resend", () => nodes[0].metric("plenum_link_resends_total"));
  },
  async "G1: Postgres restarts"({ nodes }) {
    await postgres.crash();
    for (const node of nodes) await becomes(() => node.statusOf("/readyz"), 503);
    assert.equal(await nodes[0].statusOf("/healthz"), 200);
    await postgres.start();
  },
};

for (const [name, outage] of Object.entries(OUTAGES)) {
  test(`${name}, and no key is lost, no socket closed and no node fenced`, async () => {
    const cluster = await clusterOf("all", "all");
    const [other, holder] = cluster.nodes;
    const [document, before] = [await cluster.documentOn(holder), await incarnations(cluster)];
    const { text } = await typeThrough(() => outage(cluster), document, other, holder);
    await cluster.settled();
    assert.deepEqual(await incarnations(cluster), before);
    assert.equal(await storedText(await cluster.survivor(), document), text);
  });
}
