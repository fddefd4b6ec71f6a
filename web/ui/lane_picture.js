// A lane for each thread, grouped by process, across the chosen range of time.

import { formatRange } from "../logic/address.js";
import { momentAddress, momentFacts } from "../logic/facts.js";
import { STATES } from "../logic/profile.js";
import { shareText, sizeText, timeText, withoutMiddle } from "../logic/text.js";
import { Scroller, watchSize } from "./canvas.js";
import { byId } from "./dom.js";
import { LanePainter } from "./lane_painter.js";
import { keyInTime, watchDrags, wheelInTime } from "./time_gestures.js";

/** @import {Facts} from "../logic/facts.js" */
/** @import {Span} from "../logic/profile.js" */
/** @import {Lane} from "../logic/threads.js" */
/** @import {View} from "../logic/view.js" */
/** @import {Context} from "../main.js" */
/** @import {LaneRow} from "./lane_painter.js" */

/** How far from a sample a click may be, in pixels. */
const REACH = 8;

/**
 * A build has many short processes of one thread. Each gets one row, with its command line in the room that it leaves.
 * @param {View} view
 * @returns {LaneRow[]}
 */
function listRows({ threads, history, profile }) {
  return threads.processes.flatMap((process) => {
    const [first, stop] = history.heapRowsOf(process.pid);
    const heap = stop > first ? [{ process, isHeap: true }] : [];
    const [lane, ...others] = process.lanes;
    const isShort = others.length + heap.length === 0 && lane.end - lane.start < profile.duration / 2;
    if (isShort) return [{ process, lane, hasCommand: true }];
    return [{ process }, ...heap, ...process.lanes.map((lane) => ({ process, lane }))];
  });
}

/**
 * @param {View} view
 * @param {Lane} lane
 * @returns {Facts}
 */
function laneFacts({ history, window }, lane) {
  const times = history.hasStates ? history.statesOf([lane], window, 1).map(({ sums }) => sums[0]) : [];
  const lived = times.reduce((sum, time) => sum + time, 0);
  const states = times.map((time, state) => [
    STATES[state].replace(/^./, (letter) => letter.toUpperCase()),
    `${timeText(time)} · ${shareText(time, lived)}`,
  ]);
  return { title: `${lane.name} (${lane.tid})`, rows: [...states, ["Command", withoutMiddle(lane.command, 400)]] };
}

export class LanePicture {
  scroller = new Scroller(byId("lanes"));
  /** @type {Span | null} */
  selection = null;
  revealed = "";

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.rows = listRows(context.view);
    /** The row of each lane. */
    this.places = new Map(this.rows.flatMap(({ lane }, row) => (lane ? [[lane.index, row]] : [])));

    const { frame, canvas } = this.scroller;
    watchDrags(canvas, this.drag.bind(this), this.click.bind(this));
    canvas.onmousemove = (event) => this.point(event);
    canvas.onmouseleave = () => context.tooltip.hide();
    frame.addEventListener("wheel", (event) => wheelInTime(context, event, this.across(this.scroller.locate(event).x)));
    frame.onscroll = () => {
      context.tooltip.hide();
      this.draw();
    };
    frame.onkeydown = (event) => this.press(event);
    byId("show-lanes").onclick = () => {
      frame.hidden = !frame.hidden;
      byId("show-lanes").ariaExpanded = String(!frame.hidden);
    };
    byId("enlarge-lanes").onclick = () => {
      byId("enlarge-lanes").ariaPressed = String(document.body.classList.toggle("large-lanes"));
    };
    watchSize(frame, () => this.show());
  }

  get gutter() {
    return byId("time-corner").offsetWidth;
  }

  /** @param {number} x */
  across(x) {
    return (x - this.gutter) / (this.scroller.canvas.clientWidth - this.gutter);
  }

  /** @param {number} x */
  timeAt(x) {
    const [from, to] = this.context.view.window;
    return from + Math.max(0, Math.min(1, this.across(x))) * (to - from);
  }

  /**
   * @param {Lane} lane
   * @param {number} x
   */
  entryAt(lane, x) {
    const { moments, sampleSeries } = this.context.view;
    const reach = (this.timeAt(x + REACH) - this.timeAt(x - REACH)) / 2;
    return x < this.gutter ? -1 : moments.entryAt(sampleSeries, lane, this.timeAt(x), reach);
  }

  /** @param {MouseEvent} event */
  point(event) {
    const { view, tooltip } = this.context;
    const { x, row } = this.scroller.locate(event);
    if (!this.rows[row] || this.selection) return tooltip.hide();
    const { process, lane, isHeap } = this.rows[row];
    if (lane) {
      const entry = this.entryAt(lane, x);
      tooltip.fill(entry >= 0 ? momentFacts(view, entry) : laneFacts(view, lane));
    } else if (isHeap && x >= this.gutter) {
      const [bytes] = view.history.heapOf(process.pid, [this.timeAt(x - 1), this.timeAt(x + 1)], 1).sums;
      tooltip.fill({ title: "Heap in use", rows: [["About", sizeText(bytes)]] });
    } else {
      tooltip.fill({ title: `Process ${process.pid}`, rows: [["Command", withoutMiddle(process.command, 800)]] });
    }
    tooltip.place(event);
  }

  /**
   * A click on a sample or a wait chooses that. Anywhere else it chooses the thread or the process, or lets go of it.
   * @param {PointerEvent} event
   */
  click(event) {
    const { view, navigation } = this.context;
    const { x, row } = this.scroller.locate(event);
    if (!this.rows[row]) return;
    const { process, lane } = this.rows[row];
    const entry = lane ? this.entryAt(lane, x) : -1;
    if (lane && entry >= 0) {
      const thread = view.chosenLanes.has(lane) ? view.state.thread : lane.address;
      return navigation.go({ moment: momentAddress(view, entry), thread });
    }
    const thread = lane?.address ?? (process.lanes.length > 1 ? process.address : process.lanes[0].address);
    navigation.go({ thread: thread === view.threadChoice?.address ? "" : thread, moment: "" });
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {boolean} isDone
   */
  drag(from, to, isDone) {
    const { view, navigation } = this.context;
    const [left, right] = [Math.min(from, to), Math.max(from, to)].map((x) => Math.max(x, this.gutter));
    this.selection = isDone ? null : [left, right];
    this.draw();
    if (!isDone || right === left) return;
    navigation.go({ range: formatRange(this.timeAt(left), this.timeAt(right), view.profile.duration) });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { view, navigation } = this.context;
    const [from, to] = view.window;
    const moment = view.moment >= 0 ? view.moments.momentOf(view.moment) : (from + to) / 2;
    keyInTime(this.context, event, Math.max(0, Math.min(1, (moment - from) / (to - from))));
    if (event.key === "," || event.key === ".") this.stepInLane(event.key === "." ? 1 : -1);
    if (event.key === "Escape") {
      event.stopPropagation();
      navigation.go(view.state.moment ? { moment: "" } : { range: "" });
    }
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const lanes = this.rows.flatMap(({ lane }) => lane ?? []);
    const current = lanes.findIndex(({ address }) => address === view.threadChoice?.address);
    const next = lanes[current + (event.key === "ArrowDown" ? 1 : -1)];
    navigation.go({ thread: next?.address ?? "", moment: "" }, this);
  }

  /**
   * Chooses the next sample or wait of the current lane, and moves the range if that lies outside.
   * @param {number} direction
   */
  stepInLane(direction) {
    const { view, navigation } = this.context;
    const { moments, lane, moment, profile } = view;
    if (!lane) return;
    const [from, to] = view.window;
    const entry = moments.entryBeyond(
      view.sampleSeries,
      lane,
      moment >= 0 ? moments.momentOf(moment) : from,
      direction,
    );
    if (entry < 0) return;
    const [time, half] = [moments.momentOf(entry), (to - from) / 2];
    const range = time < from || time > to ? formatRange(time - half, time + half, profile.duration) : view.state.range;
    navigation.go({ moment: momentAddress(view, entry), range }, this);
  }

  show() {
    const { view } = this.context;
    if (view.profile.duration === 0) return;
    this.scroller.setRowCount(this.rows.length);
    const { thread, moment, path } = view.state;
    const isLaneChosen = thread || moment || view.mode === "chart";
    const lane = isLaneChosen ? view.lane?.index : path ? view.history.laneOfLongestStep() : undefined;
    const choice = `${lane} ${moment}`;
    if (choice !== this.revealed && lane !== undefined) this.scroller.reveal(this.places.get(lane) ?? 0);
    this.revealed = choice;
    this.draw();
  }

  draw() {
    const { view } = this.context;
    const painter = new LanePainter(view, this.scroller, this.gutter);
    const { threadMask, chosenLanes, moment } = view;
    const current = view.mode === "chart" ? view.lane : undefined;
    const { first, stop } = this.scroller.rowsInSight();
    this.rows.slice(first, stop).forEach((row, index) => {
      const isLeftOut = row.lane !== undefined && !chosenLanes.has(row.lane);
      const isChosen = row.lane !== undefined && (current ? row.lane === current : threadMask !== null && !isLeftOut);
      painter.drawRow(row, this.scroller.topOf(first + index), { isChosen, isLeftOut });
    });
    const topOf = (/** @type {number} */ lane) => this.scroller.topOf(this.places.get(lane) ?? NaN);
    if (view.state.path) painter.drawCriticalPath(topOf);
    this.rows.slice(first, stop).forEach((row, index) => painter.drawCommand(row, this.scroller.topOf(first + index)));
    if (moment >= 0) painter.drawChosen(moment, topOf);
    if (this.selection) painter.drawSelection(this.selection);
  }
}
