// The menu that hides, merges and folds frames.

import { byId, element } from "./dom.js";

/** @import {Context} from "../main.js" */

/** Each box, the key of the address that it sets, and its value where that is not the default. */
const SWITCHES = /** @type {const} */ ([
  { id: "inlines", key: "inlines", value: "off", isDefault: true, summary: "no inlines" },
  { id: "recursion", key: "recursion", value: "fold", isDefault: false, summary: "folded" },
  { id: "own-code", key: "code", value: "own", isDefault: false, summary: "own code" },
]);

/** @param {string} id */
function checkbox(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

export class ShapeMenu {
  /** @param {Context} context */
  constructor({ view, navigation }) {
    this.view = view;
    for (const { id, key, value, isDefault } of SWITCHES) {
      checkbox(id).onchange = () => navigation.go({ [key]: checkbox(id).checked === isDefault ? "" : value });
    }
    this.choosers = [...view.profile.names.binarySites.keys()].sort().map((binary) => {
      const select = document.createElement("select");
      select.append(new Option("Show", ""), new Option("Merge", "merge"), new Option("Hide", "hide"));
      select.autocomplete = "off";
      select.onchange = () => {
        const listed = (/** @type {"hide" | "merge"} */ key) => [
          ...view.state[key].filter((other) => other !== binary),
          ...(select.value === key ? [binary] : []),
        ];
        navigation.go({ hide: listed("hide"), merge: listed("merge") });
      };
      byId("binaries").append(element("label", "", select, element("span", "", binary)));
      return { binary, select };
    });

    const menu = /** @type {HTMLDetailsElement} */ (byId("shape"));
    addEventListener("pointerdown", ({ target }) => (menu.open &&= target instanceof Node && menu.contains(target)));
    menu.onkeydown = (event) => {
      if (event.key !== "Escape" || !menu.open) return;
      event.stopPropagation();
      menu.open = false;
      byId("shape-summary").focus();
    };
  }

  show() {
    const { state } = this.view;
    for (const { id, key, value, isDefault } of SWITCHES) checkbox(id).checked = (state[key] !== value) === isDefault;
    for (const { binary, select } of this.choosers) {
      select.value = state.hide.includes(binary) ? "hide" : state.merge.includes(binary) ? "merge" : "";
    }
    const changes = [
      ...SWITCHES.filter(({ key, value }) => state[key] === value).map(({ summary }) => summary),
      ...state.hide.map((binary) => `${binary} hidden`),
      ...state.merge.map((binary) => `${binary} merged`),
    ];
    const summary = byId("shape-summary");
    summary.textContent = summary.title = changes.length > 0 ? `Frames: ${changes.join(", ")}` : "Frames";
    summary.classList.toggle("active", changes.length > 0);
  }
}
