// Reads the tables of src/views/page/packed_table.h.

/** @typedef {{rows: number, columns: Record<string, string>}} PackedTable */

/**
 * The rows are unpacked a block at a time. The loop then sees one type of array, and soon runs as optimised code.
 * @template {Int32Array | Float64Array} Column
 * @param {string} text
 * @param {Column} column
 */
function fill(text, column) {
  const reader = { bytes: atob(text), at: 0, value: 0, repeats: 0 };
  const block = new Float64Array(4096);
  for (let row = 0; row < column.length;) {
    if (reader.repeats > 0) {
      // Memory that is never written costs nothing.
      if (reader.value !== 0) column.fill(reader.value, row, row + reader.repeats);
      row += reader.repeats;
      reader.repeats = 0;
    } else if (reader.at < reader.bytes.length) {
      const count = readBlock(reader, block);
      column.set(block.subarray(0, count), row);
      row += count;
    } else {
      throw new Error("A table is cut short. Export the page again.");
    }
  }
  return column;
}

/**
 * Stops early at a run of repeats that does not fit, and leaves it in `repeats`. Returns the count of rows.
 * @param {{bytes: string, at: number, value: number, repeats: number}} reader
 * @param {Float64Array} block
 */
function readBlock(reader, block) {
  const { bytes } = reader;
  let { at, value } = reader;
  let count = 0;
  for (let isRun = false; count < block.length && at < bytes.length;) {
    let byte = bytes.charCodeAt(at++);
    let number = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = bytes.charCodeAt(at++);
      number += (byte & 127) * scale;
    }
    if (isRun && count + number > block.length) {
      reader.repeats = number;
      break;
    }
    if (isRun) {
      for (const stop = count + number; count < stop;) block[count++] = value;
    } else if (number !== 0) {
      block[count++] = value += (number & 1) === 0 ? number / 2 : -(number + 1) / 2;
    }
    isRun = !isRun && number === 0;
  }
  Object.assign(reader, { at, value });
  return count;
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
