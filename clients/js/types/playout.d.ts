export class Playout {
    /**
     * @param {(avatar: string) => number | undefined} rateOf
     * @param {(event: AnimaEvent) => void} fire
     */
    constructor(rateOf: (avatar: string) => number | undefined, fire: (event: AnimaEvent) => void);
    /** @type {Map<string, Pose>} */
    poses: Map<string, Pose>;
    get jitterMs(): number;
    /** Whether time alone will change a pose or fire an event. */
    get busy(): boolean;
    /**
     * Takes the first message of a stream, whose ticks may have nothing to do with those before.
     * @param {Message} message
     * @param {number} now
     * @param {number} tickRate
     */
    begin(message: Message, now: number, tickRate: number): void;
    /**
     * @param {Message} message
     * @param {number} now
     */
    add(message: Message, now: number): void;
    /** Asks again for each avatar's rate. */
    retime(): void;
    /**
     * Brings `poses` to a time, then fires the events that they now show.
     * @param {number} now
     */
    advance(now: number): void;
    #private;
}
import type { Pose } from './pose.js';
import type { Message } from './decoder.js';
import type { AnimaEvent } from './decoder.js';
