// The flame graph's boxes. A box finds its children when it is first drawn, so the work follows what is on screen.

import { INLINED } from "./profile.js";

/** @import {Profile} from "./profile.js" */
/** @import {Tally} from "./tally.js" */

/** One function at one place in the graph. It merges the tree's nodes for that function's lines. */
export class Box {
  /**
   * @param {Box | null} parent
   * @param {number} func -1 for the root.
   * @param {number} kind
   */
  constructor(parent, func, kind) {
    this.parent = parent;
    this.func = func;
    this.kind = kind;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.cost = 0;
    /** @type {number[]} */
    this.nodes = [];
    /**
     * For each node, the one whose weight it carries: itself, or in an inverted graph the stack's leaf.
     * @type {number[]}
     */
    this.origins = [];
    /** @type {Box[] | null} */
    this.children = null;
  }

  /** Tells siblings apart, and stays the same under other filters. */
  get key() {
    return this.func * 2 + (this.kind === INLINED ? 1 : 0);
  }

  /** The keys from below the root down to this box. */
  path() {
    const keys = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) keys.push(box.key);
    return keys.reverse();
  }
}

export class BoxTree {
  /**
   * @param {Profile} profile
   * @param {Tally[]} tallies One, or before and after.
   * @param {Tally} shown The one that gives the widths.
   * @param {boolean} inverted
   */
  constructor(profile, tallies, shown, inverted) {
    this.profile = profile;
    this.tree = shown.tree;
    this.tallies = tallies;
    this.inverted = inverted;
    this.weights = tallies.map((tally) => (inverted ? tally.self : tally.total));
    this.widths = this.weights[tallies.indexOf(shown)].cost;
    this.root = new Box(null, -1, -1);
    this.root.cost = shown.whole.cost;
    this.root.nodes = [0];
  }

  /**
   * In the order of their names, so that a box keeps its place from one profile to the next; inverted, widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const { func, site } = this.tree;
    const { names, sites } = this.profile;
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.forEachStep(box, (node, origin) => {
      if (!this.weights.some((weights) => weights.samples[origin] > 0)) return;
      const kind = sites.kind[site[node]];
      const key = func[node] * 2 + (kind === INLINED ? 1 : 0);
      let child = found.get(key);
      if (!child) found.set(key, (child = new Box(box, func[node], kind)));
      child.nodes.push(node);
      child.origins.push(origin);
      child.cost += this.widths[origin];
    });
    box.children = [...found.values()].filter((child) => child.cost > 0);
    return box.children.sort((left, right) => {
      if (this.inverted && left.cost !== right.cost) return right.cost - left.cost;
      if (names[left.func] === names[right.func]) return left.key - right.key;
      return names[left.func] < names[right.func] ? -1 : 1;
    });
  }

  /**
   * @param {Box} box
   * @param {(node: number, origin: number) => void} visit Gets the nodes one level further from the root.
   */
  forEachStep(box, visit) {
    const { parent, end, size } = this.tree;
    if (!this.inverted) {
      for (const node of box.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
      }
    } else if (box === this.root) {
      for (let node = 1; node < size; node++) visit(node, node);
    } else {
      box.nodes.forEach((node, index) => {
        if (parent[node] > 0) visit(parent[node], box.origins[index]);
      });
    }
  }

  /**
   * The box at `path`, or the last one on the way that still has samples.
   * @param {number[]} path
   */
  find(path) {
    let box = this.root;
    for (const key of path) {
      const child = this.childrenOf(box).find((candidate) => candidate.key === key);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * For each tally, all the box's samples, or only those taken in its own code.
   * @param {Box} box
   */
  weigh(box, selfOnly = false) {
    return this.tallies.map((tally, index) => {
      if (box === this.root) return tally.whole;
      const weights = selfOnly ? tally.self : this.weights[index];
      const sum = { samples: 0, cost: 0, squares: 0 };
      for (const origin of box.origins) {
        sum.samples += weights.samples[origin];
        sum.cost += weights.cost[origin];
        sum.squares += weights.squares[origin];
      }
      return sum;
    });
  }

  /**
   * The source lines in a box and their costs, heaviest first.
   * @param {Box} box
   */
  linesOf(box) {
    /** @type {Map<string, number>} */
    const lines = new Map();
    box.origins.forEach((origin, index) => {
      const line = this.profile.sourceLine(this.tree.site[box.nodes[index]]);
      if (line && this.widths[origin] > 0) lines.set(line, (lines.get(line) ?? 0) + this.widths[origin]);
    });
    return [...lines].sort((left, right) => right[1] - left[1]);
  }
}
