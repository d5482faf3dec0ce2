// Rules about the repository itself.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@seriousme/openapi-schema-validator";
import { cargoMetadata } from "../../support/cargo.mjs";
import { notice } from "../../support/notice.mjs";
import { binary } from "../../support/plenum.mjs";
import { output, repository } from "../../support/processes.mjs";
import { temporaryFolder } from "../../support/scope.mjs";
import { assert, test } from "../../support/test.mjs";

const read = (path) => readFileSync(join(repository, path), "utf8");
const crates = cargoMetadata("--no-deps").packages;
const openapi = await output(binary(), ["openapi"]);

/** A crate may import only those in the layers after its own. */
const LAYERS = [["gateway"], ["runtime"], ["cluster", "objects", "providers"], ["persistence"], ["protocol"]];
const CLIENTS = ["cli", "load", "web"];

test("crates import one way, and clients import only the protocol", () => {
  for (const { name, dependencies } of crates.filter(({ name }) => name !== "plenum")) {
    const own = name.replace("plenum-", "");
    const layer = LAYERS.findIndex((members) => members.includes(own));
    assert.ok(layer >= 0 || CLIENTS.includes(own), `${name} has no layer. Give it one in this test.`);
    const allowed = (layer < 0 ? ["protocol"] : LAYERS.slice(layer + 1).flat()).map((other) => `plenum-${other}`);
    for (const dependency of dependencies.filter(({ path }) => path)) {
      assert.ok(allowed.includes(dependency.name), `${name} must not import ${dependency.name}.`);
    }
  }
});

test("only plenum-persistence talks to Postgres or Redis", () => {
  const isDriver = ({ name }) => /^(tokio-postgres|postgres|deadpool.*|redis)$/.test(name);
  assert.deepEqual(
    crates.flatMap(({ name, dependencies }) => (dependencies.some(isDriver) ? name : [])),
    ["plenum-persistence"],
  );
});

test("the OpenAPI document is valid, and its references resolve", async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(JSON.parse(openapi)), { valid: true });
  validator.resolveRefs();
});

test("the web app's typed client matches the catalogue", async () => {
  const fresh = join(temporaryFolder(), "schema.ts");
  await output("npm", ["run", "generate", "--", fresh], { cwd: join(repository, "clients/web"), input: openapi });
  const isCurrent = readFileSync(fresh, "utf8") === read("clients/web/src/api/schema.generated.ts");
  assert.ok(isCurrent, "Run `plenum openapi | npm run generate` in clients/web.");
});

test("NOTICE lists the dependencies as they are now", () => {
  assert.ok(notice() === read("NOTICE"), "Run `tests/run notice`.");
});
