// Costs in an event's unit, and what counts as a change.

import { countText, counted, shareText, sizeText, timeText } from "./text.js";

/** @import {Profile} from "./profile.js" */
/** @import {Weight} from "./tally.js" */

/** The unit of one event, and what 100% stands for on each side. */
export class Measure {
  /**
   * @param {Profile} profile
   * @param {number} series
   * @param {Weight[]} wholes
   */
  constructor(profile, series, wholes) {
    this.unit = profile.series[series]?.unit ?? "events";
    this.wholes = wholes;
    this.rules = profile.data.comparison ?? { byShare: false, totalLimit: 0, partLimit: 0, shareOfTotal: 1 };
    this.scales = wholes.map((whole) => (this.rules.byShare ? 1 / (whole.cost || 1) : 1));
  }

  /** @param {number} cost */
  text(cost) {
    if (this.unit === "nanoseconds") return timeText(cost);
    if (this.unit === "bytes") return sizeText(cost);
    return this.unit === "events" ? countText(cost) : `${countText(cost)} ${this.unit}`;
  }

  /**
   * @param {Weight} weight
   * @param {number} side
   */
  describe({ cost, samples }, side = 0) {
    return `${this.text(cost)} · ${shareText(cost, this.wholes[side].cost)} · ${counted(samples, "sample")}`;
  }

  /**
   * `strength` runs from -1 (gone) to 1 (new), and is 0 for a change that sampling alone could have made.
   * @param {Weight[]} sides Before and after.
   */
  change(sides) {
    const { byShare, totalLimit, partLimit, shareOfTotal } = this.rules;
    const [before, after] = sides.map((side, index) => side.cost * this.scales[index]);
    let variance = this.variance(sides);
    if (byShare) {
      // A share is noisy through its own samples and through all the others.
      const others = this.wholes.map(({ cost, squares }, index) => ({
        cost: cost - sides[index].cost,
        squares: squares - sides[index].squares,
      }));
      const mean = (before + after) / 2;
      variance = (1 - mean) ** 2 * variance + mean ** 2 * this.variance(others);
    }
    const delta = after - before;
    const isTheTotal = !byShare && sides.every(({ cost }, side) => cost >= shareOfTotal * this.wholes[side].cost);
    const significant = Math.abs(delta) > (isTheTotal ? totalLimit : partLimit) * Math.sqrt(Math.max(variance, 0));
    return { delta, before, strength: significant ? delta / Math.max(before, after) : 0 };
  }

  /**
   * Of the difference. Frames exist only here, so this repeats `Comparer::variance` of src/model/analysis/diff.cpp.
   * @param {{cost: number, squares: number}[]} sides
   */
  variance([before, after]) {
    const [oldScale, newScale] = this.scales;
    const [oldGrain, newGrain] = [before, after].map(({ cost, squares }, index) => {
      const usual = Math.max(this.wholes[index].squares / (this.wholes[index].cost || 1), 1);
      return (squares + usual ** 2) / (cost + usual);
    });
    const observed = before.squares * oldScale ** 2 + after.squares * newScale ** 2;
    return Math.max(observed, (before.cost * newGrain + after.cost * oldGrain) * oldScale * newScale);
  }

  /** @param {number} delta */
  deltaText(delta) {
    if (delta === 0) return "0";
    const size = Math.abs(delta);
    return (delta > 0 ? "+" : "−") + (this.rules.byShare ? `${(100 * size).toFixed(2)} pp` : this.text(size));
  }

  /**
   * For a table, with "~" before a change within noise.
   * @param {Weight[]} sides
   */
  changeText(sides) {
    const { delta, strength } = this.change(sides);
    return (strength === 0 && delta !== 0 ? "~ " : "") + this.deltaText(delta);
  }

  /** @param {Weight[]} sides */
  describeChange(sides) {
    const { delta, before, strength } = this.change(sides);
    if (delta === 0) return "none";
    const relative = before > 0 ? (delta > 0 ? "+" : "−") + shareText(Math.abs(delta), before) : "new";
    return `${this.deltaText(delta)} (${relative}${strength === 0 ? ", within noise" : ""})`;
  }

  /**
   * One weight, or two and their change.
   * @param {Weight[]} sides
   */
  describeAll(sides) {
    if (sides.length === 1) return this.describe(sides[0]);
    return `${sides.map(({ cost }) => this.text(cost)).join(" → ")} · ${this.describeChange(sides)}`;
  }
}
