// What people and agents do while a fault plan runs, and what must be true of it afterwards.
// Each part works until `load.isOver`, and then gives `{ settle, verify }`. `settle` waits, on the healed cluster, for
// what must happen by itself. `verify` gets a new node, after every client and every other node is gone.

import assert from "node:assert/strict";
import * as Y from "yjs";
import { runsOf } from "../../support/agents.mjs";
import { openFrames, updateFrom } from "../../support/frames.mjs";
import { callsTool } from "../../support/model.mjs";
import { unique } from "../../support/plenum.mjs";
import { HOCUSPOCUS_CLIENTS, edit } from "../../support/providers.mjs";
import { PATIENCE, becomes, range, sleep, until } from "../../support/wait.mjs";

const marksIn = (text, prefix) => text.match(new RegExp(`${prefix}-\\d+`, "g")) ?? [];
const stored = async (node, document) => (await openFrames(node, document)).load();

export class Load {
  isOver = false;
  /** Set when the plan has ended, well or badly, so that nothing goes on trying. */
  isAbandoned = false;

  constructor(cluster, ada, random) {
    Object.assign(this, { cluster, ada, random });
  }

  anyGateway() {
    return this.random.pick(this.cluster.gateways);
  }

  /** Does `action` again and again, and gives how many times. */
  async repeat(pause, action) {
    let count = 0;
    for (; !this.isOver; await sleep(pause)) await action(count++);
    return count;
  }

  /** Tries one node after another with one key, as a client behind a load balancer would. */
  async call(name, input) {
    const [key, deadline] = [unique("key"), Date.now() + 2 * PATIENCE];
    for (; ; await sleep(50)) {
      const options = { key, signal: AbortSignal.timeout(1000) };
      const attempt = this.ada.via(this.anyGateway()).attempt(name, input, options);
      const { status, body } = await attempt.catch((error) => ({ body: error.message }));
      if (status === 200) return body;
      const mayRetry = [undefined, 429, 503].includes(status) && Date.now() < deadline && !this.isAbandoned;
      assert.ok(mayRetry, `${name} answered ${status}: ${JSON.stringify(body)}`);
    }
  }
}

/** A client that never sends anything twice, so that it cannot heal a loss. Each of its sockets writes a text of its own. */
export async function typeOnce(load, document, firstNode) {
  const texts = [];
  for (let node = firstNode; !load.isOver; node = load.anyGateway()) {
    const session = await openFrames(node, document).catch(() => sleep(100));
    if (!session) continue;
    assert.equal(session.denial, undefined);
    const [doc, root] = [new Y.Doc(), unique("raw")];
    texts.push({ session, root, text: doc.getText(root) });
    for (let key = 0; !load.isOver && session.socket.closeCode === undefined; key++) {
      const update = updateFrom(doc, () => doc.getText(root).insert(key, String(key % 10)));
      session.send(update).catch(() => {});
      await sleep(120);
    }
  }
  return {
    async settle() {
      const isAnswered = ({ session }) => session.socket.closeCode || session.acknowledgements.length === session.sent;
      const state = () => texts.map(({ session }) => [session.key, session.sent, session.acknowledgements.length]);
      await until("every key on an open socket to be acknowledged", () => texts.every(isAnswered), { state });
    },
    async verify(node) {
      const doc = await stored(node, document);
      let total = 0;
      for (const { session, root, text } of texts) {
        assert.ok(!session.acknowledgements.includes(false), `A key in ${document.name} was refused.`);
        const [kept, count] = [doc.getText(root).toString(), session.acknowledgements.length];
        assert.ok(
          kept.length >= count,
          `G1: ${count} keys in ${document.name} were acknowledged, and ${kept.length} kept.`,
        );
        assert.equal(kept, text.toString().slice(0, kept.length));
        total += count;
      }
      assert.ok(total > 0, `No key in ${document.name} was acknowledged.`);
    },
  };
}

/** A real provider at each gateway. They insert and delete in one text. */
export async function editTogether(load, document) {
  const open = (node, index) => edit(node, document, { client: HOCUSPOCUS_CLIENTS[index % 3] });
  const editors = await Promise.all(load.cluster.gateways.map(open));
  return async () => {
    const kept = new Set();
    await load.repeat(60, (count) => {
      const [editor, letter] = [load.random.pick(editors), String.fromCharCode(0x4e00 + count)];
      const at = load.random.below(editor.text.length);
      if (editor.text && load.random.oneIn(6)) {
        kept.delete(editor.text[at]);
        editor.doc.getText("text").delete(at, 1);
      } else {
        kept.add(letter);
        editor.type(letter, at);
      }
    });
    let text;
    return {
      async settle() {
        for (const editor of editors) await becomes(() => [...editor.text].sort(), [...kept].sort());
        for (const editor of editors) await editor.saved();
        text = editors[0].text;
        for (const editor of editors) assert.deepEqual([editor.text, editor.denials], [text, []]);
        editors.forEach((editor) => editor.close());
      },
      async verify(node) {
        assert.ok(text.length > 0);
        assert.equal((await stored(node, document)).getText("text").toString(), text);
      },
    };
  };
}

/** Follows a channel, and resumes at another node whenever its stream ends, and every second or so besides. */
function roam(load, channel) {
  const follower = { events: [], isDone: false };
  const visit = async () => {
    let isCurrent = true;
    const onEvent = (event) => isCurrent && event.id && event.type !== "ready" && follower.events.push(event);
    const lastEventId = String(follower.events.at(-1)?.id ?? 0);
    const following = load.ada.via(load.anyGateway()).follow(channel, { lastEventId, onEvent });
    const stream = await following.catch(() => {});
    const leaveAt = Date.now() + 500 + load.random.below(2000);
    do await sleep(50);
    while (stream && !stream.ended && !load.isAbandoned && (load.isOver || Date.now() < leaveAt));
    isCurrent = false;
    stream?.close();
  };
  (async () => {
    while (!follower.isDone && !load.isAbandoned) await visit();
  })();
  return follower;
}

export async function chat(load, channel) {
  const [follower, answers] = [roam(load, channel), []];
  const post = (who) => async () => {
    const text = unique(who);
    answers.push({ who, text, id: (await load.call("message.post", { channel, text })).id });
  };
  await Promise.all(["ann", "bob"].map((who) => load.repeat(300, post(who))));
  const followed = () => follower.events.filter((event) => event.type === "message").map((event) => event.message.id);
  return {
    async settle() {
      const [{ last }] = await load.cluster.postgres.sql("SELECT last_event::int AS last FROM channels WHERE id = $1", [
        channel,
      ]);
      const positions = () => follower.events.map((event) => event.id);
      await until("the follower to catch up", () => positions().includes(last), {
        state: () => [last, positions().join()],
      });
      follower.isDone = true;
      assert.deepEqual(
        positions(),
        range(last).map((index) => index + 1),
      );
    },
    async verify(node) {
      const messages = await load.ada.via(node).messages(channel);
      assert.ok(answers.length >= 2);
      assert.deepEqual(
        followed(),
        messages.map((message) => message.id),
      );
      for (const who of ["ann", "bob"]) {
        const theirs = (list) => list.filter(({ text }) => text.startsWith(who)).map(({ id, text }) => [id, text]);
        assert.deepEqual(theirs(messages), theirs(answers));
      }
    },
  };
}

export async function operate(load, document) {
  const count = await load.repeat(400, (index) => load.call("doc.insert", { document, markdown: `block-${index}` }));
  return {
    async verify(node) {
      assert.ok(count > 0);
      const expected = range(count).map((index) => `block-${index}`);
      assert.deepEqual(marksIn(await load.ada.via(node).export(document), "block"), expected);
    },
  };
}

/** Each run makes one edit and one reply. The model never writes the same edit twice, so a run that starts over shows. */
export async function askScribe(load, model, document) {
  model.otherwise = ({ results }) => ({
    ...(results.length ? { text: "Done." } : callsTool("doc_insert", { document, markdown: unique("edit") })),
    hold: sleep(150),
  });
  const count = await load.repeat(900, () => load.call("message.post", { channel: "general", text: "@scribe edit" }));
  return {
    async settle() {
      let runs;
      const haveSucceeded = async () => {
        runs = (await load.call("run.list", { channel: "general" })).items;
        for (const { id } of runs.filter((run) => run.state === "interrupted"))
          await load.call("run.retry", { run: id });
        return runs.every((run) => run.state === "succeeded");
      };
      await until("every run to succeed", haveSucceeded, { state: () => runs.map((run) => [run.state, run.error]) });
    },
    async verify(node) {
      const ada = load.ada.via(node);
      const [runs, messages, edits] = [await runsOf(ada), await ada.messages(), []];
      assert.ok(count > 0);
      assert.equal(runs.length, count);
      for (const { id } of runs) {
        const replies = messages.filter(
          ({ run, kind, author }) => run === id && kind === "text" && author.kind === "agent",
        );
        assert.deepEqual(
          replies.map((reply) => reply.text),
          ["Done."],
        );
        const { steps } = await ada.call("run.get", { run: id });
        const own = new Set(marksIn(JSON.stringify(steps.map((step) => step.calls ?? step.input)), "edit"));
        assert.equal(own.size, 1, `A run did not ask for one edit: ${JSON.stringify(steps)}`);
        edits.push(...own);
      }
      assert.deepEqual(marksIn(await ada.export(document), "edit").sort(), edits.sort());
    },
  };
}
