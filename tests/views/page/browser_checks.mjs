// Uses the pages that flame_test.cpp wrote into a folder, all in one browser.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, afterEach, test } from "node:test";

import { Browser } from "./browser.mjs";
import { inFolder } from "./pages.mjs";

const browser = await Browser.start();
after(() => browser.close());
afterEach(async () => {
  await browser.setScreen({});
  assert.deepEqual(browser.problems.splice(0), []);
  assert.ok(browser.requests.splice(0).every((url) => url.startsWith(`file://${process.argv[2]}`)));
});

const needs = (page, what) => ({ skip: !existsSync(inFolder(page)) && `This test needs ${what}.` });
const open = (page, address) => browser.open(inFolder(`${page}.html`), address);
const read = (selector, property) => browser.evaluate(`document.querySelector('${selector}').${property}`);
const text = (id) => read(`#${id}`, "textContent");
const rows = (id) =>
  browser.evaluate(`[...document.querySelectorAll("#${id} tbody tr")]
    .map((row) => [...row.cells].map((cell) => cell.textContent))`);
const enter = (id, value) =>
  browser.evaluate(`{
    const field = document.getElementById("${id}");
    field.value = ${JSON.stringify(value)};
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
  }`);

async function frameAt(across, row) {
  await browser.mouse("mouseMoved", "#flames", across, row * 20 + 10);
  return text("status");
}

async function travel(key) {
  await browser.evaluate(`void (window.moved = new Promise((done) => addEventListener("popstate", () => done())))`);
  await browser.press(key);
  await browser.evaluate("moved");
}

async function dragTimeline(from, to) {
  await browser.mouse("mousePressed", "#timeline", from);
  await browser.mouse("mouseReleased", "#timeline", to);
  await browser.settle();
}

test("boxes, tooltips, zoom and history", async () => {
  await open("known");
  assert.equal(await frameAt(0.1, 1), "[truncated]: 25.0 µs · 25.00% · 25 samples");
  assert.equal(await frameAt(0.3, 2), "parse: 40.0 µs · 40.00% · 40 samples");
  assert.match(await text("tooltip"), /Self10.0 µs.*p\.c:7 \(75.00%\)p\.c:9 \(25.00%\)/);
  await browser.click("#flames", 0.9, 50);
  await browser.click("#flames", 0.9, 70, { clickCount: 2 });
  assert.equal(await browser.evaluate("location.hash"), "#function=walk&zoom=main&zoom=walk");
  assert.match(await frameAt(0.3, 2), /^walk: 35.0/);
  await travel("[");
  assert.match(await frameAt(0.3, 2), /^parse/);
  await travel("]");
  assert.match(await frameAt(0.3, 2), /^walk/);
  await browser.press("i");
  assert.match(await frameAt(0.1, 1), /^parse: 35.0/);
  assert.match(await frameAt(0.3, 2), /^main: 10.0/);
  await open("known");
  await browser.press("ArrowDown", "ArrowLeft", "ArrowRight", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
  assert.match(await text("status"), /^walk: 20.0/);
  assert.equal(await browser.evaluate("getComputedStyle(graph).outlineStyle"), "solid");
});

test("the table sorts, and the panel leads to callers and back", async () => {
  await open("known");
  assert.deepEqual((await rows("functions"))[0], ["35.00%", "35.0 µs", "35", "65.00%", "65.0 µs", "parse", "app"]);
  assert.equal(String(await rows("neighbours")), "40.00%,main,25.00%,[truncated],30.00%,next");
  assert.match(await text("neighbours"), /Self35.0 µs · 35.00%/);
  await browser.click("#neighbours tr");
  assert.equal(String(await rows("neighbours")), "40.00%,parse,35.00%,walk");
  await browser.click("#neighbours h2 button");
  assert.match(await text("neighbours"), /^parse/);
  await browser.click("th:nth-child(4) button");
  assert.equal((await rows("functions"))[0][5], "main");
  await browser.click("#shape-summary");
  await browser.click("#inlines");
  assert.equal((await rows("functions"))[1][2], "65");
  await open("known", "function=walk&thread=app/1");
  assert.match(await text("neighbours"), /no samples in this view/);
});

test("a reload, leaving and returning, and a copied address all bring the view back", async () => {
  const snapshot = async () => ({
    choices: await browser.evaluate("[series.value, thread.value, search.value, inlines.checked]"),
    texts: await Promise.all(["summary", "range", "matched", "neighbours"].map(text)),
    frame: await frameAt(0.1, 2),
  });
  await open("known");
  await enter("series", "page-faults");
  const faults = await snapshot();
  await enter("series", "cpu-clock");
  await enter("thread", "app");
  await dragTimeline(0.99, 0.45);
  await browser.click("#flames", 0.9, 50);
  await enter("search", "fault");
  const expected = await snapshot();
  assert.deepEqual(expected.choices, ["cpu-clock", "app", "fault", true]);
  assert.match(String(expected.texts), /35 samples.*57.14% matched.*walk/);

  await browser.reload();
  assert.deepEqual(await snapshot(), expected);
  const address = await browser.evaluate("location.hash.slice(1)");
  await browser.leave();
  await browser.travel(-1);
  assert.deepEqual(await snapshot(), expected);
  await browser.travel(-5);
  assert.deepEqual(await snapshot(), faults);
  await browser.travel(5);
  assert.deepEqual(await snapshot(), expected);
  await open("known", address);
  assert.deepEqual(await snapshot(), expected);
});

test("the timeline stays in place, and takes keys", async () => {
  await browser.setScreen({ width: 900 });
  await open("known", "search=walk");
  const place = await read("#timeline", "getBoundingClientRect().toJSON()");
  await dragTimeline(0.99, 0.45);
  assert.deepEqual(await read("#timeline", "getBoundingClientRect().toJSON()"), place);
  assert.match(await text("summary"), / 60 samples/);
  await browser.press("Escape", "ArrowRight");
  assert.match(await text("summary"), / 40 samples/);
  await browser.click("#range");
  assert.match(await text("summary"), / 100 samples/);
});

test("next reaches a deep match, and the table follows", async () => {
  await open("crowded", "search=needle");
  await browser.press("n", "n");
  assert.match(await text("matched"), /2 of 2/);
  assert.match(await frameAt(0.5, 3), /^needle: 10,000,000 .* 1 sample$/);
  await browser.evaluate("graph.scrollTop -= 20");
  await browser.settle();
  assert.match(await text("status"), /^level59/);

  await open("crowded", "function=rare1500");
  const [row, table] = await Promise.all(
    ['tr[aria-current="true"]', "#functions"].map((selector) => read(selector, "getBoundingClientRect().toJSON()")),
  );
  assert.ok(row.top >= table.top && row.bottom <= table.bottom);
  await enter("search", "rare");
  assert.equal(await read("#functions", "scrollTop"), 0);
});

async function assertReadable(page) {
  for (const width of [400, 500, 680, 900, 1280]) {
    await browser.setScreen({ width });
    await open(page);
    const fits = await browser.evaluate(`{
      const cells = [...document.querySelectorAll("#functions td.number")];
      ({
        page: document.documentElement.scrollWidth <= innerWidth,
        table: functions.scrollWidth <= functions.clientWidth,
        numbers: cells.every((cell) => cell.scrollWidth <= cell.clientWidth),
        counts: innerWidth < 680 || cells[1].clientWidth > 0,
        names: document.querySelector("td.name").clientWidth > 170,
      });
    }`);
    assert.deepEqual(
      fits,
      { page: true, table: true, numbers: true, counts: true, names: true },
      `${page} at ${width}`,
    );
  }
}

test("large counts and names are readable from 400 pixels on", async () => {
  await assertReadable("crowded");
  assert.equal((await rows("functions"))[0][1], "30,000,000,000");
  assert.match(await text("partial"), /Only a part/);
  await assertReadable("diff");
});

test("so is a real recording of cycles", needs("cycles.html", "the corpus"), async () => {
  await assertReadable("cycles");
  assert.match(await text("summary"), /^\d{3},\d{3},\d{3} cycles · 1,768 samples/);
});

test("names are text, and the canvas follows the screen", async () => {
  await browser.setScreen({ scale: 2, scheme: "dark" });
  await open("known");
  assert.match(await text("thread"), /<\/script><b> \(3\)/);
  assert.match(await text("about"), /Some <u>samples.*'<!--<script>'.*<i>host/);
  assert.match(await frameAt(0.7, 3), /^<img\/src=\/\/x\.invalid&\\x1b: /);
  assert.equal(await browser.evaluate("flames.width / flames.clientWidth"), 2);
  assert.equal(await browser.evaluate("getComputedStyle(document.body).colorScheme"), "dark");
  await enter("search", "(<img src=x>");
  assert.equal(await browser.evaluate(`document.querySelectorAll("b, i, u, img").length`), 0);
  await browser.open(inFolder("known.svg"));
  assert.equal(await browser.evaluate(`document.querySelectorAll("parsererror, img").length`), 0);
  await open("empty");
  await browser.press("i", "f", "s", "t");
  assert.match(await text("summary"), / 0 samples/);
});

test("a diff has its warnings, and the change by caller", async () => {
  await open("diff", "function=fixed");
  assert.equal(await frameAt(0.8, 2), "same: 1.00 ms → 1.02 ms · +20.0 µs (+2.00%, within noise)");
  assert.equal(String(await rows("neighbours")), "−2.00 ms,main");
  assert.match(await text("about"), /The sides differ/);
});

test("a click on a wait shows who ended it", needs("lock.html", "BPF"), async () => {
  await open("lock", "path=critical");
  await browser.click("#lane-canvas", 0.6, 50);
  assert.match(await text("moment"), /Blocked: lock.*victim.*Ended bywait_scenes.*in holder/);
  await browser.press("t", "+");
  assert.match(await text("chart-lane"), /^victim/);
  assert.match(await frameAt(0.5, 0), /^Blocked: lock: \d+ ms/);
  assert.match(await text("range"), /×/);
});

test("source is text", needs("source.html", "BPF"), async () => {
  await open("source", "view=source&function=main");
  assert.match(await text("source"), /100\.00.*int main.*<\/script><img src=x>/);
  assert.equal(await browser.evaluate(`document.querySelectorAll("img").length`), 0);
});
