// Starting and stopping on a Postgres that the operator provides.

import { createServer } from "node:http";
import { startPlenum } from "../../support/plenum.mjs";
import { listen } from "../../support/processes.mjs";
import { edit, ticket } from "../../support/providers.mjs";
import { storedText } from "../../support/frames.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";

const plenum = await startPlenum();
const { postgres } = plenum;

const BAD_SETTINGS = [
  ["DATABASE_URL", "not a url"],
  ["PLENUM_LISTEN", "8080"],
  ["PLENUM_LISTEN", "127.0.0.1:99999"],
  ["PLENUM_SECRET", "x".repeat(31)],
  ["PLENUM_PUBLIC_URL", "plenum.example"],
  ["PLENUM_ALLOW_HOSTS", "127.0.0.1/99"],
  ["PLENUM_ALLOW_ORIGINS", "app.example"],
  ["PLENUM_MODEL_TIMEOUT", "soon"],
];

async function assertStopsNaming(name, value) {
  const { code, stdout, stderr } = await plenum.command(["serve"], { PLENUM_LISTEN: "127.0.0.1:0", [name]: value });
  assert.ok(code > 0, `It exited with ${code}: ${stdout}`);
  assert.ok(stderr.includes(name), stderr);
  assert.doesNotMatch(stderr, /panicked/);
  return stderr;
}

for (const [name, value] of BAD_SETTINGS) {
  test(`${name}=${value} stops start-up with its name`, () => assertStopsNaming(name, value));
}

test("a port that is taken stops start-up, naming PLENUM_LISTEN", async () => {
  await assertStopsNaming("PLENUM_LISTEN", new URL(await listen(createServer())).host);
});

test("a DATABASE_URL that Postgres refuses stops start-up, and its password is not printed", async () => {
  const url = postgres.url.replace("plenum@", "nobody:hunter2@");
  assert.doesNotMatch(await assertStopsNaming("DATABASE_URL", url), /hunter2/);
});

test("/healthz says that it lives, and /readyz whether it can serve", async () => {
  const probes = () => Promise.all(["/healthz", "/readyz"].map((path) => plenum.statusOf(path)));
  assert.deepEqual(await probes(), [200, 200]);
  await postgres.crash();
  try {
    await becomes(probes, [200, 503]);
  } finally {
    await postgres.start();
  }
  await becomes(probes, [200, 200]);
});

test("SIGTERM ends it with sockets and streams open, and with a close code that makes clients retry", async () => {
  const document = ticket(plenum);
  const [editor, stream] = [await edit(plenum, document), await (await plenum.owner()).follow()];
  editor.type("kept");
  await editor.saved();
  plenum.stop();
  assert.deepEqual(await until("the exit", () => plenum.process.status, { timeout: 10_000 }), {
    code: 0,
    signal: null,
  });
  await until("the connections to end", () => stream.ended && editor.closes.length);
  assert.ok([1001, 1012].includes(editor.closes[0]), `The close code was ${editor.closes[0]}.`);
  editor.close();
  await plenum.start();
  assert.equal(await storedText(plenum, document), "kept");
});

test("port 0 picks a free port, and prints it", async () => {
  assert.notEqual(new URL((await startPlenum({ PLENUM_LISTEN: "127.0.0.1:0" })).url).port, "0");
});

test("links use PLENUM_PUBLIC_URL, and over HTTPS the cookie is Secure", async () => {
  const proxied = await startPlenum({ PLENUM_PUBLIC_URL: "https://plenum.example" });
  const ada = await proxied.owner();
  assert.match((await ada.call("invitation.create")).url, /^https:\/\/plenum\.example\/\w+#/);
  const input = { token: ada.passwordLink.split("#")[1], password: "a long password" };
  const { headers } = await proxied
    .stranger()
    .attempt("session.set-password", input, { headers: { origin: "https://plenum.example" } });
  assert.match(headers.get("set-cookie"), /; Secure/i);
});
