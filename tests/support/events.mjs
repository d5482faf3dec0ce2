// A reader of a channel's server-sent events.

import assert from "node:assert/strict";
import { defer } from "./scope.mjs";
import { until } from "./wait.mjs";

/** Opens the stream and waits until it has caught up. Each event is its `data`, with its `id` added. */
export async function follow(caller, channel, { after, lastEventId, onEvent } = {}) {
  const abort = new AbortController();
  const options = { headers: { "last-event-id": lastEventId }, signal: abort.signal };
  const response = await caller.send("channel.events", { channel, after }, options);
  assert.equal(response.status, 200);
  assert.match(response.headers.get("content-type"), /^text\/event-stream/);

  const stream = {
    events: [],
    ended: false,
    close: () => abort.abort(),
    stored: () => stream.events.filter((event) => event.id !== undefined && event.type !== "ready"),
    texts: () => stream.events.flatMap((event) => event.message?.text ?? []),
    next: (what, matches) => until(what, () => stream.events.find(matches), { state: () => stream.events.slice(-5) }),
  };
  defer(stream.close);
  const receive = (event) => {
    stream.events.push(event);
    onEvent?.(event);
  };
  const end = () => (stream.ended = true);
  read(response.body, receive).then(end, end);
  const isReady = () => stream.events.some((event) => event.type === "ready");
  await until("the stream to catch up", () => isReady() || stream.ended, { state: () => stream.events.slice(-5) });
  assert.ok(isReady(), "The stream ended before it had caught up.");
  return stream;
}

async function read(body, receive) {
  let rest = "";
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [id, data] = [/^id: ?(\d+)$/m, /^data: ?([^\n]*)/m].map((field) => block.match(field)?.[1]);
      if (data) receive({ ...JSON.parse(data), id: id && Number(id) });
    }
  }
}
