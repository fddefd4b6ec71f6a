// All that follows from the profile and an address. Each part is worked out when it is first needed, and kept for as
// long as the keys that it depends on stay the same.

import { parseRange, parseSeconds } from "./address.js";
import { BoxTree } from "./boxes.js";
import { History } from "./history.js";
import { Measure } from "./measure.js";
import { Moments } from "./moments.js";
import { NO_FUNCTION } from "./names.js";
import { RUNNING } from "./profile.js";
import { MatchFinder, matchFunctions, matchedCost } from "./search.js";
import { Tally } from "./tally.js";
import { Threads } from "./threads.js";
import { reshape } from "./tree.js";
import { findZoom } from "./zoom.js";

/** @import {State} from "./address.js" */
/** @import {Profile, Span} from "./profile.js" */

const MODES = ["graph", "inverted", "focus", "chart", "source"];

/**
 * @param {Profile} profile
 * @returns {string[]}
 */
function seriesAddresses({ isDiff, series }) {
  if (isDiff) return ["before", "after"];
  return series.map(({ name }, index) => {
    const earlier = series.slice(0, index).filter((other) => other.name === name).length;
    return earlier > 0 ? `${name}#${earlier + 1}` : name;
  });
}

export class View {
  /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
  #kept = new Map();

  /**
   * @param {Profile} profile
   * @param {State} state
   */
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
    this.threads = new Threads(profile);
    this.history = new History(profile, this.threads);
    this.moments = new Moments(this.history);
    this.seriesAddresses = seriesAddresses(profile);
  }

  /**
   * @template Value
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Value} work
   * @returns {Value}
   */
  keep(name, inputs, work) {
    const kept = this.#kept.get(name);
    if (kept?.inputs.every((input, index) => input === inputs[index])) return /** @type {Value} */ (kept.value);
    // The old value may be large, and can go before the new one is made.
    this.#kept.delete(name);
    const value = work();
    this.#kept.set(name, { inputs, value });
    return value;
  }

  get mode() {
    const { view } = this.state;
    return MODES.includes(view) && (view !== "chart" || this.profile.duration > 0) ? view : "graph";
  }

  get series() {
    const named = this.seriesAddresses.indexOf(this.state.event);
    return named >= 0 ? named : this.profile.data.openingSeries;
  }

  /** Undefined if the address names a thread that is not there. */
  get threadChoice() {
    return this.keep("threadChoice", [this.state.thread], () => this.threads.find(this.state.thread));
  }

  get threadMask() {
    const choice = this.threadChoice;
    const mask = () => (choice?.address ? Uint8Array.from(this.threads.all, (it) => Number(choice.holds(it))) : null);
    return this.keep("threadMask", [choice], mask);
  }

  /** The lanes of the chosen threads. */
  get chosenLanes() {
    const { threads, threadMask } = this;
    return this.keep("chosenLanes", [threadMask], () => {
      const chosen = threads.all.filter((_, id) => threads.samples[id] > 0 && (threadMask?.[id] ?? true));
      return new Set(chosen.map(({ lane }) => threads.lanes[lane]));
    });
  }

  get range() {
    return this.keep("range", [this.state.range], () => (this.profile.duration ? parseRange(this.state.range) : null));
  }

  /** @returns {Span} */
  get window() {
    return this.range ?? [0, this.profile.duration];
  }

  get tree() {
    const { inlines, recursion, code, hide, merge } = this.state;
    const shape = {
      inlines: inlines !== "off",
      foldsRecursion: recursion === "fold",
      onlyOwnCode: code === "own",
      hidden: hide,
      merged: merge,
    };
    return this.keep("tree", [JSON.stringify(shape)], () => reshape(this.profile.tree, this.profile.names, shape));
  }

  /** @param {number} series */
  filterFor(series) {
    return { series, threads: this.threadMask, range: this.range };
  }

  get counts() {
    const { profile, tree, series } = this;
    return this.keep("counts", [tree, series, this.threadMask, this.range], () => {
      const compared = profile.isDiff ? [0, 1] : [series];
      const tallies = compared.map((side) => new Tally(profile, tree, this.filterFor(side)));
      const wholes = tallies.map(({ whole }) => whole);
      return { tallies, shown: tallies[compared.indexOf(series)], measure: new Measure(profile, series, wholes) };
    });
  }

  /** For each tally, the weights of all functions. */
  get sides() {
    const { tallies } = this.counts;
    return this.keep("sides", [tallies], () => tallies.map((tally) => tally.byFunction()));
  }

  get search() {
    const { search } = this.state;
    return this.keep("search", [search], () => matchFunctions(search, this.profile.names.functions));
  }

  get matchedCost() {
    const [{ matches }, { shown }] = [this.search, this.counts];
    return this.keep("matchedCost", [matches, shown], () => (matches ? matchedCost(shown, matches) : 0));
  }

  /**
   * A spelling that a person typed may fit several functions, and then means the costliest.
   * @param {string} spelling
   */
  functionNamed(spelling) {
    const [first = NO_FUNCTION, ...others] = this.profile.names.find(spelling);
    const costOf = (/** @type {number} */ func) => Math.max(...this.sides.map(({ total }) => total.cost[func]));
    return others.reduce((best, func) => (costOf(func) > costOf(best) ? func : best), first);
  }

  get chosenFunction() {
    return this.functionNamed(this.state.function);
  }

  /**
   * A graph that grows from its root toward callees or callers, its zoom, and the search's places in it.
   * @param {boolean} toCallers
   * @param {number} rootFunction
   * @param {"zoom" | "callers"} key Where the address keeps its zoom.
   */
  graph(toCallers, rootFunction, key) {
    const [{ tallies, shown }, { matches }] = [this.counts, this.search];
    const grow = () => new BoxTree(tallies, shown, { toCallers, rootFunction });
    const boxes = this.keep(`${key} boxes`, [shown, toCallers, rootFunction], grow);
    const finder = this.keep(`${key} finder`, [boxes, matches], () => matches && new MatchFinder(boxes, matches));
    return { key, boxes, finder, zoom: findZoom(boxes, this.state[key]) };
  }

  /** The entry of the chosen sample or wait, or -1. */
  get moment() {
    const [tid, seconds] = this.state.moment.split("@");
    const lane = this.threads.lanes.find((candidate) => String(candidate.tid) === tid && candidate.samples > 0);
    return lane ? this.moments.entryAt(this.sampleSeries, lane, parseSeconds(seconds), 0) : -1;
  }

  /** The series whose single samples the lanes show. A series of waits has none, and leaves that to `wall`. */
  get sampleSeries() {
    const { series, profile } = this;
    const hasWaits = profile.entries.state[profile.series[series]?.rows[0]] !== RUNNING;
    return hasWaits && profile.wallSeries >= 0 ? profile.wallSeries : series;
  }

  /** The chart's lane: that of the chosen moment, or else the one of the chosen threads with most samples. */
  get lane() {
    const { threads, series, moment, chosenLanes } = this;
    if (moment >= 0 && chosenLanes.has(threads.laneOf(moment))) return threads.laneOf(moment);
    return this.keep("lane", [series, chosenLanes], () => {
      const sizes = Array.from(chosenLanes, (lane) => {
        const [first, stop] = threads.rowsOf(series, lane);
        return { lane, size: stop - first };
      });
      return sizes.sort((left, right) => right.size - left.size).at(0)?.lane;
    });
  }
}

/** @typedef {ReturnType<View["graph"]>} Graph */
