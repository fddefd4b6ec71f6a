// What happened when: sums over the columns of a picture of time.

import { bisect, rowsWithKey } from "./packed_table.js";
import { RUNNING, STATES } from "./profile.js";

/** @import {Profile, Span} from "./profile.js" */
/** @import {Lane, Threads} from "./threads.js" */

/** A window of time, cut into equal columns, each with a sum. */
export class Columns {
  /**
   * @param {Span} window
   * @param {number} count
   */
  constructor([from, to], count) {
    this.from = from;
    this.sums = new Float64Array(Math.max(1, Math.floor(count)));
    /** The time that one column spans. */
    this.step = (to - from) / this.sums.length;
  }

  /**
   * Divides an amount evenly over its time. What lies outside the window is dropped.
   * @param {number} end
   * @param {number} length
   * @param {number} amount
   */
  spread(end, length, amount) {
    const { sums, from, step } = this;
    const [left, right] = [(end - length - from) / step, (end - from) / step];
    if (length === 0) {
      if (right >= 0 && right < sums.length) sums[Math.floor(right)] += amount;
      return;
    }
    for (let column = Math.max(0, Math.floor(left)); column < Math.min(right, sums.length); column++) {
      sums[column] += (amount * (Math.min(right, column + 1) - Math.max(left, column))) / (right - left);
    }
  }
}

/**
 * The height of the tallest column, with the layers one upon the other.
 * @param {Columns[]} layers
 */
export function peakOf(layers) {
  const heights = layers[0].sums.map((_, column) => layers.reduce((sum, { sums }) => sum + sums[column], 0));
  return heights.reduce((most, height) => Math.max(most, height), 0);
}

export class History {
  /**
   * @param {Profile} profile
   * @param {Threads} threads
   */
  constructor(profile, threads) {
    this.profile = profile;
    this.threads = threads;
    const { tables } = profile;
    const { criticalPath, heap } = profile.data;
    /** In time order. */
    this.path = {
      lane: tables.indexes(criticalPath, "lane"),
      end: tables.numbers(criticalPath, "end"),
      length: tables.numbers(criticalPath, "length"),
      isGuessed: tables.indexes(criticalPath, "isGuessed"),
    };
    /** In order of process and time. */
    this.heap = {
      pid: tables.indexes(heap, "pid"),
      time: tables.numbers(heap, "time"),
      bytes: tables.numbers(heap, "bytes"),
    };
    this.hasStates = profile.wallSeries >= 0 && profile.runs.end.length > 0;
  }

  /**
   * The rows that may reach into a window. Rows are in the order of their ends, so some that end after the window start
   * in it: a wait, and the short waits before it, which end after any samples that were taken among them.
   * @param {Float64Array} ends
   * @param {Span} rows
   * @param {Span} window
   * @returns {Span}
   */
  static within(ends, [first, stop], [from, to]) {
    const margin = 8;
    const past = bisect(first, stop, (row) => ends[row] > to);
    return [bisect(first, stop, (row) => ends[row] >= from), Math.min(stop, past + margin)];
  }

  /**
   * For each of `STATES`, the cost of these entries over time. A sample of a clock lies across the time that it stands
   * for.
   * @param {number} series
   * @param {Span} rows
   * @param {Span} window
   * @param {number} count
   * @param {Uint8Array | null} threads
   */
  costsOf(series, [first, stop], window, count, threads = null) {
    const layers = STATES.map(() => new Columns(window, count));
    const { time, length, cost, samples, thread, state } = this.profile.entries;
    const isTime = this.profile.series[series]?.unit === "nanoseconds";
    for (let entry = first; entry < stop; entry++) {
      if (threads && !threads[thread[entry]]) continue;
      const lasted = length[entry] || (isTime ? cost[entry] / samples[entry] : 0);
      layers[state[entry]].spread(time[entry], lasted, cost[entry]);
    }
    return layers;
  }

  /**
   * @param {number} series
   * @param {Lane} lane
   * @param {Span} window
   */
  entriesIn(series, lane, window) {
    return History.within(this.profile.entries.time, this.threads.rowsOf(series, lane), window);
  }

  /**
   * For each of `STATES`, the time that some lanes spent in it.
   * @param {Lane[]} lanes
   * @param {Span} window
   * @param {number} count
   */
  statesOf(lanes, window, count) {
    const states = STATES.map(() => new Columns(window, count));
    const { runs, entries, wallSeries } = this.profile;
    const { time, length, cost, state } = entries;
    for (const lane of lanes) {
      const ownRuns = rowsWithKey([0, runs.lane.length], (run) => runs.lane[run], lane.index);
      const [firstRun, stopRun] = History.within(runs.end, ownRuns, window);
      for (let run = firstRun; run < stopRun; run++)
        states[RUNNING].spread(runs.end[run], runs.length[run], runs.ran[run]);
      const [first, stop] = this.entriesIn(wallSeries, lane, window);
      for (let entry = first; entry < stop; entry++) {
        if (state[entry] !== RUNNING) states[state[entry]].spread(time[entry], length[entry], cost[entry]);
      }
    }
    return states;
  }

  /** The lane in which the critical path stays longest at a time. */
  laneOfLongestStep() {
    const { lane, length } = this.path;
    return lane.at(length.reduce((longest, each, step) => (each > length[longest] ? step : longest), 0));
  }

  /**
   * @param {number} pid
   * @returns {Span}
   */
  heapRowsOf(pid) {
    const pids = this.heap.pid;
    return rowsWithKey([0, pids.length], (row) => pids[row], pid);
  }

  /**
   * The mean of the bytes that a process had in use in each column. A mean, since one short-lived block may stand for
   * very many.
   * @param {number} pid
   * @param {Span} window
   * @param {number} count
   */
  heapOf(pid, window, count) {
    const columns = new Columns(window, count);
    const { time, bytes } = this.heap;
    const [first, stop] = this.heapRowsOf(pid);
    for (let row = first; row < stop && time[row] < window[1]; row++) {
      const end = row + 1 < stop ? time[row + 1] : this.profile.duration;
      if (end > time[row]) columns.spread(end, end - time[row], (bytes[row] * (end - time[row])) / columns.step);
    }
    return columns;
  }
}
