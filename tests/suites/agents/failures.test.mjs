// A model that is down, slow or rate-limited. Retries take seconds, so all the runs start together.

import { ALLOW_LOOPBACK, API_KEY, ask, ended, ownerWithScribe, replies } from "../../support/agents.mjs";
import { startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { gate } from "../../support/wait.mjs";

const plenum = await startPlenum({ ...ALLOW_LOOPBACK, PLENUM_MODEL_TIMEOUT: "1" });

async function askModelThat(turn, provider, ...script) {
  const model = await startModel(...script);
  model.otherwise = turn;
  const ada = await ownerWithScribe(plenum, model, provider);
  return { ada, model, stream: await ada.follow(), run: await ask(ada, "@scribe hello") };
}

const LASTING = {
  "drops the connection": await askModelThat({ reset: true }),
  "answers 500": await askModelThat({ status: 500 }, "openai"),
  "answers 429": await askModelThat({ status: 429 }),
  "never answers": await askModelThat({ stall: true }),
  "goes silent in mid-answer": await askModelThat({ text: "Half", hold: gate() }, "openai"),
  "ends Anthropic's stream early": await askModelThat({ text: "Half", cut: true }),
  "ends OpenAI's stream early": await askModelThat({ text: "Half", cut: true }, "openai"),
};
const limited = await askModelThat({ text: "At last." }, "openai", { status: 429, headers: { "retry-after": "3" } });
const flaky = await askModelThat({ text: "Whole." }, "anthropic", { status: 529 }, { text: "Half", cut: true });
const wrongKey = await askModelThat({ status: 401, message: `Incorrect API key: ${API_KEY}` });

for (const [fault, { ada, model, stream, run }] of Object.entries(LASTING)) {
  test(`a model that ${fault} gives a visible failed run after four attempts`, async () => {
    const { error } = (await ended(ada, run, "failed")).run;
    assert.match(error, /model/i);
    assert.equal(model.requests.length, 4);
    await stream.next("the failure", (event) => event.run?.error === error);
    assert.deepEqual(
      (await replies(ada)).filter((reply) => reply.kind === "text"),
      [],
    );
  });
}

test("Retry-After is honoured", async () => {
  await ended(limited.ada, limited.run);
  const [first, second] = limited.model.requests;
  assert.ok(second.at - first.at >= 2900, `It came back after ${second.at - first.at} ms.`);
});

test("a passing fault is retried, and leaves no trace in the reply", async () => {
  await ended(flaky.ada, flaky.run);
  assert.deepEqual(
    (await replies(flaky.ada)).map((reply) => reply.text),
    ["Whole."],
  );
});

test("a refused key is not retried or shown, and the run can be retried once it is put right", async () => {
  const { ada, model, run } = wrongKey;
  const { error } = (await ended(ada, run, "failed")).run;
  assert.match(error, /key/i);
  assert.ok(!(error + plenum.process.stderr).includes(API_KEY));
  assert.equal(model.requests.length, 1);
  model.otherwise = { text: "Hello." };
  await ada.call("run.retry", { run: run.id });
  assert.equal((await ended(ada, run)).run.error, null);
});
