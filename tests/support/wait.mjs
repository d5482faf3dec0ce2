// Waiting on conditions, never on the clock.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

export { sleep };

export const PATIENCE = 20_000;

/** Polls until `probe` returns something truthy, and returns that. A timeout shows the last error or `state()`. */
export async function until(what, probe, { timeout = PATIENCE, state } = {}) {
  const deadline = Date.now() + timeout;
  for (let pause = 1; ; pause = Math.min(pause * 2, 50)) {
    let last;
    try {
      last = await probe();
      if (last) return last;
    } catch (error) {
      last = error.message;
    }
    if (Date.now() > deadline) {
      const seen = state ? await state() : last;
      const shown = typeof seen === "string" ? seen : inspect(seen, { depth: 5, maxStringLength: 400 });
      throw new Error(`Waited ${timeout / 1000} s for ${what}. Last seen: ${shown.slice(0, 4000)}`);
    }
    await sleep(pause);
  }
}

/** Polls until `read()` deeply equals `expected`. */
export function becomes(read, expected, options) {
  const matches = async () => {
    assert.deepEqual(await read(), expected);
    return true;
  };
  return until(String(read), matches, options);
}

/** A promise with an `open` method, for holding a scripted party back. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}

export const range = (length) => Array.from({ length }, (_, index) => index);
