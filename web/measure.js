// Numbers as text, and what counts as a change.

/** @import {Profile} from "./profile.js" */
/** @typedef {{samples: number, cost: number, squares: number}} Weight */

/** @param {number} count */
export function countText(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} nanoseconds */
export function timeText(nanoseconds) {
  if (nanoseconds === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(nanoseconds) / 3)));
  const value = nanoseconds / 1000 ** power;
  return `${value < 100 ? value.toFixed(value < 10 ? 2 : 1) : countText(value)} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/** The unit of one event, and what 100% stands for on each side. */
export class Measure {
  /**
   * @param {Profile} profile
   * @param {number} series
   * @param {Weight[]} wholes
   */
  constructor(profile, series, wholes) {
    this.unit = profile.hasPeriods[series] ? (profile.about.series[series]?.unit ?? "events") : "events";
    this.byShare = profile.about.compares === "shares";
    this.wholes = wholes;
    this.limits = profile.about.noiseLimits ?? { whole: 0, part: 0 };
    this.scales = wholes.map((whole) => (this.byShare ? 1 / (whole.cost || 1) : 1));
  }

  /** @param {number} cost */
  text(cost) {
    if (this.unit === "nanoseconds") return timeText(cost);
    if (this.unit === "bytes") return sizeText(cost);
    return this.unit === "events" ? countText(cost) : `${countText(cost)} ${this.unit}`;
  }

  /**
   * @param {Weight} weight
   * @param {Weight} whole
   */
  describe({ cost, samples }, whole) {
    const count = `${countText(samples)} sample${samples === 1 ? "" : "s"}`;
    return `${this.text(cost)} · ${shareText(cost, whole.cost)} · ${count}`;
  }

  /**
   * `strength` runs from -1 (gone) to 1 (new), and is 0 for a change that sampling alone could have made.
   * @param {Weight[]} sides Before and after.
   */
  change(sides) {
    const [before, after] = sides.map((side, index) => side.cost * this.scales[index]);
    let variance = this.variance(sides);
    if (this.byShare) {
      // A share is noisy through its own samples and through all the others.
      const others = this.wholes.map(({ cost, squares }, index) => ({
        cost: cost - sides[index].cost,
        squares: squares - sides[index].squares,
      }));
      const mean = (before + after) / 2;
      variance = (1 - mean) ** 2 * variance + mean ** 2 * this.variance(others);
    }
    const delta = after - before;
    const limit = sides[0] === this.wholes[0] ? this.limits.whole : this.limits.part;
    const significant = Math.abs(delta) > limit * Math.sqrt(Math.max(variance, 0));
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
    return (delta > 0 ? "+" : "−") + (this.byShare ? `${(100 * size).toFixed(2)} pp` : this.text(size));
  }

  /** @param {Weight[]} sides */
  describeChange(sides) {
    const { delta, before, strength } = this.change(sides);
    if (delta === 0) return "none";
    const relative = before > 0 ? (delta > 0 ? "+" : "−") + shareText(Math.abs(delta), before) : "new";
    return `${this.deltaText(delta)} (${relative}${strength === 0 ? ", within noise" : ""})`;
  }
}
