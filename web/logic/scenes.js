// The rows of frames that the main picture shows in each mode, with how each looks and what a click on it does.

import { Course, chartRows } from "./chart.js";
import { focusedFunction } from "./choices.js";
import { binaryRow, boxFacts, bundleFacts, momentAddress, momentFacts, rangeAround, titleOf } from "./facts.js";
import { KINDS, NO_FUNCTION } from "./names.js";
import { RUNNING, STATES } from "./profile.js";
import { countText, spanText, timeText } from "./text.js";
import { layOut, zoomSteps } from "./zoom.js";

/** @import {State} from "./address.js" */
/** @import {Stretch} from "./chart.js" */
/** @import {Facts} from "./facts.js" */
/** @import {Graph, View} from "./view.js" */
/** @import {Placed} from "./zoom.js" */

/**
 * @typedef {object} Frame
 * @property {number} x
 * @property {number} width
 * @property {number} func
 * @property {{label: string, ownName: string}} name
 * @property {string} color
 * @property {() => Facts} facts
 * @property {() => Partial<State>} onChoose
 * @property {boolean} [isFaint] It lies on the way to the zoomed frame, and is not to scale.
 * @property {boolean} [isBundle]
 * @property {boolean} [isFocus]
 * @property {number} [change] See `Measure.change`.
 * @property {number} [matchedBeyond] The part of its width that leads to matches.
 *
 * @typedef {object} Scene
 * @property {Frame[][]} rows
 * @property {number} anchor The row to have in sight.
 * @property {boolean} [isCentred] Whether what lies above that row matters as much as what lies below.
 * @property {string} emptiness What to say if there is nothing to show.
 */

const NO_SAMPLES = "No samples here";

/** @param {string} label */
function plainName(label) {
  return { label, ownName: label };
}

/**
 * The graphs that a mode shows.
 * @param {View} view
 * @returns {Graph[]}
 */
export function graphsOf(view) {
  if (view.mode === "graph" || view.mode === "inverted") {
    return [view.graph(view.mode === "inverted", NO_FUNCTION, "zoom")];
  }
  const func = view.mode === "focus" ? focusedFunction(view) : NO_FUNCTION;
  return func === NO_FUNCTION ? [] : [view.graph(false, func, "zoom"), view.graph(true, func, "callers")];
}

/**
 * @param {View} view
 * @param {Graph} graph
 * @param {Placed} placed
 * @returns {Frame}
 */
function boxFrame(view, { key, boxes, finder, zoom }, { x, width, boxes: neighbours }) {
  const { measure } = view.counts;
  const { names, isDiff } = view.profile;
  const [box] = neighbours;
  const matched = neighbours.reduce((sum, each) => sum + (finder?.costIn(each) ?? 0), 0);
  const cost = neighbours.reduce((sum, each) => sum + each.cost, 0);
  const frame = { x, width, matchedBeyond: matched > 0 ? Math.min(1, matched / cost) : 0 };
  const zoomIn = () => (box.parent ? { [key]: zoomSteps(boxes, neighbours) } : { zoom: [], callers: [] });
  if (neighbours.length > 1) {
    const name = plainName(`${countText(neighbours.length)} more`);
    const facts = () => bundleFacts(boxes, neighbours, measure);
    return { ...frame, func: NO_FUNCTION, name, color: "plain", isBundle: true, facts, onChoose: zoomIn };
  }
  return {
    ...frame,
    func: box.func,
    name: names.functions[box.func] ?? plainName("all"),
    color: (!isDiff && KINDS[box.kind]) || "plain",
    isFocus: box === boxes.root && box.func !== NO_FUNCTION,
    isFaint: box.depth < zoom.box.depth + Number(zoom.bundle !== null),
    change: isDiff ? measure.change(boxes.weigh(box)).strength : 0,
    facts: () => boxFacts(boxes, box, measure),
    onChoose: () => ({ ...zoomIn(), ...(box.func !== NO_FUNCTION && { function: names.spell(box.func) }) }),
  };
}

/**
 * With a focus, the function's callers rise above it.
 * @param {View} view
 * @param {number} width
 * @returns {Scene}
 */
function flameScene(view, width) {
  const graphs = graphsOf(view);
  if (!graphs[0]?.boxes.root.cost) return { rows: [], anchor: 0, emptiness: NO_SAMPLES };
  const [below, above = []] = graphs.map((graph) =>
    layOut(graph.boxes, graph.zoom, width).map((row) => row.map((placed) => boxFrame(view, graph, placed))),
  );
  const callers = above.slice(1).reverse();
  const depth = graphs[0].zoom.box.depth || -(graphs[1]?.zoom.box.depth ?? 0);
  return { rows: [...callers, ...below], anchor: callers.length + depth, isCentred: graphs.length > 1, emptiness: "" };
}

/**
 * @param {View} view
 * @param {Stretch} stretch
 * @returns {Omit<Frame, "x" | "width">}
 */
function stretchFrame(view, { start, end, entry, site }) {
  const { names, entries } = view.profile;
  const range = () => rangeAround(view, start, end);
  const lasted = ["Lasted", `about ${timeText(end - start)}, from ${spanText([Math.max(start, 0), end])}`];
  if (site >= 0) {
    const [func, kind] = [names.siteFunc[site], names.siteKind[site]];
    return {
      func,
      name: names.functions[func],
      color: KINDS[kind],
      facts: () => ({ ...titleOf(names, func), rows: [lasted, binaryRow(names, func, kind)] }),
      onChoose: () => ({ range: range(), function: names.spell(func) }),
    };
  }
  const state = STATES[entries.state[entry]];
  const isWait = entries.state[entry] !== RUNNING && !entries.isMany[entry];
  const title = entries.isMany[entry] ? `Short waits, ${state}` : "Running";
  return {
    func: NO_FUNCTION,
    name: plainName([state, view.profile.data.strings[entries.kind[entry]]].filter(Boolean).join(": ")),
    color: state,
    facts: () => (isWait ? momentFacts(view, entry) : { title, rows: [lasted] }),
    onChoose: () => (isWait ? { moment: momentAddress(view, entry) } : { range: range() }),
  };
}

/**
 * @param {View} view
 * @param {number} width
 * @returns {Scene}
 */
function chartScene(view, width) {
  const { profile, lane, window, series } = view;
  const course = view.keep(
    "course",
    [lane, series],
    () => new Course(profile, lane ? view.threads.rowsOf(series, lane) : [0, 0]),
  );
  const chart = chartRows(profile, view.tree, course, window, width);
  const toX = (/** @type {number} */ time) => Math.max(0, Math.min(1, (time - window[0]) / (window[1] - window[0])));
  const rows = chart.map((row) =>
    row.map((stretch) => {
      const [left, right] = [toX(stretch.start) * width, toX(stretch.end) * width];
      return { ...stretchFrame(view, stretch), x: left, width: right - left };
    }),
  );
  const shown = profile.series[series].isWall ? rows : rows.slice(1);
  return { rows: chart[0].length > 0 ? shown : [], anchor: 0, emptiness: NO_SAMPLES };
}

/**
 * @param {View} view
 * @param {number} width
 */
export function sceneOf(view, width) {
  return view.mode === "chart" ? chartScene(view, width) : flameScene(view, width);
}

/**
 * The boxes that next and previous visit, and which of them has the zoom. A mode without boxes leads to the graph's.
 * @param {View} view
 */
export function matchPlaces(view) {
  const shown = graphsOf(view);
  const graphs = shown.length > 0 ? shown : [view.graph(false, NO_FUNCTION, "zoom")];
  const places = graphs.flatMap((graph) => (graph.finder?.places() ?? []).map((box) => ({ graph, box })));
  const current = places.findIndex(({ graph, box }) => shown.length > 0 && box === graph.zoom.box);
  const changeTo = (/** @type {(typeof places)[0]} */ { graph, box }) => ({
    ...{ zoom: [], callers: [], [graph.key]: zoomSteps(graph.boxes, [box]) },
    function: view.profile.names.spell(box.func),
    view: shown.length > 0 ? view.state.view : "",
  });
  return { places, current, changeTo };
}
