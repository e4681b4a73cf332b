// Reads the types of the binary stream format. Every read past the end or a bound throws.
import { damaged } from './error.js';

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const MAX_UINT_BYTES = 8;
const MAX_CODE_WIDTH = 48;
const POWERS = Float64Array.from({ length: 64 }, (_, i) => 2 ** i);

export class Reader {
  /** How many bytes have been taken. */
  at = 0;
  #byte = 0;
  #bitsLeft = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get left() {
    return this.bytes.length - this.at;
  }

  u8() {
    if (this.at >= this.bytes.length) throw damaged(`it ends early, after ${this.at} bytes`);
    return this.bytes[this.at++];
  }

  i8() {
    return (this.u8() << 24) >> 24;
  }

  f32() {
    return this.#view(4).getFloat32(0, true);
  }

  f64() {
    return this.#view(8).getFloat64(0, true);
  }

  uint() {
    let value = 0;
    for (let i = 0; i < MAX_UINT_BYTES; i++) {
      const byte = this.u8();
      value += (byte & 0x7f) * POWERS[7 * i];
      if (byte < 0x80 && Number.isSafeInteger(value)) return value;
    }
    throw this.fault('a number is too large');
  }

  text() {
    const bytes = this.#take(this.uint());
    if (bytes.includes(0)) throw this.fault('a text holds NUL');
    try {
      return UTF8.decode(bytes);
    } catch {
      throw this.fault('a text is not UTF-8');
    }
  }

  /**
   * @template T
   * @param {(index: number) => T} readItem Takes at least one byte, which bounds the list.
   */
  list(readItem) {
    const items = [];
    for (let count = this.uint(); items.length < count; ) items.push(readItem(items.length));
    return items;
  }

  /**
   * A whole number from the bits of a pose.
   * @param {number} k Its expected width.
   */
  code(k) {
    let zeros = 0;
    while (this.#bits(1) === 0) zeros++;
    if (zeros < 4) return zeros * POWERS[k] + this.#bits(k);
    const width = k + zeros - 3;
    if (width > MAX_CODE_WIDTH) throw this.fault('a code is too wide');
    return POWERS[k + 1] + POWERS[width] + this.#bits(width);
  }

  /** @param {number} k */
  signedCode(k) {
    const code = this.code(k);
    return code & 1 ? -(code + 1) / 2 : code / 2;
  }

  endBits() {
    if (this.#bits(this.#bitsLeft) !== 0) throw this.fault('padding is not zero');
  }

  /** @param {string} cause */
  fault(cause) {
    return damaged(`${cause}, at byte ${this.at}`);
  }

  /** @param {number} count */
  #bits(count) {
    let value = 0;
    while (count > 0) {
      if (this.#bitsLeft === 0) {
        this.#byte = this.u8();
        this.#bitsLeft = 8;
      }
      const taken = Math.min(count, this.#bitsLeft);
      this.#bitsLeft -= taken;
      value = value * (1 << taken) + ((this.#byte >> this.#bitsLeft) & ((1 << taken) - 1));
      count -= taken;
    }
    return value;
  }

  /** @param {number} size */
  #take(size) {
    if (size > this.left) throw damaged(`it ends early, after ${this.bytes.length} bytes`);
    return this.bytes.subarray(this.at, (this.at += size));
  }

  /** @param {number} size */
  #view(size) {
    const bytes = this.#take(size);
    return new DataView(bytes.buffer, bytes.byteOffset, size);
  }
}
