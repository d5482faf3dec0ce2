import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";

const plenum = await startPlenum();

const count = (name, input) => async (ada) => (await ada.call(name, input)).items.length;
const general = { channel: "general" };
const blocks = async (ada, document) => (await ada.outline(document)).length;

/** Each write, and a count that it raises by one. */
const WRITES = {
  "message.post": [() => ({ ...general, text: "Once" }), count("message.list", general)],
  "channel.create": [() => ({ name: "once" }), count("channel.list")],
  "agent.create": [() => ({ name: "Once" }), count("agent.list")],
  "token.create": [() => ({ name: "once" }), count("token.list")],
  "invitation.create": [() => ({}), count("invitation.list")],
  "doc.create": [() => ({ ...general, title: "Once" }), count("doc.list", general)],
  "doc.import": [() => ({ ...general, markdown: "# Once" }), count("doc.list", general)],
  "doc.insert": [(document) => ({ document, markdown: "Once" }), blocks],
  "doc.replace-text": [
    (document) => ({ document, find: "Hello", replace: "Hello!" }),
    async (ada, document) => (await ada.export(document)).length,
  ],
};

test("G6: a write takes effect once, whether retried at the same time, afterwards, or after a crash", async () => {
  const ada = await plenum.owner();
  const document = await ada.import("Hello");
  const retries = [];
  for (const [name, [inputFor, measure]] of Object.entries(WRITES)) {
    const send = () => ada.call(name, inputFor(document), { key: `key-of-${name}` });
    const before = await measure(ada, document);
    const answers = [...(await Promise.all(range(5).map(send))), await send()];
    for (const answer of answers) assert.deepEqual(answer, answers[0], name);
    assert.equal(await measure(ada, document), before + 1, name);
    retries.push(async () => {
      const before = await measure(ada, document);
      assert.deepEqual(await send(), answers[0], name);
      assert.equal(await measure(ada, document), before, name);
    });
  }
  await plenum.crash();
  for (const retry of retries) await retry();
});

test("G6: a retried replace or delete gives its first answer, though the block has changed", async () => {
  const ada = await plenum.owner();
  const document = await ada.import("One\n\nTwo");
  const [one, two] = await ada.outline(document);
  const calls = {
    "doc.replace": { document, block: one.id, version: one.version, markdown: "Uno" },
    "doc.delete-blocks": { document, blocks: [{ id: two.id, version: two.version }] },
  };
  for (const [key, input] of Object.entries(calls)) {
    assert.deepEqual(await ada.call(key, input, { key }), await ada.call(key, input, { key }));
  }
  assert.equal(await ada.export(document), "Uno\n");
});

test("G6: a key used again with other input is a conflict", async () => {
  const ada = await plenum.owner();
  const document = await ada.import("Hello");
  await ada.call("message.post", { ...general, text: "One" }, { key: "same" });
  await ada.refused(409, "message.post", { ...general, text: "Two" }, { key: "same" });
  await ada.refused(409, "doc.insert", { document, markdown: "One" }, { key: "same" });
  assert.equal((await ada.messages()).length, 1);
  assert.equal(await ada.export(document), "Hello\n");
});

test("G6: one person's key means nothing for another, and a refusal does not use a key up", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  await ada.refused(404, "message.post", { channel: "later", text: "Hi" }, { key: "1" });
  await ada.call("channel.create", { name: "later" });
  for (const caller of [ada, ben]) {
    const message = await caller.call("message.post", { channel: "later", text: "Hi" }, { key: "1" });
    assert.deepEqual([message.author.id, message.operation_id], [caller.member.id, "1"]);
  }
});
