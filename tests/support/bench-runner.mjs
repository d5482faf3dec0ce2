// Runs the benchmarks in tests/bench and prints their figures as a Markdown table.

import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { scoped } from "./scope.mjs";

const folder = new URL("../bench/", import.meta.url);
const all = readdirSync(folder).map((file) => file.replace(/\.mjs$/, ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
for (const name of chosen.filter((name) => !all.includes(name))) {
  console.error(`There is no benchmark called '${name}'. The benchmarks are: ${all.join(" ")}`);
  process.exit(2);
}

const WIDTHS = [9, 42, 24, -10, -10, -5];
const pad = (cell, width) => (width < 0 ? cell.padStart(-width) : cell.padEnd(width));
const print = (...cells) => console.log(`| ${cells.map((cell, index) => pad(cell, WIDTHS[index])).join(" | ")} |`);
const rounded = (number) => (number < 100 ? number.toPrecision(3) : number.toFixed(0));

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, Postgres with fsync on\n`);
print("Bench", "Figure", "Input", "Median", "95th", "Runs");
print(...WIDTHS.map((width) => "-".repeat(Math.abs(width) - 1) + (width < 0 ? ":" : "-")));

for (const name of chosen) {
  const report = (figure, input, samples, unit = "ms") => {
    const sorted = samples.toSorted((a, b) => a - b);
    const at = (fraction) => `${rounded(sorted[Math.floor(sorted.length * fraction)])} ${unit}`;
    print(name, figure, input, at(0.5), sorted.length < 20 ? "" : at(0.95), String(sorted.length));
  };
  const { default: bench } = await import(new URL(`${name}.mjs`, folder));
  await scoped(() => bench(report));
}
process.exit();
