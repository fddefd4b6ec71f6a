// The pages that flame_test.cpp wrote into a folder, read without a browser.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { parseAddress } from "../../../web/logic/address.js";
import { functionTable } from "../../../web/logic/columns.js";
import { Profile } from "../../../web/logic/profile.js";
import { View } from "../../../web/logic/view.js";

export const inFolder = (name) => join(process.argv[2], name);
export const textOf = (name) => readFileSync(inFolder(name), "utf8");

export function dataOf(page) {
  const [, json] = textOf(`${page}.html`).split('<script id="data" type="application/json">');
  return JSON.parse(json.slice(0, json.indexOf("</script>")));
}

export function viewOf(page, address = "") {
  const pieces = Array.from(textOf(`${page}.html`).matchAll(/<data>(.*?)<\/data>/g), ([, piece]) => piece);
  return new View(new Profile(dataOf(page), pieces), parseAddress(address));
}

/** Each row as an object, by the titles of the columns. */
export function rowsOf(view) {
  const { columns, rows } = functionTable(view);
  return rows.map((func) => Object.fromEntries(columns.map(({ title, text }) => [title, text(func)])));
}
