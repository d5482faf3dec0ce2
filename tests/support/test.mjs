// node:test's `test`, with a scope around each one. What a file starts at its top lasts for all
// of its tests, which run one at a time.

import * as runner from "node:test";
import { recentLogs } from "./plenum.mjs";
import { scoped, unwind } from "./scope.mjs";

export { default as assert } from "node:assert/strict";

const only = new RegExp(process.env.ONLY ?? "");
let hasEnding = false;

export function test(name, body, { timeout = 120_000, skip } = {}) {
  if (!hasEnding) runner.after(end);
  hasEnding = true;
  // Skipped rather than left out, because the ending never runs in a file with no tests.
  if (!only.test(name)) skip = true;
  runner.test(name, { timeout, skip }, () =>
    scoped(async () => {
      const started = Date.now();
      try {
        await body();
      } catch (error) {
        error.stack += recentLogs(started);
        throw error;
      }
    }),
  );
}

async function end() {
  await unwind();
  // Providers keep reconnection timers for a while after they are destroyed.
  setTimeout(() => process.exit(), 200).unref();
}
