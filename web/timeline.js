// Cost over time, on which a range is chosen.

import { byId, freshContext, snapped, themeValue } from "./dom.js";

const AXIS_HEIGHT = 15;

export class Timeline {
  canvas = byId("timeline");
  /** @type {Float64Array} */
  costs = new Float64Array(1);
  /** @type {[number, number] | null} */
  range = null;
  /** @type {{x: number, step: number} | null} */
  anchor = null;

  /**
   * @param {number} timeStep
   * @param {() => void} onChange
   */
  constructor(timeStep, onChange) {
    this.timeStep = timeStep;
    this.onChange = onChange;
    this.canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.anchor = { x: event.clientX, step: this.stepAt(event) };
    };
    this.canvas.onpointermove = (event) => this.drag(event);
    this.canvas.onlostpointercapture = () => (this.anchor = null);
    this.canvas.onpointerup = (event) => this.drag(event);
    this.canvas.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** @param {PointerEvent} event */
  stepAt(event) {
    const { left, width } = this.canvas.getBoundingClientRect();
    const step = Math.floor(((event.clientX - left) / width) * this.costs.length);
    return Math.max(0, Math.min(this.costs.length - 1, step));
  }

  /**
   * A click without a drag clears the range.
   * @param {PointerEvent} event
   */
  drag(event) {
    if (!this.anchor) return;
    const ends = [this.anchor.step, this.stepAt(event)];
    this.choose(Math.abs(event.clientX - this.anchor.x) < 3 ? null : [Math.min(...ends), Math.max(...ends) + 1]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key === "Escape") {
      event.stopPropagation();
      this.choose(null);
    }
    if (event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    const steps = this.costs.length;
    const stride = Math.ceil(steps / 20);
    if (!this.range) return this.choose([0, stride]);
    const [start, stop] = this.range;
    const wanted = event.key === "ArrowLeft" ? -stride : stride;
    const shift = Math.min(steps - stop, Math.max(event.shiftKey ? start + 1 - stop : -start, wanted));
    this.choose([event.shiftKey ? start : start + shift, stop + shift]);
  }

  /** @param {[number, number] | null} range */
  choose(range) {
    if (String(range) === String(this.range)) return;
    this.range = range;
    this.onChange();
  }

  /**
   * @param {number} nanoseconds
   * @param {number} precision The smallest difference that must show.
   */
  secondsText(nanoseconds, precision = this.timeStep) {
    return `${(nanoseconds / 1e9).toFixed(Math.max(0, Math.ceil(8.999 - Math.log10(precision))))} s`;
  }

  rangeText() {
    return this.range?.map((step) => this.secondsText(step * this.timeStep)).join(" to ") ?? "";
  }

  draw() {
    if (this.canvas.hidden) return;
    const context = freshContext(this.canvas);
    const width = this.canvas.clientWidth;
    const height = this.canvas.clientHeight - AXIS_HEIGHT;
    const edge = (/** @type {number} */ step) => snapped((step / this.costs.length) * width);
    const [start, stop] = this.range ?? [0, this.costs.length];
    const [inside, outside] = [themeValue("user"), themeValue("plain")];
    const peak = Math.max(...this.costs);

    context.fillStyle = themeValue("panel");
    context.fillRect(0, 0, width, height);
    this.costs.forEach((cost, step) => {
      const bar = cost > 0 ? Math.max(1, (cost / peak) * (height - 3)) : 0;
      context.fillStyle = step >= start && step < stop ? inside : outside;
      context.fillRect(edge(step), height - bar, edge(step + 1) - edge(step), bar);
    });
    context.strokeStyle = themeValue("accent");
    if (this.range) context.strokeRect(edge(start) + 0.5, 0.5, edge(stop) - edge(start) - 1, height - 1);

    const duration = this.costs.length * this.timeStep;
    const least = (duration * 90) / Math.max(width, 90);
    const decade = 10 ** Math.floor(Math.log10(least));
    const tick = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    context.font = "10px system-ui, sans-serif";
    context.fillStyle = themeValue("faint");
    for (let time = 0; time < duration - least / 2; time += tick) {
      const x = edge(time / this.timeStep);
      context.fillRect(x, height, 1, 5);
      context.fillText(this.secondsText(time, tick), x + 4, height + 9);
    }
  }
}
