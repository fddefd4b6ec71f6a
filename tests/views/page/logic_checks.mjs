// The page's logic, on profiles whose answers are known by construction.

import assert from "node:assert/strict";
import { test } from "node:test";

import { formatAddress, formatRange, parseAddress, parseRange } from "../../../web/logic/address.js";
import { noticesOf, partialNotice, summaryOf } from "../../../web/logic/captions.js";
import { Profile } from "../../../web/logic/profile.js";
import { graphsOf, matchPlaces, sceneOf } from "../../../web/logic/scenes.js";
import { fitLabel } from "../../../web/logic/text.js";
import { dataOf, rowsOf, textOf, viewOf } from "./pages.mjs";

/** A line for each row of a picture that is 1,000 pixels wide. */
const pictureOf = (page, address) =>
  sceneOf(viewOf(page, address), 1000).rows.map((row) =>
    row.map(({ name, width }) => `${name.label} ${Math.round(width)}`).join(", "),
  );
const selvesOf = (address) =>
  Object.fromEntries(rowsOf(viewOf("known", address)).map((row) => [row.Function, Number(row.Samples)]));
const IMAGE = "<img/src=//x.invalid&\\x1b";

test("an address keeps any name, and takes what a person types", () => {
  const state = { ...parseAddress(""), search: "a+b &=#%é", zoom: ["main", "f<int, char>", "f"], hide: ["libc.so.6"] };
  assert.deepEqual(parseAddress(new URL(`file:///x${formatAddress(state)}`).hash), state);
  assert.equal(parseAddress("#search=g++ 100%&constructor=x&nothing").search, "g++ 100%");
  assert.deepEqual(parseRange(formatRange(-5e6, 1e9, 4e9)), [0, 1.005e9]);
  assert.equal(formatRange(0, 5e9, 4e9), "");
  for (const wrong of ["2,1", "1", "a,b", "0,Infinity"]) assert.equal(parseRange(wrong), null);
});

test("data of another version, or cut short, is refused", () => {
  assert.throws(() => new Profile({ ...dataOf("known"), version: 2 }, []), /version 1, not 2/);
  assert.throws(() => new Profile(dataOf("known"), []), /cut short/);
});

test("boxes have their shares from the root, from the leaves, and around a function", () => {
  assert.deepEqual(pictureOf("known", "").slice(0, 3), [
    "all 1000",
    "[truncated] 250, main 750",
    "parse 250, parse 400, walk 350",
  ]);
  assert.equal(pictureOf("known", "view=inverted")[1], `parse 350, next 300, fault 200, ${IMAGE} 150`);
  assert.deepEqual(pictureOf("known", "view=focus&focus=parse"), [
    "main 615, [truncated] 385",
    "parse 1000",
    "next 462",
  ]);
  assert.equal(pictureOf("known", "zoom=main&zoom=walk")[3], `${IMAGE} 429, walk 571`);
});

test("an inverted box says whose own cost it is", () => {
  const { rows } = sceneOf(viewOf("known", "view=inverted"), 1000);
  assert.deepEqual(rows[1][0].facts().rows[0], ["Self", "35.0 µs · 35.00% · 35 samples"]);
  assert.equal(rows[2][0].facts().rows[0][0], "Self of parse");
});

test("hiding, merging and folding move cost and lose none", () => {
  assert.equal(selvesOf("inlines=off").parse, 65);
  assert.equal(selvesOf("hide=[kernel.kallsyms]").walk, 20);
  assert.equal(selvesOf("code=own").walk, 20);
  assert.deepEqual(pictureOf("known", "recursion=fold&zoom=main&zoom=walk").slice(3), [`${IMAGE} 429, fault 571`]);
  assert.deepEqual(pictureOf("known", "merge=app").slice(1, 3), [
    "[all of app] 750, [truncated] 250",
    `${IMAGE} 150, fault 200, [all of app] 250`,
  ]);
  assert.equal(selvesOf("hide=app")["[hidden frames]"], 40);
  for (const address of ["hide=app", "merge=app&recursion=fold", "code=own&inlines=off"]) {
    assert.match(summaryOf(viewOf("known", address)), / 100 samples/);
  }
});

test("a zoom passes over frames that are hidden, merged or folded", () => {
  const lastRow = (address) =>
    pictureOf("known", `${address}&zoom=main&zoom=walk&zoom=walk&zoom=walk&zoom=fault`).at(-1);
  for (const shape of ["hide=app", "merge=app", "recursion=fold"]) assert.equal(lastRow(shape), "fault 1000");
});

test("next reaches the callers of a focus", () => {
  const { places, changeTo } = matchPlaces(viewOf("known", "view=focus&focus=next&search=main"));
  assert.deepEqual(changeTo(places[0]).callers, ["parse", "main"]);
});

test("threads, events and ranges filter", () => {
  const summaries = {
    "thread=app": "75.0 µs cpu-clock · 75 samples",
    "thread=app/2": "35.0 µs cpu-clock · 35 samples",
    "thread=app/1/*": "75.0 µs cpu-clock · 75 samples",
    "range=0.004,0.006": "25.0 µs cpu-clock · 25 samples",
    "event=page-faults": "5,000,000,000 page-faults · 4 samples",
  };
  for (const [address, summary] of Object.entries(summaries))
    assert.equal(summaryOf(viewOf("known", address)), summary);
});

test("what an address asks for in vain is said", () => {
  const notices = {
    "zoom=main&zoom=walk&thread=app/1": /walk has no samples in this view, so it stops at main/,
    "thread=app/999/*": /no thread "app\/999\/\*". It shows Process 1/,
    "range=5,6": /after the end/,
    "event=cycles": /no event "cycles"/,
    "thread=gone": /no thread "gone"/,
    "function=gone": /no function "gone"/,
    "hide=gone": /no binary "gone"/,
    "range=soon": /not two times/,
    "search=parse(": /no regular expression: Unterminated group/,
  };
  for (const [address, notice] of Object.entries(notices)) assert.match(noticesOf(viewOf("known", address))[0], notice);
  assert.deepEqual(noticesOf(viewOf("known", "zoom=main&function=parse&search=x")), []);
  assert.match(partialNotice(viewOf("crowded").profile, 0), /Only a part of the recording: the thread name 'app'/);
});

test("a search finds names as they are shown, and visits the widest places first", () => {
  const shareOf = (page, search) => {
    const view = viewOf(page, formatAddress({ ...parseAddress(""), search }));
    return Math.round((100 * view.matchedCost) / view.counts.shown.whole.cost);
  };
  for (const [query, share] of Object.entries({ " walk ": 35, "parse|next": 65, "[trunc": 25, WALK: 0 })) {
    assert.equal(shareOf("known", query), share, query);
  }
  for (const query of ["std::map<…>::operator[]", "std::map‹…>::operator[]", "map<...>::oper…", "vector<long>"]) {
    assert.equal(shareOf("crowded", query), 37, query);
  }
  const view = viewOf("crowded", "search=needle");
  const depths = graphsOf(view)[0]
    .finder.places()
    .map(({ depth }) => depth);
  assert.deepEqual(depths, [2, 62]);
  const marked = sceneOf(view, 1000).rows[2].filter(({ matchedBeyond }) => matchedBeyond > 0);
  assert.ok(marked.some(({ name }) => name.label === "level0") && marked.some(({ isBundle }) => isBundle));
});

test("thin boxes fill the width, and clicks reach each", () => {
  const view = viewOf("crowded", "view=inverted");
  const lastOfRow = () => sceneOf(view, 1000).rows[1].at(-1);
  assert.equal(Math.round(lastOfRow().x + lastOfRow().width), 1000);
  for (let click = 0; click < 2; click++) {
    if (lastOfRow().isBundle) view.state = parseAddress(formatAddress({ ...view.state, ...lastOfRow().onChoose() }));
  }
  assert.equal(lastOfRow().name.label, "rare999");
  assert.ok(lastOfRow().width >= 2);
});

test("rows that tie start with the innermost", () => {
  const names = rowsOf(viewOf("crowded", "search=level")).map((row) => row.Function);
  assert.deepEqual(names.slice(0, 3), ["level59", "level58", "level57"]);
});

test("columns longer than a piece come back whole", () => {
  const { entries } = viewOf("long").profile;
  assert.equal(entries.time.length, 70000);
  assert.ok(
    entries.time.every((time, index) => time === index * 1e6 && entries.cost[index] === 1 + ((index * 7919) % 1000)),
  );
  assert.ok(entries.samples.every((samples) => samples === 1));
});

test("a label keeps its end", () => {
  const func = { label: "one::two::three", ownName: "three" };
  assert.deepEqual(
    [15, 10, 9, 4].map((letters) => fitLabel(func, letters)),
    ["one::two::three", "two::three", "three", "thr…"],
  );
});

test("a diff compares cost across binaries and rates", () => {
  const rows = Object.fromEntries(rowsOf(viewOf("diff")).map((row) => [row.Function, Object.values(row).slice(0, 6)]));
  assert.deepEqual(rows.fixed, ["−2.00 ms", "3.00 ms", "1.00 ms", "−2.00 ms", "3.00 ms", "1.00 ms"]);
  assert.deepEqual(rows.main, ["0", "0", "0", "−2.48 ms", "4.50 ms", "2.02 ms"]);
  assert.equal(rows.tiny[0], "~ −2.00 µs");
  assert.equal(summaryOf(viewOf("diff")), "4.50 ms → 2.02 ms cpu-clock · −2.48 ms (−55.13%) · 4,502 → 1,010 samples");
  assert.match(pictureOf("diff", "event=before")[2], /gone 111/);
  assert.equal(rowsOf(viewOf("shares")).find((row) => row.Function === "same")["Δ self"], "+28.28 pp");
});

test("a frame that holds nearly everything gets the total's verdict", () => {
  const { measure } = viewOf("diff").counts;
  const sidesOf = (...counts) => counts.map((count) => ({ samples: count, cost: count, squares: count }));
  // Nearly 3.6 standard deviations: beyond the band of the total, and within that of a row.
  measure.wholes = sidesOf(10000, 10515);
  assert.ok(measure.change(measure.wholes).strength > 0);
  assert.ok(measure.change(sidesOf(9990, 10505)).strength > 0);
  assert.equal(measure.change(sidesOf(9000, 9490)).strength, 0);
});

test("a diff marks the changes that scorch diff marks", () => {
  for (const name of ["graded", "graded_shares"]) {
    const rows = rowsOf(viewOf(name));
    const marked = rows.filter((row) => /^[+−]/.test(row["Δ total"])).map((row) => row.Function);
    assert.deepEqual(marked.sort(), textOf(`${name}.txt`).trim().split("\n").sort());
    assert.ok(marked.length > 5 && marked.length < 55);
    assert.equal(rows.find((row) => row.Function === "[app]")["Self before"], "500 µs");
  }
});
