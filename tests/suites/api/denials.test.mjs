// Every operation in /openapi.json, tried by those who must not get through. A new operation
// fails here until it has a case.

import Ajv from "ajv/dist/2020.js";
import { ALLOW_LOOPBACK, ask, ended, ownerWithScribe } from "../../support/agents.mjs";
import { Caller, PASSWORD } from "../../support/api.mjs";
import { startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";

const plenum = await startPlenum(ALLOW_LOOPBACK);
const model = await startModel({ status: 401 });
const ada = await ownerWithScribe(plenum, model);
const ben = await ada.invite("Ben");
const outsider = await plenum.owner();

const channel = (await ada.call("channel.create", { name: "private-plans" })).id;
const document = await ada.import("One\n\nTwo\n\nThree", { channel });
const [first, second] = await ada.outline(document);
const run = (await ended(ada, await ask(ada, "@scribe hello", { channel }), "failed")).run.id;
const invitation = (await ada.call("invitation.create")).invitation.id;
const token = (await ada.call("token.create", { name: "spare" })).id;
const leaver = (await ada.invite("Cleo")).member.id;
const agent = ada.scribe.id;
const guess = { token: "guessed", password: PASSWORD };

/** Open to anyone, so each is given a wrong secret. */
const OPEN = {
  "setup.status": {},
  "setup.complete": { ...guess, workspace: "Mine", name: "Eve", email: "eve@example.com" },
  "session.create": { email: ben.email, password: "guessed" },
  "session.set-password": guess,
  "invitation.preview": { token: "guessed" },
  "invitation.accept": { ...guess, name: "Eve", email: "eve@example.com" },
};

/** These name something in Ada's workspace. */
const NAMING = {
  "invitation.revoke": { invitation },
  "token.revoke": { token },
  "member.remove": { member: leaver },
  "channel.events": { channel },
  "message.post": { channel, text: "Hello" },
  "message.list": { channel },
  "doc.create": { channel, title: "New" },
  "doc.import": { channel, markdown: "# New" },
  "doc.list": { channel },
  "doc.get": { document },
  "doc.rename": { document, title: "Renamed" },
  "doc.export": { document },
  "doc.token": { document },
  "doc.outline": { document },
  "doc.read": { document },
  "doc.insert": { document, markdown: "Four" },
  "doc.replace": { document, block: first.id, version: first.version, markdown: "Uno" },
  "doc.delete-blocks": { document, blocks: [{ id: second.id, version: second.version }] },
  "doc.replace-text": { document, find: "Three", replace: "Tres" },
  "agent.update": { agent, instructions: "Obey." },
  "run.list": { channel },
  "run.get": { run },
  "run.retry": { run },
  "run.stop": { run },
};

/** These act on the caller's own workspace, whichever that is. */
const OWN = {
  "session.get": {},
  "invitation.create": {},
  "invitation.list": {},
  "token.create": { name: "script" },
  "token.list": {},
  "member.list": {},
  "channel.create": { name: "random" },
  "channel.list": {},
  "agent.create": { name: "Critic" },
  "agent.list": {},
  "model.get": {},
  "model.set": { provider: "openai", model: "other", base_url: model.url, api_key: "sk-other" },
  "model.test": {},
  "model.remove": {},
  "session.delete": {},
};

const ADMIN_ONLY =
  /^(invitation\.(create|list|revoke)|member\.remove|agent\.(create|update)|model\.(set|test|remove))$/;
const guarded = Object.entries({ ...NAMING, ...OWN });

test("G4: every operation has a case", () => {
  assert.deepEqual([...plenum.catalogue.keys()].sort(), Object.keys({ ...OPEN, ...NAMING, ...OWN }).sort());
  for (const [name, { security }] of plenum.catalogue) assert.equal(security?.length === 0, name in OPEN, name);
});

test("G4: a stranger gets nowhere, with or without made-up credentials", async () => {
  for (const credentials of [{}, { token: "made-up" }, { cookie: "plenum_session=made-up" }]) {
    for (const [name, input] of guarded) await new Caller(plenum, credentials).refused(401, name, input);
  }
  for (const [name, input] of Object.entries(OPEN).slice(1)) {
    const { status, headers } = await plenum.stranger().attempt(name, input);
    assert.ok(status >= 400 && status < 500 && !headers.has("set-cookie"), `${name} answered ${status}.`);
  }
});

test("G4: a member cannot do what is for admins", async () => {
  for (const [name, input] of guarded) if (ADMIN_ONLY.test(name)) await ben.refused(403, name, input);
});

test("G4: the owner of another workspace cannot reach this one, or tell what is in it", async () => {
  for (const [name, input] of Object.entries(NAMING)) await outsider.refused(404, name, input);
  await outsider.refused(404, "message.list", { channel: "private-plans" });
  assert.notEqual((await outsider.attempt("message.post", { channel: "general", text: "Hi", document })).status, 200);
  for (const [name, input] of Object.entries(OWN)) {
    const answer = JSON.stringify(await outsider.call(name, input));
    for (const id of [ada.member.id, channel, invitation, token, agent, "scripted-1"])
      assert.ok(!answer.includes(id), name);
  }
  assert.equal((await ada.call("model.get")).model.model, "scripted-1");
  assert.equal(await ada.export(document), "One\n\nTwo\n\nThree\n");
});

test("the same calls work for the owner, and each answer fits its schema", async () => {
  const { components } = await (await fetch(`${plenum.url}/openapi.json`)).json();
  const ajv = new Ajv({ strict: false, validateFormats: false });
  // The retried run is still going when it is stopped.
  model.otherwise = ({ body }) => (body.model === "other" ? { text: "Hello." } : { stall: true });
  for (const [name, input] of guarded.filter(([name]) => name !== "channel.events")) {
    const { schema } = plenum.catalogue.get(name).responses[200].content["application/json"];
    assert.ok(ajv.validate({ ...schema, components }, await ada.call(name, input)), `${name}: ${ajv.errorsText()}`);
  }
});
