// Canvases: their colours, their pixels, and one that shows a window onto many rows.

export const ROW_HEIGHT = 20;

/** Reads each of the style sheet's values once. */
export function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  return (/** @type {string} */ name) => (known[name] ??= style.getPropertyValue(`--${name}`));
}

/** @typedef {ReturnType<typeof currentTheme>} Theme */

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

/**
 * Stacks each column's sums from the bottom of an area up. Any sum gets at least a pixel.
 * @param {CanvasRenderingContext2D} context
 * @param {{x: number, y: number, width: number, height: number}} area
 * @param {{sums: Float64Array}[]} layers
 * @param {string[]} colors
 * @param {number} full The sum that fills the height.
 */
export function drawLayers(context, { x, y, width, height }, layers, colors, full) {
  const filled = new Float64Array(layers[0].sums.length);
  const edge = (/** @type {number} */ column) => snapped(x + (column * width) / filled.length);
  layers.forEach(({ sums }, layer) => {
    context.fillStyle = colors[layer];
    context.beginPath();
    sums.forEach((sum, column) => {
      if (sum <= 0) return;
      const bar = Math.min(height - filled[column], Math.max(1, (sum / full) * height));
      filled[column] += bar;
      context.rect(edge(column), y + height - filled[column], edge(column + 1) - edge(column), bar);
    });
    context.fill();
  });
}

/**
 * Calls back when an element's size changes, and when the window moves to a screen of another density.
 * @param {HTMLElement} target
 * @param {() => void} onResize
 */
export function watchSize(target, onResize) {
  const sizeNow = () => `${target.clientWidth} ${target.clientHeight} ${devicePixelRatio}`;
  let size = "";
  const check = () => {
    const before = size;
    size = sizeNow();
    if (before && before !== size) onResize();
  };
  new ResizeObserver(check).observe(target);
  addEventListener("resize", check);
}

/** The canvas is only as tall as the window onto its rows, however many there are. */
export class Scroller {
  /** @param {HTMLElement} frame It holds an element as tall as all rows, which holds the canvas. */
  constructor(frame) {
    this.frame = frame;
    this.extent = /** @type {HTMLElement} */ (frame.firstElementChild);
    this.canvas = /** @type {HTMLElement} */ (this.extent.firstElementChild);
  }

  /** @param {number} count */
  setRowCount(count) {
    this.extent.style.height = `${count * ROW_HEIGHT}px`;
    this.canvas.style.height = "0";
    this.canvas.style.height = `${this.frame.clientHeight}px`;
  }

  rowsInSight() {
    const { scrollTop, clientHeight } = this.frame;
    return { first: Math.floor(scrollTop / ROW_HEIGHT), stop: Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) };
  }

  /**
   * On the canvas.
   * @param {number} row
   */
  topOf(row) {
    return snapped(row * ROW_HEIGHT - this.frame.scrollTop);
  }

  /** @param {{clientX: number, clientY: number}} point */
  locate({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: clientX - left, row: Math.floor((clientY - top + this.frame.scrollTop) / ROW_HEIGHT) };
  }

  /**
   * The inverse of `locate`.
   * @param {number} x
   * @param {number} row
   */
  pointAt(x, row) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { clientX: left + x, clientY: top + this.topOf(row) + ROW_HEIGHT / 2 };
  }

  /**
   * Scrolls no further than it must.
   * @param {number} row
   */
  reveal(row) {
    const { scrollTop, clientHeight } = this.frame;
    this.frame.scrollTop = Math.min(row * ROW_HEIGHT, Math.max(scrollTop, (row + 1) * ROW_HEIGHT - clientHeight));
  }
}
