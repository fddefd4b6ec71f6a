// The page's logic on real recordings, beside what `report` and `annotate` say of them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { formatRange, parseAddress } from "../../../web/logic/address.js";
import { functionTable } from "../../../web/logic/columns.js";
import { momentAddress, momentFacts } from "../../../web/logic/facts.js";
import { STATES } from "../../../web/logic/profile.js";
import { sceneOf } from "../../../web/logic/scenes.js";
import { rowsOf, textOf, viewOf } from "./pages.mjs";

const reportOf = (name) => JSON.parse(textOf(`${name}.json`));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function assertNear(found, expected, tolerance) {
  assert.ok(Math.abs(found - expected) <= tolerance, `${found} is not within ${tolerance} of ${expected}`);
}

/** The victim's wait for the lock, which takes 300 ms. */
function chooseLockWait(view) {
  const lane = view.threads.lanes.find(({ name }) => name === "victim");
  const wait = view.moments.entryAt(view.series, lane, (lane.start + lane.end) / 2, 0);
  view.state = parseAddress(`moment=${momentAddress(view, wait)}`);
  assert.equal(view.moment, wait);
  return wait;
}

test("each lane has the states of the report", () => {
  const view = viewOf("lock");
  assert.equal(view.profile.data.title, "./wait_scenes lock 'two words'");
  assert.equal(view.threads.processes.length, 1);
  const { threads } = reportOf("lock").overview;
  assert.equal(threads.length, 2);
  for (const { tid, running, runnable, blocked } of threads) {
    const lane = view.threads.processes[0].lanes.find((candidate) => candidate.tid === tid);
    const states = view.history.statesOf([lane], view.window, 500).map(({ sums }) => sum(sums));
    // The report has a thread under each of its names, and the one before the exec has next to no time.
    [running, runnable, blocked].forEach((time, state) => assertNear(states[state], time, 1e3));
  }
});

test("a wait knows who ended it, and lies across its whole length", () => {
  const view = viewOf("lock");
  const wait = chooseLockWait(view);
  const { title, rows } = momentFacts(view, wait);
  assert.equal(title, "Blocked: lock");
  assert.match(String(rows), /In,victim at wait_scenes\.c:\d+,Ended by,wait_scenes \(\d+\),,in holder at/);

  view.state.view = "chart";
  const [states, ...frames] = sceneOf(view, 1000).rows;
  assert.ok(states.some(({ name, width }) => name.label === "blocked: lock" && width > 500));
  assert.ok(frames.flat().some(({ name, width }) => name.label === "victim" && width > 500));

  const middle = view.moments.momentOf(wait);
  view.state = parseAddress(`thread=victim&range=${formatRange(middle, middle + 1e7, view.profile.duration)}`);
  assert.equal(view.counts.shown.whole.cost, view.range[1] - view.range[0]);
});

test("the chart's widths follow time, also where waits are too many to draw", () => {
  const view = viewOf("ping-pong", "view=chart");
  const [states] = sceneOf(view, 2000).rows;
  const times = view.history.statesOf([view.lane], view.window, 1).map(({ sums }) => sums[0]);
  STATES.forEach((state, index) => {
    const width = sum(states.filter(({ color }) => color === state).map((frame) => frame.width));
    assertNear(width / 2000, times[index] / view.profile.duration, 0.08);
  });
});

test("the critical path is as long as the report's", () => {
  const [{ period }] = reportOf("path").events.filter(({ name }) => name === "wall");
  assertNear(sum(viewOf("lock").history.path.length), period, 1e3);
});

test("the heap's lane ends at what was leaked", () => {
  const view = viewOf("heap");
  const { period } = reportOf("heap").events.find(({ name }) => name === "heap-live");
  const { duration } = view.profile;
  const [bytes] = view.history.heapOf(view.threads.processes[0].pid, [duration - 5e7, duration - 4e7], 1).sums;
  // The 40 MB are estimated from about 80 samples.
  assertNear(period, 40e6, 25e6);
  assertNear(bytes, period, period / 20);
});

test("the table has the report's numbers and metrics", () => {
  const [event] = reportOf("work").events;
  const view = viewOf("work", "inlines=off");
  assert.equal(view.counts.shown.whole.samples, event.samples);
  const { columns, rows: functions } = functionTable(view);
  const rows = rowsOf(view);
  const sampled = event.rows.filter((row) => row.total_samples > 0);
  assert.ok(sampled.length > 2);
  for (const { dso, symbol, samples, total_period, metrics } of sampled) {
    const rank = rows.findIndex((row) => row.Binary === dso && row.Function === symbol);
    assert.equal(Number(rows[rank].Samples.replaceAll(",", "")), samples, symbol);
    assert.equal(rows[rank]["Total %"], `${((100 * total_period) / event.period).toFixed(2)}%`, symbol);
    assertNear(columns.find(({ title }) => title === "mix").value(functions[rank]), metrics.mix, 1e-6);
  }
});

test("a listing has the instructions and shares of annotate", () => {
  const { profile } = viewOf("work");
  const { instructions, samples } = reportOf("annotate");
  const hottest = instructions.reduce((best, each) => (each.samples > best.samples ? each : best));
  const { layouts } = profile.data.listings.find(({ func }) => profile.names.functions[func].name === "work");
  const [, , , share] = layouts.instructions.find(([, , text]) => text.includes(hottest.address.slice(2) + ":"));
  assertNear(share, hottest.samples / samples, 0.02);
  assert.ok(layouts.source.some(([, , text, part]) => text.includes("SPIN_MILLISECONDS") && part > 0.9));
});
