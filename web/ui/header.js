// The title, the totals, the recording's details, the legend and the theme.

import { partialNotice, summaryOf } from "../logic/captions.js";
import { KINDS } from "../logic/names.js";
import { STATES } from "../logic/profile.js";
import { counted, timeText } from "../logic/text.js";
import { byId, definitions, element, withSwatch } from "./dom.js";

/** @import {Profile} from "../logic/profile.js" */
/** @import {View} from "../logic/view.js" */
/** @import {Context} from "../main.js" */

/** @param {Profile} profile */
function showDetails({ data: { title, recordings, warnings }, isDiff }) {
  document.title = `${title} · scorch`;
  byId("title").textContent = byId("title").title = title;
  const lists = recordings.map((recording, side) =>
    definitions([
      [isDiff ? ["Before", "After"][side] : "Recording", recording.source],
      ["Command", recording.command],
      ["Host", [recording.host, recording.kernel, recording.cpu].filter(Boolean).join(" · ")],
      ["Duration", recording.duration ? timeText(recording.duration) : ""],
    ]),
  );
  const health = warnings.length > 0 ? warnings.map((text) => ["Warning", text]) : [["Health", "No problem found"]];
  byId("recordings").replaceChildren(definitions(health), ...lists);

  const button = byId("health");
  if (warnings.length > 0) button.textContent = counted(warnings.length, "warning");
  button.classList.toggle("warning", warnings.length > 0);
  button.onclick = () => {
    byId("about").hidden = !byId("about").hidden;
    button.ariaExpanded = String(!byId("about").hidden);
  };
}

/**
 * Only the colours that this profile has.
 * @param {View} view
 */
function showLegend({ profile: { isDiff, names, data }, history }) {
  const present = new Set(names.siteKind.slice(0, data.sites.rows));
  const colors = [...KINDS.filter((_, kind) => present.has(kind)), ...(history.hasStates ? STATES : [])];
  const items = isDiff
    ? Object.entries({ more: "more", less: "less", plain: "within noise (~)" })
    : colors.map((color) => [color, color.replace("-", " ")]);
  byId("legend").replaceChildren(...items.map(([color, text]) => withSwatch(element("span", "", text), color)));
}

export class Header {
  /**
   * @param {Context} context
   * @param {() => void} onThemeChange
   */
  constructor({ view }, onThemeChange) {
    this.view = view;
    showDetails(view.profile);
    showLegend(view);

    const { classList } = document.documentElement;
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const setTheme = (/** @type {boolean} */ isDark) => {
      classList.toggle("dark", isDark);
      onThemeChange();
    };
    classList.toggle("dark", prefersDark.matches);
    prefersDark.onchange = () => setTheme(prefersDark.matches);
    byId("theme").onclick = () => setTheme(!classList.contains("dark"));
  }

  show() {
    const { view } = this;
    byId("summary").textContent = byId("summary").title = summaryOf(view);
    const partial = view.keep("partial", [view.series], () => partialNotice(view.profile, view.series));
    byId("partial").textContent = partial;
    byId("partial").hidden = !partial;
  }
}
