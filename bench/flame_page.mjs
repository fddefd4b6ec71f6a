// Times the page of a million distinct stacks in Chromium: node bench/flame_page.mjs [SCORCH]

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { Browser } from "../tests/views/page/browser.mjs";

const PATHS = "1000000";
const scorch = resolve(process.argv[2] ?? "build/release/scorch");
const workload = new URL("workloads/maze.cpp", import.meta.url).pathname;
const folder = mkdtempSync(join(tmpdir(), "scorch-bench-"));
const page = join(folder, "page.html");
const run = (program, ...words) => execFileSync(program, words, { cwd: folder });

run("g++", "-O0", "-g", workload, "-o", "maze");
run(scorch, ..."record -q -e page-faults:u -c 1 --call-graph fp -m 4096 -- ./maze".split(" "), PATHS);
run(scorch, "export", "--format", "html", "-o", page);
console.log(`${PATHS} paths, ${(statSync(page).size / 1e6).toFixed(1)} MB`);

/** Each step lasts until its result is on the screen. */
const STEPS = {
  zoom: (browser) => browser.click("#flames", 0.5, 130),
  "zoom out": (browser) => browser.press("Escape"),
  "zoom in time": async (browser) => {
    await browser.mouse("mouseWheel", "#lane-canvas", 0.5, 30, { deltaX: 0, deltaY: -100, modifiers: 2 });
    await browser.settle();
  },
  invert: (browser) => browser.press("i"),
};

for (let round = 0; round < 3; round++) {
  let start = performance.now();
  const browser = await Browser.start();
  await browser.open(page);
  const times = [`drawn after ${(performance.now() - start).toFixed(0)} ms, the browser's start included`];
  for (const [name, step] of Object.entries(STEPS)) {
    start = performance.now();
    await step(browser);
    times.push(`${name} ${(performance.now() - start).toFixed(0)} ms`);
  }
  console.log(times.join("; "));
  await browser.close();
}
rmSync(folder, { recursive: true });
