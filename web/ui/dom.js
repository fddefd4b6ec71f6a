// Elements. Names and source reach the page only as text nodes and canvas text, never as markup.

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
 * @param {string} label
 * @param {() => void} onClick
 */
export function button(label, onClick, hint = "") {
  return Object.assign(element("button", "", label), { onclick: onClick, title: hint });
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

/**
 * A function's label. Where room is short, its scopes give way before its own name does.
 * @param {{name: string, label: string, ownName: string}} func
 */
export function functionLabel({ name, label, ownName }) {
  const scopes = element("span", "scopes", label.slice(0, label.length - ownName.length));
  return Object.assign(element("span", "label", scopes, element("span", "", ownName)), { title: name });
}
