// What a tooltip or the side panel says of a box, a sample or a wait.

import { formatRange, formatSeconds } from "./address.js";
import { KINDS, NO_FUNCTION } from "./names.js";
import { BLOCKED, RUNNING, STATES } from "./profile.js";
import { counted, secondsText, shareText, spanText, timeText, withoutMiddle } from "./text.js";
import { stackOf } from "./tree.js";

/** @import {Box, BoxTree} from "./boxes.js" */
/** @import {Measure} from "./measure.js" */
/** @import {Names} from "./names.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Facts
 * @property {string} title
 * @property {string} [wholeName] Where the title leaves out template arguments.
 * @property {string[][]} rows A term and its value. The first also goes to the status line.
 */

/**
 * @param {Names} names
 * @param {number} func
 */
export function titleOf(names, func) {
  const { name, label } = names.functions[func] ?? { name: "all", label: "all" };
  return { title: withoutMiddle(label, 240), wholeName: name === label ? "" : withoutMiddle(name, 360) };
}

/**
 * @param {Names} names
 * @param {number} func
 * @param {number} kind
 */
export function binaryRow(names, func, kind) {
  const { binary } = names.functions[func];
  return ["Binary", binary && `${binary} · ${KINDS[kind].replace("-", ", ")}`];
}

/**
 * What a box's width stands for.
 * @param {BoxTree} boxes
 * @param {Box} box
 */
function termFor({ isInverted, toCallers, names, root }, box) {
  if (!toCallers || box === root) return "Total";
  if (isInverted && box.depth === 1) return "Self";
  const sampled = names.functions[box.path()[isInverted ? 1 : 0].func].ownName;
  return `${isInverted ? "Self" : "Total"} of ${withoutMiddle(sampled, 24)}`;
}

/**
 * @param {BoxTree} boxes
 * @param {Box} box
 * @param {Measure} measure
 * @returns {Facts}
 */
export function boxFacts(boxes, box, measure) {
  const rows = [[termFor(boxes, box), measure.describeAll(boxes.weigh(box))]];
  if (box.func !== NO_FUNCTION) {
    if (!boxes.toCallers) rows.push(["Self", measure.describeAll(boxes.weighSelf(box))]);
    const lines = boxes.linesOf(box);
    lines.slice(0, 3).forEach(({ line, cost }, index) => {
      rows.push([index === 0 ? "Source" : "", lines.length > 1 ? `${line} (${shareText(cost, box.cost)})` : line]);
    });
    rows.push(binaryRow(boxes.names, box.func, box.kind));
  }
  return { ...titleOf(boxes.names, box.func), rows };
}

/**
 * @param {BoxTree} boxes
 * @param {Box[]} bundle
 * @param {Measure} measure
 * @returns {Facts}
 */
export function bundleFacts(boxes, bundle, measure) {
  const cost = bundle.reduce((sum, box) => sum + box.cost, 0);
  const widest = [...bundle].sort((left, right) => right.cost - left.cost).slice(0, 3);
  return {
    title: `${counted(bundle.length, "thin frame")}`,
    rows: [
      ["Together", `${measure.text(cost)} · ${shareText(cost, boxes.shown.whole.cost)} · a click shows them`],
      ...widest.map(({ func }, index) => [index === 0 ? "Widest" : "", titleOf(boxes.names, func).title]),
    ],
  };
}

/**
 * "worker (812)". A waker that is no thread has only its name, such as "[timer]".
 * @param {View} view
 * @param {number} entry
 */
export function threadText({ threads, profile }, entry) {
  const thread = profile.entries.thread[entry];
  const { name } = threads.all[thread];
  return name.startsWith("[") && threads.samples[thread] === 0 ? name : `${name} (${threads.laneOf(entry).tid})`;
}

/**
 * The innermost of the program's own functions in an entry's stack, or else the innermost of all.
 * @param {View} view
 * @param {number} entry
 */
function placeText({ tree, profile: { names, entries } }, entry) {
  const stack = stackOf(tree, entries.node[entry]).reverse();
  const site = stack.find((candidate) => names.functions[names.siteFunc[candidate]].isOwn) ?? stack[0];
  return [titleOf(names, names.siteFunc[site]).title, names.sourceLine(site)].filter(Boolean).join(" at ");
}

/**
 * @param {View} view
 * @param {number} entry A single sample or wait.
 * @returns {Facts}
 */
export function momentFacts(view, entry) {
  const { entries, data } = view.profile;
  const [end, length, state] = [entries.time[entry], entries.length[entry], entries.state[entry]];
  const where = [
    ["Thread", threadText(view, entry)],
    ["In", placeText(view, entry)],
  ];
  if (state === RUNNING) {
    const title = `${counted(entries.samples[entry], "sample")} of ${data.series[entries.series[entry]].name}`;
    return { title, rows: [["At", `${secondsText(end, data.timeStep ?? 1)} s`], ...where] };
  }
  const rows = [["Lasted", `${timeText(length)}, from ${spanText([end - length, end])}`], ...where];
  if (state !== BLOCKED) return { title: "Waiting for a CPU", rows };
  const waker = view.moments.wakerOf(entry);
  rows.push(["Ended by", waker >= 0 ? threadText(view, waker) : "Not recorded"]);
  if (waker >= 0 && !threadText(view, waker).startsWith("[")) rows.push(["", `in ${placeText(view, waker)}`]);
  return { title: `Blocked: ${data.strings[entries.kind[entry]] || STATES[state]}`, rows };
}

/**
 * The value of `moment` that chooses an entry.
 * @param {View} view
 * @param {number} entry
 */
export function momentAddress({ threads, moments }, entry) {
  return `${threads.laneOf(entry).tid}@${formatSeconds(moments.momentOf(entry))}`;
}

/**
 * The value of `range` that shows a stretch of time with a little room on both sides.
 * @param {View} view
 * @param {number} start
 * @param {number} end
 */
export function rangeAround({ profile }, start, end) {
  const room = (end - start) / 10;
  return formatRange(Math.max(0, start - room), Math.min(profile.duration, end + room), profile.duration);
}
