// A workspace with an agent called Scribe, and ways to follow its runs.

import assert from "node:assert/strict";
import { until } from "./wait.mjs";

export const API_KEY = "sk-test-5f1c0d7e9b3a";
export const ALLOW_LOOPBACK = { PLENUM_ALLOW_HOSTS: "127.0.0.1" };

export function useModel(admin, model, provider = "anthropic") {
  return admin.call("model.set", { provider, model: "scripted-1", base_url: model.url, api_key: API_KEY });
}

export async function ownerWithScribe(plenum, model, provider) {
  const ada = await plenum.owner();
  if (model) await useModel(ada, model, provider);
  ada.scribe = await ada.call("agent.create", { name: "Scribe", instructions: "Write like a librarian." });
  return ada;
}

export async function runsOf(caller, channel = "general") {
  return (await caller.call("run.list", { channel })).items;
}

/** Posts a mention, and gives the run that was committed with it. */
export async function ask(caller, text, more) {
  const message = await caller.post(text, more);
  const run = (await runsOf(caller, message.channel)).find((run) => run.message === message.id);
  return run ?? assert.fail(`"${text}" started no run.`);
}

/** Waits for a run to end, expects it to have ended in `state`, and gives `{ run, steps }`. */
export async function ended(caller, { id }, state = "succeeded") {
  let detail;
  const isOver = async () => {
    detail = await caller.call("run.get", { run: id });
    return !["queued", "running"].includes(detail.run.state);
  };
  await until("the run to end", isOver, { timeout: 60_000, state: () => detail });
  assert.equal(detail.run.state, state, `The run is ${detail.run.state}, not ${state}: ${detail.run.error}`);
  return detail;
}

export async function replies(caller, channel) {
  return (await caller.messages(channel)).filter((message) => message.author.kind === "agent");
}
