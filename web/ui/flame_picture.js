// Draws the frames of a scene, and lets the pointer and the keys move among them.

import { NO_FUNCTION } from "../logic/names.js";
import { sceneOf } from "../logic/scenes.js";
import { fitLabel } from "../logic/text.js";
import { ROW_HEIGHT, Scroller, currentTheme, freshContext, snapped, watchSize } from "./canvas.js";
import { byId } from "./dom.js";
import { wheelInTime } from "./time_gestures.js";

/** @import {Frame, Scene} from "../logic/scenes.js" */
/** @import {Context} from "../main.js" */
/** @import {Theme} from "./canvas.js" */
/** @typedef {{frame: Frame, row: number}} Cursor */

/** How many callers stay in sight above a frame that was zoomed to. */
const ROWS_OF_CONTEXT = 3;

/**
 * @param {Frame} frame
 * @param {Frame} other
 */
function overlap(frame, other) {
  return Math.min(frame.x + frame.width, other.x + other.width) - Math.max(frame.x, other.x);
}

export class FlamePicture {
  scroller = new Scroller(byId("graph"));
  /** @type {Scene} */
  scene = { rows: [], anchor: 0, emptiness: "" };
  /**
   * The frame under the pointer, or the one that the keys have reached.
   * @type {Cursor | null}
   */
  cursor = null;
  /** @type {MouseEvent | null} */
  pointer = null;
  /** The mode and the zoom for which the picture was last scrolled. */
  place = "";

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    const { frame, canvas } = this.scroller;
    canvas.onmousemove = (event) => this.point(this.under((this.pointer = event)), event);
    canvas.onmouseleave = () => this.point((this.pointer = null));
    frame.onblur = () => this.point(null);
    // The first click of a double one has moved other frames under the pointer.
    canvas.onclick = (event) => event.detail <= 1 && this.choose(this.under(event));
    frame.onkeydown = (event) => this.press(event);
    addEventListener("keydown", (event) => {
      // While nothing has the focus, the arrows are the graph's.
      if (event.target !== document.body || !event.key.startsWith("Arrow") || frame.hidden) return;
      frame.focus();
      this.press(event);
    });
    frame.onscroll = () => {
      if (this.pointer) this.point(this.under(this.pointer), this.pointer);
      else if (this.cursor) this.pointByKey(this.cursor);
      this.draw();
    };
    frame.addEventListener("wheel", (event) => {
      if (context.view.mode === "chart") wheelInTime(context, event, this.scroller.locate(event).x / frame.clientWidth);
    });
    watchSize(frame, () => this.show());
  }

  show() {
    const { view } = this.context;
    const { frame } = this.scroller;
    const { mode, state } = view;
    frame.hidden = mode === "source";
    byId("chart-lane").hidden = mode !== "chart";
    if (frame.hidden) return;
    if (mode === "chart") byId("chart-lane").textContent = view.lane ? `${view.lane.name} (${view.lane.tid})` : "";

    this.scene = sceneOf(view, frame.clientWidth);
    const { rows, anchor, isCentred } = this.scene;
    const inSight = frame.clientHeight / ROW_HEIGHT;
    // A shallow zoom leaves the picture where it is. After a deep one, the callers must not fill the view.
    const context = isCentred ? inSight / 2 : anchor < inSight / 3 ? anchor : ROWS_OF_CONTEXT;
    const topRow = Math.max(0, anchor - Math.floor(context));
    this.scroller.setRowCount(Math.max(rows.length, topRow > 0 ? topRow + inSight : 0));
    const place = JSON.stringify([mode, state.focus, state.zoom, state.callers, view.series, state.thread, anchor]);
    if (place !== this.place) frame.scrollTop = topRow * ROW_HEIGHT;
    this.place = place;
    this.cursor = null;
    this.draw();
  }

  draw() {
    const { scroller, scene } = this;
    const { search, chosenFunction } = this.context.view;
    const [context, theme] = [freshContext(scroller.canvas), currentTheme()];
    context.font = `11.5px ${theme("mono")}`;
    const look = { theme, letterWidth: context.measureText("m").width, matches: search.matches, chosenFunction };
    const { first, stop } = scroller.rowsInSight();
    scene.rows.slice(first, stop).forEach((row, index) => {
      for (const frame of row) this.drawFrame(context, frame, scroller.topOf(first + index), look);
    });
    if (scene.rows.length > 0) return;
    context.fillStyle = theme("faint");
    context.textAlign = "center";
    context.fillText(scene.emptiness, scroller.frame.clientWidth / 2, 3 * ROW_HEIGHT);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   * @param {number} top
   * @param {{theme: Theme, letterWidth: number, matches: Uint8Array | null, chosenFunction: number}} look
   */
  drawFrame(context, frame, top, { theme, letterWidth, matches, chosenFunction }) {
    const { x, width, func, change = 0, matchedBeyond = 0 } = frame;
    const left = snapped(x);
    const inner = Math.max(snapped(x + width) - left - (width > 2.5 ? 1 : 0), 1 / devicePixelRatio);
    const fill = (/** @type {string} */ color, /** @type {number} */ opacity) => {
      context.fillStyle = theme(color);
      context.globalAlpha = opacity;
      context.fillRect(left, top, inner, ROW_HEIGHT - 1);
      context.globalAlpha = 1;
    };
    const opacity = frame.isFaint || matches ? 0.45 : 1;
    if (matches?.[func]) {
      fill("match", 1);
    } else {
      // Each function has its own shade, which tells neighbours apart.
      fill(frame.color, opacity * (frame.color === "plain" ? 1 : 1 - 0.06 * (Math.max(func, 0) % 5)));
      if (change !== 0) fill(change > 0 ? "more" : "less", opacity * (0.25 + 0.75 * Math.abs(change)));
      context.fillStyle = theme("mark");
      if (matchedBeyond > 0) context.fillRect(left, top + ROW_HEIGHT - 4, Math.max(3, inner * matchedBeyond), 3);
    }

    context.fillStyle = context.strokeStyle = theme("ink");
    if (frame.isFocus) context.strokeStyle = theme("accent");
    const isMarked = frame === this.cursor?.frame || frame.isFocus;
    context.lineWidth = isMarked ? 2 : 1;
    if (isMarked || (func !== NO_FUNCTION && func === chosenFunction && inner > 3)) {
      const inset = context.lineWidth / 2;
      context.strokeRect(left + inset, top + inset, inner - 2 * inset, ROW_HEIGHT - 1 - 2 * inset);
    }
    const letters = Math.floor((inner - 8) / letterWidth);
    if (frame.isBundle) context.fillStyle = theme("faint");
    if (letters >= 3) context.fillText(fitLabel(frame.name, letters), left + 4, top + ROW_HEIGHT / 2, inner - 6);
  }

  /**
   * A frame under a pixel wide can be hit as if it had one.
   * @param {MouseEvent} event
   * @returns {Cursor | null}
   */
  under(event) {
    const { x, row } = this.scroller.locate(event);
    const hit = (this.scene.rows[row] ?? []).filter((frame) => x >= frame.x && x < frame.x + Math.max(frame.width, 1));
    return hit.length > 0 ? { frame: hit[0], row } : null;
  }

  /** @param {Cursor | null} cursor */
  choose(cursor) {
    if (cursor) this.context.navigation.go(cursor.frame.onChoose());
  }

  /**
   * @param {Cursor | null} cursor
   * @param {{clientX: number, clientY: number}} [near]
   */
  point(cursor, near) {
    const { tooltip } = this.context;
    const hasMoved = cursor?.frame !== this.cursor?.frame;
    this.cursor = cursor;
    if (cursor && hasMoved) tooltip.fill(cursor.frame.facts());
    if (cursor && near) tooltip.place(near);
    else tooltip.hide();
    this.scroller.canvas.style.cursor = cursor ? "pointer" : "";
    if (hasMoved) this.draw();
  }

  /** @param {Cursor} cursor */
  pointByKey(cursor) {
    const { first, stop } = this.scroller.rowsInSight();
    const isInSight = cursor.row >= first && cursor.row < stop;
    this.point(isInSight ? cursor : null, this.scroller.pointAt(cursor.frame.x, cursor.row));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { rows, anchor } = this.scene;
    if (rows.length === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const from = this.cursor ?? { frame: rows[anchor][0], row: anchor };
    if (event.key === "Enter") this.choose(from);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const to = this.neighbour(from, event.key) ?? from;
    this.pointer = null;
    this.scroller.reveal(to.row);
    this.pointByKey(to);
  }

  /**
   * Up and down go to the frame that shares most of its width with this one.
   * @param {Cursor} from
   * @param {string} key
   * @returns {Cursor | null}
   */
  neighbour({ frame, row }, key) {
    const { rows } = this.scene;
    if (key === "ArrowLeft" || key === "ArrowRight") {
      const beside = rows[row][rows[row].indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
      return beside ? { frame: beside, row } : null;
    }
    const next = row + (key === "ArrowUp" ? -1 : 1);
    const touching = (rows[next] ?? []).filter((other) => overlap(frame, other) > 1e-6);
    touching.sort((left, right) => overlap(frame, right) - overlap(frame, left));
    return touching.length > 0 ? { frame: touching[0], row: next } : null;
  }
}
