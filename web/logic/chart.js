// A flame chart: one lane's stacks in time order. Neighbours that start with the same frames share them.

import { bisect } from "./packed_table.js";
import { stackOf } from "./tree.js";

/** @import {Profile, Span} from "./profile.js" */
/** @import {Tree} from "./tree.js" */

/**
 * @typedef {object} Stretch
 * @property {number} start
 * @property {number} end
 * @property {number} entry The first in it.
 * @property {number} site -1 in the first row, which has the thread's states.
 */

/**
 * The median time from one sample to the next, from a few hundred of them.
 * @param {Profile} profile
 * @param {Span} rows
 */
export function usualInterval({ entries: { time, state }, data }, [first, stop]) {
  const gaps = [];
  for (let entry = first + 1; entry < stop; entry += Math.ceil((stop - first) / 500)) {
    if (state[entry] === 0 && state[entry - 1] === 0) gaps.push(time[entry] - time[entry - 1]);
  }
  const median = gaps.sort((left, right) => left - right)[gaps.length >> 1] ?? 1e6;
  return Math.max(median, data.timeStep ?? 1);
}

/**
 * A sample stands for the time since the one before, unless that is too long ago. Samples whose times were rounded to
 * the same share it.
 * @param {Profile} profile
 * @param {Span} rows
 * @param {number} entry
 * @param {number} interval
 * @returns {Span}
 */
function timeOf({ entries: { time, length, state } }, [first, stop], entry, interval) {
  const end = time[entry];
  if (state[entry] !== 0) return [end - length[entry], end];
  const firstEqual = bisect(first, entry, (other) => time[other] >= end);
  const count = bisect(entry, stop, (other) => time[other] > end) - firstEqual;
  const since = firstEqual > first ? end - time[firstEqual - 1] : Infinity;
  const share = (since < 2 * interval ? since : interval) / count;
  const start = end - share * (count - (entry - firstEqual));
  return [start, start + share];
}

/**
 * Its work follows the width: where many entries fall on one pixel, it takes the first.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {Span} rows One lane's entries of one series.
 * @param {Span} window
 * @param {number} width
 * @returns {Stretch[][]}
 */
export function chartRows(profile, tree, rows, [from, to], width) {
  const { time, node, state, isMany } = profile.entries;
  const { siteFunc } = profile.names;
  const pixel = (to - from) / width;
  const interval = usualInterval(profile, rows);
  /** @type {Stretch[][]} */
  const chart = [[]];
  /** @type {Stretch[]} */
  let open = [];
  for (let entry = bisect(...rows, (other) => time[other] >= from); entry < rows[1]; entry++) {
    // These lie between the samples, in an order that was not recorded.
    if (isMany[entry]) continue;
    const [ownStart, ownEnd] = timeOf(profile, rows, entry, interval);
    const drawnUntil = open[0]?.end ?? -Infinity;
    const start = Math.max(ownStart, drawnUntil);
    if (start >= to) break;
    const end = Math.max(ownEnd, start + pixel);
    if (start - drawnUntil > Math.max(interval, pixel)) open = [];

    const stack = [-1, ...stackOf(tree, node[entry])];
    let shares = true;
    open = stack.map((site, depth) => {
      const last = open[depth];
      if (depth > 0) shares &&= last !== undefined && siteFunc[last.site] === siteFunc[site];
      const goesOn = depth > 0 ? shares : last !== undefined && state[entry] === 0 && state[last.entry] === 0;
      if (goesOn) return Object.assign(last, { end });
      const stretch = { start, end, entry, site };
      (chart[depth] ??= []).push(stretch);
      return stretch;
    });
    if (end > ownEnd) entry = Math.max(entry, bisect(entry, rows[1], (other) => time[other] > end) - 1);
  }
  return chart;
}
