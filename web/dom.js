// Elements and canvases. Names reach the page only as text nodes and canvas text, never as markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Leaves out rows without a value.
 * @param {string[][]} rows
 */
export function definitions(rows) {
  const given = rows.filter(([, value]) => value);
  return element("dl", "", ...given.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]));
}

/**
 * @param {HTMLElement} target
 * @param {string} color One of the style sheet's.
 */
export function withSwatch(target, color) {
  target.classList.add("swatch");
  target.style.setProperty("--color", `var(--${color})`);
  return target;
}

/** @param {string} name */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas, and gives it one pixel per pixel of the screen. Drawing is in CSS pixels.
 * @param {HTMLElement} target
 */
export function freshContext(target) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

/**
 * The nearest edge between two pixels of the screen.
 * @param {number} position
 */
export function snapped(position) {
  return Math.round(position * devicePixelRatio) / devicePixelRatio;
}
