// The commands that come from the catalogue, and `plenum admin`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PASSWORD, secretOf } from "../../support/api.mjs";
import { binary, startPlenum } from "../../support/plenum.mjs";
import { execute, output } from "../../support/processes.mjs";
import { RICH_MARKDOWN } from "../../support/rich-text.mjs";
import { temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";

const plenum = await startPlenum();
const ada = await plenum.owner("acme");
const cwd = temporaryFolder();
const env = { PLENUM_URL: plenum.url, PLENUM_TOKEN: ada.token };

const run = (args, input) => output(binary(), args, { cwd, env, input });
const json = async (...args) => JSON.parse(await run([...args, "--json"]));

async function failure(args, changes) {
  const { code, stdout, stderr } = await execute(binary(), args, { cwd, env: { ...env, ...changes } });
  assert.ok(code > 0, `It exited with ${code}.`);
  assert.equal(stdout, "");
  assert.doesNotMatch(stderr, /panicked/);
  return stderr;
}

test("`admin init` makes a workspace, its owner and #general, and will not make it twice", async () => {
  const made = await plenum.admin("init", "--workspace", "initech", "--email", "peter@example.com");
  assert.deepEqual(Object.keys(made).sort(), ["password_link", "token", "workspace"]);
  assert.equal(ada.member.role, "owner");
  assert.deepEqual(
    (await json("channel", "list")).items.map((channel) => channel.name),
    ["general"],
  );
  const again = await plenum.command([
    "admin",
    "init",
    "--workspace",
    "initech",
    "--email",
    "eve@example.com",
    "--json",
  ]);
  assert.ok(again.code > 0);
  assert.match(again.stderr, /already/);
});

test("`admin password-link` lets someone choose a new password, which ends their old sessions", async () => {
  const ben = await ada.invite("Ben");
  const { password_link } = await plenum.admin("password-link", "--email", ben.email);
  await plenum.stranger().call("session.set-password", { token: secretOf(password_link), password: "a new password" });
  await plenum.stranger().refused(401, "session.create", { email: ben.email, password: PASSWORD });
  await plenum.stranger().call("session.create", { email: ben.email, password: "a new password" });
  await ben.refused(401, "session.get");
  assert.ok((await plenum.command(["admin", "password-link", "--email", "nobody@example.com"])).code > 0);
});

test("`message post` and `message list`", async () => {
  const id = (await run(["message", "post", "general", "Hello, 世界"])).trim();
  await run(["message", "post", "general", "-"], "From\nstdin");
  const { items } = await json("message", "list", "general");
  assert.deepEqual(
    items.map((message) => message.text),
    ["Hello, 世界", "From\nstdin"],
  );
  assert.equal(items[0].id, id);
  assert.equal((await json("message", "list", "general", "--limit", "1")).items.length, 1);
  assert.match(await run(["message", "list", "general"]), /Hello, 世界/);
});

test("`doc import` reads a file or stdin, and `doc export` prints it back", async () => {
  writeFileSync(join(cwd, "notes.md"), RICH_MARKDOWN);
  const { id, title } = await json("doc", "import", "general", "notes.md");
  assert.equal(title, "Launch plan 🚀");
  assert.equal(await run(["doc", "export", id, "--format", "md"]), RICH_MARKDOWN);
  const piped = (await run(["doc", "import", "general", "-", "--title", "Piped"], "Some text")).trim();
  assert.deepEqual(await json("doc", "export", piped), { title: "Piped", content: "Some text\n" });
});

test("a document is edited with positional arguments, flags and JSON lists", async () => {
  const document = await ada.import("One\n\nTwo");
  const [one, two] = (await json("doc", "outline", document)).blocks;
  await run(["doc", "insert", document, "- Between", "--after", one.id]);
  await run(["doc", "replace", document, one.id, one.version, "Uno"]);
  await run(["doc", "delete-blocks", document, JSON.stringify([{ id: two.id, version: two.version }])]);
  await run(["doc", "replace-text", document, "Between", "Last"]);
  assert.equal(await ada.export(document), "Uno\n\n- Last\n");
});

test("G6: a command repeated with one --operation-id takes effect once", async () => {
  const post = () => json("message", "post", "general", "Once", "--operation-id", "once");
  assert.deepEqual(await post(), await post());
});

test("every operation is a command, whose --help and --schema need no server", async () => {
  for (const [name, { summary, requestBody }] of plenum.catalogue) {
    if (name === "channel.events") continue;
    const ask = (flag) => output(binary(), [...name.split("."), flag], { env: {} });
    const [help, schema] = await Promise.all([ask("--help"), ask("--schema")]);
    assert.ok(help.includes(summary), `${name}: ${help}`);
    assert.ok(JSON.parse(schema));
    for (const field of Object.keys(requestBody?.content["application/json"].schema.properties ?? {})) {
      assert.ok(schema.includes(`"${field}"`), `The schema of ${name} lacks ${field}.`);
    }
  }
});

test("`plenum openapi` prints what the server serves", async () => {
  assert.deepEqual(JSON.parse(await run(["openapi"])), await (await fetch(`${plenum.url}/openapi.json`)).json());
});

test("a failure goes to stderr, says what is wrong, and exits non-zero", async () => {
  assert.match(await failure(["message", "list", "nowhere"]), /no such channel/i);
  assert.match(await failure(["message", "list", "general"], { PLENUM_TOKEN: undefined }), /PLENUM_TOKEN/);
  assert.match(await failure(["message", "list", "general"], { PLENUM_TOKEN: "wrong" }), /token/i);
  assert.match(await failure(["message", "list", "general"], { PLENUM_URL: "not a url" }), /PLENUM_URL/);
  assert.match(await failure(["message", "post", "general"]), /text/i);
  assert.match(await failure(["doc", "import", "general", "missing.md"]), /missing\.md/);
  writeFileSync(join(cwd, "binary.md"), Uint8Array.of(0xff, 0xfe, 0xfd));
  assert.match(await failure(["doc", "import", "general", "binary.md"]), /UTF-8/i);
});

test("with the server stopped, a command says where it looked", async () => {
  await plenum.stop();
  assert.ok((await failure(["message", "list", "general"])).includes(plenum.url));
});
