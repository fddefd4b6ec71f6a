// The words around the graph: the recording, the choices, the legend and the tooltip.

import { byId, definitions, element, withSwatch } from "./dom.js";
import { shareText, timeText } from "./measure.js";
import { KINDS } from "./profile.js";

/** @import {Box, BoxTree} from "./boxes.js" */
/** @import {Measure} from "./measure.js" */
/** @import {Profile} from "./profile.js" */

const SIDES = ["Before", "After"];

/** @param {number} kind */
function kindName(kind) {
  return KINDS[kind] === "jit" ? "JIT" : KINDS[kind];
}

/** @param {Profile} profile */
export function showRecordings({ about: { recordings }, isDiff }) {
  const titles = recordings.map(({ command, source }) => {
    const program = command.includes("--") ? command.slice(command.indexOf("--") + 1).join(" ") : "";
    return (!isDiff && program) || source;
  });
  document.title = `${titles.join(" → ")} · scorch`;
  byId("title").textContent = titles.join(" → ");

  const lists = recordings.map((recording, side) =>
    definitions([
      [isDiff ? SIDES[side] : "Recording", recording.source],
      ["Command", recording.command.join(" ")],
      ["Host", [recording.host, recording.kernel, recording.cpu].filter(Boolean).join(" · ")],
      ["Duration", recording.duration ? timeText(recording.duration) : ""],
      ["Health", recording.findings.length === 0 ? "No problem found" : ""],
      ...recording.findings.map((finding) => ["Warning", finding]),
    ]),
  );
  byId("recordings").replaceChildren(...lists);

  const warnings = recordings.flatMap((recording) => recording.findings).length;
  const button = byId("health");
  button.textContent = warnings > 0 ? `Details · ${warnings} warning${warnings === 1 ? "" : "s"}` : "Details";
  button.classList.toggle("warning", warnings > 0);
  button.onclick = () => {
    byId("about").hidden = !byId("about").hidden;
    button.ariaExpanded = String(!byId("about").hidden);
  };
}

/** @param {Profile} profile */
export function showLegend({ isDiff }) {
  const items = isDiff
    ? Object.entries({ more: "more", less: "less", plain: "within noise (~)" })
    : KINDS.map((color, kind) => [color, kindName(kind)]);
  byId("legend").replaceChildren(...items.map(([color, text]) => withSwatch(element("span", "", text), color)));
}

/** @param {Profile} profile */
export function seriesLabels({ about, isDiff, seriesSamples }) {
  return about.series.map(({ name }, index) => {
    if (isDiff) return `Widths: ${SIDES[index].toLowerCase()}`;
    return seriesSamples[index] > 0 ? name : `${name} (no samples)`;
  });
}

/**
 * All threads, then by name, busiest first. A name that several share also stands for all of them.
 * @param {Profile} profile
 * @returns {{label: string, threads: Set<number> | null}[]}
 */
export function threadChoices({ about: { threads }, entries }) {
  const samples = threads.map(() => 0);
  entries.thread.forEach((thread, entry) => (samples[thread] += entries.samples[entry]));
  const busiest = [...threads.keys()]
    .filter((id) => samples[id] > 0)
    .sort((left, right) => samples[right] - samples[left]);
  /** @type {Map<string, Set<number>>} */
  const byName = new Map();
  for (const id of busiest) byName.set(threads[id].name, (byName.get(threads[id].name) ?? new Set()).add(id));

  const choices = [...byName].flatMap(([name, ids]) => {
    const single = [...ids].map((id) => ({
      label: threads[id].tid < 0 ? name : `${name} (${threads[id].tid})`,
      threads: new Set([id]),
    }));
    return ids.size > 1 ? [{ label: `${name}: ${ids.size} threads`, threads: ids }, ...single] : single;
  });
  return [{ label: "All threads", threads: null }, ...choices];
}

/**
 * @param {BoxTree} boxes
 * @param {Box} box
 * @param {Measure} measure
 */
function boxFacts(boxes, box, measure) {
  const { isDiff, binaries } = boxes.profile;
  const totals = boxes.weigh(box);
  const facts = totals.map((total, side) => [
    isDiff ? SIDES[side] : "Total",
    measure.describe(total, measure.wholes[side]),
  ]);
  if (isDiff) facts.push(["Change", measure.describeChange(totals)]);
  if (!box.parent) return facts;
  if (!boxes.inverted) {
    const selves = boxes.weigh(box, true);
    facts.push([
      isDiff ? "Self change" : "Self",
      isDiff ? measure.describeChange(selves) : measure.describe(selves[0], measure.wholes[0]),
    ]);
  }
  const lines = boxes.linesOf(box);
  const texts = lines
    .slice(0, 3)
    .map(([line, cost]) => (lines.length > 1 ? `${line} (${shareText(cost, box.cost)})` : line));
  return [
    ...facts,
    ...texts.map((text, index) => [index === 0 ? "Source" : "", text]),
    ["Binary", `${binaries[box.func]} · ${kindName(box.kind)}`],
  ];
}

export class Tooltip {
  /** @type {Box | undefined} */
  box;

  hide() {
    this.box = undefined;
    byId("tooltip").hidden = true;
    byId("status").textContent = "Click a frame to zoom. Drag on the timeline to choose a range.";
    if (byId("timeline").hidden) byId("status").textContent = "Click a frame to zoom.";
  }

  /**
   * @param {BoxTree} boxes
   * @param {Box} box
   * @param {Measure} measure
   * @param {{x: number, y: number}} near
   */
  show(boxes, box, measure, { x, y }) {
    const tooltip = byId("tooltip");
    if (box !== this.box) {
      this.box = box;
      const name = boxes.profile.names[box.func] ?? "all";
      const facts = boxFacts(boxes, box, measure);
      tooltip.replaceChildren(element("strong", "", name), definitions(facts));
      byId("status").textContent = `${name}: ${facts[boxes.profile.isDiff ? 2 : 0][1]}`;
    }
    tooltip.hidden = false;
    // Measured at the left edge, where the window does not squeeze it.
    tooltip.style.left = "0";
    const { offsetWidth, offsetHeight } = tooltip;
    tooltip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - offsetWidth - 8))}px`;
    tooltip.style.top = `${y + 18 + offsetHeight < innerHeight ? y + 18 : y - offsetHeight - 14}px`;
  }
}
