// One avatar's buffer of poses, and the playhead that moves through them. Times are ticks.
import { Pose } from './pose.js';

/** @import { Frame } from './decoder.js' */
/** @import { Layout } from './layout.js' */

/** @typedef {{tick: number, layout: Layout | null, values: Float64Array}} Key Null: it is gone. */

const NO_VALUES = new Float64Array(0);
const MOST_SPARE_KEYS = 32;
const CATCH_UP_SECONDS = 0.5;
const MOST_SPEED_CHANGE = 0.2;
const JUMP_SECONDS = 1;

export class Track {
  /** @type {Pose | undefined} Absent before its first key, and once it is gone. */
  pose;
  /** Ticks from one pose to the next. */
  step = 1;
  /** @type {Key[]} The first is the one that the playhead passed last, if it has passed any. */
  #keys = [];
  /** @type {Key[]} */
  #spare = [];
  #playhead = -Infinity;
  #mixed = NO_VALUES;
  /** @type {Key | undefined} The key that is shown for want of a later one. */
  #resting;

  /** Whether it has keys still to show. */
  get busy() {
    return this.#keys.length > (this.#resting ? 1 : 0);
  }

  /** -Infinity until the playhead has reached a key. */
  get shownTick() {
    return this.#keys[0]?.tick <= this.#playhead ? this.#playhead : -Infinity;
  }

  /** @param {Frame} frame */
  add({ tick, held, layout, values }) {
    const last = this.#keys.at(-1);
    if (last && held !== undefined && held > last.tick && held < tick)
      this.#push(held, last.layout, last.values);
    this.#push(tick, layout, values);
  }

  /** @param {number} tick */
  end(tick) {
    this.#push(tick, null, NO_VALUES);
  }

  /** Drops the keys, whose ticks mean nothing any more. The pose stays until the next key. */
  rewind() {
    this.#keys = [];
    this.#resting = undefined;
    this.#playhead = -Infinity;
  }

  /**
   * @param {number} target Where the playhead should be.
   * @param {number} elapsed Since the last advance.
   * @param {number} tickRate
   */
  advance(target, elapsed, tickRate) {
    const free = this.#playhead + elapsed;
    const lag = (target - free) / tickRate;
    if (this.#resting) {
      // Nobody can see the playhead jump while the pose stands still.
      this.#playhead = Math.max(target, this.#resting.tick);
    } else if (Math.abs(lag) > JUMP_SECONDS) {
      this.#playhead = target;
    } else {
      const change = Math.min(Math.abs(lag) / CATCH_UP_SECONDS, MOST_SPEED_CHANGE);
      this.#playhead = free + Math.sign(lag) * Math.min(change * elapsed, Math.abs(target - free));
    }
    this.#sample();
  }

  #sample() {
    const keys = this.#keys;
    while (keys.length > 1 && keys[1].tick <= this.#playhead) this.#recycle(keys.shift());
    const from = keys[0];
    const to = keys[1];
    if (!from || from.tick > this.#playhead) return;
    const unchanged = from === this.#resting && !to;
    this.#resting = to ? undefined : from;
    if (!from.layout) {
      this.pose = undefined;
      return;
    }
    if (this.pose?.description !== from.layout.description) {
      this.pose = new Pose(from.layout.description);
      this.#mixed = new Float64Array(from.layout.size);
    }
    if (unchanged) {
      this.pose.tick = this.#playhead;
    } else if (to?.layout === from.layout) {
      const share = (this.#playhead - from.tick) / (to.tick - from.tick);
      from.layout.mix(from.values, to.values, share, this.#mixed);
      this.pose.assign(this.#playhead, this.#mixed);
    } else {
      this.pose.assign(this.#playhead, from.values);
    }
  }

  /**
   * @param {number} tick
   * @param {Layout | null} layout
   * @param {Float64Array} values
   */
  #push(tick, layout, values) {
    const keys = this.#keys;
    while (keys.length > 0 && keys[keys.length - 1].tick >= tick) this.#recycle(keys.pop());
    const key = this.#spare.pop() ?? { tick, layout, values: NO_VALUES };
    if (key.values.length !== values.length) key.values = new Float64Array(values.length);
    key.tick = tick;
    key.layout = layout;
    key.values.set(values);
    keys.push(key);
  }

  /** @param {Key | undefined} key */
  #recycle(key) {
    if (key === this.#resting) this.#resting = undefined;
    if (key && this.#spare.length < MOST_SPARE_KEYS) this.#spare.push(key);
  }
}
