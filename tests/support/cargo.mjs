import { execFileSync } from "node:child_process";
import { repository } from "./processes.mjs";

export function cargo(...args) {
  return execFileSync("cargo", [...args, "--locked", "--quiet"], {
    cwd: repository,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
}

export const cargoMetadata = (...args) => JSON.parse(cargo("metadata", "--format-version=1", ...args));
