/**
 * Smooth poses and events of some avatars. It outlasts lost connections and restarts of the daemon.
 * Get one from `Client.stream`, and listen with `on`:
 * - `event`: each event once and in order, when its pose is shown. After `stream.reset`, some may
 *   have been lost.
 * - `frame`: each pose as it arrives, at its whole tick, not interpolated. It is yours to keep.
 * - `error`: it was refused, or got a damaged message. It tries again each second.
 * @extends {Emitter<{event: AnimaEvent, frame: Pose, error: AnimaError}>}
 */
export class Stream extends Emitter<{
    event: AnimaEvent;
    frame: Pose;
    error: AnimaError;
}> {
    /**
     * @param {Connection} connection
     * @param {Avatars} avatars
     * @param {StreamOptions} [options]
     */
    constructor(connection: Connection, avatars: Avatars, options?: StreamOptions | undefined);
    /** @type {AnimaError | undefined} Why nothing arrives, until something does. */
    error: AnimaError | undefined;
    /** @type {number | undefined} The daemon's ticks a second, once a message has arrived. */
    tickRate: number | undefined;
    /**
     * Each avatar's pose as of the last update, by name. The map and its poses are reused, so copy
     * what you keep. A pose is replaced by another object when its description changes.
     * @returns {ReadonlyMap<string, Pose>}
     */
    get poses(): ReadonlyMap<string, Pose>;
    /**
     * Call it once for each picture that you draw. It brings `poses` to this moment, fires the events
     * that they show, and returns them. While nobody calls it, the stream does so itself.
     * @param {number} [now] As from `performance.now` or `requestAnimationFrame`.
     */
    update(now?: number | undefined): ReadonlyMap<string, Pose>;
    /**
     * Replaces the choice of avatars; options left out stay as they are. If the daemon refuses, it
     * rejects and the old choice stands. While the daemon is away, the choice is kept for later.
     * @param {Avatars} avatars
     * @param {StreamOptions} [options]
     */
    set(avatars: Avatars, options?: StreamOptions | undefined): Promise<void>;
    close(): void;
    #private;
}
import type { AnimaEvent } from './decoder.js';
import { Pose } from './pose.js';
import { AnimaError } from './error.js';
import { Emitter } from './emitter.js';
import type { Avatars } from './selection.js';
import type { StreamOptions } from './selection.js';
import type { Connection } from './connection.js';
