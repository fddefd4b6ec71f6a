// Reads the tables of src/views/page/packed_table.h.

/** @typedef {{rows: number, columns: Record<string, string>}} PackedTable */

/**
 * @template {Int32Array | Float64Array} Column
 * @param {string} text
 * @param {Column} column
 */
function fill(text, column) {
  const bytes = atob(text);
  let value = 0;
  let repeats = false;
  for (let at = 0, row = 0; at < bytes.length;) {
    let byte = bytes.charCodeAt(at++);
    let number = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = bytes.charCodeAt(at++);
      number += (byte & 127) * scale;
    }
    if (repeats) {
      // Memory that is never written costs nothing.
      if (value !== 0) column.fill(value, row, row + number);
      row += number;
    } else if (number !== 0) {
      value += (number & 1) === 0 ? number / 2 : -(number + 1) / 2;
      column[row++] = value;
    }
    repeats = !repeats && number === 0;
  }
  return column;
}

/**
 * A column of small numbers. A table that the page lacks has no rows.
 * @param {PackedTable | undefined} table
 * @param {string} name
 */
export function indexColumn(table, name) {
  return fill(table?.columns[name] ?? "", new Int32Array(table?.rows ?? 0));
}

/**
 * @param {PackedTable | undefined} table
 * @param {string} name
 */
export function numberColumn(table, name) {
  return fill(table?.columns[name] ?? "", new Float64Array(table?.rows ?? 0));
}

/**
 * The first row from `low` on for which `isPast` holds, or `high`. Once it holds, it must hold for all later rows.
 * @param {number} low
 * @param {number} high
 * @param {(row: number) => boolean} isPast
 */
export function bisect(low, high, isPast) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
