// Runs are durable rows: they queue, stop, survive a crash, and go on from their steps.

import { ALLOW_LOOPBACK, ask, ended, ownerWithScribe, replies, runsOf } from "../../support/agents.mjs";
import { callsTool, startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { edit } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { gate, until } from "../../support/wait.mjs";

const plenum = await startPlenum(ALLOW_LOOPBACK);
const said = async (ada) => (await replies(ada)).flatMap((reply) => (reply.kind === "text" ? reply.text : []));

test("runs in one channel go one at a time in order, and do not hold up another channel", async () => {
  const hold = gate();
  const model = await startModel({ text: "First", hold }, { text: "Elsewhere" }, { text: "Second" }, { text: "Third" });
  const ada = await ownerWithScribe(plenum, model);
  const runs = [await ask(ada, "@scribe one"), await ask(ada, "@scribe two"), await ask(ada, "@scribe three")];
  await model.asked(1);
  await ada.call("channel.create", { name: "other" });
  await ended(ada, await ask(ada, "@scribe hello", { channel: "other" }));
  assert.deepEqual(
    (await runsOf(ada)).map((run) => run.state),
    ["queued", "queued", "running"],
  );
  hold.open();
  await ended(ada, runs[2]);
  const answers = (await replies(ada)).map((reply) => [reply.text, reply.run]);
  assert.deepEqual(
    answers,
    ["First", "Second", "Third"].map((text, index) => [text, runs[index].id]),
  );
});

test("G6: a mention that is sent twice with one key starts one run", async () => {
  const ada = await ownerWithScribe(plenum, await startModel());
  const post = () => ada.call("message.post", { channel: "general", text: "@scribe hello" }, { key: "once" });
  await Promise.all([post(), post()]);
  const runs = await runsOf(ada);
  assert.equal(runs.length, 1);
  await ended(ada, runs[0]);
});

test("G6: after kill -9 a queued run goes ahead, and an interrupted one is retried without repeating its edit", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  const document = await ada.import("Notes");
  model.script.push(
    callsTool("doc_insert", { document, markdown: "Once" }),
    { stall: true },
    { text: "Queued" },
    { text: "Retried" },
  );
  const [running, queued] = [await ask(ada, "@scribe edit"), await ask(ada, "@scribe later")];
  await model.asked(2);
  await plenum.crash();
  // Nobody has touched the channel since the restart.
  await model.asked(3);
  await ended(ada, queued);
  assert.ok((await ended(ada, running, "interrupted")).run.error);

  await ada.call("run.retry", { run: running.id });
  await ended(ada, running);
  assert.equal(model.requests[3].results.length, 1);
  assert.equal(await ada.export(document), "Notes\n\nOnce\n");
  assert.deepEqual(await said(ada), ["Queued", "Retried"]);
});

test("G6: a crash while an edit is streaming in leaves it there once after the retry", async () => {
  const model = await startModel();
  const ada = await ownerWithScribe(plenum, model);
  const document = await ada.import("Notes");
  const markdown = `${"A long summary. ".repeat(200)}End.`;
  model.script.push(callsTool("doc_insert", { document, markdown }));
  model.otherwise = { stall: true };
  const editor = await edit(plenum, await ada.ticket(document));
  const killed = new Promise((resolve) => editor.doc.once("update", () => resolve(plenum.kill())));
  const run = await ask(ada, "@scribe summarise");
  await killed;
  await plenum.start();
  await ended(ada, run, "interrupted");
  model.otherwise = { text: "Done." };
  await ada.call("run.retry", { run: run.id });
  await ended(ada, run);
  assert.equal(await ada.export(document), `Notes\n\n${markdown}\n`);
});

test("stopping a run drops its model request, and the next one goes ahead", async () => {
  const model = await startModel({ stall: true }, { text: "Third" }, { text: "First, retried" });
  const ada = await ownerWithScribe(plenum, model);
  const runs = [await ask(ada, "@scribe one"), await ask(ada, "@scribe two"), await ask(ada, "@scribe three")];
  const request = await model.asked(1);
  for (const run of [runs[1], runs[0]]) {
    await ada.call("run.stop", { run: run.id });
    await ended(ada, run, "stopped");
  }
  await until("the request to be dropped", () => request.isClosed);
  await ended(ada, runs[2]);
  await ada.refused(409, "run.retry", { run: runs[2].id });
  await ada.call("run.retry", { run: runs[0].id });
  await ended(ada, runs[0]);
  assert.deepEqual(await said(ada), ["Third", "First, retried"]);
});

for (const who of ["the agent", "the person who asked"]) {
  test(`G4: removing ${who} ends the run before its next edit`, async () => {
    const [hold, model] = [gate(), await startModel()];
    const ada = await ownerWithScribe(plenum, model);
    const [ben, document] = [await ada.invite("Ben"), await ada.import("Notes")];
    model.script.push({ ...callsTool("doc_insert", { document, markdown: "Too late" }), hold });
    const run = await ask(ben, "@scribe edit");
    await model.asked(1);
    await ada.call("member.remove", { member: who === "the agent" ? ada.scribe.id : ben.member.id });
    hold.open();
    await until("the run to end", async () =>
      /stopped|failed/.test((await ada.call("run.get", { run: run.id })).run.state),
    );
    assert.equal(await ada.export(document), "Notes\n");
  });
}

test("a model that never stops calling tools fails its run after 40 turns", async () => {
  const model = await startModel();
  model.otherwise = callsTool("doc_list", { channel: "general" });
  const ada = await ownerWithScribe(plenum, model);
  await ended(ada, await ask(ada, "@scribe loop"), "failed");
  assert.equal(model.requests.length, 40);
});

test("a run that Postgres restarts under ends one way or the other, and the agent works afterwards", async () => {
  const hold = gate();
  const model = await startModel({ text: "Across the outage", hold });
  const ada = await ownerWithScribe(plenum, model);
  await ask(ada, "@scribe hello");
  const request = await model.asked(1);
  await plenum.postgres.crash();
  hold.open();
  await until("the answer to be delivered", () => request.isClosed);
  await plenum.postgres.start();
  await until("the API to answer", () => runsOf(ada));
  await ended(ada, await ask(ada, "@scribe again"));
  assert.match((await runsOf(ada))[1].state, /succeeded|failed|interrupted/);
});
