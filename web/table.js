// The table of functions, and the callers and callees of the chosen one.

import { byId, element, withSwatch } from "./dom.js";
import { countText, shareText } from "./measure.js";
import { KINDS } from "./profile.js";

/** @import {Measure} from "./measure.js" */
/** @import {Profile} from "./profile.js" */
/** @import {Tally, Weights} from "./tally.js" */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {"number" | "name" | "binary"} style
 * @property {(func: number) => number | string} value What it sorts by.
 * @property {(func: number) => string} text
 * @property {number} [whole] Gives each cell a bar.
 */

const ROWS_AT_A_TIME = 100;

/**
 * @param {string} title
 * @param {Float64Array} values
 * @param {(value: number) => string} format
 * @param {number} [whole]
 * @returns {Column}
 */
function numberColumn(title, values, format, whole) {
  return { title, style: "number", value: (func) => values[func], text: (func) => format(values[func]), whole };
}

/**
 * @param {string} title
 * @param {Weights[]} sides
 * @param {Measure} measure
 * @returns {Column}
 */
function changeColumn(title, sides, measure) {
  const change = (/** @type {number} */ func) => measure.change(sides.map((side) => side.at(func)));
  const text = (/** @type {number} */ func) => {
    const { delta, strength } = change(func);
    return (strength === 0 && delta !== 0 ? "~ " : "") + measure.deltaText(delta);
  };
  return { title, style: "number", value: (func) => Math.abs(change(func).delta), text };
}

/**
 * @param {{self: Weights, total: Weights}[]} sides
 * @param {Measure} measure
 */
function numberColumns(sides, measure) {
  const cost = (/** @type {number} */ value) => measure.text(value);
  const selves = sides.map((side) => side.self);
  const totals = sides.map((side) => side.total);
  if (sides.length === 2) {
    return [
      changeColumn("Δ self", selves, measure),
      numberColumn("Before", selves[0].cost, cost),
      numberColumn("After", selves[1].cost, cost),
      changeColumn("Δ total", totals, measure),
    ];
  }
  const whole = measure.wholes[0].cost;
  const share = (/** @type {number} */ value) => shareText(value, whole);
  return [
    numberColumn("Self %", selves[0].cost, share, whole),
    numberColumn("Self", selves[0].cost, cost),
    numberColumn("Samples", selves[0].samples, countText),
    numberColumn("Total %", totals[0].cost, share, whole),
    numberColumn("Total", totals[0].cost, cost),
  ];
}

export class FunctionTable {
  head = /** @type {HTMLElement} */ (document.querySelector("#functions thead"));
  body = /** @type {HTMLElement} */ (document.querySelector("#functions tbody"));
  /** @type {Column[]} */
  columns = [];
  /** @type {number[]} */
  sampled = [];
  /** @type {number[]} */
  listed = [];
  /** @type {boolean[] | null} */
  matches = null;
  /** @type {Tally | null} */
  tally = null;
  order = { column: 0, descending: true };
  chosen = -1;

  /**
   * @param {Profile} profile
   * @param {(func: number) => void} onChoose
   */
  constructor(profile, onChoose) {
    this.profile = profile;
    this.onChoose = onChoose;
    byId("more").onclick = () => this.addRows();
  }

  /**
   * @param {Tally[]} tallies
   * @param {Tally} shown
   * @param {Measure} measure
   */
  show(tallies, shown, measure) {
    const { names, labels, binaries } = this.profile;
    const sides = tallies.map((tally) => tally.byFunction());
    this.tally = shown;
    this.columns = [
      ...numberColumns(sides, measure),
      { title: "Function", style: "name", value: (func) => names[func], text: (func) => labels[func] },
      { title: "Binary", style: "binary", value: (func) => binaries[func], text: (func) => binaries[func] },
    ];
    this.sampled = [...names.keys()].filter((func) => sides.some((side) => side.total.samples[func] > 0));
    this.head.replaceChildren(element("tr", "", ...this.columns.map((column, index) => this.heading(column, index))));
    this.list();
    this.showNeighbours();
  }

  /**
   * @param {Column} column
   * @param {number} index
   */
  heading({ title, style }, index) {
    const button = element("button", "", title);
    button.onclick = () => {
      const descending = index === this.order.column ? !this.order.descending : style === "number";
      this.order = { column: index, descending };
      this.list();
    };
    return element("th", style, button);
  }

  list() {
    const { column, descending } = this.order;
    this.head.querySelectorAll("th").forEach((cell, index) => {
      const direction = descending ? "descending" : "ascending";
      cell.ariaSort = index === column ? direction : null;
    });
    const rows = this.sampled
      .filter((func) => this.matches?.[func] ?? true)
      .map((func) => ({ func, value: this.columns[column].value(func) }));
    rows.sort(
      (left, right) => (Number(left.value > right.value) - Number(left.value < right.value)) * (descending ? -1 : 1),
    );
    this.listed = rows.map(({ func }) => func);
    this.body.replaceChildren();
    this.addRows();
  }

  addRows() {
    const first = this.body.children.length;
    this.body.append(...this.rowsFor(this.listed.slice(first, first + ROWS_AT_A_TIME), this.columns, first === 0));
    const left = this.listed.length - this.body.children.length;
    byId("more").hidden = left === 0;
    byId("more").textContent = `Show more (${countText(left)} left)`;
  }

  /**
   * Tab stops at the first row only, and the arrows go on from there.
   * @param {number[]} functions
   * @param {Column[]} columns
   */
  rowsFor(functions, columns, startsTable = true) {
    return functions.map((func, index) => {
      const row = element("tr", "", ...columns.map((column) => this.cell(column, func)));
      row.tabIndex = startsTable && index === 0 ? 0 : -1;
      row.ariaCurrent = String(func === this.chosen);
      row.onclick = () => this.choose(func);
      row.onkeydown = (event) => {
        if (event.key === "Enter") this.choose(func);
        if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
        event.preventDefault();
        const next = event.key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling;
        if (next instanceof HTMLElement) next.focus();
      };
      return row;
    });
  }

  /**
   * @param {Column} column
   * @param {number} func
   */
  cell({ style, text, value, whole }, func) {
    const cell = element("td", style, text(func));
    if (style !== "number") cell.title = String(value(func));
    if (style === "name" && !this.profile.isDiff) withSwatch(cell, KINDS[this.profile.kinds[func]]);
    if (whole) {
      cell.classList.add("meter");
      cell.style.setProperty("--share", shareText(Number(value(func)), whole));
    }
    return cell;
  }

  /** @param {number} func */
  choose(func) {
    this.chosen = func;
    [...this.body.children].forEach((row, index) => (row.ariaCurrent = String(this.listed[index] === func)));
    const hadFocus = byId("neighbours").contains(document.activeElement);
    this.showNeighbours();
    if (hadFocus) byId("neighbours").querySelector("tr")?.focus();
    this.onChoose(func);
  }

  /** Until a function is chosen, those of the first row. */
  showNeighbours() {
    const func = this.chosen >= 0 ? this.chosen : this.listed[0];
    if (!this.tally || func === undefined) return byId("neighbours").replaceChildren();
    const { callers, callees } = this.tally.neighbours(func);
    const heading = element("h2", "", this.profile.labels[func]);
    heading.title = this.profile.names[func];
    byId("neighbours").replaceChildren(
      heading,
      element("h3", "", "Called by"),
      this.neighbourTable(callers),
      element("h3", "", "Calls"),
      this.neighbourTable(callees),
    );
  }

  /** @param {Weights} weights */
  neighbourTable({ cost, samples }) {
    const whole = this.tally?.whole.cost ?? 0;
    const functions = this.sampled.filter((func) => samples[func] > 0).sort((left, right) => cost[right] - cost[left]);
    if (functions.length === 0) return element("p", "", "None");
    const columns = [
      numberColumn("", cost, (value) => shareText(value, whole), whole),
      ...this.columns.filter((column) => column.style === "name"),
    ];
    const body = element("tbody", "", ...this.rowsFor(functions.slice(0, ROWS_AT_A_TIME), columns));
    const left = functions.length - ROWS_AT_A_TIME;
    return element(
      "div",
      "",
      element("table", "", body),
      left > 0 ? element("p", "", `and ${countText(left)} more`) : "",
    );
  }
}
