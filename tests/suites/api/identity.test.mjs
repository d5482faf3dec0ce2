// Accounts, passwords, cookies, links and tokens.

import { Caller, PASSWORD, secretOf } from "../../support/api.mjs";
import { frameSocket } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";

const plenum = await startPlenum({ PLENUM_ALLOW_ORIGINS: "https://app.example" });
const signIn = (email, password = PASSWORD) => plenum.stranger().attempt("session.create", { email, password });

async function assertNotStored(secret) {
  const stored = await plenum.dump();
  for (const form of [secret, Buffer.from(secret).toString("hex")])
    assert.ok(!stored.includes(form), "It is stored as is.");
  assert.ok(!plenum.process.stderr.includes(secret), "It is in the log.");
}

async function assertSpent(name, input) {
  const { status } = await plenum.stranger().attempt(name, input);
  assert.ok(status >= 400 && status < 500, `${name} answered ${status}.`);
}

test("the printed link makes the first account, its workspace and #general, once", async () => {
  const ada = plenum.stranger();
  const form = { workspace: "Acme Labs", name: "Ada", email: "ada@example.com", password: PASSWORD };
  const token = secretOf(await plenum.setupLink());
  assert.deepEqual(await ada.call("setup.status"), { needed: true });
  await assertSpent("setup.complete", { ...form, token: "guessed" });

  const { workspace, member } = await ada.call("setup.complete", { ...form, token });
  assert.deepEqual([workspace.id, member.name, member.role], ["acme-labs", "Ada", "owner"]);
  assert.equal((await ada.call("channel.list")).items[0].name, "general");
  assert.deepEqual(await ada.call("setup.status"), { needed: false });
  await assertSpent("setup.complete", { ...form, token, workspace: "Other", email: "eve@example.com" });
  await plenum.crash();
  assert.doesNotMatch(plenum.process.stdout, /setup#/);
});

test("a password is kept only as an argon2id hash", async () => {
  await (await plenum.owner()).invite("Ben");
  assert.match(await plenum.dump(), /\$argon2id\$/);
  await assertNotStored(PASSWORD);
});

test("signing in sets an HttpOnly, SameSite cookie, and signing out ends it", async () => {
  const { email } = await (await plenum.owner()).invite("Ben");
  const ben = plenum.stranger();
  const { headers } = await ben.attempt("session.create", { email: email.toUpperCase(), password: PASSWORD });
  for (const part of [/^plenum_session=/, /; HttpOnly/i, /; SameSite=(Lax|Strict)/i])
    assert.match(headers.get("set-cookie"), part);
  assert.equal((await ben.call("session.get")).email, email);
  await assertNotStored(ben.cookie.split("=")[1]);

  const copy = new Caller(plenum, { cookie: ben.cookie });
  await ben.call("session.delete");
  await copy.refused(401, "session.get");
});

test("a wrong password and an unknown email get the same answer", async () => {
  const { email } = await (await plenum.owner()).invite("Ben");
  const [wrong, unknown] = [await signIn(email, "wrong password"), await signIn("nobody@example.com")];
  assert.equal(wrong.status, 401);
  assert.deepEqual(wrong.body, unknown.body);
});

test("the 11th failed sign-in is refused with Retry-After, even with the right password next", async () => {
  const ada = await plenum.owner();
  const [ben, cleo] = [await ada.invite("Ben"), await ada.invite("Cleo")];
  for (const _ of range(10)) assert.equal((await signIn(ben.email, "wrong password")).status, 401);
  const { status, headers, body } = await signIn(ben.email, "wrong password");
  assert.deepEqual([status, body.code], [429, "rate_limited"]);
  assert.ok(Number(headers.get("retry-after")) > 0);
  assert.equal((await signIn(ben.email)).status, 429);
  assert.equal((await signIn(cleo.email)).status, 200);
});

test("guesses sent all at once are limited too", async () => {
  const { email } = await (await plenum.owner()).invite("Ben");
  const answers = await Promise.all(range(20).map(() => signIn(email, "wrong password")));
  assert.ok(answers.filter(({ status }) => status === 401).length <= 10);
});

test("a write with a cookie needs this server's Origin", async () => {
  const ben = await (await plenum.owner()).invite("Ben");
  const post = ["message.post", { channel: "general", text: "forged" }];
  for (const origin of [
    undefined,
    "null",
    "https://evil.example",
    `${plenum.url}.evil.example`,
    "http://127.0.0.1:1",
  ]) {
    await ben.refused(403, ...post, { headers: { origin } });
  }
  assert.deepEqual(
    (await ben.call("message.list", { channel: "general" }, { headers: { origin: undefined } })).items,
    [],
  );
});

test("another site cannot sign a browser in", async () => {
  const { email } = await (await plenum.owner()).invite("Ben");
  const headers = { origin: "https://evil.example" };
  await plenum.stranger().refused(403, "session.create", { email, password: PASSWORD }, { headers });
});

test("a WebSocket from a foreign origin is refused, unless PLENUM_ALLOW_ORIGINS lists it", async () => {
  for (const path of ["/v1/sync", `/v1/yjs/plan?token=${plenum.sign({ doc: "plan" })}`]) {
    await assert.rejects(frameSocket(plenum, { path, origin: "https://evil.example" }), /403/);
    for (const origin of [undefined, plenum.url, "https://app.example"]) await frameSocket(plenum, { path, origin });
  }
});

test("an invitation lets one person in, even when two race for it", async () => {
  const ada = await plenum.owner();
  const token = secretOf((await ada.call("invitation.create")).url);
  await assertNotStored(token);
  const preview = await plenum.stranger().call("invitation.preview", { token });
  assert.deepEqual(preview, { workspace: ada.workspace.name, invited_by: ada.member.name });

  const accept = (name) => ({ token, name, email: `${name}@race.example`, password: PASSWORD });
  const answers = await Promise.all(
    ["ben", "cleo"].map((name) => plenum.stranger().attempt("invitation.accept", accept(name))),
  );
  assert.equal(answers.filter(({ status }) => status === 200).length, 1);
  assert.equal((await ada.call("member.list")).items.length, 2);
  assert.deepEqual((await ada.call("invitation.list")).items, []);
});

test("a withdrawn invitation is useless, and none can make an owner", async () => {
  const ada = await plenum.owner();
  const { url, invitation } = await ada.call("invitation.create");
  await ada.call("invitation.revoke", { invitation: invitation.id });
  await assertSpent("invitation.accept", {
    token: secretOf(url),
    name: "Eve",
    email: "eve@example.com",
    password: PASSWORD,
  });
  assert.notEqual((await ada.attempt("invitation.create", { role: "owner" })).status, 200);
});

test("an invitation cannot take over an account, and its holder can join a second workspace", async () => {
  const [first, second] = [await plenum.owner(), await plenum.owner()];
  const { email } = await first.invite("Ben");
  const form = { token: secretOf((await second.call("invitation.create")).url), name: "Ben", email };
  await assertSpent("invitation.accept", { ...form, password: "a password of my choosing" });
  await plenum.stranger().call("invitation.accept", { ...form, password: PASSWORD });

  assert.equal((await signIn(email)).body.workspace.id, second.workspace.id);
  const chosen = await plenum
    .stranger()
    .call("session.create", { email, password: PASSWORD, workspace: first.workspace.id });
  assert.equal(chosen.workspace.id, first.workspace.id);
});

test("a password link works once", async () => {
  const ada = await plenum.owner();
  const token = secretOf(ada.passwordLink);
  assert.equal((await signIn(ada.email)).status, 401);
  await plenum.stranger().call("session.set-password", { token, password: PASSWORD });
  await assertSpent("session.set-password", { token, password: "another password" });
  assert.equal((await signIn(ada.email)).status, 200);
});

test("an API token acts as its maker, is stored hashed, and is theirs alone to list and revoke", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  const { id, token } = await ben.call("token.create", { name: "script" }, { key: "make-a-token" });
  const script = new Caller(plenum, { token });
  assert.equal((await script.post("from a script")).author.id, ben.member.id);
  await assertNotStored(token);
  assert.deepEqual(
    (await ben.call("token.list")).items.map((item) => item.id),
    [id],
  );

  await ada.refused(404, "token.revoke", { token: id });
  await ben.call("token.revoke", { token: id });
  await script.refused(401, "session.get");
});

test("G4: a document token is short-lived, and is not an API token", async () => {
  const ada = await plenum.owner();
  const { token, expires_at } = await ada.call("doc.token", { document: await ada.import("Hello") });
  assert.ok(Date.parse(expires_at) - Date.now() <= 301_000);
  await new Caller(plenum, { token }).refused(401, "session.get");
});

test("the owner cannot be removed", async () => {
  const ada = await plenum.owner();
  const admin = await ada.invite("Ben", "admin");
  for (const caller of [ada, admin])
    assert.notEqual((await caller.attempt("member.remove", { member: ada.member.id })).status, 200);
});
