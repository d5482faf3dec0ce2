// The Postgres download, from an archive made here out of the installed Postgres and served on loopback.

import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { personalPlenum } from "../../support/plenum.mjs";
import { listen, output } from "../../support/processes.mjs";
import { temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";

const folder = temporaryFolder();
/** Each program in the archive writes its name here when it is run. */
const uses = join(folder, "uses/log");

async function buildArchive() {
  const candidates = process.env.PATH.split(delimiter).map((entry) => join(entry, "initdb"));
  const installed = dirname(realpathSync(candidates.find((candidate) => existsSync(candidate))));
  for (const part of ["postgresql/bin", "postgresql/lib", "postgresql/share", "uses"])
    mkdirSync(join(folder, part), { recursive: true });
  chmodSync(dirname(uses), 0o777);
  for (const name of readdirSync(installed)) {
    const wrapper = `#!/bin/sh\n(umask 0; echo ${name} >>'${uses}')\nexec '${join(installed, name)}' "$@"\n`;
    writeFileSync(join(folder, "postgresql/bin", name), wrapper, { mode: 0o755 });
  }
  await output("tar", ["-czf", "postgresql.tar.gz", "postgresql"], { cwd: folder });
  return readFileSync(join(folder, "postgresql.tar.gz"));
}

const archive = await buildArchive();
const digest = createHash("sha256").update(archive).digest("hex");

async function plenumWithMirror(files) {
  rmSync(uses, { force: true });
  const mirror = { files: { "/pg.tar.gz": archive, "/pg.tar.gz.sha256": digest, ...files }, requests: [] };
  const server = createServer(({ url }, response) => {
    mirror.requests.push(url);
    response.statusCode = mirror.files[url] ? 200 : 404;
    response.end(mirror.files[url]);
  });
  return { mirror, plenum: await personalPlenum({ PLENUM_POSTGRES_ARCHIVE: `${await listen(server)}/pg.tar.gz` }) };
}

test("Postgres is downloaded once, with progress, and is what runs", async () => {
  const { plenum, mirror } = await plenumWithMirror();
  await plenum.start();
  assert.match(plenum.process.stderr, /download/i);
  assert.match(readFileSync(uses, "utf8"), /^initdb$/m);
  const ada = await plenum.owner();
  await ada.post("Hello");

  mirror.requests = [];
  await plenum.crash();
  assert.deepEqual(mirror.requests, []);
  assert.equal((await ada.messages()).length, 1);
});

const FAULTS = {
  "a wrong checksum": [{ "/pg.tar.gz.sha256": "0".repeat(64) }, /checksum|sha-?256/i],
  "an archive that is cut short": [{ "/pg.tar.gz": archive.subarray(0, 200) }, /checksum|sha-?256/i],
  "a missing archive": [{ "/pg.tar.gz": undefined }, /404/],
};

for (const [fault, [files, explanation]] of Object.entries(FAULTS)) {
  test(`${fault} stops start-up with nothing run, and the next start downloads again`, async () => {
    const { plenum, mirror } = await plenumWithMirror(files);
    const { code, stderr } = await plenum.command(["serve"]);
    assert.ok(code > 0);
    assert.match(stderr, explanation);
    assert.ok(!existsSync(uses));
    mirror.files = { "/pg.tar.gz": archive, "/pg.tar.gz.sha256": `${digest}  pg.tar.gz\n` };
    await plenum.start();
  });
}
