// What an operator sees: metrics, logs and traces.

import { randomBytes } from "node:crypto";
import { ALLOW_LOOPBACK, API_KEY, ended, ownerWithScribe, runsOf } from "../../support/agents.mjs";
import { SHARDS, startCluster } from "../../support/cluster.mjs";
import { startModel } from "../../support/model.mjs";
import { edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";
import { collect } from "./traces.mjs";

const spans = [];
const cluster = await startCluster([], { env: { ...ALLOW_LOOPBACK, PLENUM_LOG_FORMAT: "json" } });
const actors = await cluster.add("actors", await collect(spans, "actors"));
const gateway = await cluster.add("gateway", await collect(spans, "gateway"));
await cluster.settled();
const ada = await ownerWithScribe(gateway, await startModel());

test("/metrics counts sockets, streams, operations, actors, commits and shards", async () => {
  const [editor, stream] = [await edit(gateway, ticket(gateway)), await ada.follow()];
  const commits = (await actors.metric("plenum_commit_seconds_count")) ?? 0;
  editor.type("x");
  await editor.saved();
  await ada.post("Hello");
  await ada.refused(404, "message.post", { channel: "nowhere", text: "Hello" });

  const posts = (outcome) => ["plenum_operations_total", { operation: "message.post", outcome }];
  const expected = [
    [gateway, 1, "plenum_sockets"],
    [gateway, 1, "plenum_streams"],
    [gateway, 1, ...posts(200)],
    [gateway, 1, ...posts(404)],
    [gateway, 0, "plenum_shards"],
    [gateway, 2, "plenum_nodes"],
    [gateway, 1, "plenum_redis_connected"],
    [actors, SHARDS, "plenum_shards"],
    [actors, SHARDS, "plenum_shard_moves_total", { change: "taken" }],
    [actors, 0, "plenum_nodes_fenced_total"],
    ...["document", "room"].flatMap((kind) => [
      [actors, 1, "plenum_actors", { kind }],
      [actors, 0, "plenum_mailbox_depth", { kind }],
      [actors, 0, "plenum_mailbox_bytes", { kind }],
    ]),
  ];
  for (const [node, value, ...metric] of expected) {
    await becomes(async () => [metric, await node.metric(...metric)], [metric, value]);
  }
  assert.ok((await actors.metric("plenum_commit_seconds_count")) > commits);
  assert.ok((await actors.metric("plenum_commit_seconds_sum")) > 0);

  editor.link.destroy();
  stream.close();
  await becomes(() => gateway.metric("plenum_sockets"), 0);
  // A server learns that a stream's reader has gone when it next writes.
  await until(
    "the stream to be uncounted",
    async () => (await ada.post("Anyone?")) && !(await gateway.metric("plenum_streams")),
  );
});

test("one trace follows a mention from the gateway across Redis to the room, Postgres, the run and the model", async () => {
  const [trace, caller] = [randomBytes(16).toString("hex"), randomBytes(8).toString("hex")];
  const headers = { traceparent: `00-${trace}-${caller}-01` };
  await ada.call("message.post", { channel: "general", text: "@scribe hello" }, { headers });
  await ended(ada, (await runsOf(ada))[0]);

  const pathTo = (id) => {
    const span = spans.find((span) => span.trace === trace && span.id === id);
    return span ? `${pathTo(span.parent)} > ${span.source}:${span.name}` : id === caller ? "caller" : "unknown";
  };
  const paths = () => spans.filter((span) => span.trace === trace).map((span) => pathTo(span.id));
  const expected = [
    /^caller > gateway:message\.post > gateway:redis > .*actors:room actor > actors:postgres$/,
    /^caller > gateway:message\.post > .*actors:run > actors:model$/,
  ];
  for (const path of expected)
    await until(`spans like ${path}`, () => paths().some((it) => path.test(it)), { state: paths });
});

test("PLENUM_LOG_FORMAT=json logs one object on each line, and no secret", () => {
  for (const {
    process: { stderr },
    role,
    env,
  } of cluster.nodes) {
    const lines = stderr
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    for (const line of lines) assert.ok(Date.parse(line.timestamp) && line.level, JSON.stringify(line));
    assert.ok(
      lines.some((line) => (line.fields ?? line).role === role),
      stderr,
    );
    for (const secret of [env.PLENUM_SECRET, ada.token, API_KEY]) assert.ok(!stderr.includes(secret));
  }
});
