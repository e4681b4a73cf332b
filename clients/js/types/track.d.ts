export class Track {
    /** @type {Pose | undefined} Absent before its first key, and once it is gone. */
    pose: Pose | undefined;
    /** Ticks from one pose to the next. */
    step: number;
    /** Whether it has keys still to show. */
    get busy(): boolean;
    /** -Infinity until the playhead has reached a key. */
    get shownTick(): number;
    /** @param {Frame} frame */
    add({ tick, held, layout, values }: Frame): void;
    /** @param {number} tick */
    end(tick: number): void;
    /** Drops the keys, whose ticks mean nothing any more. The pose stays until the next key. */
    rewind(): void;
    /**
     * @param {number} target Where the playhead should be.
     * @param {number} elapsed Since the last advance.
     * @param {number} tickRate
     */
    advance(target: number, elapsed: number, tickRate: number): void;
    #private;
}
/**
 * Null: it is gone.
 */
export type Key = {
    tick: number;
    layout: Layout | null;
    values: Float64Array;
};
import { Pose } from './pose.js';
import type { Frame } from './decoder.js';
import type { Layout } from './layout.js';
