// The function that the page is about, and how the address changes when the user chooses another, or another picture.

import { functionTable } from "./columns.js";
import { NO_FUNCTION } from "./names.js";

/** @import {State} from "./address.js" */
/** @import {View} from "./view.js" */

/**
 * The chosen function. Until there is one, it is that of the focus, or else the first in the table that the picture can
 * show.
 * @param {View} view
 */
export function currentFunction(view) {
  const named = [view.chosenFunction, view.functionNamed(view.state.focus)].find((func) => func !== NO_FUNCTION);
  if (named !== undefined) return named;
  const { rows } = functionTable(view);
  return (view.mode === "source" ? functionsWithSource(view) : []).at(0) ?? rows[0] ?? NO_FUNCTION;
}

/**
 * In the order of the table.
 * @param {View} view
 */
export function functionsWithSource(view) {
  const listed = new Set(view.profile.data.listings?.map(({ func }) => func));
  return functionTable(view).rows.filter((func) => listed.has(func));
}

/** @param {View} view */
export function focusedFunction(view) {
  const named = view.functionNamed(view.state.focus);
  return named !== NO_FUNCTION ? named : currentFunction(view);
}

/**
 * @param {View} view
 * @param {string} mode
 * @returns {Partial<State>}
 */
export function toMode(view, mode, func = currentFunction(view)) {
  const focus = mode === "focus" && func !== NO_FUNCTION ? view.profile.names.spell(func) : "";
  // A zoom belongs to one graph. The chart and the source have none, and leave that of the flame graph alone.
  const keepsZoom = [mode, view.mode].every((each) => ["graph", "chart", "source"].includes(each));
  return { view: mode === "graph" ? "" : mode, focus, ...(!keepsZoom && { zoom: [], callers: [] }) };
}

/**
 * Chooses a function, and takes the focus along.
 * @param {View} view
 * @param {number} func
 * @returns {Partial<State>}
 */
export function toFunction(view, func) {
  const movesFocus = view.mode === "focus" && func !== focusedFunction(view);
  return { function: view.profile.names.spell(func), ...(movesFocus && toMode(view, "focus", func)) };
}
