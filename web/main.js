// The page's state, and the wiring between its parts.

import { BoxTree } from "./boxes.js";
import { Tooltip, seriesLabels, showLegend, showRecordings, threadChoices } from "./captions.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { Measure, countText, shareText } from "./measure.js";
import { Profile, Tree } from "./profile.js";
import { FunctionTable } from "./table.js";
import { Tally } from "./tally.js";
import { Timeline } from "./timeline.js";

/**
 * What back and forward move between. It lives in the browser's history, so the browser's own buttons work too.
 * @typedef {{path: number[], inverted: boolean, index: number}} Place
 */

/**
 * A query matches as plain text, since names are full of brackets, or as a regular expression. Capitals make it
 * sensitive to case.
 * @param {string} query
 * @param {string[]} names
 */
function matchNames(query, names) {
  const anyCase = query === query.toLowerCase();
  const plain = names.map((name) => (anyCase ? name.toLowerCase() : name).includes(query));
  if (plain.includes(true)) return plain;
  try {
    const pattern = new RegExp(query, anyCase ? "i" : "");
    return names.map((name) => pattern.test(name));
  } catch {
    return plain;
  }
}

/**
 * @param {string} id
 * @param {string[]} labels
 * @param {number} chosen
 */
function fillSelect(id, labels, chosen) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  for (const label of labels) select.add(new Option(label));
  select.selectedIndex = chosen;
  select.hidden = labels.length === 0;
  return select;
}

class Page {
  /** @type {Place} */
  place = history.state ?? { path: [], inverted: false, index: 0 };
  lastIndex = this.place.index;
  inlines = true;
  search = /** @type {HTMLInputElement} */ (byId("search"));
  tooltip = new Tooltip();
  refreshIsDue = false;

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.tree = new Tree(profile, this.inlines);
    this.threadChoices = profile.isDiff ? [] : threadChoices(profile);
    this.thread = fillSelect(
      "thread",
      this.threadChoices.map(({ label }) => label),
      0,
    );
    const firstSampled = Math.max(0, profile.seriesSamples.findIndex(Boolean));
    this.series = fillSelect("series", seriesLabels(profile), profile.isDiff ? 1 : firstSampled);
    this.timeline = new Timeline(profile.about.timeStep, () => this.refreshSoon());
    this.timeline.canvas.hidden = profile.steps < 2;
    this.graph = new Graph(
      (box) => {
        this.go({ path: box.path() });
        if (box.parent) this.table.choose(box.func);
      },
      (box, x, y) => (box ? this.tooltip.show(this.boxes, box, this.counts.measure, { x, y }) : this.tooltip.hide()),
    );
    /** @type {FunctionTable} */
    this.table = new FunctionTable(profile, (func) => {
      this.graph.chosenFunction = func;
      this.graph.draw();
    });
    this.counts = this.count();
    /** @type {BoxTree} */
    this.boxes = this.growBoxes();
    this.listen();
    this.show();
  }

  listen() {
    this.series.onchange = this.thread.onchange = () => this.refresh();
    this.search.oninput = () => this.showMatches();
    byId("back").onclick = () => history.back();
    byId("forward").onclick = () => history.forward();
    byId("reset").onclick = () => this.go({ path: [] });
    byId("invert").onclick = () => this.go({ path: [], inverted: !this.place.inverted });
    byId("range").onclick = () => this.timeline.choose(null);
    byId("inlines").onclick = () => {
      this.inlines = !this.inlines;
      byId("inlines").ariaPressed = String(this.inlines);
      this.tree = new Tree(this.profile, this.inlines);
      this.refresh();
    };
    byId("theme").onclick = () => this.setTheme(!document.documentElement.classList.contains("dark"));
    prefersDark.onchange = () => this.setTheme(prefersDark.matches);
    // Also comes when the window moves to a screen of another density.
    window.onresize = () => this.redraw();
    window.onpopstate = (event) => {
      this.place = event.state ?? { path: [], inverted: false, index: 0 };
      this.showPlace();
    };
    document.onkeydown = (event) => this.press(event);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.target === this.search) {
      if (event.key === "Enter" || event.key === "Escape") this.graph.frame.focus();
      if (event.key !== "Escape") return;
      this.search.value = "";
      return this.showMatches();
    }
    if (event.target instanceof HTMLSelectElement || event.metaKey || (event.ctrlKey && !event.altKey)) return;
    const button = { "[": "back", "]": "forward", Escape: "reset", i: "invert" }[event.key];
    if (button) byId(button).click();
    if (event.key !== "/") return;
    event.preventDefault();
    this.search.focus();
    this.search.select();
  }

  /** @param {boolean} dark */
  setTheme(dark) {
    document.documentElement.classList.toggle("dark", dark);
    this.redraw();
  }

  redraw() {
    this.graph.draw();
    this.timeline.draw();
  }

  count() {
    const chosen = this.series.selectedIndex;
    const filter = {
      threads: this.threadChoices[this.thread.selectedIndex]?.threads ?? null,
      range: this.timeline.range,
    };
    const compared = this.profile.isDiff ? [0, 1] : [chosen];
    const tallies = compared.map((series) => new Tally(this.profile, this.tree, { ...filter, series }));
    const measure = new Measure(
      this.profile,
      chosen,
      tallies.map(({ whole }) => whole),
    );
    return { tallies, shown: tallies[compared.indexOf(chosen)], measure };
  }

  growBoxes() {
    return new BoxTree(this.profile, this.counts.tallies, this.counts.shown, this.place.inverted);
  }

  refresh() {
    this.counts = this.count();
    this.boxes = this.growBoxes();
    this.show();
  }

  /** A drag asks more often than the screen can show. */
  refreshSoon() {
    if (this.refreshIsDue) return;
    this.refreshIsDue = true;
    requestAnimationFrame(() => {
      this.refreshIsDue = false;
      this.refresh();
    });
  }

  show() {
    const { tallies, shown, measure } = this.counts;
    const costs = measure.wholes.map(({ cost }) => measure.text(cost)).join(" → ");
    const samples = measure.wholes.map((whole) => countText(whole.samples)).join(" → ");
    const event = this.profile.about.series[this.series.selectedIndex]?.name ?? "";
    byId("summary").textContent = `${costs} ${event} · ${samples} samples`;
    byId("range").hidden = !this.timeline.range;
    byId("range").textContent = `${this.timeline.rangeText()} ×`;
    this.timeline.costs = shown.timeline.cost;
    this.timeline.draw();
    this.table.show(tallies, shown, measure);
    this.showMatchedShare();
    this.showPlace();
  }

  /** @param {Partial<Place>} change */
  go(change) {
    const next = { ...this.place, ...change, index: this.place.index + 1 };
    if (next.inverted === this.place.inverted && String(next.path) === String(this.place.path)) return;
    this.place = next;
    this.lastIndex = next.index;
    history.pushState(next, "");
    this.showPlace();
  }

  showPlace() {
    const { path, inverted, index } = this.place;
    if (this.boxes.inverted !== inverted) this.boxes = this.growBoxes();
    byId("invert").ariaPressed = String(inverted);
    byId("back").toggleAttribute("disabled", index === 0);
    byId("forward").toggleAttribute("disabled", index >= this.lastIndex);
    byId("reset").toggleAttribute("disabled", path.length === 0);
    this.graph.show(this.boxes, this.boxes.find(path), this.counts.measure);
  }

  showMatches() {
    this.graph.matches = this.table.matches = this.search.value
      ? matchNames(this.search.value, this.profile.names)
      : null;
    this.graph.draw();
    this.table.list();
    this.table.showNeighbours();
    this.showMatchedShare();
  }

  showMatchedShare() {
    const { matches } = this.graph;
    const { shown, measure } = this.counts;
    const cost = matches ? shown.matchedCost(matches) : 0;
    byId("matched").textContent = matches ? `${shareText(cost, shown.whole.cost)} matched · ${measure.text(cost)}` : "";
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
document.documentElement.classList.toggle("dark", prefersDark.matches);
const loaded = new Profile(JSON.parse(byId("data").textContent ?? ""));
document.body.classList.toggle("diff", loaded.isDiff);
showRecordings(loaded);
showLegend(loaded);
new Page(loaded);
byId("graph").focus();
performance.mark("drawn");
