/**
 * Calls listeners by name. One that throws is logged, and disturbs neither the rest nor the caller.
 * @template {Record<string, unknown>} Events Each name, with what its listeners are given.
 */
export class Emitter {
  /** @type {Map<keyof Events, ((value: any) => unknown)[]>} */
  #listeners = new Map();

  /**
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {(value: Events[Name]) => unknown} listener
   * @returns {() => void} Removes the listener.
   */
  on(name, listener) {
    const others = () => (this.#listeners.get(name) ?? []).filter((other) => other !== listener);
    this.#listeners.set(name, [...others(), listener]);
    return () => void this.#listeners.set(name, others());
  }

  /**
   * @protected
   * @param {keyof Events} name
   */
  isHeard(name) {
    return Boolean(this.#listeners.get(name)?.length);
  }

  /**
   * An `error` that nobody listens for is logged.
   * @protected
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {Events[Name]} value
   */
  emit(name, value) {
    if (name === 'error' && !this.isHeard(name)) console.error(value);
    for (const listener of this.#listeners.get(name) ?? []) {
      try {
        listener(value);
      } catch (error) {
        console.error(error);
      }
    }
  }
}
