// The threads, their lanes and their processes, and the sets of them that a user can choose.

import { rowsWithKey } from "./packed_table.js";
import { counted } from "./text.js";

/** @import {Profile, Span} from "./profile.js" */

/**
 * One thread's life, under all the names that it had.
 * @typedef {object} Lane
 * @property {number} index
 * @property {number} pid
 * @property {number} tid
 * @property {string} name These two are the last that it had.
 * @property {string} command
 * @property {string} address
 * @property {number} start
 * @property {number} end
 * @property {number} samples
 *
 * @typedef {{pid: number, command: string, address: string, lanes: Lane[]}} Process
 * @typedef {{label: string, address: string, holds: (thread: {name: string, lane: number}) => boolean}} Choice
 */

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item))?.push(item);
  }
  return groups;
}

export class Threads {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.all = profile.data.threads ?? [];
    /** @type {Lane[]} */
    this.lanes = (profile.data.lanes ?? []).map(({ pid, tid }, index) => {
      return { index, pid, tid, name: "", command: "", address: "", start: Infinity, end: -1, samples: 0 };
    });
    /** A waker may be a timer, or a thread that was not recorded. It then has no samples of its own, and no lane. */
    this.samples = this.all.map(() => 0);
    if (!profile.isDiff) this.measureLanes();

    const byStart = this.lanes.filter(({ samples }) => samples > 0).sort((left, right) => left.start - right.start);
    /** @type {Process[]} In the order of their starts. */
    this.processes = Array.from(
      grouped(byStart, ({ pid }) => pid),
      ([pid, lanes]) => {
        const first = lanes.find(({ tid }) => tid === pid) ?? lanes[0];
        lanes.sort((left, right) => left.tid - right.tid);
        return { pid, command: first.command || first.name, address: `${first.name}/${pid}/*`, lanes };
      },
    );
    this.choices = this.listChoices();
  }

  measureLanes() {
    const { series, thread, time, length, samples } = this.profile.entries;
    const lastThreads = new Int32Array(this.lanes.length);
    for (let entry = 0; entry < series.length; entry++) {
      if (series[entry] === this.profile.wakerSeries) continue;
      const lane = this.laneOf(entry);
      this.samples[thread[entry]] += samples[entry];
      lane.samples += samples[entry];
      lane.start = Math.min(lane.start, time[entry] - length[entry]);
      if (time[entry] < lane.end) continue;
      lane.end = time[entry];
      lastThreads[lane.index] = thread[entry];
    }
    for (const lane of this.lanes) {
      ({ name: lane.name, command: lane.command } = this.all[lastThreads[lane.index]]);
      lane.address = `${lane.name}/${lane.tid}`;
    }
  }

  /** @param {number} entry */
  laneOf(entry) {
    return this.lanes[this.all[this.profile.entries.thread[entry]].lane];
  }

  /**
   * A lane's entries of one series, which are in time order.
   * @param {number} series
   * @param {Lane} lane
   * @returns {Span}
   */
  rowsOf(series, lane) {
    const rows = this.profile.series[series]?.rows ?? [0, 0];
    return rowsWithKey(rows, (entry) => this.laneOf(entry).index, lane.index);
  }

  /**
   * All threads, then by name, busiest first, and last the processes that have several.
   * @returns {Choice[]}
   */
  listChoices() {
    const sampled = [...this.all.keys()].filter((id) => this.samples[id] > 0);
    sampled.sort((left, right) => this.samples[right] - this.samples[left]);
    /** @type {Choice[]} */
    const choices = [{ label: "All threads", address: "", holds: () => true }];
    for (const [name, ids] of grouped(sampled, (id) => this.all[id].name)) {
      const lanes = [...new Set(ids.map((id) => this.lanes[this.all[id].lane]))];
      const own = lanes.filter((lane) => lane.name === name && lane.tid >= 0);
      if (lanes.length > 1 || own.length === 0) {
        const label = lanes.length > 1 ? `${name}: ${counted(lanes.length, "thread")}` : name;
        choices.push({ label, address: name, holds: (thread) => thread.name === name });
      }
      for (const { index, tid, address } of own) {
        choices.push({ label: `${name} (${tid})`, address, holds: (thread) => thread.lane === index });
      }
    }
    for (const { pid, address, lanes } of this.processes.filter((process) => process.lanes.length > 1)) {
      const label = `Process ${pid}: ${counted(lanes.length, "thread")}`;
      choices.push({ label, address, holds: (thread) => this.lanes[thread.lane].pid === pid });
    }
    return choices;
  }

  /**
   * Ids differ from one recording to the next, so an address also fits by its name alone.
   * @param {string} address
   */
  find(address) {
    const name = address.replace(/\/\d+(\/\*)?$/, "");
    const at = (/** @type {string | undefined} */ wanted) => this.choices.find((choice) => choice.address === wanted);
    const isProcess = address.endsWith("/*");
    const process = this.processes.find((candidate) => isProcess && candidate.address.startsWith(`${name}/`));
    const lane = this.lanes.find((candidate) => candidate.samples > 0 && candidate.name === name);
    if (isProcess) return at(address) ?? at(process?.address) ?? at(process?.lanes[0].address);
    return at(address) ?? at(name) ?? at(lane?.address);
  }
}
