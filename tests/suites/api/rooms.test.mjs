// Messages and events in a channel: their order, their stream, and mentions.

import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, range, until } from "../../support/wait.mjs";

const plenum = await startPlenum();
const idsOf = (events) => events.map((event) => event.id);
const oneTo = (last) => range(last).map((index) => index + 1);

test("messages posted at once get one order with no gap, which every reader sees", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  const streams = [await ada.follow(), await ben.follow()];
  const posted = await Promise.all(range(80).map((index) => [ada, ben][index % 2].post(`Message ${index}`)));
  posted.sort((a, b) => a.position - b.position);
  assert.deepEqual(
    posted.map((message) => message.position),
    oneTo(80),
  );
  assert.deepEqual(await ben.messages(), posted);
  for (const stream of streams) {
    await becomes(
      () => stream.stored(),
      posted.map((message) => ({ type: "message", message, id: message.position })),
    );
  }
});

test("a stream begins now, after a given event, or after Last-Event-ID, which wins", async () => {
  const ada = await plenum.owner();
  for (const text of ["one", "two", "three"]) await ada.post(text);
  const now = await ada.follow();
  assert.deepEqual(now.events, [{ type: "ready", id: 3 }]);
  assert.deepEqual((await ada.follow("general", { after: 0 })).texts(), ["one", "two", "three"]);
  assert.deepEqual((await ada.follow("general", { after: 0, lastEventId: 2 })).texts(), ["three"]);
});

test("a reader who keeps reconnecting during a burst sees each event once", async () => {
  const ada = await plenum.owner();
  const posting = Promise.all(
    range(3).map(async () => {
      for (const index of range(100)) await ada.post(`Message ${index}`);
    }),
  );
  const seen = [];
  while (seen.length < 300) {
    const stream = await ada.follow("general", { lastEventId: seen.at(-1) ?? 0 });
    await until("an event", () => stream.stored().length);
    stream.close();
    seen.push(...idsOf(stream.stored()));
  }
  await posting;
  assert.deepEqual(seen, oneTo(300));
  assert.deepEqual(idsOf((await ada.follow("general", { after: 0 })).stored()), oneTo(300));
});

test("G1: after kill -9, each acknowledged message is there and the stream resumes where it broke", async () => {
  const ada = await plenum.owner();
  const before = await ada.follow();
  const acknowledged = [];
  const posting = Promise.allSettled(
    range(3).map(async () => {
      for (;;) acknowledged.push((await ada.post("Hello")).id);
    }),
  );
  await until("some messages", () => acknowledged.length > 30);
  await plenum.kill();
  await posting;
  await plenum.start();

  const after = await ada.follow("general", { lastEventId: before.stored().at(-1).id });
  const last = await ada.post("Back again");
  await becomes(() => idsOf([...before.stored(), ...after.stored()]), oneTo(last.position));
  const stored = idsOf(await ada.messages());
  assert.deepEqual(
    acknowledged.filter((id) => !stored.includes(id)),
    [],
  );
});

test("a stream carries its own channel's documents and messages, and no other's", async () => {
  const [ada, outsider] = [await plenum.owner(), await plenum.owner()];
  await ada.call("channel.create", { name: "Other Things" });
  const stream = await ada.follow();
  await ada.post("elsewhere", { channel: "other-things" });
  await outsider.post("another workspace");
  const { id: document } = await ada.call("doc.create", { channel: "general", title: "Draft" });
  await ada.call("doc.rename", { document, title: "Final" });
  await ada.post("line one\r\n\ndata: line two 😀", { document });
  const shown = () => stream.stored().map((event) => event.document?.title ?? event.message.text);
  await becomes(shown, ["Draft", "Final", "line one\r\n\ndata: line two 😀"]);
  assert.equal(stream.stored()[2].message.document, document);
});

test("a mention names members, but not in code or in an email address", async () => {
  const ada = await plenum.owner();
  const [ben, twin] = [await ada.invite("Ben"), await ada.invite("Ben")];
  assert.notEqual(ben.member.handle, twin.member.handle);
  const mentions = async (text) => (await ada.post(text)).mentions;
  assert.deepEqual(await mentions(`@Ben and @${twin.member.handle}, and @ben again`), [ben.member.id, twin.member.id]);
  assert.deepEqual(await mentions("`@ben`, me@ben.example, @benjamin"), []);
});

test("G9: a reader that stops reading holds nobody up, and misses nothing", async () => {
  const ada = await plenum.owner();
  const stalled = await ada.send("channel.events", { channel: "general", after: 0 });
  const stream = await ada.follow();
  for (const _ of range(150)) await ada.post("字".repeat(40_000));
  await becomes(() => stream.stored().length, 150);

  let text = "";
  try {
    for await (const chunk of stalled.body.pipeThrough(new TextDecoderStream())) {
      text += chunk.replaceAll("字", "");
      if (/^id: ?150$/m.test(text)) break;
    }
  } catch {
    // The server may drop it, and then it resumes from the last id that it saw.
  }
  const ids = [...new Set([...text.matchAll(/^id: ?([1-9]\d*)\n/gm)].map(([, id]) => Number(id)))];
  assert.deepEqual(ids, oneTo(ids.length));
});
