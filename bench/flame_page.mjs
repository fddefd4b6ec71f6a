// Times how long the flame graph of 100,000 distinct stacks takes to open: node bench/flame_page.mjs [SCORCH]

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { Browser } from "../tests/views/page/browser.mjs";

const scorch = resolve(process.argv[2] ?? "build/release/scorch");
const workload = new URL("workloads/maze.cpp", import.meta.url).pathname;
const folder = mkdtempSync(join(tmpdir(), "scorch-bench-"));
const page = join(folder, "page.html");
const run = (program, ...words) => execFileSync(program, words, { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28 });

run("g++", "-O0", "-g", workload, "-o", "maze");
run(scorch, "record", "-q", "-e", "page-faults:u", "-c", "1", "--call-graph", "fp", "-m", "4096", "--", "./maze");
run(scorch, "export", "--format", "html", "-o", page);
const stacks = run(scorch, "export", "--format", "folded").split("\n").length - 1;
console.log(`${stacks} distinct stacks, ${(statSync(page).size / 1e6).toFixed(1)} MB`);

const browser = await Browser.start();
for (let round = 0; round < 5; round++) {
  await browser.open(page);
  const [opened, inverted] = await browser.evaluate(`{
    const start = performance.now();
    document.getElementById("invert").click();
    [performance.getEntriesByName("drawn")[0].startTime, performance.now() - start];
  }`);
  console.log(`drawn after ${opened.toFixed(0)} ms, inverted in ${inverted.toFixed(0)} ms`);
}
await browser.close();
rmSync(folder, { recursive: true });
