// Makes NOTICE from the lock files: the third-party code in the binary, on any platform.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cargo, cargoMetadata } from "./cargo.mjs";
import { repository } from "./processes.mjs";

const HEADER = `Plenum is licensed under the Apache License, Version 2.0. See LICENSE.

The plenum binary includes the third-party software below, each under the licence named.
\`tests/run notice\` generates this file.
`;

/** Build tools that put code of their own into the web app. */
const EMITTED = ["node_modules/tailwindcss"];

const isCopyright = (line) => /^(Copyright|COPYRIGHT|©) ?(\([cC]\)|©|\d|[A-Z])/.test(line);
const isBoilerplate = (line) =>
  /yyyy|<year>|\[year\]|^Copyright (Holder|License|Notice)|^COPYRIGHT/i.test(line) && !/\d{4}/.test(line);

function copyrightsIn(folder) {
  const files = readdirSync(folder, { withFileTypes: true })
    .filter((file) => file.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(file.name))
    .map((file) => file.name);
  const lines = files.sort().flatMap((file) => readFileSync(join(folder, file), "utf8").split("\n"));
  const tidy = lines.map((line) =>
    line
      .replace(/^[\s#*/]+/, "")
      .replace(/\s+/g, " ")
      .trim(),
  );
  return [...new Set(tidy.filter((line) => isCopyright(line) && !isBoilerplate(line)))];
}

function crates() {
  const tree = cargo("tree", "--package=plenum", "--edges=normal", "--target=all", "--prefix=none");
  const used = new Set(tree.match(/^\S+ v\S+/gm));
  return cargoMetadata()
    .packages.filter(({ name, version, source }) => source && used.has(`${name} v${version}`))
    .map(({ name, version, license, manifest_path }) => ({ name, version, license, folder: dirname(manifest_path) }));
}

function webPackages() {
  const web = join(repository, "clients/web");
  const { packages } = JSON.parse(readFileSync(join(web, "package-lock.json"), "utf8"));
  return Object.entries(packages)
    .filter(
      ([path, { dev, devOptional, optional }]) => EMITTED.includes(path) || (path && !dev && !devOptional && !optional),
    )
    .map(([path, { version, license }]) => ({
      name: path.split("node_modules/").at(-1),
      version,
      license,
      folder: join(web, path),
    }));
}

function section(title, packages) {
  const entries = packages.map(({ name, version, license, folder }) => {
    return [`${name} ${version} (${license ?? "see its licence file"})`, ...copyrightsIn(folder)].join("\n    ");
  });
  return `\n${title}\n${"=".repeat(title.length)}\n\n${[...new Set(entries)].sort().join("\n")}\n`;
}

export const notice = () =>
  HEADER + section("Rust crates", crates()) + section("The web app's packages", webPackages());

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(join(repository, "NOTICE"), notice());
