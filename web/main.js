// Starts the page, and shows each new address in all its parts.

import { noticesOf } from "./logic/captions.js";
import { Profile } from "./logic/profile.js";
import { View } from "./logic/view.js";
import { byId, element } from "./ui/dom.js";
import { FlamePicture } from "./ui/flame_picture.js";
import { Header } from "./ui/header.js";
import { LanePicture } from "./ui/lane_picture.js";
import { Navigation } from "./ui/navigation.js";
import { Panel } from "./ui/panel.js";
import { SearchBox } from "./ui/search_box.js";
import { ShapeMenu } from "./ui/shape_menu.js";
import { SourcePane } from "./ui/source_pane.js";
import { FunctionTable } from "./ui/table.js";
import { Timeline } from "./ui/timeline.js";
import { Toolbar } from "./ui/toolbar.js";
import { Tooltip } from "./ui/tooltip.js";

/** @typedef {{view: View, navigation: Navigation, tooltip: Tooltip}} Context What every part is given. */

/** In milliseconds. A profile that takes longer to count is counted only once a drag comes to rest. */
const LONGEST_FRAME = 40;
const REST = 150;

/** @param {string[]} notices */
function showNotices(notices) {
  byId("notice").hidden = notices.length === 0;
  byId("notice").replaceChildren(...notices.map((notice) => element("p", "", notice)));
}

class Page {
  /** Of the last showing that had to count. */
  countingTime = 0;
  /** @type {unknown} */
  counts;
  timer = 0;

  /** @param {Profile} profile */
  constructor(profile) {
    const navigation = new Navigation((isSliding) => (isSliding ? this.showSoon() : this.show()));
    /** @type {Context} */
    const context = { view: new View(profile, navigation.state), navigation, tooltip: new Tooltip() };
    this.context = context;
    /** The parts that show time can follow a drag, since they need no pass over the stacks. */
    this.timeParts = [new Timeline(context), new LanePicture(context)];
    this.picture = new FlamePicture(context);
    const header = new Header(context, () => [...this.timeParts, this.picture].forEach((part) => part.show()));
    // Those that may change the room for the pictures come first.
    this.parts = [
      ...[header, new Toolbar(context), new ShapeMenu(context), new SearchBox(context)],
      ...[...this.timeParts, this.picture, new SourcePane(context), new FunctionTable(context), new Panel(context)],
    ];
  }

  show() {
    const { view, navigation, tooltip } = this.context;
    const start = performance.now();
    clearTimeout(this.timer);
    view.state = navigation.state;
    tooltip.hide();
    for (const part of this.parts) part.show();
    showNotices(noticesOf(view));
    if (view.counts !== this.counts) this.countingTime = performance.now() - start;
    this.counts = view.counts;
  }

  /** A drag or a wheel asks more often than a large profile can be counted. */
  showSoon() {
    const { view, navigation } = this.context;
    view.state = navigation.state;
    for (const part of view.mode === "chart" ? [...this.timeParts, this.picture] : this.timeParts) part.show();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.show(), this.countingTime > LONGEST_FRAME ? REST : 0);
  }
}

try {
  const pieces = Array.from(byId("pieces").children, (piece) => piece.textContent ?? "");
  new Page(new Profile(JSON.parse(byId("data").textContent ?? ""), pieces)).show();
  performance.mark("drawn");
} catch (error) {
  showNotices([`The page cannot show its data. ${error}`]);
  throw error;
}
