// The flame graph's boxes. A box finds its children when it is first drawn, so the work follows what is on screen.

import { NO_FUNCTION, isInlined } from "./names.js";
import { Weights } from "./tally.js";

/** @import {Tally, Weight} from "./tally.js" */

/** One function at one place in the graph. It merges the tree's nodes for that function's lines. */
export class Box {
  cost = 0;
  /** @type {number[]} */
  nodes = [];
  /**
   * For each node, the one whose weight it carries: itself, or on the way to callers the node that the way began at.
   * @type {number[]}
   */
  origins = [];
  /** @type {Box[] | null} */
  children = null;
  /** @type {Weight[] | null} */
  weights = null;

  /**
   * @param {Box | null} parent
   * @param {number} func
   * @param {number} kind
   */
  constructor(parent, func, kind) {
    this.parent = parent;
    this.func = func;
    this.kind = kind;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** The boxes from the root down to this one. */
  path() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }
}

export class BoxTree {
  /**
   * @param {Tally[]} tallies One, or before and after.
   * @param {Tally} shown The one that gives the widths.
   * @param {object} growth
   * @param {boolean} growth.toCallers Whether a box's children are its callers.
   * @param {number} growth.rootFunction Without one, the root holds all stacks.
   */
  constructor(tallies, shown, { toCallers, rootFunction }) {
    this.names = shown.profile.names;
    this.tree = shown.tree;
    this.tallies = tallies;
    this.shown = shown;
    this.toCallers = toCallers;
    /** Then each stack starts at its sampled function, and boxes weigh the own cost of that. */
    this.isInverted = toCallers && rootFunction === NO_FUNCTION;

    this.root = new Box(null, rootFunction, this.names.functions[rootFunction]?.kind ?? -1);
    this.root.nodes = rootFunction === NO_FUNCTION ? [0] : shown.outermostNodes((func) => func === rootFunction);
    this.root.origins = this.root.nodes;
    for (const node of this.root.nodes) this.root.cost += shown.cost(node, this.tree.end[node]);
  }

  /**
   * The end of the nodes whose weight an origin carries.
   * @param {number} origin
   */
  stopOf(origin) {
    return this.isInverted && origin > 0 ? origin + 1 : this.tree.end[origin];
  }

  /**
   * Callees are in the order of their names, so that a box keeps its place from one profile to the next. Callers come
   * widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const { functions, siteFunc, siteKind } = this.names;
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.forEachStep(box, (node, origin) => {
      const stop = this.stopOf(origin);
      if (!this.tallies[0].hasSamples(origin, stop) && !this.tallies[1]?.hasSamples(origin, stop)) return;
      const site = this.tree.site[node];
      const key = siteFunc[site] * 2 + Number(isInlined(siteKind[site]));
      let child = found.get(key);
      if (!child) found.set(key, (child = new Box(box, siteFunc[site], siteKind[site])));
      child.nodes.push(node);
      child.origins.push(origin);
      child.cost += this.shown.cost(origin, stop);
    });
    box.children = [...found.values()].filter((child) => child.cost > 0);
    return box.children.sort((left, right) => {
      if (this.toCallers && left.cost !== right.cost) return right.cost - left.cost;
      const [leftName, rightName] = [functions[left.func].name, functions[right.func].name];
      if (leftName === rightName) return left.func - right.func || left.kind - right.kind;
      return leftName < rightName ? -1 : 1;
    });
  }

  /**
   * @param {Box} box
   * @param {(node: number, origin: number) => void} visit Gets the nodes one level further from the root.
   */
  forEachStep(box, visit) {
    const { parent, end, size } = this.tree;
    if (!this.toCallers) {
      for (const node of box.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
      }
    } else if (this.isInverted && box === this.root) {
      for (let node = 1; node < size; node++) visit(node, node);
    } else {
      box.nodes.forEach((node, index) => {
        if (parent[node] > 0) visit(parent[node], box.origins[index]);
      });
    }
  }

  /**
   * For each tally, the samples that make the box's width.
   * @param {Box} box
   */
  weigh(box) {
    return (box.weights ??= this.addUp(box, (origin) => this.stopOf(origin)));
  }

  /**
   * For each tally, the samples taken in the box's own code. It is for a box on the way to callees.
   * @param {Box} box
   */
  weighSelf(box) {
    return this.addUp(box, (origin) => origin + 1);
  }

  /**
   * @param {Box} box
   * @param {(origin: number) => number} stopOf
   */
  addUp(box, stopOf) {
    const sums = new Weights(this.tallies.length);
    return this.tallies.map((tally, side) => {
      for (const origin of box.origins) tally.addTo(origin, stopOf(origin), sums, side);
      return sums.at(side);
    });
  }

  /**
   * The source lines in a box and their costs, heaviest first.
   * @param {Box} box
   */
  linesOf(box) {
    /** @type {Map<number, number>} */
    const sites = new Map();
    box.origins.forEach((origin, index) => {
      const site = this.tree.site[box.nodes[index]];
      sites.set(site, (sites.get(site) ?? 0) + this.shown.cost(origin, this.stopOf(origin)));
    });
    const lines = Array.from(sites, ([site, cost]) => ({ line: this.names.sourceLine(site), cost }));
    return lines.filter(({ line, cost }) => line && cost > 0).sort((left, right) => right.cost - left.cost);
  }
}
