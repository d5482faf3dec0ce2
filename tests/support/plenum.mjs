// The real `plenum` binary, started as an operator would start it.

import { createHmac, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Caller, loadCatalogue } from "./api.mjs";
import { query, startPostgres } from "./postgres.mjs";
import { execute, freePort, isAlive, launch, output, signal } from "./processes.mjs";
import { defer, temporaryFolder } from "./scope.mjs";
import { until } from "./wait.mjs";

const logged = [];

/** What the servers of this file have written to stderr since a moment. */
export function recentLogs(since) {
  const text = logged.flatMap((entry) => (entry.at >= since ? entry.text : [])).join("");
  return text && `\nThe server's log ends:\n${text.trimEnd().split("\n").slice(-12).join("\n")}`;
}

export function binary() {
  if (!process.env.PLENUM_BIN) throw new Error("PLENUM_BIN is not set. Run the tests with tests/run.");
  return process.env.PLENUM_BIN;
}

let names = 0;
export const unique = (prefix) => `${prefix}-${++names}`;

export class Plenum {
  /** `env` is all that the process sees besides PATH, so a developer's own settings never leak in. */
  constructor(env, { program = binary(), user = {} } = {}) {
    this.home = temporaryFolder();
    this.env = { PATH: process.env.PATH, HOME: this.home, ...env };
    this.program = program;
    this.user = user;
    this.data = env.PLENUM_DATA;
    if (this.data) {
      const quit = () => this.embeddedPid() && signal(this.embeddedPid(), "SIGQUIT");
      defer(() => until("the embedded Postgres to stop", () => !quit()), quit);
    }
    const kill = () => this.process?.kill("SIGKILL");
    defer(kill, kill);
  }

  spawnOptions(env) {
    return { ...this.user, cwd: this.home, env: { ...this.env, ...env } };
  }

  async start(args = ["serve"]) {
    const running = (this.process = launch(this.program, args, this.spawnOptions()));
    running.child.stderr.on("data", (text) => logged.push({ at: Date.now(), text }));
    const address = () => running.stdout.match(/Plenum is at (https?:\S+)\s/)?.[1];
    await until("Plenum to start", () => address() ?? running.status, {
      timeout: 60_000,
      state: () => running.stdout + running.stderr,
    });
    if (running.status) throw new Error(`Plenum exited with ${JSON.stringify(running.status)}:\n${running.stderr}`);
    this.url = this.env.PLENUM_PUBLIC_URL ? `http://${this.env.PLENUM_LISTEN}` : address();
    this.socketUrl = this.url.replace("http", "ws");
    await this.ready();
    this.catalogue ??= await loadCatalogue(this.url);
    return this;
  }

  ready() {
    return until("/readyz to answer 200", async () => (await this.statusOf("/readyz")) === 200);
  }

  async statusOf(path) {
    const response = await fetch(this.url + path);
    await response.arrayBuffer();
    return response.status;
  }

  stop() {
    return this.process.kill("SIGTERM");
  }

  kill() {
    return this.process.kill("SIGKILL");
  }

  /** `kill -9`, then a new start on the same port. */
  async crash() {
    await this.kill();
    await this.start();
  }

  /** The live postmaster of the embedded Postgres, if there is one. */
  embeddedPid() {
    const file = join(this.data, "postgres/postmaster.pid");
    const pid = existsSync(file) && parseInt(readFileSync(file, "utf8"));
    return pid > 0 && isAlive(pid) ? pid : undefined;
  }

  sql(text, values) {
    const embedded = () => ({ host: join(this.data, "run"), user: "plenum", database: "postgres" });
    return query(this.env.DATABASE_URL ?? embedded(), text, values);
  }

  /** Every row of every table as text, for showing that a secret is not among them. */
  async dump() {
    const tables = await this.sql("SELECT format('%I', tablename) AS name FROM pg_tables WHERE schemaname = 'public'");
    const rows = await this.sql(tables.map(({ name }) => `SELECT t::text AS row FROM ${name} t`).join(" UNION ALL "));
    return rows.map(({ row }) => row).join("\n");
  }

  /** Runs a command with this server's settings, and gives `{ code, stdout, stderr }`. */
  command(args, env) {
    return execute(this.program, args, this.spawnOptions(env));
  }

  async admin(...args) {
    return JSON.parse(await output(this.program, ["admin", ...args, "--json"], this.spawnOptions()));
  }

  /** Runs `plenum load` against `nodes`, and gives its figures. Each of `sizes` is one of its flags. */
  async load(scenario, sizes, nodes = [this]) {
    const flags = Object.entries(sizes).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const args = ["load", scenario, "--url", nodes.map((node) => node.url).join(), ...flags, "--json"];
    return JSON.parse(await output(this.program, args, { ...this.spawnOptions(), timeout: 180_000 }));
  }

  /** The sum of the samples in /metrics that have this name and these labels, or undefined if there is none. */
  async metric(name, labels = {}) {
    const lines = (await (await fetch(`${this.url}/metrics`)).text()).split("\n");
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    const samples = lines.filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((it) => line.includes(it)));
    return samples.length ? samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0) : undefined;
  }

  /** Makes a workspace, and gives its owner, who calls with an API token. */
  async owner(workspace = unique("acme")) {
    const email = `ada@${workspace}.example`;
    const made = await this.admin("init", "--workspace", workspace, "--email", email);
    const owner = new Caller(this, { token: made.token });
    return Object.assign(owner, await owner.call("session.get"), { passwordLink: made.password_link });
  }

  stranger() {
    return new Caller(this);
  }

  setupLink() {
    return until("the set-up link", () => this.process.stdout.match(/(http:\S+\/setup#\S+)\s/)?.[1], {
      state: () => this.process.stdout,
    });
  }

  /** A document token, as an app that holds the secret signs it. */
  sign(claims, secret = this.env.PLENUM_SECRET) {
    const defaults = { sub: "ada", kind: "human", workspace: "app", access: "write", exp: Date.now() / 1000 + 3600 };
    const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
    const body = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ ...defaults, ...claims })}`;
    return `${body}.${createHmac("sha256", secret).update(body).digest("base64url")}`;
  }
}

/** A server on a Postgres of its own, which is `plenum.postgres`. Pass `postgres` to share one. */
export async function startPlenum(env = {}, { postgres, ...options } = {}) {
  postgres ??= await startPostgres();
  const settings = {
    DATABASE_URL: postgres.url,
    PLENUM_LISTEN: `127.0.0.1:${await freePort()}`,
    PLENUM_SECRET: randomBytes(24).toString("hex"),
  };
  return Object.assign(new Plenum({ ...settings, ...env }, options), { postgres }).start();
}

/** A personal install, which runs its own Postgres. Not yet started. */
export async function personalPlenum(env = {}, options = {}) {
  const settings = { PLENUM_DATA: join(temporaryFolder(), "data"), PLENUM_LISTEN: `127.0.0.1:${await freePort()}` };
  return new Plenum({ ...settings, ...env }, options);
}
