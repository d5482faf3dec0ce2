// Owns clean-up. Whatever is started inside a scope is ended with it, newest first, and whatever
// would outlive this process is ended even when the process is interrupted.

import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const pending = [];

/** Runs `end` when the current scope closes. `onExit` is its synchronous stand-in for a sudden exit. */
export function defer(end, onExit) {
  pending.push({ end, onExit });
}

export async function unwind(depth = 0) {
  while (pending.length > depth) {
    const last = pending.at(-1);
    await last.end();
    pending.splice(pending.indexOf(last), 1);
  }
}

export async function scoped(body) {
  const depth = pending.length;
  try {
    return await body();
  } finally {
    await unwind(depth);
  }
}

/** A new folder that other users can pass through, since Postgres does not run as root. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "plenum-test-"));
  chmodSync(folder, 0o755);
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  defer(remove, remove);
  return folder;
}

process.on("exit", () => pending.toReversed().forEach(({ onExit }) => onExit?.()));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));
