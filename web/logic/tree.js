// The stacks as a tree, as they were recorded or with frames hidden, merged and folded.

import { TRUNCATED, isInlined } from "./names.js";

/** @import {Names} from "./names.js" */

/**
 * Nodes are in depth-first order. Node 0 is the root, and the nodes below a node lie between it and its `end`.
 * Siblings may have the same function: boxes and tables add them up.
 * @typedef {object} Tree
 * @property {number} size
 * @property {Int32Array} site
 * @property {Int32Array} parent
 * @property {Int32Array} end
 * @property {Int32Array | null} home For each recorded node, the one here that gets its samples. Null if it is itself.
 * @property {Int32Array} [ranks] The first `Tally` of this tree leaves them here for the later ones.
 * @property {Int32Array} [shown] For each recorded site, the one that shows it, or -1. Absent if each shows itself.
 *
 * @typedef {object} Shape
 * @property {boolean} inlines
 * @property {boolean} foldsRecursion
 * @property {boolean} onlyOwnCode
 * @property {string[]} hidden Binaries. The cost of a hidden frame goes to its caller.
 * @property {string[]} merged Binaries, each of which becomes one function.
 */

const HIDDEN = -1;

/**
 * Takes both columns over. Row 0 is the root.
 * @param {Int32Array} climbs For each row, how many of the nodes that lead to the row before are not its callers.
 * @param {Int32Array} site
 * @param {number} rootSite
 * @returns {Tree}
 */
export function recordedTree(climbs, site, rootSite) {
  const size = site.length;
  // Each row's climb is read just before its parent is known.
  const parent = climbs;
  const end = new Int32Array(size);
  site[0] = rootSite;
  for (let node = 1; node < size; node++) {
    let open = node - 1;
    for (let climb = climbs[node]; climb > 0; climb--) {
      end[open] = node;
      open = parent[open];
    }
    parent[node] = open;
  }
  for (let open = size - 1; end[0] === 0; open = parent[open]) end[open] = size;
  return { size, site, parent, end, home: null };
}

/**
 * For each site, the one that shows it.
 * @param {Names} names
 * @param {Shape} shape
 */
function shownSites({ functions, siteFunc, siteKind, binarySites }, shape) {
  return Int32Array.from(siteFunc, (func, site) => {
    if (func < 0 || siteKind[site] === TRUNCATED) return site;
    const { binary, isOwn } = functions[func];
    if ((shape.onlyOwnCode && !isOwn) || shape.hidden.includes(binary)) return HIDDEN;
    if (shape.merged.includes(binary)) return binarySites.get(binary) ?? site;
    return !shape.inlines && isInlined(siteKind[site]) ? HIDDEN : site;
  });
}

/**
 * @param {number} size
 * @param {Int32Array} sites
 * @param {Int32Array} parents Each is below its node's own number.
 * @param {Int32Array} homes
 * @returns {Tree}
 */
function inDepthFirstOrder(size, sites, parents, homes) {
  const counts = new Int32Array(size).fill(1);
  for (let node = size - 1; node > 0; node--) counts[parents[node]] += counts[node];
  const [site, parent, end, place, nextChild] = [0, 1, 2, 3, 4].map(() => new Int32Array(size));
  for (let node = 0; node < size; node++) {
    const at = (place[node] = nextChild[parents[node]]);
    nextChild[parents[node]] += counts[node];
    nextChild[node] = at + 1;
    site[at] = sites[node];
    parent[at] = place[parents[node]];
    end[at] = at + counts[node];
  }
  return { size, site, parent, end, home: homes.map((node) => place[node]) };
}

/**
 * Folding recursion cuts each cycle out of a stack: main, a, b, a, c becomes main, a, c.
 * @param {Tree} recorded
 * @param {Names} names
 * @param {Shape} shape
 * @returns {Tree}
 */
export function reshape(recorded, names, shape) {
  const shown = shownSites(names, shape);
  if (!shape.foldsRecursion && shown.every((site, index) => site === index)) return recorded;

  const { siteFunc, siteKind } = names;
  const [site, parent] = [0, 1].map(() => new Int32Array(recorded.size + 1));
  let size = 0;
  const add = (/** @type {number} */ at, /** @type {number} */ above) => {
    site[size] = at;
    parent[size] = above;
    return size++;
  };
  const follow = (/** @type {number} */ recordedSite, /** @type {number} */ above) => {
    const at = shown[recordedSite];
    if (at === HIDDEN || (at !== recordedSite && at === site[above])) return above;
    for (let outer = above; shape.foldsRecursion && outer > 0; outer = parent[outer]) {
      if (siteFunc[site[outer]] !== siteFunc[at]) continue;
      // A sibling keeps the inner frame's own source line.
      return siteKind[site[outer]] === siteKind[at] ? add(at, parent[outer]) : outer;
    }
    return add(at, above);
  };

  const home = new Int32Array(recorded.size);
  add(names.rootSite, 0);
  for (let node = 1; node < recorded.size; node++)
    home[node] = follow(recorded.site[node], home[recorded.parent[node]]);
  const homeless = add(names.hiddenSite, 0);
  for (let node = 1; node < recorded.size; node++) home[node] ||= homeless;
  return { ...inDepthFirstOrder(size, site, parent, home), shown };
}

/**
 * The sites of a recorded node's stack, outermost first.
 * @param {Tree} tree
 * @param {number} recordedNode
 */
export function stackOf({ site, parent, home }, recordedNode) {
  const sites = [];
  for (let node = home ? home[recordedNode] : recordedNode; node > 0; node = parent[node]) sites.push(site[node]);
  return sites.reverse();
}
