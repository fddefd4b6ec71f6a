// The side panel: the chosen sample or wait, and the chosen function with its callers and callees.

import { formatSeconds } from "../logic/address.js";
import { currentFunction, toFunction, toMode } from "../logic/choices.js";
import { mainColumn, nameColumn, sortRows } from "../logic/columns.js";
import { momentFacts, rangeAround, threadText } from "../logic/facts.js";
import { NO_FUNCTION } from "../logic/names.js";
import { countText } from "../logic/text.js";
import { stackOf } from "../logic/tree.js";
import { button, byId, definitions, element, functionLabel } from "./dom.js";
import { functionRows } from "./function_rows.js";

/** @import {Weights} from "../logic/tally.js" */
/** @import {Context} from "../main.js" */

const MOST_ROWS = 100;

export class Panel {
  /**
   * The functions that the panel has been led through by its own rows. The last is the one that it shows.
   * @type {number[]}
   */
  trail = [];
  /** @type {unknown[]} What the panel was last filled from. */
  shown = [];

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
  }

  show() {
    const { view } = this.context;
    const func = currentFunction(view);
    const inputs = [func, view.moment, view.counts];
    if (inputs.every((input, index) => input === this.shown[index])) return;
    this.shown = inputs;
    this.trail = this.trail.includes(func) ? this.trail.slice(0, this.trail.lastIndexOf(func) + 1) : [func];

    const hadFocus = byId("panel").contains(document.activeElement);
    byId("moment").replaceChildren(...(view.moment >= 0 ? this.momentParts(view.moment) : []));
    byId("neighbours").replaceChildren(...(func !== NO_FUNCTION ? this.functionParts(func) : []));
    byId("panel").scrollTop = 0;
    if (hadFocus)
      (byId("panel").querySelector("tr") ?? byId("panel").querySelector("button"))?.focus({ preventScroll: true });
  }

  /** @param {number} entry */
  momentParts(entry) {
    const { view, navigation } = this.context;
    const { title, rows } = momentFacts(view, entry);
    const [end, length] = [view.profile.entries.time[entry], view.profile.entries.length[entry]];
    const actions = [button("×", () => navigation.go({ moment: "" }), "Close")];
    if (length > 0) {
      actions.unshift(button("Zoom", () => navigation.go({ range: rangeAround(view, end - length, end) })));
      const times = [end - length, end].map((time) => formatSeconds(time + (view.profile.data.origin ?? 0)));
      rows.push(["For --time", times.join()]);
    }
    const parts = [element("h2", "", element("span", "label", title), ...actions), definitions(rows)];
    const waker = length > 0 ? view.moments.wakerOf(entry) : -1;
    if (waker >= 0) parts.push(element("h3", "", `Stack of ${threadText(view, waker)}`), this.stackTable(waker));
    return [...parts, element("h3", "", waker >= 0 ? "Stack that waited" : "Stack"), this.stackTable(entry)];
  }

  /**
   * Innermost first.
   * @param {number} entry
   */
  stackTable(entry) {
    const { view, navigation } = this.context;
    const { names, entries } = view.profile;
    const functions = stackOf(view.tree, entries.node[entry]).map((site) => names.siteFunc[site]);
    const choose = (/** @type {number} */ func) => navigation.go({ ...toFunction(view, func), moment: "" });
    const rows = functionRows(view.profile, functions.reverse().slice(0, MOST_ROWS), [nameColumn(view)], choose);
    return this.tableOf(rows, functions.length);
  }

  /** @param {number} func */
  functionParts(func) {
    const { view, navigation } = this.context;
    const { functions } = view.profile.names;
    const { tallies, measure } = view.counts;
    const previous = this.trail.at(-2);
    const heading = element("h2", "", functionLabel(functions[func]));
    if (previous !== undefined) {
      const goBack = () => navigation.go(toFunction(view, previous));
      heading.prepend(button("←", goBack, `Back to ${functions[previous].label}`));
    }
    if (view.sides.every(({ total }) => total.samples[func] === 0)) {
      return [heading, element("p", "", "It has no samples in this view. Widen the range, or choose other threads.")];
    }
    heading.append(
      button("Focus", () => navigation.go(toMode(view, "focus", func)), "All its callers and callees (f)"),
    );
    const neighbours = tallies.map((tally) => tally.neighbours(func));
    return [
      heading,
      definitions([
        ["Self", measure.describeAll(view.sides.map(({ self }) => self.at(func)))],
        ["Total", measure.describeAll(view.sides.map(({ total }) => total.at(func)))],
      ]),
      element("h3", "", "Called by"),
      this.neighbourTable(neighbours.map(({ callers }) => callers)) ?? element("p", "", "Nothing: it is outermost."),
      element("h3", "", "Calls"),
      this.neighbourTable(neighbours.map(({ callees }) => callees)) ?? element("p", "", "Nothing that was sampled."),
    ];
  }

  /** @param {Weights[]} sides */
  neighbourTable(sides) {
    const { view, navigation } = this.context;
    const column = mainColumn("", sides, view.counts.measure);
    const found = [...view.profile.names.functions.keys()].filter((func) => sides.some(({ samples }) => samples[func]));
    if (found.length === 0) return null;
    const choose = (/** @type {number} */ func) => {
      this.trail.push(func);
      navigation.go(toFunction(view, func));
    };
    const first = sortRows(view, found, column, true).slice(0, MOST_ROWS);
    return this.tableOf(functionRows(view.profile, first, [column, nameColumn(view)], choose), found.length);
  }

  /**
   * @param {HTMLElement[]} rows
   * @param {number} count Of which those are the first.
   */
  tableOf(rows, count) {
    const rest = count > rows.length ? element("p", "", `and ${countText(count - rows.length)} more`) : "";
    return element("div", "", element("table", "", element("tbody", "", ...rows)), rest);
  }
}
