/**
 * The id of the request that a binary message answers.
 * @param {Uint8Array} bytes
 */
export function peekId(bytes: Uint8Array): number | undefined;
/** Decodes the messages of one stream. */
export class Decoder {
    /** The `seq` of the last message applied, to send as `after`. */
    newest: number;
    /** @type {{stream: number, epoch: number, tickRate: number} | undefined} */
    origin: {
        stream: number;
        epoch: number;
        tickRate: number;
    } | undefined;
    /**
     * Gives `stale` for a message that has been overtaken, and `early` for one whose base has not
     * arrived; neither changes anything. A damaged message throws, and so does every one after it.
     * @param {Uint8Array} bytes
     * @returns {Message | 'stale' | 'early'}
     */
    decode(bytes: Uint8Array): Message | "stale" | "early";
    #private;
}
/**
 * An event as the daemon sends it; its kind decides the further members. In a cluster, one of an
 * avatar has the `revision` at which its node took it, and `avatar.adopted` has `node`, `reason`
 * and, if that is `restored`, `plays`.
 */
export type AnimaEvent = {
    event: string;
    tick: number;
    avatar?: string;
    revision?: number;
    [member: string]: any;
};
export type Frame = {
    layout: Layout;
    tick: number;
    /**
     * The last tick at which the pose before still stood.
     */
    held: number | undefined;
    /**
     * Valid until the decoder's next message.
     */
    values: Float64Array;
};
export type Message = {
    seq: number;
    tick: number;
    /**
     * To be applied before `frames`.
     */
    gone: string[];
    frames: Frame[];
    /**
     * Those not seen before.
     */
    events: AnimaEvent[];
};
export type Avatar = {
    layout: Layout;
    history: History;
    values: Float64Array;
    /**
     * The `seq` of its last description.
     */
    describedIn: number;
    /**
     * The `seq` of its last pose.
     */
    posedIn: number;
};
import { Layout } from './layout.js';
import { History } from './history.js';
