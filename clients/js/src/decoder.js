// The binary stream format, as docs/binary-format.md gives it.
import { readDescription } from './description.js';
import { damaged } from './error.js';
import { History } from './history.js';
import { Layout } from './layout.js';
import { Reader } from './reader.js';

/**
 * An event as the daemon sends it; its kind decides the further members. In a cluster, one of an
 * avatar has the `revision` at which its node took it, and `avatar.adopted` has `node`, `reason`
 * and, if that is `restored`, `plays`.
 * @typedef {{event: string, tick: number, avatar?: string, revision?: number,
 *   [member: string]: any}} AnimaEvent
 */

/**
 * @typedef {object} Frame
 * @property {Layout} layout
 * @property {number} tick
 * @property {number | undefined} held The last tick at which the pose before still stood.
 * @property {Float64Array} values Valid until the decoder's next message.
 */

/**
 * @typedef {object} Message
 * @property {number} seq
 * @property {number} tick
 * @property {string[]} gone To be applied before `frames`.
 * @property {Frame[]} frames
 * @property {AnimaEvent[]} events Those not seen before.
 */

/**
 * @typedef {object} Avatar
 * @property {Layout} layout
 * @property {History} history
 * @property {Float64Array} values
 * @property {number} describedIn The `seq` of its last description.
 * @property {number} posedIn The `seq` of its last pose.
 */

const VERSION = 0xa1;
const HAS = { id: 0x01, start: 0x02, base: 0x04, gone: 0x08, descriptions: 0x10, events: 0x20 };
const KNOWN_FLAGS = 0x3f;
const POSE = { whole: 0x01, age: 0x02, held: 0x04 };
const POSE_FLAG_VALUES = 8;

/** @param {Reader} reader */
function readLead(reader) {
  const version = reader.u8();
  if (version !== VERSION) throw damaged(`first byte 0x${version.toString(16)} is not version 1`);
  const flags = reader.u8();
  if (flags & ~KNOWN_FLAGS || (flags & HAS.start && flags & HAS.base))
    throw damaged(`flags 0x${flags.toString(16)} are unknown`);
  return { flags, id: flags & HAS.id ? reader.uint() : undefined };
}

/** @param {Reader} reader */
function readHeader(reader) {
  const { flags } = readLead(reader);
  const seq = reader.uint();
  const tick = reader.uint();
  if (seq === 0) throw damaged('seq is 0');
  if (flags & HAS.start) {
    const start = { stream: reader.uint(), epoch: reader.uint(), tickRate: reader.f64() };
    if (!(start.tickRate > 0 && start.tickRate < Infinity))
      throw damaged(`the tick rate is ${start.tickRate}`);
    return { flags, seq, tick, base: 0, start };
  }
  const base = flags & HAS.base ? reader.uint() : seq - 1;
  if (base === 0 || base >= seq) throw damaged(`message ${seq} has base ${base}`);
  return { flags, seq, tick, base, start: undefined };
}

/**
 * The id of the request that a binary message answers.
 * @param {Uint8Array} bytes
 */
export function peekId(bytes) {
  return readLead(new Reader(bytes)).id;
}

/** Decodes the messages of one stream. */
export class Decoder {
  /** The `seq` of the last message applied, to send as `after`. */
  newest = 0;
  /** @type {{stream: number, epoch: number, tickRate: number} | undefined} */
  origin;
  /** @type {Map<number, Avatar>} By handle. */
  #avatars = new Map();
  #lastEvent = 0;
  #broken = false;

  /**
   * Gives `stale` for a message that has been overtaken, and `early` for one whose base has not
   * arrived; neither changes anything. A damaged message throws, and so does every one after it.
   * @param {Uint8Array} bytes
   * @returns {Message | 'stale' | 'early'}
   */
  decode(bytes) {
    if (this.#broken) throw damaged('an earlier one was, so this stream must be opened anew');
    this.#broken = true;
    const outcome = this.#read(new Reader(bytes));
    this.#broken = false;
    return outcome;
  }

  /**
   * @param {Reader} reader
   * @returns {Message | 'stale' | 'early'}
   */
  #read(reader) {
    const { flags, seq, tick, base, start } = readHeader(reader);
    this.origin ??= start;
    if (start && (start.stream !== this.origin?.stream || start.epoch !== this.origin.epoch))
      throw damaged('it belongs to another stream');
    if (seq <= this.newest) return 'stale';
    if (base > this.newest) return 'early';

    /** @type {Message} */
    const message = { seq, tick, gone: [], frames: [], events: [] };
    if (flags & HAS.gone) reader.list(() => this.#forget(reader.uint(), message));
    const described =
      flags & HAS.descriptions ? reader.list(() => this.#describe(reader, seq)) : [];
    if (start)
      for (const [handle, avatar] of this.#avatars)
        if (avatar.describedIn !== seq) this.#forget(handle, message);
    message.frames = reader.list(() => this.#readPose(reader, message, base));
    if (described.some((avatar) => avatar.posedIn !== seq))
      throw damaged('a description has no pose');
    if (flags & HAS.events) this.#readEvents(reader, message);
    if (reader.left > 0) throw reader.fault('bytes are left over');
    this.newest = seq;
    return message;
  }

  /**
   * @param {number} handle
   * @param {Message} message
   */
  #forget(handle, message) {
    const avatar = this.#avatars.get(handle);
    if (avatar) message.gone.push(avatar.layout.description.avatar);
    this.#avatars.delete(handle);
  }

  /**
   * @param {Reader} reader
   * @param {number} seq
   */
  #describe(reader, seq) {
    const handle = reader.uint();
    if (handle === 0) throw reader.fault('a handle is 0');
    const description = readDescription(reader);
    let avatar = this.#avatars.get(handle);
    // Keeping an unchanged layout lets the pose move on smoothly.
    if (!avatar || JSON.stringify(avatar.layout.description) !== JSON.stringify(description)) {
      const layout = new Layout(description);
      const values = new Float64Array(layout.size);
      avatar = { layout, history: new History(layout.size), values, describedIn: 0, posedIn: 0 };
      this.#avatars.set(handle, avatar);
    }
    avatar.describedIn = seq;
    return avatar;
  }

  /**
   * @param {Reader} reader
   * @param {Message} message
   * @param {number} base
   * @returns {Frame}
   */
  #readPose(reader, message, base) {
    const lead = reader.uint();
    const flags = lead % POSE_FLAG_VALUES;
    const handle = (lead - flags) / POSE_FLAG_VALUES;
    const whole = Boolean(flags & POSE.whole);
    const avatar = this.#avatars.get(handle);
    if (!avatar) throw reader.fault(`handle ${handle} is unknown`);
    if (avatar.posedIn === message.seq) throw reader.fault(`handle ${handle} has two poses`);
    if (!whole && (avatar.describedIn === message.seq || avatar.posedIn > base))
      throw reader.fault(`handle ${handle} has the wrong baseline`);
    const tick = message.tick - (flags & POSE.age ? reader.uint() : 0);
    const held = flags & POSE.held ? tick - reader.uint() : undefined;
    if ((held ?? tick) < 0) throw reader.fault('a pose lies before tick 0');
    avatar.layout.scale(avatar.history.read(reader, whole), avatar.values);
    avatar.posedIn = message.seq;
    return { layout: avatar.layout, tick, held, values: avatar.values };
  }

  /**
   * @param {Reader} reader
   * @param {Message} message
   */
  #readEvents(reader, message) {
    let before = 0;
    reader.list(() => {
      const number = reader.uint();
      const tick = reader.uint();
      const text = reader.text();
      if (number <= before) throw reader.fault('event numbers do not rise');
      before = number;
      if (number <= this.#lastEvent) return;
      this.#lastEvent = number;
      message.events.push({ ...parseEvent(text, reader), number, tick });
    });
  }
}

/**
 * @param {string} text
 * @param {Reader} reader
 */
function parseEvent(text, reader) {
  try {
    if (text.startsWith('{')) return JSON.parse(text);
  } catch {
    // Reported below.
  }
  throw reader.fault('an event is not a JSON object');
}
