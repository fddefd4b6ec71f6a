// Cost over the whole recording, on which a range is chosen, and the ruler of that range.

import { formatRange } from "../logic/address.js";
import { Columns } from "../logic/history.js";
import { secondsText, spanText } from "../logic/text.js";
import { currentTheme, freshContext, snapped, watchSize } from "./canvas.js";
import { byId } from "./dom.js";
import { watchDrags } from "./time_gestures.js";

/** @import {Context} from "../main.js" */

/** In pixels. */
const BAR_WIDTH = 3;
const LEAST_TICK_DISTANCE = 100;

export class Timeline {
  canvas = byId("timeline");

  /** @param {Context} context */
  constructor(context) {
    const { view, navigation } = context;
    this.context = context;
    byId("time").hidden = view.profile.duration === 0;
    byId("range").onclick = () => navigation.go({ range: "" });
    let gesture = {};
    const drag = (/** @type {number} */ from, /** @type {number} */ to, /** @type {boolean} */ isDone) => {
      const { duration } = view.profile;
      const times = [from, to].map((x) => Math.max(0, Math.min(1, x / this.canvas.clientWidth)) * duration);
      const range = from === to ? "" : formatRange(Math.min(...times), Math.max(...times), duration);
      navigation.slide({ range }, gesture);
      if (!isDone) return;
      navigation.go({}, gesture);
      gesture = {};
    };
    watchDrags(this.canvas, drag, () => navigation.go({ range: "" }));
    this.canvas.onkeydown = (event) => this.press(event);
    watchSize(this.canvas, () => this.show());
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { view, navigation } = this.context;
    if (event.key === "Escape") {
      event.stopPropagation();
      navigation.go({ range: "" });
    }
    if (event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    const { duration } = view.profile;
    const stride = duration / 20;
    const shift = event.key === "ArrowLeft" ? -stride : stride;
    let [from, to] = view.range ?? [0, stride];
    if (view.range && event.shiftKey) to = Math.min(duration, Math.max(from + stride, to + shift));
    else if (view.range) [from, to] = [from + shift, to + shift];
    navigation.go({ range: formatRange(from, to, duration) }, this.canvas);
  }

  show() {
    const { view } = this.context;
    if (view.profile.duration === 0) return;
    byId("range").textContent = view.range ? `${spanText(view.range)} ×` : spanText(view.window);
    byId("range").toggleAttribute("disabled", !view.range);
    this.drawCosts();
    this.drawRuler();
  }

  drawCosts() {
    const { view } = this.context;
    const { profile, series, threadMask } = view;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const costs = view.keep("timeline", [series, threadMask, width], () => {
      const columns = new Columns([0, profile.duration], width / BAR_WIDTH);
      return view.history.addCosts(series, profile.series[series].rows, columns, threadMask);
    });
    const [context, theme, peak] = [freshContext(this.canvas), currentTheme(), costs.peak()];
    const toX = (/** @type {number} */ time) => snapped((time / profile.duration) * width);
    const [from, to] = view.window;

    context.fillStyle = theme("panel");
    context.fillRect(0, 0, width, height);
    costs.sums.forEach((cost, column) => {
      const [start, end] = [column * costs.step, (column + 1) * costs.step];
      const bar = cost > 0 ? Math.max(1, (cost / peak) * (height - 3)) : 0;
      context.fillStyle = theme(end > from && start < to ? "user" : "plain");
      context.fillRect(toX(start), height - bar, toX(end) - toX(start), bar);
    });
    context.strokeStyle = theme("accent");
    if (view.range) context.strokeRect(toX(from) + 0.5, 0.5, Math.max(1, toX(to) - toX(from) - 1), height - 1);
  }

  drawRuler() {
    const [from, to] = this.context.view.window;
    const { clientWidth: width, clientHeight: height } = byId("ruler");
    const context = freshContext(byId("ruler"));
    const least = ((to - from) * LEAST_TICK_DISTANCE) / Math.max(width, LEAST_TICK_DISTANCE);
    const decade = 10 ** Math.floor(Math.log10(least));
    const tick = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    context.font = "10px system-ui, sans-serif";
    context.fillStyle = currentTheme()("faint");
    const first = Math.ceil(from / tick);
    for (let index = 0; index < width && (first + index) * tick < to - least / 2; index++) {
      const time = (first + index) * tick;
      const x = snapped(((time - from) / (to - from)) * width);
      context.fillRect(x, height - 12, 1, 12);
      context.fillText(`${secondsText(time, tick)} s`, x + 4, height - 8);
    }
  }
}
