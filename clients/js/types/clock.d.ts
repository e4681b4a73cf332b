export class Clock {
    /** @param {number} tickRate */
    constructor(tickRate: number);
    /** How much later than the quickest ones messages have come of late. */
    jitterMs: number;
    tickRate: number;
    tickMs: number;
    /**
     * @param {number} tick The daemon's, when it sent a message.
     * @param {number} now When that arrived.
     */
    observe(tick: number, now: number): void;
    /**
     * The tick up to which all messages should have arrived by now. It needs one observation.
     * @param {number} now
     */
    safeTick(now: number): number;
    #private;
}
