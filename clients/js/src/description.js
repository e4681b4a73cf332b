// What an avatar's poses hold, as its stream describes it.

/** @import { Reader } from './reader.js' */

/**
 * @typedef {object} Param
 * @property {string} id
 * @property {number} min -Infinity without bounds.
 * @property {number} max Infinity without bounds.
 * @property {number} resolution Every value is a multiple of this, or a bound.
 * @property {boolean} steps It jumps from value to value, and is never interpolated.
 * @property {boolean} wraps It wraps round from max to min.
 */

/**
 * The same object for as long as nothing in it changes.
 * @typedef {object} Description
 * @property {string} avatar
 * @property {string} model
 * @property {boolean} placed Whether poses have a `place`.
 * @property {number} translationResolution
 * @property {Param[]} params
 * @property {string[]} parts
 * @property {{name: string, width: number, boolean: boolean}[]} channels
 * @property {{name: string, bone: string, parent: number}[]} joints `bone` is the humanoid bone or
 *   empty. `parent` is the index of an earlier joint, or -1.
 * @property {string[]} props
 */

const STEPS = 0x01;
const WRAPS = 0x02;
const BOUNDED = 0x04;
const LOWEST_SHIFT = -100;
const WIDEST_CHANNEL = 4;

/** @param {Reader} reader */
function readResolution(reader) {
  const shift = reader.i8();
  if (shift < LOWEST_SHIFT || shift > 0) throw reader.fault(`shift ${shift} is out of range`);
  return 2 ** shift;
}

/** @param {Reader} reader */
function readBoolean(reader) {
  const byte = reader.u8();
  if (byte > 1) throw reader.fault(`${byte} is not a boolean`);
  return byte === 1;
}

/**
 * @param {Reader} reader
 * @returns {Param}
 */
function readParam(reader) {
  const id = reader.text();
  const flags = reader.u8();
  if (flags & ~(STEPS | WRAPS | BOUNDED)) throw reader.fault('a parameter has an unknown flag');
  const resolution = readResolution(reader);
  const min = flags & BOUNDED ? reader.f32() : -Infinity;
  const max = flags & BOUNDED ? reader.f32() : Infinity;
  if (flags & BOUNDED && !(min <= max && Number.isFinite(max - min)))
    throw reader.fault('a parameter has impossible bounds');
  return { id, min, max, resolution, steps: Boolean(flags & STEPS), wraps: Boolean(flags & WRAPS) };
}

/** @param {Reader} reader */
function readChannel(reader) {
  const name = reader.text();
  const width = reader.u8();
  if (width < 1 || width > WIDEST_CHANNEL) throw reader.fault(`a channel is ${width} wide`);
  return { name, width, boolean: readBoolean(reader) };
}

/**
 * @param {Reader} reader
 * @param {number} index
 */
function readJoint(reader, index) {
  const joint = { name: reader.text(), bone: reader.text(), parent: reader.uint() - 1 };
  if (joint.parent >= index) throw reader.fault('a joint comes before its parent');
  return joint;
}

/**
 * Reads all that follows the handle.
 * @param {Reader} reader
 * @returns {Description}
 */
export function readDescription(reader) {
  return {
    avatar: reader.text(),
    model: reader.text(),
    placed: readBoolean(reader),
    translationResolution: readResolution(reader),
    params: reader.list(() => readParam(reader)),
    parts: reader.list(() => reader.text()),
    channels: reader.list(() => readChannel(reader)),
    joints: reader.list((index) => readJoint(reader, index)),
    props: reader.list(() => reader.text()),
  };
}
