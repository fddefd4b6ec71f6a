// The columns of the table of functions, and the order of its rows.

import { metricText, metricValue } from "./metrics.js";
import { selfByFunction } from "./tally.js";
import { countText, shareText } from "./text.js";

/** @import {Measure} from "./measure.js" */
/** @import {Weights} from "./tally.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Column
 * @property {string} title It also names the column in the address.
 * @property {"number" | "name" | "binary"} style
 * @property {(func: number) => number | string} value What it sorts by.
 * @property {(func: number) => string} text
 * @property {string} [hint]
 * @property {number} [whole] Gives each cell a bar.
 * @property {"medium" | "wide"} [needs] A narrower table leaves it out.
 */

/**
 * @param {string} title
 * @param {Float64Array} values
 * @param {(value: number) => string} format
 * @param {Column["needs"]} [needs]
 * @returns {Column}
 */
function numberColumn(title, values, format, needs) {
  return { title, style: "number", value: (func) => values[func], text: (func) => format(values[func]), needs };
}

/**
 * The share of the whole, or in a comparison the change.
 * @param {"Self" | "Total" | ""} what
 * @param {Weights[]} sides
 * @param {Measure} measure
 * @returns {Column}
 */
export function mainColumn(what, sides, measure) {
  const hint = what === "Self" ? "In the function's own code" : "With all that it calls";
  if (sides.length === 1) {
    const whole = measure.wholes[0].cost;
    return {
      ...numberColumn(`${what} %`, sides[0].cost, (cost) => shareText(cost, whole)),
      hint,
      whole,
    };
  }
  const weightsOf = (/** @type {number} */ func) => sides.map((side) => side.at(func));
  return {
    title: `Δ ${what.toLowerCase()}`,
    style: "number",
    value: (func) => Math.abs(measure.change(weightsOf(func)).delta),
    text: (func) => measure.changeText(weightsOf(func)),
    hint,
  };
}

/**
 * @param {View} view
 * @param {"Self" | "Total"} what
 */
function costColumns({ sides, counts: { measure } }, what) {
  const weights = sides.map((side) => (what === "Self" ? side.self : side.total));
  const titles = weights.length === 1 ? [what] : [`${what} before`, `${what} after`];
  const costs = titles.map((title, side) =>
    numberColumn(title, weights[side].cost, (cost) => measure.text(cost), what === "Self" ? "medium" : "wide"),
  );
  const samples =
    weights.length === 1 && what === "Self" ? [numberColumn("Samples", weights[0].samples, countText, "wide")] : [];
  return [mainColumn(what, weights, measure), ...costs, ...samples];
}

/**
 * @param {View} view
 * @returns {Column[]}
 */
function metricColumns(view) {
  const metrics = view.profile.data.metrics ?? [];
  const used = new Set(metrics.flatMap(({ series }) => series.flat()));
  const selves = view.profile.series.map((_, series) =>
    used.has(series) ? selfByFunction(view.profile, view.tree, view.filterFor(series)) : null,
  );
  return metrics.map((metric) => {
    const amountsOf = (/** @type {number} */ func) =>
      metric.series.map((parts) => ({
        value: parts.reduce((sum, series) => sum + (selves[series]?.cost[func] ?? 0), 0),
        samples: parts.reduce((sum, series) => sum + (selves[series]?.samples[func] ?? 0), 0),
      }));
    const value = (/** @type {number} */ func) => metricValue(metric, amountsOf(func));
    return {
      title: metric.heading,
      style: "number",
      value: (func) => (Number.isFinite(value(func)) ? value(func) : -Infinity),
      text: (func) => metricText(metric, amountsOf(func)),
      hint: `${metric.formula}, in the function's own code. ~ marks a rough value.`,
    };
  });
}

/**
 * @param {View} view
 * @returns {Column}
 */
export function nameColumn({ profile: { names } }) {
  const { functions } = names;
  return {
    title: "Function",
    style: "name",
    value: (func) => functions[func].name,
    text: (func) => functions[func].label,
  };
}

/** @param {View} view */
function allColumns(view) {
  const binaryOf = (/** @type {number} */ func) => view.profile.names.functions[func].binary;
  /** @type {Column} */
  const binary = { title: "Binary", style: "binary", value: binaryOf, text: binaryOf, needs: "wide" };
  return [
    ...costColumns(view, "Self"),
    ...costColumns(view, "Total"),
    ...metricColumns(view),
    nameColumn(view),
    binary,
  ];
}

/**
 * @param {number | string} left
 * @param {number | string} right
 */
function compare(left, right) {
  return Number(left > right) - Number(left < right);
}

/**
 * In a profile of waits, nearly all rows tie at a self cost of 0, and whole chains at one total. The answer is then the
 * innermost of the program's own functions.
 * @param {View} view
 * @param {number[]} listed
 * @param {Column} column
 * @param {boolean} descending
 */
export function sortRows(view, listed, column, descending) {
  const { functions } = view.profile.names;
  const { total, firstNode } = view.sides[view.counts.tallies.indexOf(view.counts.shown)];
  const rows = listed.map((func) => ({ func, value: column.value(func) }));
  rows.sort(
    (left, right) =>
      compare(left.value, right.value) * (descending ? -1 : 1) ||
      Number(functions[right.func].isOwn) - Number(functions[left.func].isOwn) ||
      total.cost[right.func] - total.cost[left.func] ||
      firstNode[right.func] - firstNode[left.func] ||
      left.func - right.func,
  );
  return rows.map(({ func }) => func);
}

/**
 * The address has the title of the column to sort by, after a "-" for the reverse of its usual order.
 * @param {View} view
 */
export function functionTable(view) {
  const { sides, search, state } = view;
  const columns = view.keep("columns", [sides], () => allColumns(view));
  return view.keep("table", [columns, search, state.sort], () => {
    const sorted = columns.find(({ title }) => title === state.sort.replace(/^-/, "")) ?? columns[0];
    const descending = (sorted.style === "number") !== state.sort.startsWith("-");
    const listed = [...view.profile.names.functions.keys()].filter(
      (func) => sides.some(({ total }) => total.samples[func] > 0) && (search.matches?.[func] ?? true),
    );
    return { columns, sorted, descending, rows: sortRows(view, listed, sorted, descending) };
  });
}
