// Numbers and names as text.

/** @param {number} count */
export function countText(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * "1 sample", "1,000 samples"
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
export function timeText(nanoseconds) {
  if (nanoseconds === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(nanoseconds) / 3)));
  const value = nanoseconds / 1000 ** power;
  return `${value < 100 ? value.toFixed(value < 10 ? 2 : 1) : countText(value)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * A moment, in seconds and without the unit.
 * @param {number} nanoseconds
 * @param {number} precision The smallest difference that must show.
 */
export function secondsText(nanoseconds, precision) {
  return (nanoseconds / 1e9).toFixed(Math.max(0, Math.min(9, Math.ceil(8.999 - Math.log10(precision)))));
}

/**
 * "1.20 to 1.45 s"
 * @param {[number, number]} span
 */
export function spanText([from, to]) {
  const precision = Math.max(to - from, 1) / 20;
  return `${secondsText(from, precision)} to ${secondsText(to, precision)} s`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * Gives up a label's scopes, outermost first, and only then its end.
 * @param {{label: string, ownName: string}} func
 * @param {number} letters
 */
export function fitLabel({ label, ownName }, letters) {
  if (label.length <= letters) return label;
  if (ownName.length > letters) return `${ownName.slice(0, letters - 1)}…`;
  const scopeEnd = label.indexOf("::", label.length - letters - 2);
  return scopeEnd >= 0 && scopeEnd < label.length - ownName.length ? label.slice(scopeEnd + 2) : ownName;
}

/**
 * A long text without its middle.
 * @param {string} text
 * @param {number} letters
 */
export function withoutMiddle(text, letters) {
  return text.length <= letters ? text : `${text.slice(0, letters / 2)} … ${text.slice(-letters / 2)}`;
}
