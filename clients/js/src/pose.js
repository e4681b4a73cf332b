/** @import { Description } from './description.js' */

/**
 * In model space: translation, a unit quaternion (x, y, z, w) and scale.
 * @typedef {{t: number[], r: number[], s: number[]}} Transform
 */

/**
 * `x` and `y` run from -1 to 1 across the page, with y up. `rotation` is in degrees, clockwise.
 * @typedef {{x: number, y: number, scale: number, rotation: number}} Place
 */

/**
 * Where an avatar is that nothing has placed.
 * @type {Place}
 */
export const CENTRE = { x: 0, y: 0, scale: 1, rotation: 0 };

/**
 * Unlike assignment, this makes a member of any name, even `__proto__`.
 * @template T
 * @param {string[]} names
 * @param {(index: number) => T} make
 */
function byName(names, make) {
  return Object.fromEntries(names.map((name, i) => [name, make(i)]));
}

/** @returns {Transform} */
function newTransform() {
  return { t: [0, 0, 0], r: [0, 0, 0, 1], s: [1, 1, 1] };
}

/**
 * @param {Float64Array} values
 * @param {number} at
 * @param {number[]} out
 * @returns {number} Where the next values start.
 */
function copy(values, at, out) {
  for (let i = 0; i < out.length; i++) out[i] = values[at + i];
  return at + out.length;
}

/** One avatar at one moment, with the members of a JSON frame. */
export class Pose {
  #description;
  /** @type {Transform[]} */
  #transforms;
  /** @type {number[][]} */
  #vectors;

  /** @param {Description} description */
  constructor(description) {
    const { params, parts, channels, joints, props } = description;
    const paramIds = params.map((param) => param.id);
    const channelNames = channels.map((channel) => channel.name);
    const jointNames = joints.map((joint) => joint.name);
    this.#description = description;
    this.#transforms = [...joints, ...props].map(newTransform);
    this.#vectors = channels.map(({ width }) => Array(width).fill(0));

    this.avatar = description.avatar;
    /** The tick shown. It has a fraction between two of the daemon's poses. */
    this.tick = 0;
    /** @type {Record<string, number>} */
    this.params = byName(paramIds, () => 0);
    /** @type {Record<string, number>} Each part's opacity. */
    this.parts = byName(parts, () => 1);
    this.opacity = 1;
    /** Absent until a move, a saved position or a drive places it. */
    this.place = description.placed ? { x: 0, y: 0, scale: 1, rotation: 0 } : undefined;
    /** @type {Record<string, number | boolean | number[]>} */
    this.channels = byName(channelNames, () => 0);
    /** @type {Record<string, Transform>} */
    this.joints = byName(jointNames, (i) => this.#transforms[i]);
    /** @type {Record<string, Transform>} */
    this.props = byName(props, (i) => this.#transforms[joints.length + i]);
  }

  /** The model's name, the parameters' ranges, the joints' parents and so on. */
  get description() {
    return this.#description;
  }

  /**
   * Takes its members from a row of values, in the order of the binary format.
   * @param {number} tick
   * @param {Float64Array} values
   */
  assign(tick, values) {
    const { params, parts, channels } = this.#description;
    let at = 0;
    this.tick = tick;
    for (const { id } of params) this.params[id] = values[at++];
    for (const id of parts) this.parts[id] = values[at++];
    this.opacity = values[at++];
    if (this.place) {
      this.place.x = values[at++];
      this.place.y = values[at++];
      this.place.scale = values[at++];
      this.place.rotation = values[at++];
    }
    for (let i = 0; i < channels.length; i++) {
      const { name, width, boolean } = channels[i];
      const vector = this.#vectors[i];
      at = copy(values, at, vector);
      this.channels[name] = boolean ? vector[0] !== 0 : width === 1 ? vector[0] : vector;
    }
    for (const { t, r, s } of this.#transforms) {
      at = copy(values, at, t);
      at = copy(values, at, r);
      at = copy(values, at, s);
    }
    return this;
  }
}
