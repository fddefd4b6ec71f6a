// Finds single samples and waits, and who ended a wait.

import { bisect } from "./packed_table.js";
import { RUNNING } from "./profile.js";

/** @import {History} from "./history.js" */
/** @import {Lane} from "./threads.js" */

export class Moments {
  /** @param {History} history */
  constructor(history) {
    this.history = history;
    this.profile = history.profile;
    this.threads = history.threads;
  }

  /**
   * The single wait that holds a moment, or else the nearest sample of the series. -1 if there is none.
   * @param {number} series
   * @param {Lane} lane
   * @param {number} moment
   * @param {number} reach How far away that sample may be.
   */
  entryAt(series, lane, moment, reach) {
    const { time, length, state, isMany } = this.profile.entries;
    const [firstWait, stopWait] = this.history.entriesIn(this.profile.wallSeries, lane, [moment, moment]);
    for (let entry = firstWait; this.history.hasStates && entry < stopWait; entry++) {
      if (!isMany[entry] && time[entry] - length[entry] < moment && moment < time[entry]) return entry;
    }
    let nearest = -1;
    const [first, stop] = this.history.entriesIn(series, lane, [moment - reach, moment + reach]);
    for (let entry = first; entry < stop; entry++) {
      const distance = Math.abs(time[entry] - moment);
      if (state[entry] !== RUNNING || distance > reach) continue;
      if (nearest < 0 || distance < Math.abs(time[nearest] - moment)) nearest = entry;
    }
    return nearest;
  }

  /**
   * The first single sample or wait after a moment, or the last before it. -1 if there is none.
   * @param {number} series
   * @param {Lane} lane
   * @param {number} moment
   * @param {number} direction
   */
  entryBeyond(series, lane, moment, direction) {
    const { time, isMany } = this.profile.entries;
    const [first, stop] = this.threads.rowsOf(series, lane);
    const near = Math.min(
      stop - 1,
      bisect(first, stop, (entry) => time[entry] >= moment),
    );
    for (let entry = near; entry >= first && entry < stop; entry += direction) {
      if (!isMany[entry] && (this.momentOf(entry) - moment) * direction > 0) return entry;
    }
    return -1;
  }

  /**
   * The moment at which `entryAt` finds an entry.
   * @param {number} entry
   */
  momentOf(entry) {
    const { time, length } = this.profile.entries;
    return time[entry] - Math.floor(length[entry] / 2);
  }

  /**
   * The entry of the thread and the stack that ended a wait, or -1.
   * @param {number} wait
   */
  wakerOf(wait) {
    const { time, length, waiter, isMany } = this.profile.entries;
    const { tid } = this.threads.laneOf(wait);
    const [first, stop] = this.profile.series[this.profile.wakerSeries]?.rows ?? [0, 0];
    for (let entry = first; entry < stop; entry++) {
      if (waiter[entry] === tid && time[entry] === time[wait] && length[entry] === length[wait] && !isMany[entry]) {
        return entry;
      }
    }
    return -1;
  }
}
