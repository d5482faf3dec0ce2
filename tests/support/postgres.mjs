// A real Postgres with fsync on, in a folder and on a port of its own.

import { chownSync } from "node:fs";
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

export async function startPostgres() {
  const folder = temporaryFolder();
  const options = { ...ordinaryUser(), cwd: folder };
  if (isRoot) chownSync(folder, options.uid, options.gid);
  const setup = ["--username=plenum", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];
  await output("initdb", ["-D", "data", ...setup], options);
  const port = await freePort();
  const settings = ["listen_addresses=127.0.0.1", `port=${port}`, "unix_socket_directories=", "fsync=on"];
  const args = ["-D", "data", ...settings.flatMap((setting) => ["-c", setting])];

  const postgres = {
    url: `postgres://plenum@127.0.0.1:${port}/postgres`,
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
