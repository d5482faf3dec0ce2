// Several real nodes on one Postgres and one Redis.

import { createHash, randomBytes } from "node:crypto";
import * as Y from "yjs";
import { openFrames, typed } from "./frames.mjs";
import { linkTo } from "./links.mjs";
import { Plenum, unique } from "./plenum.mjs";
import { startPostgres } from "./postgres.mjs";
import { freePort } from "./processes.mjs";
import { ticket } from "./providers.mjs";
import { startRedis } from "./redis.mjs";
import { sleep, until } from "./wait.mjs";

export const SHARDS = 1024;

export const shardOf = (workspace, name) =>
  createHash("sha256").update(`${workspace}\0${name}\0`).digest().readUInt16BE() % SHARDS;

class Node extends Plenum {
  constructor(cluster, role, env, links) {
    super(env);
    Object.assign(this, { role, links, postgres: cluster.postgres, address: env.PLENUM_LISTEN });
    this.catalogue = role === "actors" ? new Map() : cluster.gateways[0]?.catalogue;
  }

  start() {
    return super.start(["serve", "--role", this.role]);
  }

  /** Goes straight to Postgres, whatever has become of this node's link. */
  sql(text, values) {
    return this.postgres.sql(text, values);
  }

  async incarnation() {
    return (await this.sql("SELECT incarnation FROM nodes WHERE address = $1", [this.address]))[0]?.incarnation;
  }

  freeze() {
    this.process.child.kill("SIGSTOP");
  }

  thaw() {
    this.process.child.kill("SIGCONT");
  }
}

class Cluster {
  nodes = [];

  constructor(settings) {
    Object.assign(this, settings);
  }

  get gateways() {
    return this.nodes.filter((node) => node.role !== "actors" && node.catalogue);
  }

  /** Another node, not yet started. */
  async prepare(role = "all", env = {}) {
    const links = this.hasLinks
      ? { postgres: await linkTo(this.postgres), redis: await linkTo(this.redis) }
      : undefined;
    const { postgres, redis } = links ?? this;
    const own = { DATABASE_URL: postgres.url, REDIS_URL: redis.url, PLENUM_LISTEN: `127.0.0.1:${await freePort()}` };
    const node = new Node(this, role, { ...own, ...this.env, ...env }, links);
    this.nodes.push(node);
    return node;
  }

  async add(role, env) {
    return (await this.prepare(role, env)).start();
  }

  /** The rows of `nodes`, each with its shards. */
  members() {
    return this.postgres.sql(
      "SELECT *, array(SELECT shard FROM shards WHERE holder = incarnation ORDER BY shard) AS shards FROM nodes",
    );
  }

  /** Waits until exactly `nodes` are members and ready, and each host has about its share of the shards. */
  async settled(nodes = this.nodes.filter((node) => !node.process.status)) {
    const share = SHARDS / nodes.filter((node) => node.role !== "gateway").length;
    const counts = async () => (await this.members()).map((row) => [row.address, row.role, row.shards.length]);
    const isSettled = async () => {
      const rows = await counts();
      if (rows.length !== nodes.length || rows.reduce((sum, row) => sum + row[2], 0) !== SHARDS) return false;
      for (const node of nodes) {
        const [, , held] = rows.find(([address]) => address === node.address) ?? [];
        if (node.role !== "gateway" && !(Math.abs(held - share) < 0.3 * share)) return false;
        if ((await node.metric("plenum_shards")) !== held || (await node.statusOf("/readyz")) !== 200) return false;
      }
      return true;
    };
    await until("the cluster to settle", isSettled, { state: counts });
  }

  fenced(incarnation, options) {
    const isGone = async () => (await this.members()).every((row) => row.incarnation !== incarnation);
    return until(`${incarnation} to be fenced`, isGone, options);
  }

  /** Calls `make` until it gives the name or id of an actor that `node` holds, and gives that. */
  async heldBy(node, workspace, make) {
    const { shards } = (await this.members()).find((row) => row.address === node.address);
    if (shards.length === 0) throw new Error(`${node.address} holds no shard.`);
    for (;;) {
      const name = await make();
      if (shards.includes(shardOf(workspace, name))) return name;
    }
  }

  /** A ticket for a new document that `node` holds. */
  async documentOn(node) {
    return ticket(node, { doc: await this.heldBy(node, "app", () => unique("document")) });
  }

  /** The id of a new channel whose room `node` holds. */
  channelOn(node, owner) {
    const create = async () => (await owner.call("channel.create", { name: unique("room") })).id;
    return this.heldBy(node, owner.workspace.id, create);
  }

  /** Kills every node, and gives a lone one that knows only what is in Postgres. */
  async survivor() {
    await Promise.all(this.nodes.map((node) => node.kill()));
    return this.add("all", { REDIS_URL: undefined, DATABASE_URL: this.postgres.url });
  }
}

/** A node for each of `roles`. With `hasLinks`, each reaches Postgres and Redis through its own `links`, which can fail. */
export async function startCluster(roles, { env, postgres, redis, hasLinks = false } = {}) {
  postgres ??= await startPostgres();
  redis ??= await startRedis();
  env = { PLENUM_SECRET: randomBytes(24).toString("hex"), ...env };
  const cluster = new Cluster({ postgres, redis, env, hasLinks });
  for (const role of roles) await cluster.add(role);
  if (roles.length) await cluster.settled();
  return cluster;
}

/** Empties a Postgres for the next cluster, which is much cheaper than making another. */
export async function emptied(postgres) {
  await postgres.sql(`
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid();
    DROP SCHEMA public CASCADE;
    CREATE SCHEMA public`);
  return postgres;
}

/**
 * Types at one node and watches at another, from before `fault` until after it. Gives the longest
 * that any key took to be acknowledged and to be seen, in milliseconds, and all that was typed.
 */
export async function typeThrough(fault, document, typistNode, watcherNode) {
  const [typist, watcher] = [await openFrames(typistNode, document), await openFrames(watcherNode, document)];
  const [doc, seen, keys] = [new Y.Doc(), new Y.Doc(), []];
  const longest = { acknowledged: 0, seen: 0 };
  const shows = (length) => {
    for (const update of watcher.updates.splice(0)) Y.applyUpdate(seen, update);
    return seen.getText("text").length >= length;
  };
  const press = () => {
    const [at, length] = [performance.now(), keys.length + 1];
    const note = (what) => () => (longest[what] = Math.max(longest[what], performance.now() - at));
    const acknowledged = typist.commit(typed(doc, "k")).then(note("acknowledged"));
    keys.push(Promise.all([acknowledged, watcher.waitFor("a key", () => shows(length)).then(note("seen"))]));
    keys.at(-1).catch(() => {});
  };
  const timer = setInterval(press, 20);
  try {
    await sleep(200);
    await fault();
    await sleep(200);
  } finally {
    clearInterval(timer);
  }
  await Promise.all(keys);
  return { ...longest, text: doc.getText("text").toString() };
}
