// The samples that pass the filters, added up over the tree.

/** @import {Profile, Span} from "./profile.js" */
/** @import {Tree} from "./tree.js" */

/**
 * @typedef {object} Filter
 * @property {number} series
 * @property {Uint8Array | null} threads
 * @property {Span | null} range
 *
 * @typedef {object} Weight
 * @property {number} samples
 * @property {number} cost In the event's unit.
 * @property {number} squares In a comparison, the sum of the samples' squared periods.
 */

/** A `Weight` for each of some things. */
export class Weights {
  /** @param {number} size */
  constructor(size) {
    this.samples = new Float64Array(size);
    this.cost = new Float64Array(size);
    this.squares = new Float64Array(size);
  }

  /**
   * @param {number} index
   * @returns {Weight}
   */
  at(index) {
    return { samples: this.samples[index], cost: this.cost[index], squares: this.squares[index] };
  }
}

/**
 * Adds each entry that passes to the weight that `indexOf` gives for its node. A wait counts as far as it lies in the
 * range.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {Filter} filter
 * @param {Weights} weights
 * @param {(node: number) => number} indexOf
 */
function addEntries(profile, { home }, { series, threads, range }, weights, indexOf) {
  const { thread, node, time, length, samples, cost, grain } = profile.entries;
  const [first, stop] = profile.series[series]?.rows ?? [0, 0];
  const [from, to] = range ?? [-Infinity, Infinity];
  for (let entry = first; entry < stop; entry++) {
    if (threads && !threads[thread[entry]]) continue;
    let part = 1;
    if (range && length[entry] === 0) {
      part = Number(time[entry] >= from && time[entry] < to);
    } else if (range) {
      part = (Math.min(to, time[entry]) - Math.max(from, time[entry] - length[entry])) / length[entry];
    }
    if (part <= 0) continue;
    const index = indexOf(home ? home[node[entry]] : node[entry]);
    weights.samples[index] += Math.max(1, Math.round(samples[entry] * part));
    weights.cost[index] += Math.round(cost[entry] * part);
    if (profile.isDiff) weights.squares[index] += grain[entry] * cost[entry];
  }
}

/**
 * Each function's own weight. It takes no pass over the tree.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {Filter} filter
 */
export function selfByFunction(profile, tree, filter) {
  const { functions, siteFunc } = profile.names;
  const weights = new Weights(functions.length);
  addEntries(profile, tree, filter, weights, (node) => siteFunc[tree.site[node]]);
  return weights;
}

/**
 * Adds what lies between two places of the running sums.
 * @param {Weights} running
 * @param {number} first
 * @param {number} stop
 * @param {Weights} sums
 * @param {number} index
 * @param {boolean} withSquares
 */
function addDifference(running, first, stop, sums, index, withSquares) {
  sums.samples[index] += running.samples[stop] - running.samples[first];
  sums.cost[index] += running.cost[stop] - running.cost[first];
  if (withSquares) sums.squares[index] += running.squares[stop] - running.squares[first];
}

/**
 * For each node and the end of the tree, how many earlier nodes have entries.
 * @param {Profile} profile
 * @param {Tree} tree
 */
function rankNodes({ entries: { node } }, { size, home }) {
  const ranks = new Int32Array(size + 1);
  for (let entry = 0; entry < node.length; entry++) ranks[(home ? home[node[entry]] : node[entry]) + 1] = 1;
  for (let at = 1; at <= size; at++) ranks[at] += ranks[at - 1];
  return ranks;
}

/**
 * Holds for each node that has entries the sum of all such nodes before it. The nodes below one lie in a row, so a
 * subtraction gives its own weight, and another its total.
 */
export class Tally {
  /**
   * @param {Profile} profile
   * @param {Tree} tree
   * @param {Filter} filter
   */
  constructor(profile, tree, filter) {
    this.profile = profile;
    this.tree = tree;
    const ranks = (this.ranks = tree.ranks ??= rankNodes(profile, tree));
    this.before = new Weights(ranks[tree.size] + 1);
    addEntries(profile, tree, filter, this.before, (node) => ranks[node] + 1);
    const { samples, cost, squares } = this.before;
    for (const sums of profile.isDiff ? [samples, cost, squares] : [samples, cost]) {
      for (let rank = 1; rank < sums.length; rank++) sums[rank] += sums[rank - 1];
    }
    this.whole = this.before.at(ranks[tree.size]);
  }

  /**
   * Whether any node from `first` up to `stop` has samples. `cost` and `addTo` take nodes in the same way.
   * @param {number} first
   * @param {number} stop
   */
  hasSamples(first, stop) {
    return this.before.samples[this.ranks[stop]] > this.before.samples[this.ranks[first]];
  }

  /**
   * @param {number} first
   * @param {number} stop
   */
  cost(first, stop) {
    return this.before.cost[this.ranks[stop]] - this.before.cost[this.ranks[first]];
  }

  /**
   * @param {number} first
   * @param {number} stop
   * @param {Weights} sums
   * @param {number} index
   */
  addTo(first, stop, sums, index) {
    addDifference(this.before, this.ranks[first], this.ranks[stop], sums, index, this.profile.isDiff);
  }

  /** A recursive function counts once per sample. Of two functions in one stack, the inner has the later first node. */
  byFunction() {
    const { before, ranks } = this;
    const { site, end, size } = this.tree;
    const { isDiff, names } = this.profile;
    const siteFunc = Int32Array.from(names.siteFunc);
    const [self, total] = [0, 1].map(() => new Weights(names.functions.length));
    const [countedUntil, firstNode] = [0, 1].map(() => new Int32Array(names.functions.length));
    for (let node = 1; node < size; node++) {
      const func = siteFunc[site[node]];
      const rank = ranks[node];
      const stop = end[node];
      if (ranks[node + 1] !== rank) addDifference(before, rank, rank + 1, self, func, isDiff);
      if (node < countedUntil[func]) continue;
      if (before.samples[ranks[stop]] > before.samples[rank]) {
        addDifference(before, rank, ranks[stop], total, func, isDiff);
        countedUntil[func] = stop;
        firstNode[func] ||= node;
      } else {
        node = stop - 1;
      }
    }
    return { self, total, firstNode };
  }

  /**
   * By function, the samples in which it calls `target`, and in which `target` calls it.
   * @param {number} target
   */
  neighbours(target) {
    const { site, parent, end, size } = this.tree;
    const { functions, siteFunc } = this.profile.names;
    const [callers, callees] = [0, 1].map(() => ({
      weights: new Weights(functions.length),
      countedUntil: new Int32Array(functions.length),
    }));
    const count = (/** @type {typeof callers} */ side, /** @type {number} */ other, /** @type {number} */ node) => {
      if (other < 0 || node < side.countedUntil[other]) return;
      this.addTo(node, end[node], side.weights, other);
      side.countedUntil[other] = end[node];
    };
    const isTarget = Uint8Array.from(siteFunc, (func) => Number(func === target));
    /** @type {number[]} */
    const called = [];
    for (let node = 1; node < size; node++) {
      if (!isTarget[site[node]]) continue;
      count(callers, siteFunc[site[parent[node]]], node);
      for (let child = node + 1; child < end[node]; child = end[child]) called.push(child);
    }
    // In the tree's order, a call comes before those that it holds.
    for (const child of Int32Array.from(called).sort()) count(callees, siteFunc[site[child]], child);
    return { callers: callers.weights, callees: callees.weights };
  }

  /**
   * The nodes of the chosen functions that lie below no other such node.
   * @param {(func: number) => unknown} isChosen
   */
  outermostNodes(isChosen) {
    const { site, end, size } = this.tree;
    const chosenSites = Uint8Array.from(this.profile.names.siteFunc, (func) => Number(func >= 0 && !!isChosen(func)));
    const nodes = [];
    for (let node = 1; node < size; node = chosenSites[site[node]] ? end[node] : node + 1) {
      if (chosenSites[site[node]]) nodes.push(node);
    }
    return nodes;
  }
}
