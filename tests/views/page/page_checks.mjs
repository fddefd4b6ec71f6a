// Uses the pages that flame_test.cpp wrote into a folder, all in one browser.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";

import { Browser } from "./browser.mjs";

const inFolder = (name) => join(process.argv[2], name);
const browser = await Browser.start();
after(() => browser.close());
afterEach(() => {
  assert.deepEqual(browser.problems.splice(0), []);
  assert.ok(browser.requests.splice(0).every((url) => url.startsWith(`file://${process.argv[2]}`)));
});

const text = (id) => browser.evaluate(`document.getElementById("${id}").textContent`);
const rows = (id) =>
  browser.evaluate(`[...document.querySelectorAll("#${id} tbody tr")]
    .map((row) => [...row.cells].map((cell) => cell.textContent))`);
const rowOf = async (name) => (await rows("functions")).find((row) => row.at(-2) === name);
const enter = (id, property, value) =>
  browser.evaluate(`{
    const field = document.getElementById("${id}");
    field.${property} = ${JSON.stringify(value)};
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
  }`);

async function frameAt(across, depth) {
  await browser.mouse("mouseMoved", "#flames", across, depth * 20 + 10);
  return text("status");
}

async function travel(key) {
  await browser.evaluate(`void (window.moved = new Promise((done) => addEventListener("popstate", () => done())))`);
  await browser.press(key);
  await browser.evaluate("moved");
}

test("boxes, tooltips, zoom and history", async () => {
  await browser.open(inFolder("known.html"));
  assert.equal(await frameAt(0.1, 1), "[truncated]: 25.0 µs · 25.00% · 25 samples");
  assert.equal(await frameAt(0.3, 2), "parse: 40.0 µs · 40.00% · 40 samples");
  assert.match(await text("tooltip"), /Self10.0 µs.*p\.c:7 \(75.00%\)p\.c:9 \(25.00%\)/);
  await browser.click("#flames", 0.9, 50);
  assert.match(await frameAt(0.3, 2), /^walk: 35.0/);
  await travel("[");
  assert.match(await frameAt(0.3, 2), /^parse/);
  await travel("]");
  assert.match(await frameAt(0.3, 2), /^walk/);
  await browser.press("i");
  assert.match(await frameAt(0.1, 1), /^parse: 35.0/);
  assert.match(await frameAt(0.3, 2), /^main: 10.0/);
  await browser.press("i", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
  assert.match(await text("status"), /^walk: 20.0/);
});

test("the table counts recursion once, sorts, and shows callers and callees", async () => {
  await browser.open(inFolder("known.html"));
  assert.deepEqual((await rows("functions"))[0], ["35.00%", "35.0 µs", "35", "65.00%", "65.0 µs", "parse", "app"]);
  assert.equal((await rowOf("walk"))[3], "35.00%");
  assert.equal(String(await rows("neighbours")), "40.00%,main,25.00%,[truncated],30.00%,next");
  await browser.click("th:nth-child(4) button");
  await browser.click("#functions tbody tr");
  assert.equal(String(await rows("neighbours")), "40.00%,parse,35.00%,walk");
  await browser.click("#inlines");
  assert.equal((await rowOf("parse"))[2], "65");
});

test("search, threads, events and the timeline", async () => {
  await browser.open(inFolder("known.html"));
  for (const [query, share] of Object.entries({ walk: 35, "parse|next": 65, "[trunc": 25, WALK: 0, "(": 0 })) {
    await enter("search", "value", query);
    assert.equal(parseFloat(await text("matched")), share, query);
  }
  await enter("search", "value", "");
  await browser.mouse("mousePressed", "#timeline", 0.99);
  await browser.mouse("mouseReleased", "#timeline", 0.45);
  await browser.settle();
  assert.match(await text("summary"), / 60 samples/);
  assert.equal((await rowOf("parse"))[2], "25");
  await browser.press("Escape", "ArrowRight");
  assert.match(await text("summary"), / 40 samples/);
  await browser.click("#range");
  await enter("thread", "selectedIndex", 1);
  assert.match(await text("summary"), / 75 samples/);
  await enter("series", "selectedIndex", 1);
  assert.equal(await text("summary"), "5,000,000,000 page-faults · 4 samples");
});

test("names are text, and the canvas follows the screen", async () => {
  await browser.setScreen({ scale: 2, scheme: "dark" });
  await browser.open(inFolder("known.html"));
  assert.match(await text("thread"), /<\/script><b> \(3\)/);
  assert.match(await text("about"), /<!--<script>.*<i>host.*Some <u>samples/);
  assert.match(await frameAt(0.7, 3), /^<img\/src=\/\/x\.invalid&\\x1b: /);
  assert.equal(await browser.evaluate(`document.querySelectorAll("b, i, u, img").length`), 0);
  assert.equal(await browser.evaluate("flames.width / flames.clientWidth"), 2);
  assert.equal(await browser.evaluate("getComputedStyle(document.body).colorScheme"), "dark");
  await browser.setScreen({});
  await browser.open(inFolder("known.svg"));
  assert.equal(await browser.evaluate(`document.querySelectorAll("parsererror, img").length`), 0);
  await browser.open(inFolder("empty.html"));
  assert.match(await text("summary"), / 0 samples/);
});

test("a diff compares cost across binaries and rates", async () => {
  await browser.open(inFolder("diff.html"));
  assert.equal(await frameAt(0.2, 2), "fixed: −2.00 ms (−66.67%)");
  assert.equal(await frameAt(0.8, 2), "same: +20.0 µs (+2.00%, within noise)");
  assert.equal((await rowOf("tiny"))[0], "~ −2.00 µs");
  await enter("series", "selectedIndex", 0);
  assert.equal(await frameAt(0.7, 2), "gone: −500 µs (−100.00%)");
  await browser.open(inFolder("shares.html"));
  assert.match(await frameAt(0.8, 2), /^same: \+28.28 pp/);
});

test("a diff marks the changes that scorch diff marks", async () => {
  for (const name of ["graded", "graded_shares"]) {
    await browser.open(inFolder(`${name}.html`));
    const marked = (await rows("functions")).filter((row) => /^[+−]/.test(row[3])).map((row) => row[4]);
    assert.deepEqual(
      marked.sort(),
      readFileSync(inFolder(`${name}.txt`), "utf8")
        .trim()
        .split("\n")
        .sort(),
    );
    assert.ok(marked.length > 5 && marked.length < 55);
    assert.equal((await rowOf("[app]"))[1], "500 µs");
  }
});

test("a recording agrees with report", { skip: !existsSync(inFolder("report.json")) && "cannot sample" }, async () => {
  const [event] = JSON.parse(readFileSync(inFolder("report.json"), "utf8")).events;
  await browser.open(inFolder("recorded.html"));
  await browser.click("#inlines");
  await browser.evaluate("while (!more.hidden) more.click()");
  assert.match((await text("summary")).replaceAll(",", ""), new RegExp(` ${event.samples} samples`));
  const shown = new Map((await rows("functions")).map((row) => [`${row[6]} ${row[5]}`, row]));
  for (const { dso, symbol, samples, total_period } of event.rows) {
    const row = shown.get(`${dso} ${symbol}`);
    assert.equal(Number(row[2].replaceAll(",", "")), samples, symbol);
    assert.equal(row[3], `${((100 * total_period) / event.period).toFixed(2)}%`, symbol);
  }
});
