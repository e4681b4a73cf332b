import { Emitter } from './emitter.js';
import { AnimaError } from './error.js';
import { Playout } from './playout.js';
import { Pose } from './pose.js';
import { Selection } from './selection.js';
import { Subscription } from './subscription.js';

/** @import { Connection } from './connection.js' */
/** @import { AnimaEvent, Message } from './decoder.js' */
/** @import { Avatars, StreamOptions } from './selection.js' */

const UNATTENDED_MS = 250;
const SELF_UPDATE_MS = 15;

/**
 * Smooth poses and events of some avatars. It outlasts lost connections and restarts of the daemon.
 * Get one from `Client.stream`, and listen with `on`:
 * - `event`: each event once and in order, when its pose is shown. After `stream.reset`, some may
 *   have been lost.
 * - `frame`: each pose as it arrives, at its whole tick, not interpolated. It is yours to keep.
 * - `error`: it was refused, or got a damaged message. It tries again each second.
 * @extends {Emitter<{event: AnimaEvent, frame: Pose, error: AnimaError}>}
 */
export class Stream extends Emitter {
  /** @type {AnimaError | undefined} Why nothing arrives, until something does. */
  error;
  /** @type {number | undefined} The daemon's ticks a second, once a message has arrived. */
  tickRate;
  /** @type {Subscription} */
  #subscription;
  #playout = new Playout(
    (avatar) => this.#subscription.selection.rateOf(avatar),
    (event) => this.#closed || this.emit('event', event),
  );
  #closed = false;
  #lastUpdate = -Infinity;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #stopListening;

  /**
   * @param {Connection} connection
   * @param {Avatars} avatars
   * @param {StreamOptions} [options]
   */
  constructor(connection, avatars, options) {
    super();
    if (connection.state === 'closed') throw new AnimaError('closed', 'the client is closed');
    this.#subscription = new Subscription(connection, new Selection(avatars, options), {
      receive: (message, first, tickRate) => this.#receive(message, first, tickRate),
      report: (error) => this.#report(error),
      reselected: () => this.#playout.retime(),
      jitter: () => this.#playout.jitterMs / 1000,
    });
    this.#stopListening = connection.on('closing', () => this.close());
  }

  /**
   * Each avatar's pose as of the last update, by name. The map and its poses are reused, so copy
   * what you keep. A pose is replaced by another object when its description changes.
   * @returns {ReadonlyMap<string, Pose>}
   */
  get poses() {
    return this.#playout.poses;
  }

  /**
   * Call it once for each picture that you draw. It brings `poses` to this moment, fires the events
   * that they show, and returns them. While nobody calls it, the stream does so itself.
   * @param {number} [now] As from `performance.now` or `requestAnimationFrame`.
   */
  update(now = performance.now()) {
    this.#lastUpdate = performance.now();
    this.#playout.advance(now);
    return this.poses;
  }

  /**
   * Replaces the choice of avatars; options left out stay as they are. If the daemon refuses, it
   * rejects and the old choice stands. While the daemon is away, the choice is kept for later.
   * @param {Avatars} avatars
   * @param {StreamOptions} [options]
   */
  async set(avatars, options = {}) {
    if (this.#closed) throw new AnimaError('closed', 'the stream is closed');
    const old = this.#subscription.selection.params;
    const { rate = old.rate, wait = old.wait } = options;
    await this.#subscription.select(new Selection(avatars, { rate, wait }));
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#stopListening();
    this.#subscription.close();
  }

  /**
   * @param {Message} message
   * @param {boolean} first
   * @param {number} tickRate
   */
  #receive(message, first, tickRate) {
    const now = performance.now();
    const { tick } = message;
    if (first && this.tickRate !== undefined)
      message.events.unshift({ type: 'event', event: 'stream.reset', tick, time: tick / tickRate });
    this.tickRate = tickRate;
    this.error = undefined;
    if (first) this.#playout.begin(message, now, tickRate);
    else this.#playout.add(message, now);
    for (const frame of message.frames)
      if (this.isHeard('frame') && !this.#closed)
        this.emit('frame', new Pose(frame.layout.description).assign(frame.tick, frame.values));
    this.#attend();
  }

  /** Keeps events coming and the buffer short for a bot, or for a page that is hidden. */
  #attend() {
    const now = performance.now();
    const waitMs = this.#lastUpdate + UNATTENDED_MS - now;
    if (waitMs <= 0 && !this.#closed) this.#playout.advance(now);
    if (this.#timer || this.#closed || !this.#playout.busy) return;
    const again = () => {
      this.#timer = undefined;
      this.#attend();
    };
    this.#timer = setTimeout(again, Math.max(waitMs, SELF_UPDATE_MS));
  }

  /** @param {AnimaError} error */
  #report(error) {
    const repeated = error.message === this.error?.message;
    this.error = error;
    if (!repeated) this.emit('error', error);
  }
}
