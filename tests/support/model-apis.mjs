// The two model APIs as the scripted server speaks them. `fault` refuses what the real ones refuse.

export const USAGE = { input: 100, output: 20 };

const pieces = (text) => text.match(/.{1,12}/gsu) ?? [];
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text)
    .join("");
const isToolName = (name) => /^[\w-]{1,64}$/.test(name);

export const anthropic = {
  read: (headers, body) => ({
    key: headers["x-api-key"],
    tools: (body.tools ?? []).map((tool) => ({ name: tool.name, schema: tool.input_schema })),
    results: body.messages
      .flatMap((message) => blocksOf(message.content))
      .flatMap((block) => (block.type === "tool_result" ? textOf(block.content) : [])),
  }),

  fault(headers, { max_tokens, stream, messages, tools = [] }) {
    if (!headers["anthropic-version"] || !max_tokens || !stream)
      return "anthropic-version, max_tokens and stream are needed";
    if (!tools.every((tool) => isToolName(tool.name) && tool.input_schema.type === "object")) return "bad tool";
    if (messages[0]?.role !== "user" || messages.at(-1).role !== "user") return "the user must speak first and last";
    for (const [index, message] of messages.entries()) {
      const blocks = blocksOf(message.content);
      if (!blocks.length || blocks.some((block) => block.type === "text" && !block.text.trim())) return "empty content";
      const answered = blocksOf(messages[index + 1]?.content).map((block) => block.tool_use_id);
      for (const call of blocks.filter((block) => block.type === "tool_use")) {
        if (call.input?.constructor !== Object) return "a tool_use's input must be an object";
        if (!answered.includes(call.id)) return `${call.id} has no tool_result in the next message`;
      }
    }
  },

  stream(text, calls) {
    const event = (type, more) => `event: ${type}\ndata: ${JSON.stringify({ type, ...more })}\n\n`;
    const blocks = calls.map(({ id, name, json }) => ({
      start: { type: "tool_use", id, name, input: {} },
      deltas: pieces(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    }));
    const deltas = pieces(text).map((text) => ({ type: "text_delta", text }));
    if (text) blocks.unshift({ start: { type: "text", text: "" }, deltas });
    const usage = { input_tokens: USAGE.input, output_tokens: 1 };
    const opening = [
      event("message_start", { message: { id: "msg_1", type: "message", role: "assistant", content: [], usage } }),
      event("ping"),
      ...blocks.flatMap(({ start, deltas }, index) => [
        event("content_block_start", { index, content_block: start }),
        ...deltas.map((delta) => event("content_block_delta", { index, delta })),
        event("content_block_stop", { index }),
      ]),
    ];
    const delta = { stop_reason: calls.length ? "tool_use" : "end_turn" };
    const closing = event("message_delta", { delta, usage: { output_tokens: USAGE.output } }) + event("message_stop");
    return { opening: opening.join(""), closing };
  },
};

export const openai = {
  read: (headers, body) => ({
    key: headers.authorization?.replace("Bearer ", ""),
    tools: (body.tools ?? []).map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })),
    results: body.messages.flatMap((message) => (message.role === "tool" ? textOf(message.content) : [])),
  }),

  fault(_, { stream, messages, tools }) {
    if (!stream) return "stream is needed";
    if (tools?.length === 0 || tools?.some((tool) => !isToolName(tool.function.name))) return "bad tools";
    for (const [index, { tool_calls: calls }] of messages.entries()) {
      if (calls?.length === 0) return "tool_calls is empty";
      for (const [offset, call] of (calls ?? []).entries()) {
        if (typeof call.function.arguments !== "string") return "a call's arguments must be a string";
        if (messages[index + 1 + offset]?.tool_call_id !== call.id) return `${call.id} has no tool message after it`;
      }
    }
  },

  stream(text, calls) {
    const event = (more) => `data: ${JSON.stringify({ id: "chat_1", object: "chat.completion.chunk", ...more })}\n\n`;
    const chunk = (delta, finish_reason = null) =>
      event({ choices: [{ index: 0, delta, finish_reason }], usage: null });
    const opening = [
      chunk({ role: "assistant", content: null }),
      ...pieces(text).map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...pieces(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const usage = event({ choices: [], usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output } });
    return {
      opening: opening.join(""),
      closing: `${chunk({}, calls.length ? "tool_calls" : "stop")}${usage}data: [DONE]\n\n`,
    };
  },
};
