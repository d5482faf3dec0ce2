// A scripted model server on loopback, which speaks Anthropic's and OpenAI's streaming APIs.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { anthropic, openai } from "./model-apis.mjs";
import { listen } from "./processes.mjs";
import { until } from "./wait.mjs";

const APIS = { "/v1/messages": anthropic, "/v1/chat/completions": openai };

export const callsTool = (name, input) => ({ calls: [{ name, input }] });

/**
 * Each request takes the next turn of the script, or else `otherwise`. A turn is one of these, or a
 * function from the request to one:
 *
 *   { text, calls }      an answer; `hold` is a promise that its last event waits for, and `cut` drops that event
 *   { status, headers }  an HTTP error or redirect
 *   { stall: true }      no answer at all
 *   { reset: true }      a dropped connection
 */
export async function startModel(...script) {
  let calls = 0;
  const model = {
    script,
    otherwise: { text: "Done." },
    requests: [],
    asked: (count) =>
      until(`${count} model requests`, () => model.requests[count - 1], { state: () => model.requests.length }),
  };

  async function answer(incoming, response) {
    const [api, body] = [APIS[incoming.url], await json(incoming)];
    if (!api) return response.writeHead(404).end();
    const { headers } = incoming;
    const request = { at: performance.now(), headers, body, prompt: JSON.stringify(body), ...api.read(headers, body) };
    model.requests.push(request);
    response.on("close", () => (request.isClosed = true));

    const fault = api.fault(headers, body);
    let turn = fault ? { status: 400, message: fault } : (model.script.shift() ?? model.otherwise);
    if (typeof turn === "function") turn = await turn(request);
    if (turn.stall) return;
    if (turn.reset) return incoming.socket.destroy();
    if (turn.status) {
      response.writeHead(turn.status, { "content-type": "application/json", ...turn.headers });
      return response.end(
        JSON.stringify({ type: "error", error: { type: "error", message: turn.message ?? "Scripted." } }),
      );
    }

    const numbered = (turn.calls ?? []).map(({ name, input }) => {
      return { id: `call_${++calls}`, name, json: typeof input === "string" ? input : JSON.stringify(input) };
    });
    const { opening, closing } = api.stream(turn.text ?? "", numbered);
    response.writeHead(200, { "content-type": "text/event-stream" });
    // Chunks end in the middle of events and of characters, as they do on a real network.
    const bytes = Buffer.from(opening);
    for (let at = 0; at < bytes.length; at += 61) response.write(bytes.subarray(at, at + 61));
    await turn.hold;
    response.end(turn.cut ? "" : closing);
  }

  model.origin = await listen(createServer(answer));
  model.url = `${model.origin}/v1`;
  return model;
}
