// Fault plans: made from a seed, and carried out on a cluster.

import { Random } from "../../support/random.mjs";
import { sleep, until } from "../../support/wait.mjs";

const LAYOUTS = [
  ["all", "all", "all"],
  ["all", "all", "all"],
  ["gateway", "all", "actors"],
];
const UNTIL_FENCED = "until fenced";
/** Another fault may keep a node from being fenced, so none lasts longer than this. */
const LONGEST = 6000;

/** A start fails while Redis or Postgres is away, and a supervisor would try again. */
const supervise = (node) => until(`${node.address} to start`, () => node.start(), { timeout: 40_000 });

const cut = (service, how) => async (_, node, wait) => {
  node.links[service][how]();
  await wait();
  node.links[service].heal();
};

const restart = (service) => async (cluster, _, wait) => {
  await cluster[service].crash();
  await wait();
  await cluster[service].start();
};

/** Faults that the node outlives, and may be fenced for. */
const ISOLATING = {
  async freeze(_, node, wait) {
    node.freeze();
    await wait();
    // It wakes to a slow Postgres, so it has time to write before it can learn that it was fenced.
    node.links.postgres.deafen();
    node.thaw();
    await sleep(200);
    node.links.postgres.heal();
  },
  "reset the link to Redis": cut("redis", "reset"),
  "silence the link to Redis": cut("redis", "silence"),
  "reset the link to Postgres": cut("postgres", "reset"),
  "silence the link to Postgres": cut("postgres", "silence"),
};

const OF_A_NODE = {
  async kill(_, node, wait) {
    await node.kill();
    await wait();
    await supervise(node);
  },
  async drain(_, node) {
    const { code } = await node.stop();
    if (code !== 0) throw new Error(`${node.address} exited with ${code} on SIGTERM.`);
    await supervise(node);
  },
  async "drop messages"(_, node, wait, random) {
    node.links.redis.drop(() => random.oneIn(3));
    await wait();
    node.links.redis.heal();
  },
};

const OF_THE_CLUSTER = {
  join: async (cluster) => supervise(await cluster.prepare()),
  async "flush Redis"({ redis }) {
    await until("Redis to be flushed", () =>
      redis.command("FLUSHALL").then(() => redis.command("CLIENT KILL TYPE pubsub")),
    );
  },
  "restart Redis": restart("redis"),
  "restart Postgres": restart("postgres"),
};

const FAULTS = { ...ISOLATING, ...OF_A_NODE, ...OF_THE_CLUSTER };

/** Two nodes suffer a fault each, and the whole cluster may suffer a third. They overlap. Times are in milliseconds. */
export function planOf(seed) {
  const random = new Random(seed);
  // Neighbouring seeds start alike.
  random.shuffled([...Array(8)]);
  const roles = random.pick(LAYOUTS);
  const [first, second] = random.shuffled([0, 1, 2]);
  const brief = () => 100 + random.below(1100);
  const pick = (...groups) => random.pick(groups.flatMap(Object.keys));
  const faults = [
    { at: random.below(300), fault: pick(ISOLATING, { freeze: 0, kill: 0 }), node: first },
    { at: random.below(2500), fault: pick(OF_A_NODE, OF_A_NODE, OF_A_NODE, ISOLATING), node: second, lasts: brief() },
  ];
  faults[0].lasts = random.oneIn(5) ? brief() : UNTIL_FENCED;
  if (!random.oneIn(4)) faults.push({ at: random.below(3000), fault: pick(OF_THE_CLUSTER), lasts: brief() });
  for (const instant of faults.filter(({ fault }) => /^(join|drain|flush)/.test(fault))) delete instant.lasts;
  return { seed, roles, faults: faults.sort((a, b) => a.at - b.at) };
}

export function describe({ roles, faults }) {
  const line = ({ at, fault, node, lasts }) =>
    [`  at ${at} ms: ${fault}`, node >= 0 && `node ${node}`, lasts > 0 ? `for ${lasts} ms` : lasts]
      .filter(Boolean)
      .join(", ");
  return [`Nodes: ${roles.join(", ")}`, ...faults.map(line)].join("\n");
}

export async function carryOut({ seed, faults }, cluster) {
  const members = await cluster.members();
  const outcomes = await Promise.allSettled(
    faults.map(async ({ at, fault, node: index, lasts }) => {
      const node = cluster.nodes[index];
      const { incarnation } = members.find((row) => row.address === node?.address) ?? {};
      const wait = async () => {
        if (lasts !== UNTIL_FENCED) return sleep(lasts);
        const deadline = Date.now() + LONGEST;
        const isMember = async () => (await cluster.members()).some((row) => row.incarnation === incarnation);
        while (Date.now() < deadline && (await isMember().catch(() => true))) await sleep(300);
        // Its heirs write for a while before it comes back.
        await sleep(200);
      };
      await sleep(at);
      await FAULTS[fault](cluster, node, wait, new Random(seed));
    }),
  );
  for (const { reason } of outcomes) if (reason) throw reason;
}
