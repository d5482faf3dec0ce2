// The model's key, and the outbound guard. Every address here leads to a mock that the test started.

import { ALLOW_LOOPBACK, API_KEY, ask, ended, ownerWithScribe, useModel } from "../../support/agents.mjs";
import { startModel } from "../../support/model.mjs";
import { personalPlenum, startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";

const plenum = await startPlenum(ALLOW_LOOPBACK);

/** The guard may speak when the address is set or when it is used. Gives what it said. */
async function refusalOf(admin, base_url) {
  const set = await admin.attempt("model.set", { provider: "compatible", model: "scripted-1", base_url });
  const { status, body } = set.status === 200 ? await admin.attempt("model.test") : set;
  assert.notEqual(status, 200, `${base_url} was let through.`);
  return body.detail;
}

test("a key is encrypted at rest, is never returned, and still works after a restart", async () => {
  const [ada, model] = [await plenum.owner(), await startModel()];
  const setting = { provider: "anthropic", model: "scripted-1", base_url: model.url };
  const expected = { model: { ...setting, has_key: true } };
  assert.deepEqual(await ada.call("model.set", { ...setting, api_key: API_KEY }, { key: "set" }), expected);
  assert.deepEqual(await ada.call("model.get"), expected);
  const stored = await plenum.dump();
  for (const encoding of ["utf8", "hex", "base64"])
    assert.ok(!stored.includes(Buffer.from(API_KEY).toString(encoding)));

  await plenum.crash();
  await ada.call("model.test");
  assert.equal(model.requests[0].key, API_KEY);
  await ada.call("model.remove");
  assert.deepEqual(await ada.call("model.get"), { model: null });
});

test("a stored key is kept for a new model name, and is not sent to a new address", async () => {
  const [ada, model, other] = [await plenum.owner(), await startModel(), await startModel()];
  await useModel(ada, model, "compatible");
  await ada.call("model.set", { provider: "compatible", model: "scripted-2", base_url: model.url });
  await ada.call("model.test");
  assert.equal(model.requests[0].key, API_KEY);

  const moved = await ada.call("model.set", { provider: "compatible", model: "scripted-2", base_url: other.url });
  assert.equal(moved.model.has_key, false);
  await ada.call("model.test");
  assert.equal(other.requests[0].key, undefined);
});

test("model.test reports a refused key", async () => {
  const ada = await plenum.owner();
  await useModel(ada, await startModel({ status: 401 }));
  assert.match((await ada.refused(502, "model.test")).detail, /key/i);
});

test("a compatible model needs an HTTP address", async () => {
  const ada = await plenum.owner();
  for (const base_url of [undefined, "not a url", "file:///models"]) {
    await ada.refused(400, "model.set", { provider: "compatible", model: "scripted-1", base_url });
  }
});

test("a redirect is not followed", async () => {
  const [ada, model, target] = [await plenum.owner(), await startModel(), await startModel()];
  model.otherwise = { status: 307, headers: { location: `${target.url}/chat/completions` } };
  await refusalOf(ada, model.url);
  assert.ok(model.requests.length > 0);
  assert.deepEqual(target.requests, []);
});

test("loopback is refused however it is spelt, unless PLENUM_ALLOW_HOSTS lists it", async () => {
  const [guarded, model] = [await startPlenum(), await startModel()];
  const ada = await guarded.owner();
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    assert.match(await refusalOf(ada, model.url.replace("127.0.0.1", host)), /PLENUM_ALLOW_HOSTS/);
  }
  assert.deepEqual(model.requests, []);
});

test("the guard checks each run, so an address that is no longer allowed stops working", async () => {
  const [server, model] = [await startPlenum(ALLOW_LOOPBACK), await startModel()];
  const ada = await ownerWithScribe(server, model);
  delete server.env.PLENUM_ALLOW_HOSTS;
  await server.crash();
  assert.match((await ended(ada, await ask(ada, "@scribe hello"), "failed")).run.error, /PLENUM_ALLOW_HOSTS/);
  assert.deepEqual(model.requests, []);
});

test("on a personal install the owner may name a model on loopback, and an admin may not", async () => {
  const [personal, model] = [await (await personalPlenum()).start(), await startModel()];
  const ada = await ownerWithScribe(personal, model, "compatible");
  const ben = await ada.invite("Ben", "admin");
  await ended(ben, await ask(ben, "@scribe hello"));

  const other = await startModel();
  await refusalOf(ben, other.url);
  assert.deepEqual(other.requests, []);
});
