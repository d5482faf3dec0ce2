// Nodes join, drain and die, and clients hardly notice.

import * as Y from "yjs";
import { SHARDS, emptied, startCluster, typeThrough } from "../../support/cluster.mjs";
import { ALLOW_LOOPBACK, ask, ended, ownerWithScribe, replies } from "../../support/agents.mjs";
import { frameSocket, openFrames, storedText, typed } from "../../support/frames.mjs";
import { callsTool, startModel } from "../../support/model.mjs";
import { unique } from "../../support/plenum.mjs";
import { startPostgres } from "../../support/postgres.mjs";
import { CLIENTS, edit, ticket } from "../../support/providers.mjs";
import { startRedis } from "../../support/redis.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, until } from "../../support/wait.mjs";

const [postgres, redis] = [await startPostgres(), await startRedis()];
const clusterOf = async (...roles) =>
  startCluster(roles, { env: ALLOW_LOOPBACK, postgres: await emptied(postgres), redis });
const namesSeenBy = (editor) => editor.others().map((user) => user.name);

test("gateways serve any client and hold no shard, and actors nodes serve only probes and metrics", async () => {
  const cluster = await clusterOf("gateway", "gateway", "actors");
  const [left, right, actors] = cluster.nodes;
  const { nodes, unheld } = await left.admin("cluster");
  const shown = nodes.map(({ address, role, draining, shards }) => [address, role, draining, shards.length]);
  const expected = cluster.nodes.map((node) => [node.address, node.role, false, node === actors ? SHARDS : 0]);
  assert.deepEqual([shown.sort(), unheld], [expected.sort(), 0]);
  assert.ok((await left.command(["admin", "cluster"])).stdout.includes(actors.address));

  for (const path of ["/healthz", "/readyz", "/metrics"]) assert.equal(await actors.statusOf(path), 200);
  for (const path of ["/", "/openapi.json", "/v1/channels", "/v1/sync"]) assert.equal(await actors.statusOf(path), 404);

  const document = ticket(left);
  const editors = await Promise.all(
    CLIENTS.map((client, index) => edit([left, right][index % 2], document, { client })),
  );
  editors.forEach((editor, index) => editor.type(String(index)));
  for (const editor of editors) await becomes(() => [...editor.text].sort().join(""), "0123");

  const model = await startModel({ text: "Hello from afar" });
  const ada = await ownerWithScribe(left, model);
  const stream = await ada.via(right).follow();
  await ended(ada.via(right), await ask(ada, "@scribe hello"));
  await becomes(() => stream.texts(), ["@scribe hello", "Hello from afar"]);
});

test("G4: removing a member at one node ends their socket and stream at another", async () => {
  const { nodes } = await clusterOf("all", "all");
  const ada = await nodes[0].owner();
  const [ben, document] = [(await ada.invite("Ben")).via(nodes[1]), await ada.import("Notes")];
  const [stream, session] = [await ben.follow(), await openFrames(nodes[1], await ben.ticket(document))];
  await ada.call("member.remove", { member: ben.member.id });
  await until("both to end", () => stream.ended && (session.denial ?? session.socket.closeCode), { timeout: 2000 });
});

test("a node that joins takes only its share, and typing goes on", async () => {
  const cluster = await clusterOf("all", "all");
  const [left, right] = cluster.nodes;
  const before = await cluster.members();
  const documents = range(12).map(() => ticket(left));
  let joining;
  const join = () => (joining ??= cluster.add().then(() => cluster.settled()));
  const typing = await Promise.all(documents.map((document) => typeThrough(join, document, left, right)));

  const after = await cluster.members();
  for (const { incarnation, shards } of before) {
    const kept = after.find((row) => row.incarnation === incarnation).shards;
    assert.deepEqual(
      kept.filter((shard) => !shards.includes(shard)),
      [],
    );
  }
  const newcomer = cluster.nodes[2];
  assert.equal(
    await newcomer.metric("plenum_shard_moves_total", { change: "taken" }),
    await newcomer.metric("plenum_shards"),
  );
  for (const [index, { text }] of typing.entries()) assert.equal(await storedText(newcomer, documents[index]), text);
});

for (const [how, limit] of [
  ["SIGTERM", 1000],
  ["SIGKILL", 3000],
]) {
  test(`G1: when a document's holder gets ${how}, other nodes' sockets stay open and no key waits ${limit / 1000} s`, async () => {
    const cluster = await clusterOf("all", "all", "all");
    const [left, right, holder] = cluster.nodes;
    const document = await cluster.documentOn(holder);
    const fault = () => holder.process.kill(how).then(() => cluster.settled());
    const { acknowledged, seen, text } = await typeThrough(fault, document, left, right);
    assert.ok(
      Math.max(acknowledged, seen) < limit,
      `A key took ${acknowledged} ms to be acknowledged, or ${seen} to be seen.`,
    );
    assert.ok(text.length > 5);
    assert.equal(await storedText(await cluster.survivor(), document), text);
  });
}

test("on SIGTERM a node turns unready, hands over its shards, and closes its sockets one by one with 1012", async () => {
  const cluster = await clusterOf("all", "all");
  const [leaving, staying] = cluster.nodes;
  const sockets = await Promise.all(range(60).map(() => frameSocket(leaving)));
  for (const socket of sockets) await socket.open(ticket(leaving));
  const closings = sockets.map(async (socket) => ({ code: await socket.closed(), at: performance.now() }));
  const exited = leaving.stop();
  await becomes(() => leaving.statusOf("/readyz"), 503);
  await becomes(() => staying.metric("plenum_shards"), SHARDS);

  const closed = await Promise.all(closings);
  assert.deepEqual([...new Set(closed.map(({ code }) => code))], [1012]);
  const moments = closed.map(({ at }) => at);
  assert.ok(Math.max(...moments) - Math.min(...moments) > 50, "The sockets were all closed at once.");
  assert.equal((await exited).code, 0);
  assert.deepEqual(
    (await cluster.members()).map((row) => row.address),
    [staying.address],
  );
  assert.equal(await staying.metric("plenum_nodes_fenced_total"), 0);
});

test("the carets of a dead gateway's clients vanish, and the others stay", async () => {
  const { nodes } = await clusterOf("gateway", "gateway", "all");
  const { name } = ticket(nodes[0]);
  const present = async (node, person) => {
    const editor = await edit(node, ticket(node, { doc: name, sub: person, name: person }));
    editor.awareness.setLocalStateField("user", { name: person });
    return editor;
  };
  const [, ben, cleo] = await Promise.all(["Ada", "Ben", "Cleo"].map((person, index) => present(nodes[index], person)));
  await becomes(
    () => [namesSeenBy(ben).sort(), namesSeenBy(cleo).sort()],
    [
      ["Ada", "Cleo"],
      ["Ada", "Ben"],
    ],
  );
  await nodes[0].kill();
  // Well short of the 30 s after which a client drops a caret by itself.
  await becomes(() => [namesSeenBy(ben), namesSeenBy(cleo)], [["Cleo"], ["Ben"]], { timeout: 10_000 });
});

test("a stream outlives its room's holder, and resumes at another node with no gap or repeat", async () => {
  const cluster = await clusterOf("all", "all", "all");
  const [left, right, holder] = cluster.nodes;
  const ada = await left.owner();
  const channel = await cluster.channelOn(holder, ada);
  const [steady, cut] = [await ada.via(right).follow(channel), await ada.via(holder).follow(channel)];
  const post = (text) => ada.call("message.post", { channel, text }, { key: text });
  await post("one");
  await becomes(() => cut.texts(), ["one"]);
  await holder.kill();
  await post("two");
  const resumed = await ada.follow(channel, { lastEventId: String(cut.stored().at(-1).id) });
  await post("three");
  await becomes(
    () => [steady.texts(), resumed.texts()],
    [
      ["one", "two", "three"],
      ["two", "three"],
    ],
  );
  assert.equal(steady.ended, false);
});

/** A run that has made its edit on `holder` and waits for the model, with another queued behind it. */
async function runsInProgress() {
  const cluster = await clusterOf("all", "all");
  const model = await startModel();
  const owner = await ownerWithScribe(cluster.nodes[0], model);
  const agents = [];
  const create = async () => (agents[0] = await owner.call("agent.create", { name: unique("Clerk") })).id;
  const [other, holder] = cluster.nodes;
  await cluster.heldBy(holder, owner.workspace.id, create);
  const [ada, document] = [owner.via(other), await owner.import("Notes")];
  model.script.push(callsTool("doc_insert", { document, markdown: "Once" }), { stall: true });
  const [running, queued] = [await ask(ada, `@${agents[0].handle} edit`), await ask(ada, `@${agents[0].handle} later`)];
  await model.asked(2);
  const assertEachRanOnce = async () => {
    assert.equal(await ada.export(document), "Notes\n\nOnce\n");
    const answered = (await replies(ada)).flatMap((reply) => (reply.kind === "text" ? reply.run : []));
    assert.deepEqual(answered.sort(), [running.id, queued.id].sort());
    assert.equal(model.requests.length, 4);
  };
  return { ada, holder, model, running, queued, assertEachRanOnce };
}

test("G6: a drained node's run goes on by itself elsewhere, from its recorded steps", async () => {
  const { ada, holder, model, running, queued, assertEachRanOnce } = await runsInProgress();
  await holder.stop();
  for (const run of [running, queued]) await ended(ada, run);
  assert.equal(model.requests[2].results.length, 1);
  await assertEachRanOnce();
});

test("G6: a killed node's queued run goes ahead, and its running one is interrupted and can be retried", async () => {
  const { ada, holder, model, running, queued, assertEachRanOnce } = await runsInProgress();
  await holder.kill();
  await ended(ada, running, "interrupted");
  await ended(ada, queued);
  await ada.call("run.retry", { run: running.id });
  await ended(ada, running);
  assert.equal(model.requests[3].results.length, 1);
  await assertEachRanOnce();
});

test("G5: an edit made through another node is logged under its author", async () => {
  const cluster = await clusterOf("gateway", "actors");
  const document = ticket(cluster.nodes[0], { sub: "ben" });
  await (await openFrames(cluster.nodes[0], document)).commit(typed(new Y.Doc(), "mine"));
  assert.deepEqual(await postgres.sql("SELECT author, relayed FROM document_log"), [{ author: "ben", relayed: false }]);
});
