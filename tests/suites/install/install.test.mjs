// `cargo install --git` gives a binary that works away from the checkout. It installs what is committed.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { personalPlenum } from "../../support/plenum.mjs";
import { output, repository } from "../../support/processes.mjs";
import { temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";

const BUILD_TIME = 25 * 60_000;

async function install() {
  const root = temporaryFolder();
  const revision = (await output("git", ["rev-parse", "HEAD"], { cwd: repository })).trim();
  const source = ["--git", pathToFileURL(repository).href, "--rev", revision, "plenum"];
  // In the checkout's build folder, Cargo would find every crate built already and use nothing from the commit.
  const places = ["--root", root, "--target-dir", join(root, "target")];
  await output("cargo", ["install", ...source, "--locked", "--debug", ...places], { cwd: root, timeout: BUILD_TIME });
  return join(root, "bin/plenum");
}

test(
  "an installed binary serves the web app and runs the documented commands, outside the checkout",
  async () => {
    const program = await install();
    const plenum = await personalPlenum({}, { program });
    const { token } = await plenum.admin("init", "--workspace", "acme", "--email", "ada@example.com");
    await plenum.start([]);
    const run = (...args) =>
      output(program, args, { cwd: plenum.home, env: { PLENUM_URL: plenum.url, PLENUM_TOKEN: token } });

    await run("message", "post", "general", "Hello");
    assert.equal(JSON.parse(await run("message", "list", "general", "--json")).items[0].text, "Hello");
    const notes = "# Notes\n\nFrom a file.\n";
    writeFileSync(join(plenum.home, "notes.md"), notes);
    const { id } = JSON.parse(await run("doc", "import", "general", "notes.md", "--json"));
    assert.equal(await run("doc", "export", id, "--format", "md"), notes);

    const page = await (await fetch(plenum.url)).text();
    assert.equal(await plenum.statusOf(page.match(/<script[^>]* src="(\/[^"]+)"/)[1]), 200);
  },
  { timeout: BUILD_TIME },
);
