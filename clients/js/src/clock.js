// Follows the daemon's clock from the times at which messages arrive. Times are milliseconds.

const WINDOW_MS = 4000;
const FEWEST_SAMPLES = 3;
const MOST_JITTER_MS = 250;
const JITTER_HALF_LIFE_MS = 3000;
const LONGEST_DECAY_MS = 250; // a still avatar's silence says nothing about the network
const MARGIN_MS = 8;

export class Clock {
  /** How much later than the quickest ones messages have come of late. */
  jitterMs = 0;
  /** @type {{now: number, offset: number}[]} Offsets rise, so the first is the quickest. */
  #candidates = [];
  /** @type {number[]} When the last few messages came. */
  #arrivals = [];

  /** @param {number} tickRate */
  constructor(tickRate) {
    this.tickRate = tickRate;
    this.tickMs = 1000 / tickRate;
  }

  /**
   * @param {number} tick The daemon's, when it sent a message.
   * @param {number} now When that arrived.
   */
  observe(tick, now) {
    const offset = now - tick * this.tickMs;
    const candidates = this.#candidates;
    const elapsed = Math.min(now - (this.#arrivals.at(-1) ?? now), LONGEST_DECAY_MS);
    if (this.#arrivals.push(now) > FEWEST_SAMPLES) this.#arrivals.shift();

    while (candidates.length > 0 && candidates[candidates.length - 1].offset >= offset)
      candidates.pop();
    candidates.push({ now, offset });
    const oldest = Math.min(now - WINDOW_MS, this.#arrivals[0]);
    while (candidates[0].now < oldest) candidates.shift();

    const lateness = Math.min(offset - candidates[0].offset, MOST_JITTER_MS);
    this.jitterMs = Math.max(lateness, this.jitterMs * 0.5 ** (elapsed / JITTER_HALF_LIFE_MS));
  }

  /**
   * The tick up to which all messages should have arrived by now. It needs one observation.
   * @param {number} now
   */
  safeTick(now) {
    return (now - this.#candidates[0].offset - this.jitterMs - MARGIN_MS) / this.tickMs;
  }
}
