/**
 * Calls listeners by name. One that throws is logged, and disturbs neither the rest nor the caller.
 * @template {Record<string, unknown>} Events Each name, with what its listeners are given.
 */
export class Emitter<Events extends Record<string, unknown>> {
    /**
     * @template {keyof Events} Name
     * @param {Name} name
     * @param {(value: Events[Name]) => unknown} listener
     * @returns {() => void} Removes the listener.
     */
    on<Name extends keyof Events>(name: Name, listener: (value: Events[Name]) => unknown): () => void;
    /**
     * @protected
     * @param {keyof Events} name
     */
    protected isHeard(name: keyof Events): boolean;
    /**
     * An `error` that nobody listens for is logged.
     * @protected
     * @template {keyof Events} Name
     * @param {Name} name
     * @param {Events[Name]} value
     */
    protected emit<Name extends keyof Events>(name: Name, value: Events[Name]): void;
    #private;
}
