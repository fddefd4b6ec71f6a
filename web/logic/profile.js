// The page's data, unpacked. Nothing here depends on what the user has chosen.

import { DATA_VERSION } from "./data.js";
import { Names } from "./names.js";
import { Tables, rowsWithKey } from "./packed_table.js";
import { recordedTree } from "./tree.js";

/** @import {Data} from "./data.js" */
/** @typedef {[from: number, to: number]} Span Of time or of rows, without its end. */

/** By `EntryState` of src/views/page/entry_table.cpp. Each is also the name of a colour. */
export const STATES = ["running", "runnable", "blocked"];
/** Also the state of any sample that is no wait. */
export const RUNNING = STATES.indexOf("running");
export const BLOCKED = STATES.indexOf("blocked");

/**
 * @param {Data} data
 * @param {Tables} tables
 */
function unpackEntries({ entries }, tables) {
  return {
    series: tables.indexes(entries, "series"),
    thread: tables.indexes(entries, "thread"),
    node: tables.indexes(entries, "node"),
    samples: tables.numbers(entries, "samples"),
    cost: tables.numbers(entries, "cost"),
    /** In a comparison, the sum of the squared periods over the cost. */
    grain: tables.numbers(entries, "grain"),
    /** A wait ends at its time. A sample has no length. */
    time: tables.numbers(entries, "time"),
    length: tables.numbers(entries, "length"),
    state: tables.indexes(entries, "state"),
    /** It stands for many short waits, which lie somewhere in its length. */
    isMany: tables.indexes(entries, "isMany"),
    /** What a blocked thread waited for, as the number of a string. */
    kind: tables.indexes(entries, "kind"),
    /** Among the wakers, the id of the thread that waited. */
    waiter: tables.indexes(entries, "waiter"),
  };
}

/** @param {Float64Array} numbers */
function largest(numbers) {
  let most = 0;
  for (let index = 0; index < numbers.length; index++) most = Math.max(most, numbers[index]);
  return most;
}

export class Profile {
  /**
   * @param {Data} data
   * @param {string[]} pieces See `Tables`.
   */
  constructor(data, pieces) {
    if (data.version !== DATA_VERSION) {
      throw new Error(`This page reads data of version ${DATA_VERSION}, not ${data.version}. Export it again.`);
    }
    this.data = data;
    this.isDiff = data.comparison !== undefined;
    const tables = (this.tables = new Tables(pieces));
    this.names = new Names(data, tables);
    this.tree = recordedTree(
      tables.indexes(data.nodes, "climb"),
      tables.indexes(data.nodes, "site"),
      this.names.rootSite,
    );
    /** In order of series, lane and time. */
    this.entries = unpackEntries(data, tables);

    const { series, samples, cost, time } = this.entries;
    this.series = data.series.map((about, index) => {
      const rows = rowsWithKey([0, series.length], (entry) => series[entry], index);
      const hasPeriods = cost.subarray(...rows).some(Boolean);
      // Samples decide where a recording has no periods.
      if (!hasPeriods) cost.set(samples.subarray(...rows), rows[0]);
      return { ...about, rows, hasPeriods, hasSamples: rows[1] > rows[0], unit: hasPeriods ? about.unit : "events" };
    });
    this.wallSeries = this.series.findIndex(({ isWall, hasSamples }) => isWall && hasSamples);
    this.wakerSeries = this.series.findIndex(({ isWakers }) => isWakers);

    /** The parts of each lane between its waits, in order of lane and time. */
    this.runs = {
      lane: tables.indexes(data.runs, "lane"),
      end: tables.numbers(data.runs, "end"),
      length: tables.numbers(data.runs, "length"),
      ran: tables.numbers(data.runs, "ran"),
    };
    const last = Math.max(largest(time), largest(this.runs.end));
    /** 0 where samples have no times, or all have the same. */
    this.duration = last > 0 && data.timeStep ? last + data.timeStep : 0;
  }
}
