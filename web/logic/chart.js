// A flame chart: one lane's stacks in time order. Neighbours that start with the same frames share them.

import { bisect } from "./packed_table.js";
import { RUNNING } from "./profile.js";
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
    if (state[entry] === RUNNING && state[entry - 1] === RUNNING) gaps.push(time[entry] - time[entry - 1]);
  }
  const median = gaps.sort((left, right) => left - right)[gaps.length >> 1] ?? 1e6;
  return Math.max(median, data.timeStep ?? 1);
}

/**
 * Gives each wait its time, without overlaps and in order. When exactly short waits fell is not known, so they fill the
 * free time before the wait that stands for them.
 * @param {Profile} profile
 * @param {Span} rows
 */
function placeWaits({ entries: { time, length, cost, state, isMany } }, [first, stop]) {
  const placed = [];
  const unplaced = [];
  let freeUntil = Infinity;
  for (let entry = stop - 1; entry >= first; entry--) {
    if (state[entry] === RUNNING) continue;
    while (unplaced.length > 0 && freeUntil > time[entry]) {
      const next = unplaced[unplaced.length - 1];
      const part = Math.min(next.cost, freeUntil - time[entry]);
      placed.push({ entry: next.entry, start: freeUntil - part, end: freeUntil });
      freeUntil -= part;
      if ((next.cost -= part) === 0) unplaced.pop();
    }
    freeUntil = Math.min(freeUntil, time[entry] - (isMany[entry] ? 0 : length[entry]));
    if (isMany[entry]) unplaced.push({ entry, cost: cost[entry] });
    else placed.push({ entry, start: time[entry] - length[entry], end: time[entry] });
  }
  return placed.reverse();
}

/** Tells what one lane did at any moment, by the entries of one series. */
export class Course {
  /** @type {number[]} */
  samples = [];

  /**
   * @param {Profile} profile
   * @param {Span} rows
   */
  constructor(profile, rows) {
    this.time = profile.entries.time;
    this.interval = usualInterval(profile, rows);
    this.waits = placeWaits(profile, rows);
    for (let entry = rows[0]; entry < rows[1]; entry++) {
      if (profile.entries.state[entry] === RUNNING) this.samples.push(entry);
    }
  }

  /**
   * The entry that covers a moment, or -1, and the time until which that holds.
   * @param {number} moment
   */
  at(moment) {
    const { waits } = this;
    const next = bisect(0, waits.length, (place) => waits[place].end > moment);
    const waitStart = waits[next]?.start ?? Infinity;
    if (waitStart <= moment) return { entry: waits[next].entry, until: waits[next].end };
    const { entry, until } = this.sampleAt(moment, next > 0 && next < waits.length);
    return { entry, until: Math.min(until, waitStart) };
  }

  /**
   * A sample stands for the time since the one before, unless that is too long ago. Samples whose times were rounded to
   * the same share it.
   * @param {number} moment
   * @param {boolean} hasRun Whether the thread is known to have run then, so that the nearest sample stands for it.
   */
  sampleAt(moment, hasRun) {
    const { samples, interval, time } = this;
    const placeAfter = (/** @type {number} */ when) =>
      bisect(0, samples.length, (place) => time[samples[place]] > when);
    const next = placeAfter(moment);
    const [last, end] = [time[samples[next - 1]] ?? -Infinity, time[samples[next]] ?? Infinity];
    const start = end - last < 2 * interval ? last : end - interval;
    if (moment < start) {
      const nearest = moment - last < end - moment ? samples[next - 1] : samples[next];
      return { entry: hasRun ? (nearest ?? -1) : -1, until: start };
    }
    const count = placeAfter(end) - next;
    const share = Math.min(count - 1, Math.floor(((moment - start) / (end - start)) * count));
    return { entry: samples[next + share], until: start + ((share + 1) * (end - start)) / count };
  }
}

/**
 * Its work follows the width. Where a pixel holds more than one entry, it goes to the one at its middle, so that each
 * stack's pixels are in proportion to its time.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {Course} course
 * @param {Span} window
 * @param {number} width
 * @returns {Stretch[][]}
 */
export function chartRows(profile, tree, course, [from, to], width) {
  const { node, state } = profile.entries;
  const { siteFunc } = profile.names;
  const pixel = (to - from) / Math.max(width, 1);
  /** @type {Stretch[][]} */
  const chart = [[]];
  /** @type {Stretch[]} */
  let open = [];
  for (let start = from, end; start < to && start + pixel > start; start = end) {
    const { entry, until } = course.at(start + pixel / 2);
    end = Math.min(to, Math.max(until, start + pixel));
    const stack = entry < 0 ? [] : [-1, ...stackOf(tree, node[entry])];
    let shares = true;
    open = stack.map((site, depth) => {
      const last = open[depth];
      if (depth > 0) shares &&= last !== undefined && siteFunc[last.site] === siteFunc[site];
      const goesOn = depth > 0 ? shares : state[entry] === RUNNING && state[last?.entry] === RUNNING;
      if (goesOn) return Object.assign(last, { end });
      const stretch = { start, end, entry, site };
      (chart[depth] ??= []).push(stretch);
      return stretch;
    });
  }
  return chart;
}
