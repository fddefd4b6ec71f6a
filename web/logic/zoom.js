// Which boxes get the full width, as the address spells it, and where the others then lie.

import { isInlined } from "./names.js";

/** @import {Box, BoxTree} from "./boxes.js" */

/**
 * @typedef {object} Zoom
 * @property {Box} box
 * @property {Box[] | null} bundle Neighbours among its children, which have the full width in its place.
 * @property {string} missing The first step of the address that has no samples here.
 *
 * @typedef {object} Placed
 * @property {number} x
 * @property {number} width
 * @property {Box[]} boxes One, or a bundle of neighbours that are too thin to be drawn each.
 */

const INLINED_MARK = " (inlined)";
const BUNDLE_MARK = " … ";
/** In pixels. */
const NARROWEST_BOX = 2;
/** A click on a bundle magnifies it at least this much. */
const BUNDLES_ACROSS = 6;

/**
 * @param {BoxTree} boxes
 * @param {Box} box
 */
function stepTo({ names }, box) {
  return names.spell(box.func) + (isInlined(box.kind) ? INLINED_MARK : "");
}

/**
 * The address of a box, or of a bundle.
 * @param {BoxTree} boxes
 * @param {Box[]} neighbours
 */
export function zoomSteps(boxes, neighbours) {
  const steps = neighbours[0].path().slice(1);
  const texts = steps.map((box) => stepTo(boxes, box));
  if (neighbours.length > 1) texts[texts.length - 1] += BUNDLE_MARK + stepTo(boxes, neighbours[neighbours.length - 1]);
  return texts;
}

/**
 * @param {BoxTree} boxes
 * @param {string} step
 */
function parseStep({ names }, step) {
  const wantsInlined = step.endsWith(INLINED_MARK);
  return { functions: names.find(wantsInlined ? step.slice(0, -INLINED_MARK.length) : step), wantsInlined };
}

/**
 * A step that a person typed may fit several children, and then means the widest.
 * @param {BoxTree} boxes
 * @param {Box} parent
 * @param {string} step
 */
function childAt(boxes, parent, step) {
  const { functions, wantsInlined } = parseStep(boxes, step);
  const fitting = boxes.childrenOf(parent).filter(({ func }) => functions.includes(func));
  fitting.sort((left, right) => right.cost - left.cost);
  return fitting.find(({ kind }) => isInlined(kind) === wantsInlined) ?? fitting.at(0);
}

/**
 * Where a step leads whose own frame the tree has hidden, merged or folded. Undefined for any other step.
 * @param {BoxTree} boxes
 * @param {Box} box
 * @param {string} step
 */
function pastReshapedFrame(boxes, box, step) {
  const { siteFunc, siteKind } = boxes.names;
  const { functions, wantsInlined } = parseStep(boxes, step);
  const site = siteFunc.findIndex((func, at) => functions.includes(func) && isInlined(siteKind[at]) === wantsInlined);
  const shown = boxes.tree.shown?.[site];
  if (shown === undefined) return undefined;
  if (shown < 0) return box;
  const isIt = (/** @type {Box} */ other) => other.func === siteFunc[shown];
  return box.path().reverse().find(isIt) ?? boxes.childrenOf(box).find(isIt);
}

/**
 * Follows the steps as far as they have samples.
 * @param {BoxTree} boxes
 * @param {string[]} steps
 * @returns {Zoom}
 */
export function findZoom(boxes, steps) {
  let box = boxes.root;
  for (const step of steps) {
    const child = childAt(boxes, box, step) ?? pastReshapedFrame(boxes, box, step);
    if (child) {
      box = child;
      continue;
    }
    const children = boxes.childrenOf(box);
    const ends = step.split(BUNDLE_MARK).map((end) => children.indexOf(childAt(boxes, box, end) ?? box));
    if (ends.length !== 2 || ends.includes(-1)) return { box, bundle: null, missing: step };
    return { box, bundle: children.slice(Math.min(...ends), Math.max(...ends) + 1), missing: "" };
  }
  return { box, bundle: null, missing: "" };
}

/**
 * @param {Box[]} children
 * @param {number} x
 * @param {number} scale Pixels for a unit of cost.
 * @param {number} widestBundle
 * @param {Placed[]} row
 */
function placeChildren(children, x, scale, widestBundle, row) {
  /** @type {Placed | null} */
  let bundle = null;
  for (const box of children) {
    const width = box.cost * scale;
    if (width < NARROWEST_BOX && bundle && bundle.width < widestBundle) {
      bundle.boxes.push(box);
      bundle.width += width;
    } else {
      row.push({ x, width, boxes: [box] });
      bundle = width < NARROWEST_BOX ? row[row.length - 1] : null;
    }
    x += width;
  }
}

/**
 * A row for each depth, from the root on. No cost is left without a place: thin boxes are bundled.
 * @param {BoxTree} boxes
 * @param {Zoom} zoom
 * @param {number} width
 */
export function layOut(boxes, { box: zoomed, bundle }, width) {
  /** @type {Placed[][]} */
  const rows = zoomed.path().map((box) => [{ x: 0, width, boxes: [box] }]);
  const scale = width / (bundle?.reduce((sum, { cost }) => sum + cost, 0) ?? zoomed.cost);
  for (let depth = zoomed.depth; depth < rows.length; depth++) {
    /** @type {Placed[]} */
    const row = [];
    for (const parent of rows[depth]) {
      if (parent.boxes.length > 1 || parent.width < NARROWEST_BOX) continue;
      const children = (depth === zoomed.depth && bundle) || boxes.childrenOf(parent.boxes[0]);
      placeChildren(children, parent.x, scale, width / BUNDLES_ACROSS, row);
    }
    if (row.length > 0) rows.push(row);
  }
  return rows;
}
