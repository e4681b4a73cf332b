// Which avatars a stream is to carry, and how often.

/**
 * A name or `*` pattern; a list of them, each with a rate if wanted; or a rate for each.
 * @typedef {string | (string | {avatar: string, rate?: number})[] | Record<string, number>} Avatars
 */

/**
 * @typedef {object} StreamOptions
 * @property {number} [rate] Poses a second, for avatars with no rate of their own. It defaults to
 *   the daemon's tick rate.
 * @property {boolean} [wait] Accept names that no avatar has yet.
 */

/**
 * @param {string} pattern Has at least one `*`.
 * @param {string} name
 */
function matches(pattern, name) {
  const [first, ...pieces] = pattern.split('*');
  const last = pieces.pop() ?? '';
  let at = first.length;
  for (const piece of pieces) {
    at = name.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

export class Selection {
  /** @type {Map<string, number | undefined>} */
  #rates = new Map();
  #patterns;

  /**
   * @param {Avatars} avatars
   * @param {StreamOptions} [options]
   */
  constructor(avatars, { rate, wait = false } = {}) {
    const list = typeof avatars === 'string' ? [avatars] : avatars;
    const entries = Array.isArray(list)
      ? list.map((entry) => (typeof entry === 'string' ? { avatar: entry } : { ...entry }))
      : Object.entries(list).map(([avatar, rate]) => ({ avatar, rate }));
    for (const entry of entries)
      if (!this.#rates.has(entry.avatar)) this.#rates.set(entry.avatar, entry.rate ?? rate);
    this.#patterns = [...this.#rates.keys()].filter((name) => `${name}`.includes('*'));
    /** For `stream.open` and `stream.set`. */
    this.params = { avatars: entries, rate, wait };
    /** Infinity stands for the tick rate. */
    this.highestRate = Math.max(0, ...Array.from(this.#rates.values(), (own) => own ?? Infinity));
  }

  /**
   * Infinity stands for the tick rate.
   * @param {string} name
   */
  rateOf(name) {
    const entry = this.#rates.has(name) ? name : this.#patterns.find((p) => matches(p, name));
    return entry === undefined ? undefined : (this.#rates.get(entry) ?? Infinity);
  }
}
