// Draws the rows of the lanes, and the critical path and the chosen wait over them.

import { usualInterval } from "../logic/chart.js";
import { History, peakOf } from "../logic/history.js";
import { RUNNING, STATES } from "../logic/profile.js";
import { fitLabel, sizeText } from "../logic/text.js";
import { ROW_HEIGHT, currentTheme, drawLayers, freshContext, snapped } from "./canvas.js";

/** @import {Columns} from "../logic/history.js" */
/** @import {Span} from "../logic/profile.js" */
/** @import {Lane, Process} from "../logic/threads.js" */
/** @import {View} from "../logic/view.js" */
/** @import {Scroller} from "./canvas.js" */

/**
 * A row that is neither a lane nor the heap is its process's heading.
 * @typedef {{process: Process, lane?: Lane, isHeap?: boolean, hasCommand?: boolean}} LaneRow
 */

/** In pixels. */
const BAND_HEIGHT = ROW_HEIGHT - 4;
const LEAST_SAMPLE_DISTANCE = 5;

/** Clears the canvas when it is made, so each drawing makes a new one. */
export class LanePainter {
  theme = currentTheme();

  /**
   * @param {View} view
   * @param {Scroller} scroller
   * @param {number} gutter The width of the names.
   */
  constructor(view, scroller, gutter) {
    this.view = view;
    this.scroller = scroller;
    this.gutter = gutter;
    this.width = Math.max(1, scroller.canvas.clientWidth - gutter);
    this.context = freshContext(scroller.canvas);
    this.context.font = `11px ${this.theme("mono")}`;
    this.letterWidth = this.context.measureText("m").width;
  }

  /** @param {number} time */
  toX(time) {
    const [from, to] = this.view.window;
    return snapped(this.gutter + Math.max(0, Math.min(1, (time - from) / (to - from))) * this.width);
  }

  /**
   * @param {string} text
   * @param {{x: number, top: number, room: number, color: string}} place
   */
  write(text, { x, top, room, color }) {
    this.context.fillStyle = this.theme(color);
    const fitted = fitLabel({ label: text, ownName: text }, Math.max(2, Math.floor(room / this.letterWidth)));
    this.context.fillText(fitted, x, top + ROW_HEIGHT / 2);
  }

  /**
   * @param {Columns[]} layers
   * @param {string[]} colors
   * @param {number} full
   * @param {number} top
   */
  drawBand(layers, colors, full, top) {
    const area = { x: this.gutter, y: top + 2, width: this.width, height: BAND_HEIGHT };
    drawLayers(this.context, area, layers, colors.map(this.theme), full);
  }

  /**
   * Once there is room for them: a dot for each sample, and a seam at the end of each wait.
   * @param {Lane} lane
   * @param {number} top
   */
  drawMoments(lane, top) {
    const { view, context } = this;
    const { time, state, isMany } = view.profile.entries;
    const [from, to] = view.window;
    const interval = usualInterval(view.profile, view.threads.rowsOf(view.sampleSeries, lane));
    const [first, stop] = view.history.entriesIn(view.sampleSeries, lane, view.window);
    if ((interval / (to - from)) * this.width < LEAST_SAMPLE_DISTANCE || stop - first > this.width) return;
    for (let entry = first; entry < stop && time[entry] < to; entry++) {
      if (isMany[entry]) continue;
      context.fillStyle = this.theme(state[entry] === RUNNING ? "ink" : "paper");
      if (state[entry] === RUNNING) context.fillRect(this.toX(time[entry]) - 1, top + ROW_HEIGHT / 2 - 1.5, 2, 3);
      else context.fillRect(this.toX(time[entry]) - 0.5, top + 2, 0.5, BAND_HEIGHT);
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} top
   */
  drawLane(lane, top) {
    const { history, window, series, profile } = this.view;
    if (history.hasStates) {
      const states = history.statesOf([lane], window, this.width);
      this.drawBand(states, STATES, states[0].step, top);
    } else {
      const costs = history.costsOf(series, history.entriesIn(series, lane, window), window, this.width / 2);
      this.drawBand(costs, STATES, profile.series[series].unit === "nanoseconds" ? costs[0].step : peakOf(costs), top);
    }
    this.drawMoments(lane, top);
  }

  /**
   * @param {LaneRow} row
   * @param {number} top
   * @param {{isChosen: boolean, isLeftOut: boolean}} look
   */
  drawRow({ process, lane, isHeap, hasCommand }, top, { isChosen, isLeftOut }) {
    const { context, gutter, width, view } = this;
    if (isChosen || !(lane || isHeap)) {
      context.fillStyle = this.theme(isChosen ? "tint" : "panel");
      context.fillRect(0, top + 1, gutter + width, ROW_HEIGHT - 1);
    }
    context.globalAlpha = isLeftOut ? 0.4 : 1;
    const name = { x: hasCommand ? 4 : 16, top, room: gutter - 20, color: "ink" };
    if (lane) {
      const tid = String(lane.tid);
      const tidWidth = gutter > 140 ? (tid.length + 1) * this.letterWidth : 0;
      this.write(lane.name, { ...name, room: name.room - tidWidth });
      if (tidWidth) this.write(tid, { x: gutter - tidWidth, top, room: tidWidth, color: "faint" });
      this.drawLane(lane, top);
    } else if (isHeap) {
      const heap = view.history.heapOf(process.pid, view.window, width);
      this.write(`heap ≤ ${sizeText(peakOf([heap]))}`, name);
      this.drawBand([heap], ["heap"], peakOf([heap]), top);
    }
    context.globalAlpha = 1;
  }

  /**
   * In a heading, or beside a lane on the side that has more room.
   * @param {LaneRow} row
   * @param {number} top
   */
  drawCommand({ process, lane, isHeap, hasCommand }, top) {
    const right = this.gutter + this.width;
    if (!lane && !isHeap)
      this.write(`${process.pid} ${process.command}`, { x: 4, top, room: right - 8, color: "faint" });
    if (!lane || !hasCommand) return;
    const [before, after] = [this.toX(lane.start) - this.gutter, right - this.toX(lane.end)];
    const room = Math.max(before, after) - 16;
    const x = before > after ? this.gutter + 4 : right - after + 12;
    if (room > 8 * this.letterWidth) this.write(process.command, { x, top, room, color: "faint" });
  }

  /**
   * Veils all time that is not on the path, and joins its steps. A guessed step is dashed.
   * @param {(lane: number) => number} topOf
   */
  drawCriticalPath(topOf) {
    const { context, view } = this;
    const { lane, end, length, isGuessed } = view.history.path;
    const [first, stop] = History.within(end, [0, end.length], view.window);
    const veil = new Path2D();
    veil.rect(this.gutter, 0, this.width, this.scroller.canvas.clientHeight);
    const lines = [new Path2D(), new Path2D()];
    for (let step = first; step < stop && end[step] - length[step] < view.window[1]; step++) {
      const [left, right, top] = [this.toX(end[step] - length[step]), this.toX(end[step]), topOf(lane[step])];
      if (right === left) continue;
      veil.rect(left, top, right - left, ROW_HEIGHT);
      lines[isGuessed[step]].moveTo(left, (step > first ? topOf(lane[step - 1]) : top) + ROW_HEIGHT - 1);
      lines[isGuessed[step]].lineTo(left, top + ROW_HEIGHT - 1);
      lines[isGuessed[step]].lineTo(right, top + ROW_HEIGHT - 1);
    }
    context.save();
    context.globalAlpha = 0.7;
    context.fillStyle = this.theme("paper");
    context.fill(veil, "evenodd");
    context.globalAlpha = 1;
    context.strokeStyle = this.theme("accent");
    context.lineWidth = 1.5;
    context.stroke(lines[0]);
    context.setLineDash([3, 3]);
    context.stroke(lines[1]);
    context.restore();
  }

  /**
   * Frames the chosen sample or wait, and draws a line from the lane that ended it.
   * @param {number} entry
   * @param {(lane: number) => number} topOf NaN for a lane without a row.
   */
  drawChosen(entry, topOf) {
    const { context, view } = this;
    const [end, length] = [view.profile.entries.time[entry], view.profile.entries.length[entry]];
    if (end < view.window[0] || end - length > view.window[1]) return;
    const [left, right, top] = [this.toX(end - length), this.toX(end), topOf(view.threads.laneOf(entry).index)];
    context.strokeStyle = context.fillStyle = this.theme("ink");
    context.lineWidth = 1.5;
    context.strokeRect(left - 1.5, top + 1, right - left + 3, ROW_HEIGHT - 2);

    const waker = length > 0 && end <= view.window[1] ? view.moments.wakerOf(entry) : -1;
    if (waker < 0 || view.threads.samples[view.profile.entries.thread[waker]] === 0) return;
    const y = topOf(view.threads.laneOf(waker).index) + ROW_HEIGHT / 2;
    context.fillRect(right - 0.75, y, 1.5, top + ROW_HEIGHT / 2 - y);
    context.beginPath();
    context.arc(right, y, 3.5, 0, 2 * Math.PI);
    context.fill();
  }

  /** @param {Span} edges */
  drawSelection([from, to]) {
    this.context.globalAlpha = 0.25;
    this.context.fillStyle = this.theme("accent");
    this.context.fillRect(from, 0, to - from, this.scroller.canvas.clientHeight);
    this.context.globalAlpha = 1;
  }
}
