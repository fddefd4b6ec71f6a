// The shape of what src/views/page/page.cpp writes. All times are in nanoseconds. A comparison lacks the optional
// fields, apart from its own.

/** @import {PackedTable} from "./packed_table.js" */

export const DATA_VERSION = 1;

/**
 * @typedef {object} Recording
 * @property {string} source
 * @property {string} command
 * @property {string} host
 * @property {string} kernel
 * @property {string} cpu
 * @property {number} duration
 *
 * @typedef {object} Series An event, or one side of a comparison.
 * @property {string} name
 * @property {"events" | "nanoseconds" | "bytes" | "cycles"} unit
 * @property {boolean} isWall
 * @property {boolean} isWakers
 * @property {number} hiddenSamples What the filters of the export left out.
 * @property {number} hiddenCost
 *
 * @typedef {object} Comparison Series 0 is before, and series 1 after.
 * @property {boolean} byShare
 * @property {number} totalLimit These two are in standard deviations.
 * @property {number} partLimit
 * @property {number} shareOfTotal A part with this much of both sides is judged as the total is.
 *
 * @typedef {object} Metric
 * @property {string} heading
 * @property {string} formula
 * @property {boolean} isShare
 * @property {number} leastSamples
 * @property {number[][]} series For each event of the formula, the series that add up to it.
 * @property {[operation: number, number: number, event: number][]} steps In postfix order.
 *
 * @typedef {[kind: string, figures: string, text: string, share: number]} ListingRow
 *
 * @typedef {object} Listing
 * @property {number} func
 * @property {number} series
 * @property {string} title
 * @property {string} columns
 * @property {string[]} notes
 * @property {Record<string, ListingRow[]>} layouts
 *
 * @typedef {object} Data
 * @property {number} version
 * @property {string} title
 * @property {string[]} warnings
 * @property {string[]} filters
 * @property {Recording[]} recordings
 * @property {Series[]} series
 * @property {number} openingSeries
 * @property {string[]} strings
 * @property {PackedTable} functions
 * @property {PackedTable} sites
 * @property {PackedTable} nodes
 * @property {PackedTable} entries
 * @property {Comparison} [comparison]
 * @property {number} [timeStep] Samples' times are rounded down to it. It is 0 where they have none.
 * @property {number} [origin] Time 0 of the page, on the recording's clock.
 * @property {{name: string, command: string, lane: number}[]} [threads]
 * @property {{pid: number, tid: number}[]} [lanes]
 * @property {PackedTable} [runs]
 * @property {PackedTable} [criticalPath]
 * @property {PackedTable} [heap]
 * @property {Metric[]} [metrics]
 * @property {Listing[]} [listings]
 */
