// What a node needs in order to start, and TLS with passwords to both Postgres and Redis.

import { chmodSync, chownSync } from "node:fs";
import { join } from "node:path";
import { startCluster, typeThrough } from "../../support/cluster.mjs";
import { startPostgres } from "../../support/postgres.mjs";
import { freePort, isRoot, ordinaryUser, output } from "../../support/processes.mjs";
import { startRedis } from "../../support/redis.mjs";
import { scoped, temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";

const PASSWORD = "hunter2-of-the-test";
const folder = temporaryFolder();
const file = (name) => join(folder, name);

async function certify(name, ...more) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
  await output("openssl", ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...more], {
    cwd: folder,
  });
}

await certify("authority");
await certify("stranger");
// It is for 127.0.0.1 alone, so `localhost` is the same server under a wrong name.
const extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=critical,CA:FALSE"].flatMap((it) => [
  "-addext",
  it,
]);
await certify("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...extensions);
chmodSync(file("server.key"), 0o600);
if (isRoot) chownSync(file("server.key"), ordinaryUser().uid, ordinaryUser().gid);

const settings = ["ssl=on", `ssl_cert_file=${file("server.pem")}`, `ssl_key_file=${file("server.key")}`];
const postgres = await startPostgres({ password: PASSWORD, settings });
const redis = await startRedis((port) => ({
  port: 0,
  "tls-port": port,
  "tls-cert-file": file("server.pem"),
  "tls-key-file": file("server.key"),
  "tls-auth-clients": "no",
  requirepass: PASSWORD,
}));

const databaseUrl = (mode, authority, host = "127.0.0.1") =>
  `${postgres.url.replace("127.0.0.1", host)}?sslmode=${mode}${authority ? `&sslrootcert=${file(authority)}` : ""}`;
const redisUrl = (password, host = "127.0.0.1") => `rediss://${password && `:${password}@`}${host}:${redis.port}`;

const env = {
  DATABASE_URL: databaseUrl("verify-full", "authority.pem"),
  REDIS_URL: redisUrl(PASSWORD),
  PLENUM_REDIS_CA: file("authority.pem"),
};
const cluster = await startCluster(["gateway", "actors"], { env, postgres, redis });
const [gateway] = cluster.nodes;

async function isEncrypted(node) {
  const rows = await postgres.sql(
    `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) JOIN nodes ON application = application_name
     WHERE address = $1`,
    [node.address],
  );
  assert.equal(rows.length, 1);
  return rows[0].ssl;
}

test("a cluster works over TLS, with passwords, to both Postgres and Redis", async () => {
  const { text } = await typeThrough(() => {}, await cluster.documentOn(cluster.nodes[1]), gateway, gateway);
  assert.ok(text.length > 0);
  assert.equal((await (await gateway.owner()).post("Hello")).text, "Hello");
  for (const node of cluster.nodes) assert.ok(await isEncrypted(node));
});

test("sslmode means what it does to libpq", async () => {
  const modes = [
    [false, "disable"],
    [true, "prefer"],
    [true, "require"],
    [true, "verify-ca", "authority.pem", "localhost"],
  ];
  for (const [expected, ...address] of modes) {
    await scoped(async () => {
      const node = await cluster.add("gateway", { DATABASE_URL: databaseUrl(...address) });
      assert.equal(await isEncrypted(node), expected, address[0]);
    });
  }
});

const REFUSED = {
  "Postgres under another authority": [
    "DATABASE_URL",
    { DATABASE_URL: databaseUrl("verify-ca", "stranger.pem") },
    /certificate/i,
  ],
  "Postgres under a wrong name": [
    "DATABASE_URL",
    { DATABASE_URL: databaseUrl("verify-full", "authority.pem", "localhost") },
    /certificate/i,
  ],
  "a wrong password for Postgres": [
    "DATABASE_URL",
    { DATABASE_URL: env.DATABASE_URL.replace(PASSWORD, `${PASSWORD}x`) },
    /password/i,
  ],
  "Redis under another authority": ["REDIS_URL", { PLENUM_REDIS_CA: file("stranger.pem") }, /certificate/i],
  "Redis under a wrong name": ["REDIS_URL", { REDIS_URL: redisUrl(PASSWORD, "localhost") }, /certificate/i],
  "a wrong password for Redis": ["REDIS_URL", { REDIS_URL: redisUrl(`${PASSWORD}x`) }, /password|auth/i],
  "no password for Redis": ["REDIS_URL", { REDIS_URL: redisUrl("") }, /password|auth/i],
  "a Redis that is not there": [
    "REDIS_URL",
    { REDIS_URL: `redis://127.0.0.1:${await freePort()}`, PLENUM_REDIS_CA: undefined },
  ],
  "a missing PLENUM_REDIS_CA file": ["PLENUM_REDIS_CA", { PLENUM_REDIS_CA: file("missing.pem") }],
  "REDIS_URL without DATABASE_URL": ["DATABASE_URL", { DATABASE_URL: undefined }],
  "REDIS_URL without PLENUM_SECRET": ["PLENUM_SECRET", { PLENUM_SECRET: undefined }],
  "a role without REDIS_URL": ["REDIS_URL", { REDIS_URL: undefined, PLENUM_REDIS_CA: undefined }],
};

// Some try for a few seconds before they give up, so they all start together.
let attempts;
const attempt = (changes) =>
  gateway.command(["serve", "--role", "gateway"], { PLENUM_LISTEN: "127.0.0.1:0", ...changes });

for (const [index, [what, [name, , reason = /./]]] of Object.entries(REFUSED).entries()) {
  test(`${what} stops start-up, naming ${name}`, async () => {
    attempts ??= await Promise.all(Object.values(REFUSED).map(([, changes]) => attempt(changes)));
    const { code, stdout, stderr } = attempts[index];
    assert.ok(code > 0, `It exited with ${code}: ${stdout}`);
    assert.ok(stderr.includes(name), stderr);
    assert.match(stderr, reason);
    assert.doesNotMatch(stderr, new RegExp(`panicked|${PASSWORD}`));
  });
}
