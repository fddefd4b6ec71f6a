// Works out a metric for what passes the page's filters. It follows `Formula::evaluate` and `MetricColumn::text`.

/** @import {Metric} from "./data.js" */
/** @typedef {{value: number, samples: number}} Amount A number rests on no samples, and has Infinity for them. */

/** By `Formula::Operation` of src/perf/metrics/formula.h. */
const OPERATIONS = ["number", "count", "samples", "name", "add", "subtract", "multiply", "divide", "least", "most"];

/**
 * @param {string} operation
 * @param {Amount} left
 * @param {Amount} right
 * @param {number} leastSamples A divisor with fewer gives no value.
 * @returns {Amount}
 */
function combine(operation, left, right, leastSamples) {
  const fewest = Math.min(left.samples, right.samples);
  const together = Number.isFinite(left.samples + right.samples) ? left.samples + right.samples : fewest;
  switch (operation) {
    case "add":
      return { value: left.value + right.value, samples: together };
    case "subtract":
      return { value: left.value - right.value, samples: together };
    case "multiply":
      return { value: left.value * right.value, samples: fewest };
    case "divide":
      if (right.value === 0 || right.samples < leastSamples) return { value: NaN, samples: 0 };
      return { value: left.value / right.value, samples: right.samples === Infinity ? left.samples : right.samples };
    default:
      return { value: Math[operation === "least" ? "min" : "max"](left.value, right.value), samples: fewest };
  }
}

/**
 * @param {Metric} metric
 * @param {Amount[]} amounts
 */
function evaluate({ steps }, amounts, leastSamples = 0) {
  /** @type {Amount[]} */
  const stack = [];
  for (const [code, number, event] of steps) {
    const operation = OPERATIONS[code];
    if (operation === "number") {
      stack.push({ value: number, samples: Infinity });
    } else if (operation === "count") {
      stack.push(amounts[event]);
    } else if (operation === "samples") {
      stack.push({ value: amounts[event].samples, samples: amounts[event].samples });
    } else {
      const [left, right] = stack.splice(-2);
      stack.push(combine(operation, left, right, leastSamples));
    }
  }
  return stack[0].value;
}

/**
 * Not finite where there are too few samples to tell.
 * @param {Metric} metric
 * @param {Amount[]} amounts One for each event of the formula.
 */
export function metricValue(metric, amounts) {
  const value = evaluate(metric, amounts, metric.leastSamples);
  return metric.isShare && Number.isFinite(value) ? 100 * Math.max(0, Math.min(1, value)) : value;
}

/**
 * Moves each event by its standard error in turn, and adds up what that does to the result.
 * @param {Metric} metric
 * @param {Amount[]} amounts
 */
function isRough(metric, amounts) {
  const result = evaluate(metric, amounts);
  const errors = amounts.map(({ value, samples }, moved) => {
    const growth = 1 + 1 / Math.sqrt(Math.max(samples, 1));
    const grown = { value: value * growth, samples: samples * growth };
    const changed = amounts.map((amount, event) => (event === moved ? grown : amount));
    return evaluate(metric, changed) - result || 0;
  });
  return Math.hypot(...errors) > (metric.isShare ? 0.1 : Math.abs(result) / 4);
}

/**
 * "12.3%", "~1.25" if it is rough, or "-".
 * @param {Metric} metric
 * @param {Amount[]} amounts
 */
export function metricText(metric, amounts) {
  const value = metricValue(metric, amounts);
  if (!Number.isFinite(value)) return "-";
  const size = Math.abs(value);
  const plain = size >= 1e8 || (size < 0.1 && size > 0) ? value.toPrecision(2) : value.toFixed(size < 1000 ? 2 : 0);
  return (isRough(metric, amounts) ? "~" : "") + (metric.isShare ? `${value.toFixed(1)}%` : plain);
}
