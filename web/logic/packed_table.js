// Reads the tables of src/views/page/packed_table.h.

/** @typedef {{rows: number, columns: Record<string, [first: number, stop: number]>}} PackedTable */

/** Unpacks one column. It writes to a block first, so that its loop sees one type of array and is soon optimised. */
class ColumnReader {
  block = new Float64Array(1 << 16);
  count = 0;
  row = 0;
  value = 0;

  /** @param {Int32Array | Float64Array} column */
  constructor(column) {
    this.column = column;
  }

  flush() {
    this.column.set(this.block.subarray(0, this.count), this.row);
    this.row += this.count;
    this.count = 0;
  }

  /** @param {number} repeats */
  addLongRun(repeats) {
    this.flush();
    // Memory that is never written costs nothing.
    if (this.value !== 0) this.column.fill(this.value, this.row, this.row + repeats);
    this.row += repeats;
  }

  /** @param {string} bytes */
  read(bytes) {
    const { block } = this;
    let { count, value } = this;
    for (let at = 0, isRun = false; at < bytes.length;) {
      let byte = bytes.charCodeAt(at++);
      let number = byte & 127;
      for (let scale = 128; byte >= 128; scale *= 128) {
        byte = bytes.charCodeAt(at++);
        number += (byte & 127) * scale;
      }
      if (count + (isRun ? number : 1) > block.length) {
        [this.count, this.value, count] = [count, value, 0];
        this.addLongRun(isRun ? number : 0);
      } else if (isRun) {
        for (const stop = count + number; count < stop;) block[count++] = value;
      }
      if (!isRun && number !== 0) block[count++] = value += (number & 1) === 0 ? number / 2 : -(number + 1) / 2;
      isRun = !isRun && number === 0;
    }
    [this.count, this.value] = [count, value];
  }
}

/** A table that the page lacks has no rows. */
export class Tables {
  /** @param {string[]} pieces In base64. */
  constructor(pieces) {
    this.pieces = pieces;
  }

  /**
   * A column of small numbers.
   * @param {PackedTable | undefined} table
   * @param {string} name
   */
  indexes(table, name) {
    return this.fill(table?.columns[name], new Int32Array(table?.rows ?? 0));
  }

  /**
   * @param {PackedTable | undefined} table
   * @param {string} name
   */
  numbers(table, name) {
    return this.fill(table?.columns[name], new Float64Array(table?.rows ?? 0));
  }

  /**
   * @template {Int32Array | Float64Array} Column
   * @param {[number, number] | undefined} place
   * @param {Column} column
   */
  fill(place, column) {
    const reader = new ColumnReader(column);
    for (const piece of place ? this.pieces.slice(...place) : []) reader.read(atob(piece));
    reader.flush();
    if (reader.row !== column.length) throw new Error("The file is cut short. Copy or export it again.");
    return column;
  }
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

/**
 * The rows that have one key, among rows that are in the order of their keys.
 * @param {[number, number]} rows
 * @param {(row: number) => number} keyOf
 * @param {number} key
 * @returns {[number, number]}
 */
export function rowsWithKey([first, stop], keyOf, key) {
  return [bisect(first, stop, (row) => keyOf(row) >= key), bisect(first, stop, (row) => keyOf(row) > key)];
}
