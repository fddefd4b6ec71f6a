// The chosen function's source and instructions, with their costs.

import { currentFunction, functionsWithSource, toFunction } from "../logic/choices.js";
import { nameColumn } from "../logic/columns.js";
import { button, byId, element } from "./dom.js";
import { functionRows } from "./function_rows.js";

/** @import {Listing, ListingRow} from "../logic/data.js" */
/** @import {Context} from "../main.js" */

const LAYOUTS = { source: "Source", both: "Both", instructions: "Instructions" };

/** @param {ListingRow} row */
function rowElement([kind, figures, text, share]) {
  const row = element("div", `row ${kind}`, element("span", "figures", figures), element("span", "", text));
  // Even a small share should stand out from none.
  if (share > 0) row.style.setProperty("--heat", `${Math.round(12 + 68 * Math.sqrt(share))}%`);
  return row;
}

export class SourcePane {
  frame = byId("source");
  shown = "";

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
  }

  show() {
    const { view, navigation } = this.context;
    const { listings = [] } = view.profile.data;
    this.frame.hidden = view.mode !== "source";
    const func = currentFunction(view);
    const isFiltered = Boolean(view.range || view.threadMask);
    const content = this.frame.hidden
      ? ""
      : [func, view.series, view.state.listing, view.state.search, isFiltered].join();
    if (content === this.shown) return;
    this.shown = content;

    // Waits have no instructions of their own, so they show those of the first event that does.
    const own = listings.filter((listing) => listing.func === func);
    const listing = own.find((each) => each.series === view.series) ?? own[0];
    if (listing) return this.showListing(listing, isFiltered);
    const reason =
      listings.length > 0
        ? "The page has the source of only these functions, which ran most. scorch annotate shows any other that ran."
        : "This page holds no source. To put it in, make the page with scorch view --source, or export --source.";
    const choose = (/** @type {number} */ other) => navigation.go(toFunction(view, other));
    const rows = functionRows(view.profile, functionsWithSource(view), [nameColumn(view)], choose);
    const table = element("table", "", element("tbody", "", ...rows));
    this.frame.replaceChildren(element("p", "", reason), element("div", "lines", table));
  }

  /**
   * @param {Listing} listing
   * @param {boolean} isFiltered
   */
  showListing({ func, title, columns, notes, layouts }, isFiltered) {
    const { view, navigation } = this.context;
    const offered = Object.entries(LAYOUTS).filter(([layout]) => layouts[layout]);
    const [chosen] = offered.find(([layout]) => layout === view.state.listing) ?? offered[0];
    const buttons = offered.map(([layout, label]) => {
      const choose = button(label, () => navigation.go({ listing: layout }));
      return Object.assign(choose, { ariaPressed: String(layout === chosen) });
    });
    const remarks = [
      ...notes.map((note) => `Note: ${note}`),
      ...(isFiltered ? ["These costs are of all threads and the whole recording."] : []),
    ];
    const rows = layouts[chosen].map(rowElement);
    const lines = element("div", "lines", element("div", "row titles", element("span", "figures", columns)));
    for (const row of rows) lines.append(row);
    const { name, label } = view.profile.names.functions[func];
    const shortTitle = element(
      "span",
      "",
      title.replace(name, () => label),
    );
    const heading = element("h2", "", Object.assign(element("span", "label", shortTitle), { title }), ...buttons);
    const hadFocus = this.frame.contains(document.activeElement);
    this.frame.replaceChildren(heading, ...remarks.map((remark) => element("p", "", remark)), lines);
    if (hadFocus) buttons.find((each) => each.ariaPressed === "true")?.focus();

    const shares = layouts[chosen].map(([kind, , , share]) => (kind === "fold" ? 0 : share));
    const hottest = rows[shares.indexOf(shares.reduce((most, share) => Math.max(most, share), 0))];
    if (hottest) lines.scrollTop = hottest.offsetTop - lines.clientHeight / 2;
  }
}
