// What holds for every route: problem documents, paging, and the files served beside the API.

import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { range, until } from "../../support/wait.mjs";

const plenum = await startPlenum();
const ada = await plenum.owner();
const channel = "general";

test("a refusal is a problem document with a code, a sentence and the field at fault", async () => {
  const cases = [
    [400, "invalid", "text", "message.post", { channel }],
    [400, "invalid", "text", "message.post", { channel, text: " " }],
    [400, "invalid", "text", "message.post", { channel, text: "a\0b" }],
    [400, "invalid", "author", "message.post", { channel, text: "Hi", author: "Ben" }],
    [400, "invalid", "limit", "message.list", { channel, limit: 201 }],
    [400, "invalid", "cursor", "message.list", { channel, cursor: "nonsense" }],
    [400, "invalid", "document", "doc.get", { document: "not-an-id" }],
    [400, "invalid", "name", "channel.create", { name: "!!!" }],
    [413, "too_large", "text", "message.post", { channel, text: "x".repeat(40_001) }],
    [404, "not_found", undefined, "message.list", { channel: "nowhere" }],
    [409, "conflict", undefined, "channel.create", { name: "General" }],
  ];
  for (const [status, code, field, name, input] of cases) {
    const problem = await ada.refused(status, name, input);
    assert.equal(problem.code, code);
    assert.match(problem.detail, /\w+ .*\.$/);
    if (field) assert.equal(problem.field, field, problem.detail);
  }
});

test("a body that is not a JSON object, and an unknown route, get problem documents too", async () => {
  const headers = { ...ada.headers(), "content-type": "application/json" };
  const cases = [
    ...["{", "[]", "[".repeat(100_000)].map((body) => ["/v1/channels", body, 400]),
    ["/v1/nowhere", "{}", 404],
  ];
  for (const [path, body, status] of cases) {
    const response = await fetch(plenum.url + path, { method: "POST", headers, body });
    assert.deepEqual([response.status, (await response.json()).status], [status, status]);
  }
});

test("G9: a stranger's body is limited to 16 KiB", async () => {
  await plenum.stranger().refused(413, "invitation.preview", { token: "x".repeat(17_000) });
});

test("lists page by cursor, with nothing missed or repeated", async () => {
  const lists = {
    "channel.list": (name) => ada.call("channel.create", { name }),
    "agent.list": (name) => ada.call("agent.create", { name }),
    "member.list": () => {},
    "token.list": (name) => ada.call("token.create", { name }),
    "invitation.list": () => ada.call("invitation.create"),
    "doc.list": (title) => ada.call("doc.create", { channel, title }),
  };
  for (const [list, add] of Object.entries(lists)) {
    for (const index of range(6)) await add(`item-${index}`);
    const input = list === "doc.list" ? { channel } : {};
    const [whole, pages] = [(await ada.call(list, input)).items, await ada.pages(list, { ...input, limit: 3 })];
    assert.ok(whole.length >= 6, list);
    assert.deepEqual(pages.flat(), whole, list);
    assert.equal(pages.length, Math.ceil(whole.length / 3), list);
  }
  assert.equal((await ada.call("doc.list", { channel })).items[0].title, "item-5");
});

test("messages page backwards in time, and new ones do not shift the pages", async () => {
  for (const index of range(5)) await ada.post(String(index));
  const texts = ({ items }) => items.map((message) => message.text);
  const latest = await ada.call("message.list", { channel, limit: 2 });
  await ada.post("newer");
  const older = await ada.call("message.list", { channel, limit: 2, cursor: latest.next_cursor });
  assert.deepEqual(
    [texts(latest), texts(older)],
    [
      ["3", "4"],
      ["1", "2"],
    ],
  );
});

test("the web app is served on its routes, under a content security policy", async () => {
  for (const path of ["/", "/setup", "/settings"]) {
    const response = await fetch(plenum.url + path, { headers: { accept: "text/html" } });
    assert.match(response.headers.get("content-security-policy"), /default-src '(self|none)'/);
    const script = (await response.text()).match(/<script[^>]* src="(\/[^"]+)"/)[1];
    assert.match((await fetch(plenum.url + script, { method: "HEAD" })).headers.get("content-type"), /javascript/);
  }
  assert.equal(await plenum.statusOf("/assets/missing.js"), 404);
});

test("G1: with Postgres down a write is refused as unavailable, and its retry works once it is back", async () => {
  const post = ["message.post", { channel, text: "after the outage" }, { key: "outage" }];
  await plenum.postgres.crash();
  try {
    assert.ok((await ada.refused(503, ...post)).retry_after > 0);
  } finally {
    await plenum.postgres.start();
  }
  await until("the retry to work", () => ada.call(...post));
  assert.equal((await ada.messages()).filter(({ text }) => text === "after the outage").length, 1);
});
