// The table of functions. It holds a part of its rows at a time.

import { toFunction } from "../logic/choices.js";
import { functionTable } from "../logic/columns.js";
import { countText } from "../logic/text.js";
import { button, byId, element } from "./dom.js";
import { classOf, functionRows } from "./function_rows.js";

/** @import {Column} from "../logic/columns.js" */
/** @import {Context} from "../main.js" */

const ROWS_AT_A_TIME = 100;

export class FunctionTable {
  frame = byId("functions");
  head = /** @type {HTMLElement} */ (this.frame.querySelector("thead"));
  body = /** @type {HTMLElement} */ (this.frame.querySelector("tbody"));
  /** @type {ReturnType<typeof functionTable> | null} */
  table = null;
  /** The ranks of the rows that are there. */
  first = 0;
  stop = 0;
  chosen = -1;

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    byId("earlier").onclick = () => this.list(0, ROWS_AT_A_TIME);
    byId("more").onclick = () => this.list(this.first, this.stop + Math.max(ROWS_AT_A_TIME, this.stop - this.first));
  }

  show() {
    const { view } = this.context;
    const table = functionTable(view);
    const isNew = table !== this.table;
    const hasNewChoice = view.chosenFunction !== this.chosen;
    const isResorted = isNew && table.columns === this.table?.columns;
    this.table = table;
    this.chosen = view.chosenFunction;
    if (isNew) {
      this.showHeadings();
      this.list(0, ROWS_AT_A_TIME);
      this.frame.scrollTop = 0;
    }
    const rank = table.rows.indexOf(this.chosen);
    if (rank >= 0 && hasNewChoice && !isResorted) this.goToRow(rank);
    this.markChosen();
  }

  showHeadings() {
    const focused = [...this.head.querySelectorAll("button")].findIndex((each) => each === document.activeElement);
    this.head.replaceChildren(element("tr", "", ...(this.table?.columns ?? []).map((column) => this.heading(column))));
    this.head.querySelectorAll("button")[focused]?.focus();
  }

  /** @param {Column} column */
  heading(column) {
    const { view, navigation } = this.context;
    const isSorted = column === this.table?.sorted;
    const sort = isSorted && !view.state.sort.startsWith("-") ? `-${column.title}` : column.title;
    const cell = element(
      "th",
      classOf(column),
      button(column.title, () => navigation.go({ sort }), column.hint),
    );
    if (isSorted) cell.ariaSort = this.table?.descending ? "descending" : "ascending";
    return cell;
  }

  /**
   * @param {number} first
   * @param {number} stop
   */
  list(first, stop) {
    const { view, navigation } = this.context;
    const { rows = [], columns = [] } = this.table ?? {};
    this.first = first;
    this.stop = Math.min(stop, rows.length);
    const choose = (/** @type {number} */ func) => navigation.go(toFunction(view, func));
    this.body.replaceChildren(...functionRows(view.profile, rows.slice(first, stop), columns, choose));
    byId("earlier").hidden = first === 0;
    byId("earlier").textContent = `To the top (${countText(first)} above)`;
    byId("more").hidden = this.stop === rows.length;
    byId("more").textContent = `Show more (${countText(rows.length - this.stop)} left)`;
    this.markChosen();
  }

  /** @param {number} rank */
  goToRow(rank) {
    const first = rank < ROWS_AT_A_TIME ? 0 : rank - ROWS_AT_A_TIME / 2;
    if (rank < this.first || rank >= this.stop) this.list(first, first + ROWS_AT_A_TIME);
    const row = this.body.children[rank - this.first].getBoundingClientRect();
    const { top, bottom } = this.frame.getBoundingClientRect();
    // Only the table scrolls: on a narrow screen, the page must stay where the user is.
    if (row.top < top + this.head.offsetHeight || row.bottom > bottom)
      this.frame.scrollTop += row.top - (top + bottom) / 2;
  }

  markChosen() {
    [...this.body.children].forEach((row, index) => {
      row.ariaCurrent = String(this.table?.rows[this.first + index] === this.chosen);
    });
  }
}
