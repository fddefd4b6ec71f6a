// Rows of functions, for the table and for the side panel.

import { KINDS } from "../logic/names.js";
import { shareText } from "../logic/text.js";
import { element, functionLabel, withSwatch } from "./dom.js";

/** @import {Column} from "../logic/columns.js" */
/** @import {Profile} from "../logic/profile.js" */

/** @param {Column} column */
export function classOf({ style, needs }) {
  return needs ? `${style} ${needs}` : style;
}

/**
 * @param {Profile} profile
 * @param {Column} column
 * @param {number} func
 */
function cellOf({ names, isDiff }, column, func) {
  if (column.style === "name") {
    const label = functionLabel(names.functions[func]);
    return element("td", "name", isDiff ? label : withSwatch(label, KINDS[names.functions[func].kind]));
  }
  const cell = element("td", classOf(column), column.text(func));
  if (column.style === "binary") cell.title = column.text(func);
  if (column.whole) {
    cell.classList.add("meter");
    cell.style.setProperty("--share", shareText(Number(column.value(func)), column.whole));
  }
  return cell;
}

/**
 * Tab stops at the first row only, and the arrows go on from there.
 * @param {Profile} profile
 * @param {number[]} functions
 * @param {Column[]} columns
 * @param {(func: number) => void} onChoose
 */
export function functionRows(profile, functions, columns, onChoose) {
  return functions.map((func, index) => {
    const row = element("tr", "", ...columns.map((column) => cellOf(profile, column, func)));
    row.tabIndex = index === 0 ? 0 : -1;
    row.onclick = () => onChoose(func);
    row.onkeydown = (event) => {
      if (event.key === "Enter") onChoose(func);
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      const next = event.key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling;
      if (next instanceof HTMLElement) next.focus();
    };
    return row;
  });
}
