// The search field, and the way from one match to the next.

import { graphsOf, matchPlaces } from "../logic/scenes.js";
import { MOST_PLACES } from "../logic/search.js";
import { shareText } from "../logic/text.js";
import { byId } from "./dom.js";

/** @import {Context} from "../main.js" */

export class SearchBox {
  field = /** @type {HTMLInputElement} */ (byId("search"));

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    const { field } = this;
    field.oninput = () => context.navigation.go({ search: field.value }, field);
    field.onkeydown = (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape") return;
      context.navigation.go({ search: "" });
      byId("graph").focus();
    };
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
  }

  /**
   * Zooms to another of the places that match.
   * @param {number} direction
   */
  step(direction) {
    const { view, navigation } = this.context;
    const { places, current, changeTo } = matchPlaces(view);
    const next = places.at(current < 0 ? Math.min(direction, 0) : (current + direction) % places.length);
    if (next) navigation.go(changeTo(next));
  }

  /** "2 of 17", while the zoom is on a match. */
  placeText() {
    const { view } = this.context;
    if (!graphsOf(view).some(({ finder, zoom }) => finder?.matches[zoom.box.func])) return "";
    const { places, current } = matchPlaces(view);
    return current < 0 ? "" : `${current + 1} of ${places.length}${places.length >= MOST_PLACES ? "+" : ""}`;
  }

  show() {
    const { state, search, matchedCost, counts } = this.context.view;
    if (this.field.value !== state.search) this.field.value = state.search;
    this.field.ariaInvalid = String(Boolean(search.problem));
    const share = `${shareText(matchedCost, counts.shown.whole.cost)} matched`;
    const text = `${share} · ${this.placeText() || counts.measure.text(matchedCost)}`;
    byId("matched").textContent = byId("matched").title = search.matches ? text : "";
    for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", matchedCost === 0);
  }
}
