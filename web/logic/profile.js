// The page's data, unpacked. Nothing here depends on what the user has chosen.

import { DATA_VERSION } from "./data.js";
import { Names } from "./names.js";
import { bisect, indexColumn, numberColumn } from "./packed_table.js";
import { recordedTree } from "./tree.js";

/** @import {Data} from "./data.js" */
/** @typedef {[from: number, to: number]} Span Of time or of rows, without its end. */

/** By `EntryState` of src/views/page/entry_table.cpp. Each is also the name of a colour. */
export const STATES = ["running", "runnable", "blocked"];
/** Also the state of any sample that is no wait. */
export const RUNNING = STATES.indexOf("running");
export const BLOCKED = STATES.indexOf("blocked");

/** @param {Data} data */
function unpackEntries({ entries }) {
  return {
    series: indexColumn(entries, "series"),
    thread: indexColumn(entries, "thread"),
    node: indexColumn(entries, "node"),
    samples: numberColumn(entries, "samples"),
    cost: numberColumn(entries, "cost"),
    /** In a comparison, the sum of the squared periods over the cost. */
    grain: numberColumn(entries, "grain"),
    /** A wait ends at its time. A sample has no length. */
    time: numberColumn(entries, "time"),
    length: numberColumn(entries, "length"),
    state: indexColumn(entries, "state"),
    /** It stands for many short waits, which lie somewhere in its length. */
    isMany: indexColumn(entries, "isMany"),
    /** What a blocked thread waited for, as the number of a string. */
    kind: indexColumn(entries, "kind"),
    /** Among the wakers, the id of the thread that waited. */
    waiter: indexColumn(entries, "waiter"),
  };
}

/** @param {Float64Array} numbers */
function largest(numbers) {
  let most = 0;
  for (let index = 0; index < numbers.length; index++) most = Math.max(most, numbers[index]);
  return most;
}

export class Profile {
  /** @param {Data} data */
  constructor(data) {
    if (data.version !== DATA_VERSION) {
      throw new Error(`This page reads data of version ${DATA_VERSION}, not ${data.version}. Export it again.`);
    }
    this.data = data;
    this.isDiff = data.comparison !== undefined;
    this.names = new Names(data);
    this.tree = recordedTree(indexColumn(data.nodes, "climb"), indexColumn(data.nodes, "site"), this.names.rootSite);
    /** In order of series, lane and time. */
    this.entries = unpackEntries(data);

    const { series, samples, cost, time } = this.entries;
    const startOf = (/** @type {number} */ wanted) => bisect(0, series.length, (entry) => series[entry] >= wanted);
    this.series = data.series.map((about, index) => {
      const rows = /** @type {Span} */ ([startOf(index), startOf(index + 1)]);
      const hasPeriods = cost.subarray(...rows).some(Boolean);
      // Samples decide where a recording has no periods.
      if (!hasPeriods) cost.set(samples.subarray(...rows), rows[0]);
      return { ...about, rows, hasPeriods, hasSamples: rows[1] > rows[0], unit: hasPeriods ? about.unit : "events" };
    });
    this.wallSeries = this.series.findIndex(({ isWall, hasSamples }) => isWall && hasSamples);
    this.wakerSeries = this.series.findIndex(({ isWakers }) => isWakers);

    /** The parts of each lane between its waits, in order of lane and time. */
    this.runs = {
      lane: indexColumn(data.runs, "lane"),
      end: numberColumn(data.runs, "end"),
      length: numberColumn(data.runs, "length"),
      ran: numberColumn(data.runs, "ran"),
    };
    const last = Math.max(largest(time), largest(this.runs.end));
    /** 0 where samples have no times, or all have the same. */
    this.duration = last > 0 && data.timeStep ? last + data.timeStep : 0;
  }
}
