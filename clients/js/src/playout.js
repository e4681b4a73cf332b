// Turns messages into smooth poses and timely events. It reads no clock: `now` is milliseconds.
import { Clock } from './clock.js';
import { Track } from './track.js';

/** @import { AnimaEvent, Message } from './decoder.js' */
/** @import { Pose } from './pose.js' */

const LONGEST_STEP_SECONDS = 1; // slower avatars jump, rather than lag by more

export class Playout {
  /** @type {Map<string, Pose>} */
  poses = new Map();
  /** @type {Map<string, Track>} */
  #tracks = new Map();
  /** @type {Clock | undefined} */
  #clock;
  /** @type {{tick: number, event: AnimaEvent}[]} */
  #events = [];
  #nextEvent = 0;
  #now = -Infinity;
  #rateOf;
  #fire;

  /**
   * @param {(avatar: string) => number | undefined} rateOf
   * @param {(event: AnimaEvent) => void} fire
   */
  constructor(rateOf, fire) {
    this.#rateOf = rateOf;
    this.#fire = fire;
  }

  get jitterMs() {
    return this.#clock?.jitterMs ?? 0;
  }

  /** Whether time alone will change a pose or fire an event. */
  get busy() {
    for (const track of this.#tracks.values()) if (track.busy) return true;
    return this.#events.length > 0;
  }

  /**
   * Takes the first message of a stream, whose ticks may have nothing to do with those before.
   * @param {Message} message
   * @param {number} now
   * @param {number} tickRate
   */
  begin(message, now, tickRate) {
    this.#clock = new Clock(tickRate);
    for (const waiting of this.#events) waiting.tick = -Infinity;
    for (const track of this.#tracks.values()) track.rewind();
    this.add(message, now);
    for (const track of this.#tracks.values()) if (!track.busy) track.end(-Infinity);
    this.retime();
  }

  /**
   * @param {Message} message
   * @param {number} now
   */
  add(message, now) {
    this.#clock?.observe(message.tick, now);
    for (const avatar of message.gone) this.#tracks.get(avatar)?.end(message.tick);
    for (const frame of message.frames) this.#trackOf(frame.layout.description.avatar).add(frame);
    for (const event of message.events) this.#events.push({ tick: event.tick, event });
  }

  /** Asks again for each avatar's rate. */
  retime() {
    for (const [avatar, track] of this.#tracks) track.step = this.#stepOf(avatar) ?? track.step;
  }

  /**
   * Brings `poses` to a time, then fires the events that they now show.
   * @param {number} now
   */
  advance(now) {
    const clock = this.#clock;
    if (!clock) return;
    const before = this.#now === -Infinity ? now : this.#now;
    this.#now = Math.max(now, before);
    const elapsed = (this.#now - before) / clock.tickMs;
    const safeTick = clock.safeTick(this.#now);
    this.#tracks.forEach((track, avatar) => {
      track.advance(safeTick - track.step, elapsed, clock.tickRate);
      if (track.pose) this.poses.set(avatar, track.pose);
      else this.poses.delete(avatar);
      if (!track.pose && !track.busy) this.#tracks.delete(avatar);
    });
    this.#fireDue(safeTick);
  }

  /**
   * A listener may call `advance` again.
   * @param {number} safeTick For events that belong to no pose.
   */
  #fireDue(safeTick) {
    while (this.#nextEvent < this.#events.length) {
      const { tick, event } = this.#events[this.#nextEvent];
      if (tick > (this.#tracks.get(event.avatar ?? '')?.shownTick ?? safeTick)) break;
      this.#nextEvent++;
      this.#fire(event);
    }
    if (this.#nextEvent > 0) this.#events.splice(0, this.#nextEvent);
    this.#nextEvent = 0;
  }

  /** @param {string} avatar */
  #trackOf(avatar) {
    let track = this.#tracks.get(avatar);
    if (!track) {
      track = new Track();
      track.step = this.#stepOf(avatar) ?? track.step;
      this.#tracks.set(avatar, track);
    }
    return track;
  }

  /** @param {string} avatar */
  #stepOf(avatar) {
    const rate = this.#rateOf(avatar);
    if (rate === undefined || !this.#clock) return undefined;
    return Math.max(1, Math.ceil(this.#clock.tickRate / Math.max(rate, 1 / LONGEST_STEP_SECONDS)));
  }
}
