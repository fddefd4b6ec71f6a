// The whole view as the text after "#". It holds names and no numbers of the page's own, so a link also fits the next
// recording of the same program. docs/flame-graphs.md lists the keys.

const BLANK = {
  event: "",
  thread: "",
  range: "",
  view: "",
  focus: "",
  function: "",
  search: "",
  moment: "",
  path: "",
  inlines: "",
  recursion: "",
  code: "",
  sort: "",
  listing: "",
  hide: /** @type {string[]} */ ([]),
  merge: /** @type {string[]} */ ([]),
  callers: /** @type {string[]} */ ([]),
  zoom: /** @type {string[]} */ ([]),
};

/** @typedef {typeof BLANK} State An empty value is the default. A list's key stands once for each of its items. */

/**
 * A person may have typed it, so a plus is a plus, and a stray percent sign stays.
 * @param {string} text
 */
function decode(text) {
  return Object.fromEntries(new URLSearchParams(`text=${text.replaceAll("+", "%2B")}`)).text;
}

/**
 * Keeps readable what is safe in a link, also one that a chat program has to find the end of.
 * @param {string} text
 */
function encode(text) {
  const escaped = new URLSearchParams({ text }).toString().slice("text=".length);
  return escaped.replaceAll("+", "%20").replace(/%(3A|2C|2F|40)/g, decodeURIComponent);
}

/**
 * @param {string} address
 * @returns {State}
 */
export function parseAddress(address) {
  /** @type {Record<string, string | string[]>} */
  const state = structuredClone(BLANK);
  for (const pair of address.replace(/^#/, "").split("&")) {
    const [key, ...rest] = pair.split("=");
    if (!Object.hasOwn(state, key)) continue;
    const [known, value] = [state[key], decode(rest.join("="))];
    if (Array.isArray(known)) known.push(value);
    else state[key] = value;
  }
  return /** @type {State} */ (state);
}

/** @param {State} state */
export function formatAddress(state) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(BLANK));
  const pairs = keys.flatMap((key) => [state[key] || []].flat().map((value) => `${key}=${encode(value)}`));
  return `#${pairs.join("&")}`;
}

/** @param {number} nanoseconds */
export function formatSeconds(nanoseconds) {
  return (nanoseconds / 1e9).toFixed(9).replace(/\.?0+$/, "");
}

/**
 * In nanoseconds, or NaN.
 * @param {string | undefined} text
 */
export function parseSeconds(text) {
  return text?.trim() ? Math.round(Number(text) * 1e9) : NaN;
}

/**
 * The value of `range` for a window, which is moved and cut to fit the recording.
 * @param {number} from
 * @param {number} to
 * @param {number} duration
 */
export function formatRange(from, to, duration) {
  const shortest = 100;
  const length = Math.max(to - from, shortest);
  if (length >= duration) return "";
  const start = Math.max(0, Math.min(from, duration - length));
  // Digits beyond a thousandth of the window only lengthen the link.
  const grain = 10 ** Math.max(0, Math.floor(Math.log10(length)) - 3);
  return [Math.floor(start / grain), Math.ceil((start + length) / grain)].map((n) => formatSeconds(n * grain)).join();
}

/**
 * @param {string} text
 * @returns {[number, number] | null}
 */
export function parseRange(text) {
  const [from, to] = text.split(",").map(parseSeconds);
  return from < to && Number.isFinite(to - from) ? [from, to] : null;
}
