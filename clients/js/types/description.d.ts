/**
 * Reads all that follows the handle.
 * @param {Reader} reader
 * @returns {Description}
 */
export function readDescription(reader: Reader): Description;
export type Param = {
    id: string;
    /**
     * -Infinity without bounds.
     */
    min: number;
    /**
     * Infinity without bounds.
     */
    max: number;
    /**
     * Every value is a multiple of this, or a bound.
     */
    resolution: number;
    /**
     * It jumps from value to value, and is never interpolated.
     */
    steps: boolean;
    /**
     * It wraps round from max to min.
     */
    wraps: boolean;
};
/**
 * The same object for as long as nothing in it changes.
 */
export type Description = {
    avatar: string;
    model: string;
    /**
     * Whether poses have a `place`.
     */
    placed: boolean;
    translationResolution: number;
    params: Param[];
    parts: string[];
    channels: {
        name: string;
        width: number;
        boolean: boolean;
    }[];
    /**
     * `bone` is the humanoid bone or
     * empty. `parent` is the index of an earlier joint, or -1.
     */
    joints: {
        name: string;
        bone: string;
        parent: number;
    }[];
    props: string[];
};
import type { Reader } from './reader.js';
