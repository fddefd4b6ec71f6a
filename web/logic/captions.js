// The sentences around the pictures: what is shown, what is left out, and what the address asked for in vain.

import { NO_FUNCTION } from "./names.js";
import { graphsOf } from "./scenes.js";
import { countText, counted, shareText, timeText } from "./text.js";

/** @import {Profile} from "./profile.js" */
/** @import {View} from "./view.js" */

/** @param {View} view */
export function summaryOf({ profile, series, counts: { measure } }) {
  const { wholes } = measure;
  const costs = `${wholes.map(({ cost }) => measure.text(cost)).join(" → ")} ${profile.series[series]?.name ?? ""}`;
  if (!profile.isDiff) return `${costs} · ${counted(wholes[0].samples, "sample")}`;
  const samples = `${countText(wholes[0].samples)} → ${counted(wholes[1].samples, "sample")}`;
  return [costs, measure.rules.byShare ? "" : measure.describeChange(wholes), samples].filter(Boolean).join(" · ");
}

/**
 * Empty unless the export had filters.
 * @param {Profile} profile
 * @param {number} series
 */
export function partialNotice({ data, entries, series: all }, series) {
  if (data.filters.length === 0) return "";
  const { rows = [0, 0], hasPeriods, hiddenCost, hiddenSamples } = all[series] ?? {};
  const hidden = (hasPeriods ? hiddenCost : hiddenSamples) ?? 0;
  const kept = entries.cost.subarray(...rows).reduce((sum, cost) => sum + cost, 0);
  const share = hidden > 0 ? ` That is ${shareText(kept, kept + hidden)} of the event.` : "";
  return `Only a part of the recording: ${data.filters.join(", ")}.${share} Shares here are of that part.`;
}

/**
 * @param {View} view
 * @returns {string[]}
 */
export function noticesOf(view) {
  const { state, profile } = view;
  const { names } = profile;
  const lacks = (/** @type {string} */ noun, /** @type {string} */ name) => `This recording has no ${noun} "${name}".`;
  const notices = [view.search.problem];
  if (state.event && !view.seriesAddresses.includes(state.event)) notices.push(lacks("event", state.event));
  if (!view.threadChoice) notices.push(`${lacks("thread", state.thread)} All threads are shown.`);
  if (view.threadChoice && /\/\d/.test(state.thread) && view.threadChoice.address !== state.thread) {
    notices.push(`${lacks("thread", state.thread)} It shows ${view.threadChoice.label}.`);
  }
  if (view.range && view.range[0] >= profile.duration) notices.push("The range lies after the end of the recording.");
  if (state.range && !view.range) notices.push(`The range "${state.range}" is not two times in seconds, as in 1.5,2.`);
  if (state.moment && view.moment < 0) notices.push(lacks("sample or wait at", state.moment));
  for (const name of new Set([state.function, state.focus])) {
    if (name && view.functionNamed(name) === NO_FUNCTION) notices.push(lacks("function", name));
  }
  for (const binary of [...state.hide, ...state.merge]) {
    if (!names.binarySites.has(binary)) notices.push(lacks("binary", binary));
  }
  for (const { zoom } of graphsOf(view)) {
    const shown = zoom.box.parent ? `it stops at ${names.functions[zoom.box.func].label}` : "everything is shown";
    if (zoom.missing) notices.push(`The zoom's ${zoom.missing} has no samples in this view, so ${shown}.`);
  }
  const step = profile.data.timeStep ?? 0;
  const [from, to] = view.window;
  if (step > 1000 && view.range && to - from < 50 * step) {
    notices.push(`Samples' times are rounded to ${timeText(step)}. For exact ones, export a shorter part with --time.`);
  }
  return notices.filter(Boolean);
}
