// Which functions a search finds, and where in the graph they are.

import { bisect } from "./packed_table.js";

/** @import {Box, BoxTree} from "./boxes.js" */
/** @import {Func} from "./names.js" */
/** @import {Tally} from "./tally.js" */

/** The most places that next and previous visit. */
export const MOST_PLACES = 200;

/**
 * A name as people copy or type it from the page: with any spelling of "<…>", or cut short.
 * @param {string} query
 */
function asPlainText(query) {
  return query.replace(/[<‹](…|\.\.\.)[>›]/g, "<…>").replace(/^…|…$/g, "");
}

/**
 * A query matches as plain text, since names are full of brackets, or else as a regular expression. Capitals make it
 * sensitive to case. Both the whole name and the label count.
 * @param {string} typed
 * @param {Func[]} functions
 * @returns {{matches: Uint8Array | null, problem: string}}
 */
export function matchFunctions(typed, functions) {
  const query = typed.trim();
  const text = asPlainText(query);
  if (!text) return { matches: null, problem: "" };
  const anyCase = query === query.toLowerCase();
  const matching = (/** @type {(name: string) => boolean} */ fits) =>
    Uint8Array.from(functions, ({ name, label }) => Number(fits(name) || (label !== name && fits(label))));

  const plain = matching((name) => (anyCase ? name.toLowerCase() : name).includes(text));
  if (plain.includes(1)) return { matches: plain, problem: "" };
  try {
    const pattern = new RegExp(query, anyCase ? "i" : "");
    return { matches: matching((name) => pattern.test(name)), problem: "" };
  } catch (error) {
    const reason = String(error).split(": ").at(-1);
    return { matches: plain, problem: `No name holds this text, and it is no regular expression: ${reason}.` };
  }
}

/**
 * The cost of the samples that have any match in their stack.
 * @param {Tally} tally
 * @param {Uint8Array} matches
 */
export function matchedCost(tally, matches) {
  const nodes = tally.outermostNodes((func) => matches[func]);
  return nodes.reduce((sum, node) => sum + tally.cost(node, tally.tree.end[node]), 0);
}

export class MatchFinder {
  /** @type {Map<Box, number>} */
  #costs = new Map();
  /** @type {Box[] | null} */
  #places = null;

  /**
   * @param {BoxTree} boxes
   * @param {Uint8Array} matches
   */
  constructor(boxes, matches) {
    this.boxes = boxes;
    this.matches = matches;
    const { site, parent, end, size } = boxes.tree;
    const matchedSites = Uint8Array.from(boxes.names.siteFunc, (func) => matches[func] ?? 0);
    /** For each node, the cost of the matches at and below it. On the way to callers: 1 if one is at or above it. */
    const found = (this.found = new Float32Array(size));
    if (boxes.toCallers) {
      for (let node = 1; node < size; node++) found[node] = matchedSites[site[node]] || found[parent[node]];
      return;
    }
    for (let node = size - 1; node > 0; node--) {
      if (matchedSites[site[node]]) found[node] = boxes.shown.cost(node, end[node]);
      if (found[node] > 0) found[parent[node]] += found[node];
    }
  }

  /**
   * The part of a box's cost that has a match in it, or further from the root.
   * @param {Box} box
   */
  costIn(box) {
    const { boxes, found } = this;
    let cost = this.#costs.get(box);
    if (cost !== undefined) return cost;
    if (boxes.isInverted && box === boxes.root) return matchedCost(boxes.shown, this.matches);
    cost = box.nodes.reduce((sum, node, index) => {
      const origin = box.origins[index];
      return sum + found[node] * (boxes.toCallers ? boxes.shown.cost(origin, boxes.stopOf(origin)) : 1);
    }, 0);
    this.#costs.set(box, cost);
    return cost;
  }

  /** The boxes that match, widest first. It opens only those that may hold the next. */
  places() {
    if (this.#places) return this.#places;
    this.#places = [];
    // In order of the cost in them, so that the most promising is last.
    const frontier = [this.boxes.root];
    for (let box; this.#places.length < MOST_PLACES && (box = frontier.pop());) {
      if (box.parent && this.matches[box.func] && box.func !== box.parent.func) this.#places.push(box);
      for (const child of this.boxes.childrenOf(box)) {
        const cost = this.costIn(child);
        const index = bisect(0, frontier.length, (other) => this.costIn(frontier[other]) > cost);
        if (cost > 0) frontier.splice(index, 0, child);
      }
    }
    return this.#places;
  }
}
