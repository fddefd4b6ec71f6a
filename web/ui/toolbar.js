// The choosers, the buttons of the modes, and the keys that work anywhere.

import { toMode } from "../logic/choices.js";
import { byId } from "./dom.js";

/** @import {View} from "../logic/view.js" */
/** @import {Context} from "../main.js" */

/** @type {Record<string, string>} */
const BUTTON_KEYS = {
  "[": "#back",
  "]": "#forward",
  Escape: "#reset",
  n: "#next",
  N: "#previous",
  g: "[data-mode=graph]",
  i: "[data-mode=inverted]",
  f: "[data-mode=focus]",
  t: "[data-mode=chart]",
  s: "[data-mode=source]",
};

/** @type {Record<string, string>} */
const HINTS = {
  graph: "Click a frame to zoom.",
  inverted: "The first row has the sampled functions, and their callers lie below.",
  focus: "Callers rise above the function, and callees hang below. A row of the table moves the focus.",
  chart: "Click a lane for its thread, and a frame to zoom to its time. Ctrl+wheel zooms.",
  source: "Choose a function in the table.",
};

/**
 * @param {string} id
 * @param {string[][]} choices A label and a value.
 * @param {(value: string) => void} onChoose
 */
function fillSelect(id, choices, onChoose) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  for (const [label, value] of choices) select.add(new Option(label, value));
  select.hidden = choices.length === 0;
  select.onchange = () => onChoose(select.value);
  return select;
}

/** @param {View} view */
function seriesChoices({ profile, seriesAddresses }) {
  return seriesAddresses.flatMap((address, series) => {
    if (profile.isDiff) return [[`Widths: ${address}`, address]];
    return profile.series[series].hasSamples || series === profile.data.openingSeries ? [[address, address]] : [];
  });
}

export class Toolbar {
  modes = /** @type {HTMLButtonElement[]} */ ([...document.querySelectorAll("[data-mode]")]);

  /** @param {Context} context */
  constructor(context) {
    const { view, navigation } = context;
    this.context = context;
    this.series = fillSelect("series", seriesChoices(view), (event) => navigation.go({ event, moment: "" }));
    const threads = view.profile.isDiff ? [] : view.threads.choices.map(({ label, address }) => [label, address]);
    this.thread = fillSelect("thread", threads, (thread) => navigation.go({ thread, moment: "" }));

    byId("back").onclick = () => navigation.travel(-1);
    byId("forward").onclick = () => navigation.travel(1);
    byId("reset").onclick = () => navigation.go(view.mode === "chart" ? { range: "" } : { zoom: [], callers: [] });
    byId("critical").hidden = view.history.path.end.length === 0;
    byId("critical").onclick = () => navigation.go({ path: view.state.path ? "" : "critical" });
    for (const button of this.modes) {
      const mode = button.dataset.mode ?? "";
      button.hidden = (mode === "chart" && view.profile.duration === 0) || (mode === "source" && view.profile.isDiff);
      button.onclick = () => navigation.go(toMode(view, mode === view.mode ? "graph" : mode));
    }
    document.onkeydown = (event) => this.press(event);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const isTyping = event.target instanceof HTMLSelectElement || event.target === byId("search");
    // AltGr, which some keyboards need for brackets, comes as Ctrl and Alt.
    if (isTyping || event.metaKey || event.ctrlKey !== event.altKey) return;
    const button = Object.hasOwn(BUTTON_KEYS, event.key) && document.querySelector(BUTTON_KEYS[event.key]);
    if (button instanceof HTMLElement && !button.hidden) button.click();
    if (event.key !== "/") return;
    event.preventDefault();
    /** @type {HTMLInputElement} */ (byId("search")).select();
    byId("search").focus();
  }

  show() {
    const { view, navigation, tooltip } = this.context;
    const { state, mode } = view;
    this.series.value = view.seriesAddresses[view.series];
    this.thread.value = view.threadChoice?.address ?? "";
    const isZoomed = mode === "chart" ? view.range : mode !== "source" && state.zoom.length + state.callers.length > 0;
    byId("back").toggleAttribute("disabled", !navigation.canGoBack);
    byId("forward").toggleAttribute("disabled", !navigation.canGoForward);
    byId("reset").toggleAttribute("disabled", !isZoomed);
    byId("critical").ariaPressed = String(Boolean(state.path));
    for (const button of this.modes) button.ariaPressed = String(button.dataset.mode === mode);
    document.body.dataset.picture = mode;
    tooltip.hint = HINTS[mode] + (view.profile.duration ? " Drag on the timeline to choose a range." : "");
    tooltip.hide();
  }
}
