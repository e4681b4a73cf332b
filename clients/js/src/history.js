// The last four poses of one avatar, from which its next numbers are predicted.

/** @import { Reader } from './reader.js' */

const LARGEST_NUMBER = 2 ** 40;
const RUN_WIDTH = 3;
const CHANGE_WIDTH = 4;

/** @param {number} value A whole number, not below 0. */
function bitLength(value) {
  return value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);
}

export class History {
  /** Newest first. */
  #rows;
  #quiet;

  /** @param {number} size */
  constructor(size) {
    this.#rows = Array.from({ length: 4 }, () => new Float64Array(size));
    this.#quiet = new Uint32Array(size);
  }

  /**
   * Reads a pose's numbers, which stay valid until the next read.
   * @param {Reader} reader
   * @param {boolean} whole
   */
  read(reader, whole) {
    const rows = this.#rows;
    if (whole) for (const row of rows) row.fill(0);
    const next = rows[3]; // each of its numbers is used before it is replaced
    const quietCount = this.#readMoving(reader, next);
    for (let n = reader.code(RUN_WIDTH); n !== quietCount; n += 1 + reader.code(RUN_WIDTH)) {
      if (n > quietCount) throw reader.fault('a run goes past the end of a pose');
      next[this.#quiet[n]] += reader.signedCode(CHANGE_WIDTH);
    }
    reader.endBits();
    for (let i = 0; i < next.length; i++)
      if (Math.abs(next[i]) > LARGEST_NUMBER) throw reader.fault('a value is too large');

    for (let i = 3; i > 0; i--) rows[i] = rows[i - 1];
    rows[0] = next;
    if (whole) for (const row of rows) row.set(next);
    return next;
  }

  /**
   * Also copies the quiet numbers, lists them, and gives their count.
   * @param {Reader} reader
   * @param {Float64Array} next
   */
  #readMoving(reader, next) {
    const [a, b, c, d] = this.#rows;
    let quietCount = 0;
    for (let i = 0; i < next.length; i++) {
      if (a[i] === b[i] && b[i] === c[i]) {
        this.#quiet[quietCount++] = i;
        next[i] = a[i];
        continue;
      }
      const bend = a[i] - 2 * b[i] + c[i];
      const jerk = bend - (b[i] - 2 * c[i] + d[i]);
      const curved = Math.abs(jerk) < Math.abs(bend);
      const k = bitLength(Math.abs(curved ? jerk : bend));
      next[i] = 2 * a[i] - b[i] + (curved ? bend : 0) + reader.signedCode(k);
    }
    return quietCount;
  }
}
