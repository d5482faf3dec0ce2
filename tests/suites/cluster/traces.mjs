// An OTLP/HTTP collector on loopback, which reads just enough protobuf to know each span's place in its trace.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../../support/processes.mjs";

/** Each length-delimited field of `message` that has this number. */
function fields(message, number) {
  const found = [];
  let at = 0;
  const varint = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      value += (message[at] & 127) * scale;
      if (!(message[at++] & 128)) return value;
    }
  };
  while (at < message.length) {
    const tag = varint();
    const type = tag & 7;
    const length = type === 2 ? varint() : { 1: 8, 5: 4 }[type];
    if (type === 2 && tag >> 3 === number) found.push(message.subarray(at, at + length));
    if (type === 0) varint();
    else at += length;
  }
  return found;
}

function spansIn(request) {
  const spans = fields(request, 1).flatMap((resource) => fields(resource, 2).flatMap((scope) => fields(scope, 2)));
  return spans.map((span) => {
    const [trace, id, parent] = [1, 2, 4].map((number) => fields(span, number)[0]?.toString("hex"));
    return { trace, id, parent, name: fields(span, 5)[0].toString() };
  });
}

/** Gives the settings that make a node export to it. Each span is added to `spans`, with `source`. */
export async function collect(spans, source) {
  const server = createServer(async (request, response) => {
    if (request.url !== "/v1/traces") return response.writeHead(404).end();
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    spans.push(...spansIn(body).map((span) => ({ ...span, source })));
    response.writeHead(200, { "content-type": "application/x-protobuf" }).end();
  });
  return { OTEL_EXPORTER_OTLP_ENDPOINT: await listen(server), OTEL_BSP_SCHEDULE_DELAY: "100" };
}
