// Numbers as text, and what counts as a change.

/** @import {Profile} from "./profile.js" */
/** @typedef {{samples: number, cost: number}} Weight */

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
    this.isTime = Boolean(profile.about.series[series]?.countsTime && profile.hasPeriods[series]);
    this.byShare = profile.about.compares === "shares";
    this.wholes = wholes;
    // In standard deviations. By the Gaussian tail bound, noise takes one of this many functions past it in fewer
    // than one comparison in twenty.
    this.noiseLimit = Math.sqrt(2 * Math.log(Math.max(profile.names.length, 1) / 0.05));
  }

  /** @param {number} cost */
  text(cost) {
    return this.isTime ? timeText(cost) : countText(cost);
  }

  /**
   * @param {Weight} weight
   * @param {Weight} whole
   */
  describe({ cost, samples }, whole) {
    return `${this.text(cost)} · ${shareText(cost, whole.cost)} · ${countText(samples)} sample${samples === 1 ? "" : "s"}`;
  }

  /**
   * `strength` runs from -1 (gone) to 1 (new), and is 0 for a change that sampling alone could have made.
   * @param {Weight[]} sides Before and after.
   */
  change(sides) {
    const scales = this.wholes.map((whole) => (this.byShare ? 1 / (whole.cost || 1) : 1));
    const [before, after] = sides.map((side, index) => side.cost * scales[index]);
    const periods = sides.map((side, index) => {
      const { cost, samples } = side.samples > 0 ? side : this.wholes[index];
      return (cost / (samples || 1)) * scales[index];
    });
    // Samples are Poisson counts. As in src/analysis/diff.cpp: the larger of what they show and what equal costs give.
    const variance = Math.max(before * periods[0] + after * periods[1], before * periods[1] + after * periods[0]);
    const delta = after - before;
    const significant = Math.abs(delta) > this.noiseLimit * Math.sqrt(variance);
    return { delta, before, strength: significant ? delta / Math.max(before, after) : 0 };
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
