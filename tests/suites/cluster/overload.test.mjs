// G9: overload is refused at once or held back at the socket, and the load generator that finds where it begins.

import pg from "pg";
import * as Y from "yjs";
import { startCluster } from "../../support/cluster.mjs";
import { openFrames, typed } from "../../support/frames.mjs";
import { memoryOf } from "../../support/measure.mjs";
import { defer } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, sleep, until } from "../../support/wait.mjs";

const [PER_WORKSPACE, IN_ALL] = [128, 512];
const cluster = await startCluster(["all", "all"]);
const { postgres, nodes } = cluster;
const [near, far] = nodes;

/** Locks the owners' channels, and posts `count` messages for each. `answers` fills as they are answered. */
async function pileUp(owners, count) {
  const lock = new pg.Client(postgres.url);
  await lock.connect();
  defer(() => lock.end());
  await lock.query("BEGIN");
  await lock.query("SELECT FROM channels WHERE workspace = ANY($1) FOR UPDATE", [owners.map((it) => it.workspace.id)]);
  const answers = [];
  const post = async (owner) =>
    answers.push(await owner.attempt("message.post", { channel: "general", text: "Hello" }));
  const posts = owners.flatMap((owner) => range(count).map(() => post(owner)));
  return { answers, release: () => Promise.all([lock.query("ROLLBACK"), ...posts]) };
}

const outcomes = (answers) => answers.map(({ status, headers }) => [status, headers.get("retry-after") > 0]);

test("G9: a workspace with too much in flight gets 429 at once, and another is still served", async () => {
  const [busy, calm] = [await near.owner(), await near.owner()];
  const { answers, release } = await pileUp([busy], PER_WORKSPACE + 20);
  await becomes(() => outcomes(answers), Array(20).fill([429, true]));
  await calm.post("Still here");
  const depths = await Promise.all(nodes.map((node) => node.metric("plenum_mailbox_depth", { kind: "room" })));
  assert.ok(
    depths.some((depth) => depth > 0),
    `No mailbox shows the posts that wait: ${depths}`,
  );
  assert.equal(answers.length, 20);
  await release();
  assert.deepEqual(outcomes(answers.slice(20)), Array(PER_WORKSPACE).fill([200, false]));
  assert.equal((await busy.messages()).length, PER_WORKSPACE);
});

test("G9: a node with too much in flight answers 503 at once, while its probes and other nodes still answer", async () => {
  const [calm, ...busy] = await Promise.all(range(6).map(() => near.owner()));
  const { answers, release } = await pileUp(busy, 110);
  await becomes(() => outcomes(answers), Array(5 * 110 - IN_ALL).fill([503, true]));
  assert.equal(await near.statusOf("/healthz"), 200);
  await calm.via(far).post("Still here");
  await release();
  assert.equal(answers.filter(({ status }) => status === 200).length, IN_ALL);
  await calm.post("And here");
});

test("plenum load typing counts the keys that it really sent, over every node", async () => {
  const figures = await near.load("typing", { documents: 4, people: 3, typists: 2, seconds: 1 }, nodes);
  const keys = 4 * 2 * 8;
  assert.deepEqual([figures.connections, figures.keys, figures.deliveries], [12, keys, 2 * keys]);
  for (const { p50, p99, max } of [figures.key_to_screen_ms, figures.key_to_acknowledgement_ms]) {
    assert.ok(0 < p50 && p50 <= p99 && p99 <= max, JSON.stringify(figures));
  }
  const names = await postgres.sql("SELECT DISTINCT document FROM document_log WHERE workspace = 'plenum load'");
  assert.equal(names.length, 4);
  for (const { document: name } of names) {
    const doc = (await openFrames(far, { name, token: far.sign({ workspace: "plenum load", doc: name }) })).load();
    assert.deepEqual([...Y.decodeStateVector(Y.encodeStateVector(doc)).values()], [8, 8]);
  }
});

test("plenum load join opens a document of the size that it says", async () => {
  const stored = async () =>
    Number((await postgres.sql("SELECT coalesce(sum(length(updates)), 0) AS n FROM document_log"))[0].n);
  const before = await stored();
  const { people, document_bytes: bytes, open_ms: open } = await near.load("join", { people: 5, megabytes: 1 });
  assert.equal(people, 5);
  assert.ok(bytes >= 1e6 && bytes < 1.5e6, `The document has ${bytes} bytes.`);
  assert.ok((await stored()) - before >= 1e6);
  assert.ok(0 < open.p50 && open.p50 <= open.max);
});

test("plenum load fails with a wrong secret, and prints no figures", async () => {
  const args = ["load", "typing", "--url", near.url, "--documents", "1", "--seconds", "1"];
  const { code, stdout } = await near.command(args, { PLENUM_SECRET: "x".repeat(48) });
  assert.deepEqual([code > 0, stdout], [true, ""]);
});

test("G9: with Postgres down, a flooding socket stops being read, whichever node holds its document", async () => {
  const [CHUNK, MOST] = [64 * 1024, 4096];
  const sessions = await Promise.all(nodes.map(async (holder) => openFrames(near, await cluster.documentOn(holder))));
  const before = nodes.map((node) => memoryOf(node.process.pid));
  const sending = [];
  const flood = async (session) => {
    const isFull = () => session.socket.raw.bufferedAmount > 4 * CHUNK;
    for (let lastTaken = Date.now(); Date.now() - lastTaken < 1500 && session.sent < MOST; await sleep(5)) {
      for (; !isFull() && session.sent < MOST; lastTaken = Date.now()) {
        sending.push(session.send(typed(new Y.Doc(), "x".repeat(CHUNK))).catch((error) => error));
      }
    }
  };
  await postgres.crash();
  try {
    await Promise.all(sessions.map(flood));
    for (const { sent, acknowledgements } of sessions) {
      assert.ok(sent > 16 && sent < MOST / 4, `${(sent * CHUNK) >> 20} MiB were taken.`);
      assert.deepEqual(acknowledgements, []);
    }
    const growth = nodes.map((node, index) => memoryOf(node.process.pid) - before[index]);
    assert.ok(Math.max(...growth) < 150, `The nodes grew by ${growth} MB.`);
  } finally {
    await postgres.start();
  }
  assert.deepEqual([...new Set(await Promise.all(sending))], [true]);
  await until("the mailboxes to empty", async () => (await near.metric("plenum_mailbox_bytes")) === 0);
});
