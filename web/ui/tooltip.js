// The tooltip, and the status line that repeats its first fact.

import { byId, definitions, element } from "./dom.js";

/** @import {Facts} from "../logic/facts.js" */

export class Tooltip {
  #box = byId("tooltip");
  /** What the status line says while nothing is pointed at. */
  hint = "";

  hide() {
    this.#box.hidden = true;
    byId("status").textContent = this.hint;
  }

  /** @param {Facts} facts */
  fill({ title, wholeName, rows }) {
    this.#box.replaceChildren(element("strong", "", title), definitions(rows));
    if (wholeName) this.#box.append(element("p", "", wholeName));
    byId("status").textContent = rows.length > 0 ? `${title}: ${rows[0][1]}` : title;
  }

  /** @param {{clientX: number, clientY: number}} near */
  place({ clientX: x, clientY: y }) {
    const { style } = this.#box;
    this.#box.hidden = false;
    // Measured at the left edge, where the window does not squeeze it.
    style.left = "0";
    const { offsetWidth, offsetHeight } = this.#box;
    style.left = `${Math.max(0, Math.min(x + 14, innerWidth - offsetWidth - 8))}px`;
    style.top = `${y + 18 + offsetHeight < innerHeight ? y + 18 : Math.max(0, y - offsetHeight - 14)}px`;
  }
}
