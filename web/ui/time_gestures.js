// Zooming and moving the range of time, with the wheel and the keys.

import { formatRange } from "../logic/address.js";

/** @import {Context} from "../main.js" */

/**
 * @param {Context} context
 * @param {number} factor Above 1 shows more time.
 * @param {number} fixed The part of the window's width at which time stands still.
 * @param {number} shift In widths of the window.
 */
function moveWindow({ view, navigation }, factor, fixed, shift) {
  const [from, to] = view.window;
  const length = (to - from) * factor;
  const start = from + (to - from) * (fixed + shift) - length * fixed;
  navigation.slide({ range: formatRange(start, start + length, view.profile.duration) }, moveWindow);
}

/**
 * Ctrl and the wheel zoom, as a pinch does. A sideways wheel moves. The plain wheel is left to scroll.
 * @param {Context} context
 * @param {WheelEvent} event
 * @param {number} across Where the pointer is, as a part of the window's width.
 */
export function wheelInTime(context, event, across) {
  const sideways = event.shiftKey ? event.deltaY || event.deltaX : event.deltaX;
  if (event.ctrlKey || event.metaKey) {
    moveWindow(context, Math.exp(Math.max(-100, Math.min(100, event.deltaY)) / 200), Math.max(0, across), 0);
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    moveWindow(context, 1, 0, sideways / 1000);
  } else {
    return;
  }
  event.preventDefault();
}

/** @type {Map<string, [factor: number, shift: number]>} */
const KEYS = new Map([
  ["+", [0.5, 0]],
  ["=", [0.5, 0]],
  ["-", [2, 0]],
  ["ArrowLeft", [1, -0.2]],
  ["ArrowRight", [1, 0.2]],
]);

/**
 * @param {Context} context
 * @param {KeyboardEvent} event
 * @param {number} fixed
 */
export function keyInTime(context, event, fixed) {
  const move = KEYS.get(event.key);
  if (move && !event.ctrlKey && !event.metaKey && !event.altKey) moveWindow(context, move[0], fixed, move[1]);
}

/**
 * Calls `onDrag` with the two places along the element, from when the pointer has moved a little until it is let go.
 * @param {HTMLElement} target
 * @param {(from: number, to: number, isDone: boolean) => void} onDrag
 * @param {(event: PointerEvent) => void} onClick
 */
export function watchDrags(target, onDrag, onClick) {
  /** @type {{from: number, hasMoved: boolean} | null} */
  let drag = null;
  const follow = (/** @type {PointerEvent} */ event) => {
    if (!drag) return;
    const to = event.clientX - target.getBoundingClientRect().left;
    const isDone = event.type !== "pointermove";
    drag.hasMoved ||= Math.abs(to - drag.from) >= 3;
    if (drag.hasMoved) onDrag(drag.from, event.type === "pointercancel" ? drag.from : to, isDone);
    else if (event.type === "pointerup") onClick(event);
    if (isDone) drag = null;
  };
  target.onpointerdown = (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    drag = { from: event.clientX - target.getBoundingClientRect().left, hasMoved: false };
  };
  target.onpointermove = target.onpointerup = target.onpointercancel = follow;
}
