// The built-in harness against each model API: prompt, tools, streaming and reply.

import { LLMock } from "@copilotkit/aimock";
import { ALLOW_LOOPBACK, API_KEY, ask, ended, ownerWithScribe, replies, runsOf } from "../../support/agents.mjs";
import { USAGE } from "../../support/model-apis.mjs";
import { callsTool, startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { defer } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";
import { gate } from "../../support/wait.mjs";

const plenum = await startPlenum(ALLOW_LOOPBACK);

for (const provider of ["anthropic", "openai", "compatible"]) {
  test(`${provider}: a mention reads a document, edits it and replies`, async () => {
    const model = await startModel();
    const ada = await ownerWithScribe(plenum, model, provider);
    const document = await ada.import("We launch on Monday.", { title: "Launch plan" });
    const edits = [
      { name: "doc_insert", input: { document, after: "start", markdown: "**Summary:** 要約 😀" } },
      { name: "doc_replace_text", input: { document, find: "Monday", replace: "Friday" } },
    ];
    model.script.push(
      { text: "Let me look.", ...callsTool("doc_read", { document }) },
      { calls: edits },
      { text: "Added, 完了 ✅" },
    );
    const { run, steps } = await ended(ada, await ask(ada, "@scribe add a summary", { document }));

    const [first, second, third] = model.requests;
    assert.deepEqual([first.key, first.body.model], [API_KEY, "scripted-1"]);
    for (const fact of ["add a summary", "general", document, "Launch plan", "Write like a librarian."]) {
      assert.ok(first.prompt.includes(fact), `The prompt lacks "${fact}".`);
    }
    assert.match(second.results[0], /We launch on Monday\./);
    assert.equal(third.results.length, 3);
    assert.equal(await ada.export(document), "**Summary:** 要約 😀\n\nWe launch on Friday.\n");
    const said = (await replies(ada)).map((reply) => [reply.author.id, reply.kind, reply.text, reply.run]);
    assert.deepEqual(said, [[ada.scribe.id, "text", "Added, 完了 ✅", run.id]]);
    assert.deepEqual(
      [run.asked_by, run.input_tokens, run.output_tokens],
      [ada.member.id, 3 * USAGE.input, 3 * USAGE.output],
    );
    assert.deepEqual(
      steps.map((step) => step.type),
      ["prompt", "model", "tool", "model", "tool", "tool", "model"],
    );
  });

  test(`${provider}: a bad tool call is explained to the model, and the run goes on`, async () => {
    const calls = [
      { name: "no_such_tool", input: {} },
      { name: "doc_insert", input: '{"document": "cut off' },
      { name: "doc_read", input: {} },
      { name: "member_remove", input: {} },
    ];
    const model = await startModel({ calls });
    const ada = await ownerWithScribe(plenum, model, provider);
    const { steps } = await ended(ada, await ask(ada, "@scribe try"));
    assert.deepEqual(
      steps.flatMap((step) => step.failed ?? []),
      [true, true, true, true],
    );
    assert.match(model.requests[1].results[2], /document/);
  });
}

for (const provider of ["anthropic", "openai"]) {
  test(`${provider}: the harness also works against aimock, an independent imitation of the API`, async () => {
    const mock = new LLMock({ port: 0, host: "127.0.0.1" });
    await mock.start();
    defer(() => mock.stop());
    const ada = await ownerWithScribe(plenum, { url: `${mock.url}/v1` }, provider);
    const document = await ada.import("Body");
    const insert = { name: "doc_insert", arguments: JSON.stringify({ document, markdown: "From aimock" }) };
    mock.on({ hasToolResult: false }, { toolCalls: [insert] });
    mock.on({ hasToolResult: true }, { content: "Inserted, as you asked." });
    await ended(ada, await ask(ada, "@scribe insert"));
    assert.equal(await ada.export(document), "Body\n\nFrom aimock\n");
    assert.equal((await replies(ada))[0].text, "Inserted, as you asked.");
  });
}

test("the tools are the catalogue's, with the same fields", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  await ended(ada, await ask(ada, "@scribe hello"));
  const { tools } = model.requests[0];
  const verbs = ["create", "delete_blocks", "insert", "list", "outline", "read", "rename", "replace", "replace_text"];
  assert.deepEqual(tools.map((tool) => tool.name).sort(), [...verbs.map((verb) => `doc_${verb}`), "message_list"]);
  for (const { name, schema } of tools) {
    const { parameters, requestBody } = plenum.catalogue.get(name.replace("_", ".").replace("_", "-"));
    const inUrl = parameters.flatMap((parameter) => (parameter.in === "header" ? [] : parameter.name));
    const inBody = Object.keys(requestBody?.content["application/json"].schema.properties ?? {});
    assert.deepEqual(Object.keys(schema.properties).sort(), [...inUrl, ...inBody].sort(), name);
  }
});

test("the channel sees the run's states, and the reply as a draft before it is posted", async () => {
  const hold = gate();
  const ada = await ownerWithScribe(plenum, await startModel({ text: "A reply in several pieces.", hold }));
  const stream = await ada.follow();
  const run = await ask(ada, "@scribe hello");
  const draft = await stream.next("a draft", (event) => event.type === "draft" && event.text);
  assert.ok("A reply in several pieces.".startsWith(draft.text));
  assert.deepEqual([draft.run, draft.id, await replies(ada)], [run.id, undefined, []]);
  hold.open();
  await stream.next("the end", (event) => event.run?.state === "succeeded");
  assert.deepEqual(
    [...new Set(stream.events.flatMap((event) => event.run?.state ?? []))],
    ["queued", "running", "succeeded"],
  );
  assert.deepEqual(stream.texts(), ["@scribe hello", "A reply in several pieces."]);
});

test("the agent is told the conversation so far, and its latest instructions", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  await ada.post("The code word is heron.");
  await ada.call("agent.update", { agent: ada.scribe.id, instructions: "Answer in Welsh." });
  await ended(ada, await ask(ada, "@scribe what is the code word?"));
  for (const fact of [/heron/, /Answer in Welsh/]) assert.match(model.requests[0].prompt, fact);
});

test("only a mention starts a run, one for each agent named, and an agent cannot wake itself", async () => {
  const model = await startModel();
  model.otherwise = { text: "Ask @scribe." };
  const ada = await ownerWithScribe(plenum, model);
  await ada.post("scribe, `@scribe` and me@scribe.example");
  await ended(ada, await ask(ada, "@scribe @Scribe hello"));
  assert.equal((await runsOf(ada)).length, 1);

  model.otherwise = { text: "Hello." };
  const critic = await ada.call("agent.create", { name: "The Critic" });
  await ada.post("@scribe and @the-critic, hello");
  const latest = (await runsOf(ada)).slice(0, 2);
  assert.deepEqual(new Set(latest.map((run) => run.agent)), new Set([ada.scribe.id, critic.id]));
  for (const run of latest) await ended(ada, run);
});

test("with no model, a mention gets a notice that says how to set one", async () => {
  const ada = await ownerWithScribe(plenum);
  const stream = await ada.follow();
  await ada.post("@scribe hello");
  const { message } = await stream.next("a notice", (event) => event.message?.kind === "notice");
  assert.equal(message.author.id, ada.scribe.id);
  assert.match(message.text, /model.*Settings|Settings.*model/is);
});
