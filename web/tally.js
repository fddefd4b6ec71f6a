// The samples that pass the filters, added up over the tree.

/** @import {Profile, Tree} from "./profile.js" */

/**
 * @typedef {object} Filter
 * @property {number} series
 * @property {Set<number> | null} threads
 * @property {[number, number] | null} range The first time step, and the one after the last.
 */

/** For each of some things: samples, their cost in the event's unit, and in a comparison their squared periods. */
export class Weights {
  /** @param {number} size */
  constructor(size) {
    this.samples = new Float64Array(size);
    this.cost = new Float64Array(size);
    this.squares = new Float64Array(size);
  }

  /**
   * @param {number} index
   * @param {{samples: Float64Array, cost: Float64Array, squares: Float64Array}} source
   * @param {number} from
   */
  add(index, source, from) {
    this.samples[index] += source.samples[from];
    this.cost[index] += source.cost[from];
    this.squares[index] += source.squares[from];
  }

  /** @param {number} index */
  at(index) {
    return { samples: this.samples[index], cost: this.cost[index], squares: this.squares[index] };
  }
}

export class Tally {
  /**
   * @param {Profile} profile
   * @param {Tree} tree
   * @param {Filter} filter
   */
  constructor(profile, tree, { series, threads, range }) {
    this.tree = tree;
    this.functionCount = profile.names.length;
    this.self = new Weights(tree.size);
    this.total = new Weights(tree.size);
    /** The range does not narrow this. */
    this.timeline = new Weights(profile.steps);

    const { entries } = profile;
    for (let entry = 0; entry < entries.node.length; entry++) {
      if (entries.series[entry] !== series || (threads && !threads.has(entries.thread[entry]))) continue;
      const step = entries.step[entry];
      this.timeline.add(step, entries, entry);
      if (!range || (step >= range[0] && step < range[1]))
        this.self.add(tree.home[entries.node[entry]], entries, entry);
    }
    this.total.samples.set(this.self.samples);
    this.total.cost.set(this.self.cost);
    this.total.squares.set(this.self.squares);
    for (let node = tree.size - 1; node > 0; node--) this.total.add(tree.parent[node], this.total, node);
    this.whole = this.total.at(0);
  }

  /** A recursive function counts once per sample. */
  byFunction() {
    const { func, end, size } = this.tree;
    const self = new Weights(this.functionCount);
    const total = new Weights(this.functionCount);
    const countedUntil = new Int32Array(this.functionCount);
    for (let node = 1; node < size; node++) {
      self.add(func[node], this.self, node);
      if (node < countedUntil[func[node]]) continue;
      total.add(func[node], this.total, node);
      countedUntil[func[node]] = end[node];
    }
    return { self, total };
  }

  /**
   * By function, the samples in which it calls `target`, and in which `target` calls it.
   * @param {number} target
   */
  neighbours(target) {
    const { func, parent, end, size } = this.tree;
    const [callers, callees] = [0, 1].map(() => ({
      weights: new Weights(this.functionCount),
      countedUntil: new Int32Array(this.functionCount),
    }));
    const count = (/** @type {typeof callers} */ side, /** @type {number} */ other, /** @type {number} */ node) => {
      if (other < 0 || node < side.countedUntil[other]) return;
      side.weights.add(other, this.total, node);
      side.countedUntil[other] = end[node];
    };
    for (let node = 1; node < size; node++) {
      if (func[node] === target) count(callers, func[parent[node]], node);
      if (func[parent[node]] === target) count(callees, func[node], node);
    }
    return { callers: callers.weights, callees: callees.weights };
  }

  /**
   * The cost of the samples that have any of these functions in their stack.
   * @param {boolean[]} matches
   */
  matchedCost(matches) {
    const { func, end, size } = this.tree;
    let cost = 0;
    for (let node = 1; node < size; node = matches[func[node]] ? end[node] : node + 1) {
      if (matches[func[node]]) cost += this.total.cost[node];
    }
    return cost;
  }
}
