// With no DATABASE_URL, Plenum runs a Postgres of its own.

import { chmodSync, chownSync, copyFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Caller, PASSWORD, secretOf } from "../../support/api.mjs";
import { openFrames } from "../../support/frames.mjs";
import { binary, personalPlenum } from "../../support/plenum.mjs";
import { isAlive, isRoot, ordinaryUser, signal, withChildren } from "../../support/processes.mjs";
import { temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";
import { until } from "../../support/wait.mjs";

const plenum = await (await personalPlenum()).start([]);
const { data } = plenum;
const ada = plenum.stranger();

const texts = async (caller) => (await caller.messages()).map((message) => message.text);

test("`plenum` alone prints a set-up link, which works after a restart", async () => {
  assert.ok((await plenum.setupLink()).startsWith(`${plenum.url}/setup#`));
  await plenum.crash();
  const token = secretOf(await plenum.setupLink());
  await ada.call("setup.complete", {
    token,
    workspace: "Acme",
    name: "Ada",
    email: "ada@example.com",
    password: PASSWORD,
  });
});

test("G1: its Postgres has fsync on, no TCP port, and a socket that others cannot reach", async () => {
  const names = ["fsync", "full_page_writes", "listen_addresses", "synchronous_commit"];
  const rows = await plenum.sql("SELECT setting FROM pg_settings WHERE name = ANY($1) ORDER BY name", [names]);
  assert.deepEqual(
    rows.map((row) => row.setting),
    ["on", "on", "", "on"],
  );
  assert.equal(statSync(join(data, "run")).mode & 0o077, 0);
});

test("it makes a secret that only its user can read, and keeps it", async () => {
  const file = join(data, "secret");
  const secret = readFileSync(file, "utf8");
  assert.ok(secret.trim().length >= 32);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  const ticket = await ada.ticket(await ada.import("Hello"));
  await plenum.crash();
  assert.equal(readFileSync(file, "utf8"), secret);
  assert.ok((await openFrames(plenum, ticket)).isSynced);
});

async function killPostgres() {
  const postmaster = plenum.embeddedPid();
  signal(postmaster, "SIGKILL");
  await until("Postgres to die", () => !isAlive(postmaster));
}

const CRASHES = {
  Plenum: () => plenum.crash(),
  "Postgres, with Plenum still running": killPostgres,
  "Plenum, then Postgres": async () => {
    await plenum.kill();
    await killPostgres();
    await plenum.start();
  },
  "every process at once": async () => {
    for (const pid of [plenum.process.pid, ...withChildren(plenum.embeddedPid())]) signal(pid, "SIGKILL");
    await plenum.crash();
  },
};

for (const [victim, crash] of Object.entries(CRASHES)) {
  test(`G1: it recovers from kill -9 of ${victim}`, async () => {
    await ada.post(victim);
    await crash();
    await until("a post to work", () =>
      ada.call("message.post", { channel: "general", text: "Back" }, { key: victim }),
    );
    assert.deepEqual((await texts(ada)).slice(-2), [victim, "Back"]);
  });
}

test("a second Plenum on the same folder is refused, and does the first no harm", async () => {
  const postmaster = plenum.embeddedPid();
  const { code, stderr } = await plenum.command(["serve"], { PLENUM_LISTEN: "127.0.0.1:0" });
  assert.ok(code > 0);
  assert.ok(stderr.includes(data), stderr);
  assert.equal(plenum.embeddedPid(), postmaster);
  await ada.post("Still here");
});

test("`admin init` works while the server runs, and while it is stopped", async () => {
  await (await plenum.owner()).post("Hello");
  assert.deepEqual(await plenum.stop(), { code: 0, signal: null });
  assert.equal(plenum.embeddedPid(), undefined, "SIGTERM left Postgres running.");

  const { token } = await plenum.admin("init", "--workspace", "offline", "--email", "ben@example.com");
  assert.equal(plenum.embeddedPid(), undefined, "`admin init` left Postgres running.");
  await plenum.start();
  await new Caller(plenum, { token }).post("Hello");
});

test("`admin init` works on a new folder, even one with spaces in its name", async () => {
  const fresh = await personalPlenum({ PLENUM_DATA: join(temporaryFolder(), "Ada's data") });
  const { token } = await fresh.admin("init", "--workspace", "acme", "--email", "ada@example.com");
  await fresh.start();
  await new Caller(fresh, { token }).post("Hello");
  assert.doesNotMatch(fresh.process.stdout, /setup#/);
});

test("an ordinary user needs no setting but the port: data goes in the platform's folder", async () => {
  // A copy, since the build folder may be closed to other users.
  const program = join(temporaryFolder(), "plenum");
  copyFileSync(binary(), program);
  chmodSync(program, 0o755);
  const user = ordinaryUser();
  const server = await personalPlenum({}, { program, user });
  if (isRoot) chownSync(server.home, user.uid, user.gid);
  const platformFolder = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  server.data = join(server.home, platformFolder, "plenum");
  delete server.env.PLENUM_DATA;

  await server.start();
  assert.ok(existsSync(join(server.data, "secret")), `There is nothing in ${dirname(server.data)}.`);
  const owner = await server.owner();
  await owner.post("Hello");
  await server.crash();
  assert.deepEqual(await texts(owner), ["Hello"]);
});
