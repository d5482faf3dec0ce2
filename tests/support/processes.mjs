// Child processes, ports and users.

import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { defer } from "./scope.mjs";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const isRoot = process.getuid() === 0;

/** Spawn options for a user other than root. */
export function ordinaryUser() {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return isRoot ? { uid: id("-u"), gid: id("-g") } : {};
}

/** Returns whether the process was there to be signalled. */
export function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Every live process, as `{ pid, parent }`. An orphan that nobody has reaped is not live. */
function processTable() {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export const isAlive = (pid) => processTable().some((row) => row.pid === pid);

export const withChildren = (pid) => [pid, ...processTable().flatMap((row) => (row.parent === pid ? row.pid : []))];

/** Starts a process, which the caller must end. `exited` gives `{ code, signal }`. */
export function launch(program, args, { input, ...options } = {}) {
  const child = spawn(program, args, options);
  const running = { pid: child.pid, stdout: "", stderr: "", status: null, child };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => (running[stream] += text));
  }
  child.stdin.on("error", () => {}).end(input);
  running.exited = once(child, "exit").then(([code, signal]) => (running.status = { code, signal }));
  running.kill = (name) => {
    child.kill(name);
    return running.exited;
  };
  return running;
}

/** Runs a process to its end, and gives `{ code, stdout, stderr }`. */
export async function execute(program, args, options) {
  const running = launch(program, args, { timeout: 60_000, killSignal: "SIGKILL", ...options });
  const end = () => running.kill("SIGKILL");
  defer(end, end);
  const [code] = await once(running.child, "close");
  return { code, stdout: running.stdout, stderr: running.stderr };
}

/** As `execute`, but gives only what it printed, and throws unless it succeeded. */
export async function output(program, args, options) {
  const { code, stdout, stderr } = await execute(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}

/** A port below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = randomInt(15_000, 32_000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** Serves an HTTP server on loopback until the scope ends, and gives its origin. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
