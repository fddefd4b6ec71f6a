// Draws the boxes, root at the top. The canvas is only as tall as the window onto them, however deep the stacks.

import { byId, freshContext, snapped, themeValue } from "./dom.js";
import { KINDS } from "./profile.js";

/** @import {Box, BoxTree} from "./boxes.js" */
/** @import {Measure} from "./measure.js" */
/** @typedef {{box: Box, x: number, width: number}} Placed */

const ROW_HEIGHT = 20;
const NARROWEST_BOX = 1;

/**
 * Gives up a name's scopes, outermost first, and then its end.
 * @param {string} name
 * @param {number} letters
 */
function fitted(name, letters) {
  let label = name;
  while (label.length > letters && /^\w+(<…>)?::./.test(label)) label = label.slice(label.indexOf("::") + 2);
  return label.length > letters ? `${label.slice(0, letters - 1)}…` : label;
}

export class Graph {
  frame = byId("graph");
  canvas = byId("flames");
  /** @type {Placed[][]} */
  rows = [];
  /** @type {{boxes: BoxTree, focus: Box, measure: Measure} | null} */
  scene = null;
  /** @type {boolean[] | null} */
  matches = null;
  chosenFunction = -1;
  /**
   * The box under the pointer, or the one that the keyboard has reached.
   * @type {Placed | undefined}
   */
  cursor;

  /**
   * @param {(box: Box) => void} onZoom
   * @param {(box: Box | undefined, x: number, y: number) => void} onPoint Gets a place in the window.
   */
  constructor(onZoom, onPoint) {
    this.onZoom = onZoom;
    this.onPoint = onPoint;
    this.canvas.onmousemove = (event) => this.point(this.under(event), event.clientX, event.clientY);
    this.canvas.onmouseleave = this.frame.onblur = () => this.point(undefined);
    this.canvas.onclick = (event) => {
      const placed = this.under(event);
      if (placed) onZoom(placed.box);
    };
    this.frame.onkeydown = (event) => this.press(event);
    this.frame.onscroll = () => this.draw();
    new ResizeObserver(() => {
      if (this.size !== this.currentSize()) this.layOut();
    }).observe(this.frame);
    this.size = "";
  }

  currentSize() {
    return `${this.frame.clientWidth} ${this.frame.clientHeight}`;
  }

  /**
   * @param {BoxTree} boxes
   * @param {Box} focus It gets the full width.
   * @param {Measure} measure
   */
  show(boxes, focus, measure) {
    this.scene = { boxes, focus, measure };
    this.layOut();
    this.reveal(focus.depth);
  }

  layOut() {
    if (!this.scene) return;
    const { boxes, focus } = this.scene;
    const width = this.frame.clientWidth;
    this.rows = [];
    for (let box = /** @type {Box | null} */ (focus); box; box = box.parent) this.rows.push([{ box, x: 0, width }]);
    this.rows.reverse();
    for (let depth = focus.depth; depth < this.rows.length; depth++) {
      const row = [];
      for (const parent of this.rows[depth]) {
        let x = parent.x;
        for (const box of boxes.childrenOf(parent.box)) {
          const boxWidth = (box.cost / focus.cost) * width;
          if (boxWidth >= NARROWEST_BOX) row.push({ box, x, width: boxWidth });
          x += boxWidth;
        }
      }
      if (row.length > 0) this.rows.push(row);
    }
    this.size = this.currentSize();
    this.canvas.style.height = `${this.frame.clientHeight}px`;
    byId("extent").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.cursor = undefined;
    this.onPoint(undefined, 0, 0);
    this.draw();
  }

  draw() {
    if (!this.scene) return;
    const context = freshContext(this.canvas);
    const colors = Object.fromEntries(
      [...KINDS, "plain", "match", "more", "less", "ink", "faint"].map((name) => [name, themeValue(name)]),
    );
    context.font = `11.5px ${themeValue("mono")}`;
    const letterWidth = context.measureText("m").width;
    const { scrollTop, clientHeight } = this.frame;
    const last = Math.min(this.rows.length, (scrollTop + clientHeight) / ROW_HEIGHT);
    for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < last; depth++) {
      const top = snapped(depth * ROW_HEIGHT - scrollTop);
      for (const placed of this.rows[depth]) this.drawBox(context, placed, top, colors, letterWidth);
    }
    if (this.scene.focus.cost > 0) return;
    context.fillStyle = colors.faint;
    context.textAlign = "center";
    context.fillText("No samples here", this.frame.clientWidth / 2, 3 * ROW_HEIGHT);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Placed} placed
   * @param {number} top
   * @param {Record<string, string>} colors
   * @param {number} letterWidth
   */
  drawBox(context, { box, x, width }, top, colors, letterWidth) {
    if (!this.scene) return;
    const { boxes, focus, measure } = this.scene;
    const left = snapped(x);
    const inner = snapped(x + width) - left - (width > 2.5 ? 1 : 0);
    const fill = (/** @type {string} */ color, /** @type {number} */ opacity) => {
      context.fillStyle = colors[color];
      context.globalAlpha = opacity;
      context.fillRect(left, top, inner, ROW_HEIGHT - 1);
    };
    const opacity = box.depth < focus.depth || this.matches ? 0.45 : 1;
    if (this.matches?.[box.func]) {
      fill("match", 1);
    } else if (boxes.profile.isDiff) {
      const { strength } = measure.change(boxes.weigh(box));
      fill("plain", opacity);
      if (strength !== 0) fill(strength > 0 ? "more" : "less", opacity * (0.25 + 0.75 * Math.abs(strength)));
    } else {
      // Each function has its own shade, which tells neighbours apart.
      fill(KINDS[box.kind] ?? "plain", opacity * (1 - 0.06 * (Math.max(box.func, 0) % 5)));
    }

    context.globalAlpha = 1;
    context.fillStyle = context.strokeStyle = colors.ink;
    if (box === this.cursor?.box || (box.parent && box.func === this.chosenFunction)) {
      context.strokeRect(left + 0.5, top + 0.5, inner - 1, ROW_HEIGHT - 2);
    }
    const letters = Math.floor((inner - 8) / letterWidth);
    if (letters < 3) return;
    const label = fitted(boxes.profile.labels[box.func] ?? "all", letters);
    context.fillText(label, left + 4, top + ROW_HEIGHT / 2, inner - 6);
  }

  /** @param {MouseEvent} event */
  under(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const row = this.rows[Math.floor((event.clientY - bounds.top + this.frame.scrollTop) / ROW_HEIGHT)];
    return row?.find((placed) => x >= placed.x && x < placed.x + placed.width);
  }

  /** @param {Placed | undefined} placed */
  point(placed, x = 0, y = 0) {
    this.onPoint(placed?.box, x, y);
    if (placed === this.cursor) return;
    this.cursor = placed;
    this.canvas.style.cursor = placed ? "pointer" : "";
    this.draw();
  }

  /** @param {number} depth */
  reveal(depth) {
    const top = depth * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.frame;
    this.frame.scrollTop = Math.min(top, Math.max(scrollTop, top + 4 * ROW_HEIGHT - clientHeight));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.scene || event.altKey || event.ctrlKey || event.metaKey) return;
    const from = this.cursor ?? this.rows[this.scene.focus.depth][0];
    if (event.key === "Enter") this.onZoom(from.box);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const to = this.neighbour(from, event.key) ?? from;
    this.reveal(to.box.depth);
    const bounds = this.canvas.getBoundingClientRect();
    this.point(to, bounds.left + to.x, bounds.top + (to.box.depth + 0.5) * ROW_HEIGHT - this.frame.scrollTop);
  }

  /**
   * @param {Placed} from
   * @param {string} key
   */
  neighbour(from, key) {
    const { depth, parent } = from.box;
    if (key === "ArrowUp") return this.rows[depth - 1]?.find(({ box }) => box === parent);
    if (key === "ArrowDown") {
      const children = this.rows[depth + 1]?.filter(({ box }) => box.parent === from.box);
      return children?.sort((left, right) => right.width - left.width)[0];
    }
    return this.rows[depth][this.rows[depth].indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  }
}
