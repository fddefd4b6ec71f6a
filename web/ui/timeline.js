// Cost over the whole recording, on which a range is chosen, and the ruler of that range.

import { formatRange } from "../logic/address.js";
import { peakOf } from "../logic/history.js";
import { STATES } from "../logic/profile.js";
import { secondsText, spanText } from "../logic/text.js";
import { currentTheme, drawLayers, freshContext, snapped, watchSize } from "./canvas.js";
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
      navigation.settle();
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
    const { profile, history, series, threadMask } = view;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const count = width / BAR_WIDTH;
    const costs = view.keep("timeline", [series, threadMask, count], () =>
      series === profile.wallSeries && history.hasStates
        ? history.statesOf([...view.chosenLanes], [0, profile.duration], count)
        : history.costsOf(series, profile.series[series].rows, [0, profile.duration], count, threadMask),
    );
    const [context, theme] = [freshContext(this.canvas), currentTheme()];
    context.fillStyle = theme("panel");
    context.fillRect(0, 0, width, height);
    drawLayers(context, { x: 0, y: 3, width, height: height - 3 }, costs, STATES.map(theme), peakOf(costs));
    if (!view.range) return;

    const [left, right] = view.range.map((time) => snapped((time / profile.duration) * width));
    context.globalAlpha = 0.7;
    context.fillStyle = theme("paper");
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.globalAlpha = 1;
    context.strokeStyle = theme("accent");
    context.strokeRect(left + 0.5, 0.5, Math.max(1, right - left - 1), height - 1);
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
