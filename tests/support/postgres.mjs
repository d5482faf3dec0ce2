// A real Postgres with fsync on, in a folder and on a port of its own.

import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { freePort, isRoot, launch, ordinaryUser, output } from "./processes.mjs";
import { defer, temporaryFolder } from "./scope.mjs";
import { until } from "./wait.mjs";

/** Runs one statement on a connection of its own, so that it works across restarts. */
export async function query(connection, text, values) {
  const client = new pg.Client(connection).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** `settings` are more `name=value` pairs. With a `password`, every connection must give it. */
export async function startPostgres({ settings: more = [], password } = {}) {
  const folder = temporaryFolder();
  const options = { ...ordinaryUser(), cwd: folder };
  if (isRoot) chownSync(folder, options.uid, options.gid);
  const setup = ["--username=plenum", "--encoding=UTF8", "--locale=C", "--no-sync"];
  if (password) writeFileSync(join(folder, "password"), password);
  const auth = password ? ["--auth=scram-sha-256", "--pwfile=password"] : ["--auth=trust"];
  await output("initdb", ["-D", "data", ...setup, ...auth], options);
  const port = await freePort();
  const settings = ["listen_addresses=127.0.0.1", `port=${port}`, "unix_socket_directories=", "fsync=on"];
  const args = ["-D", "data", ...[...settings, ...more].flatMap((setting) => ["-c", setting])];

  const postgres = {
    port,
    url: `postgres://plenum${password ? `:${password}` : ""}@127.0.0.1:${port}/postgres`,
    sql: (text, values) => query(postgres.url, text, values),
    async start() {
      postgres.process = launch("postgres", args, options);
      await until("Postgres to start", () => postgres.sql("SELECT 1"), { state: () => postgres.process.stderr });
    },
    /** Stops with no checkpoint, so that the next start recovers from the log. */
    crash: () => postgres.process.kill("SIGQUIT"),
  };
  defer(postgres.crash, postgres.crash);
  await postgres.start();
  return postgres;
}
