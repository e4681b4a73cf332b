/** @import { Description } from './description.js' */
/**
 * In model space: translation, a unit quaternion (x, y, z, w) and scale.
 * @typedef {{t: number[], r: number[], s: number[]}} Transform
 */
/**
 * `x` and `y` run from -1 to 1 across the page, with y up. `rotation` is in degrees, clockwise.
 * @typedef {{x: number, y: number, scale: number, rotation: number}} Place
 */
/**
 * Where an avatar is that nothing has placed.
 * @type {Place}
 */
export const CENTRE: Place;
/** One avatar at one moment, with the members of a JSON frame. */
export class Pose {
    /** @param {Description} description */
    constructor(description: Description);
    avatar: string;
    /** The tick shown. It has a fraction between two of the daemon's poses. */
    tick: number;
    /** @type {Record<string, number>} */
    params: Record<string, number>;
    /** @type {Record<string, number>} Each part's opacity. */
    parts: Record<string, number>;
    opacity: number;
    /** Absent until a move, a saved position or a drive places it. */
    place: {
        x: number;
        y: number;
        scale: number;
        rotation: number;
    } | undefined;
    /** @type {Record<string, number | boolean | number[]>} */
    channels: Record<string, number | boolean | number[]>;
    /** @type {Record<string, Transform>} */
    joints: Record<string, Transform>;
    /** @type {Record<string, Transform>} */
    props: Record<string, Transform>;
    /** The model's name, the parameters' ranges, the joints' parents and so on. */
    get description(): Description;
    /**
     * Takes its members from a row of values, in the order of the binary format.
     * @param {number} tick
     * @param {Float64Array} values
     */
    assign(tick: number, values: Float64Array): this;
    #private;
}
/**
 * In model space: translation, a unit quaternion (x, y, z, w) and scale.
 */
export type Transform = {
    t: number[];
    r: number[];
    s: number[];
};
/**
 * `x` and `y` run from -1 to 1 across the page, with y up. `rotation` is in degrees, clockwise.
 */
export type Place = {
    x: number;
    y: number;
    scale: number;
    rotation: number;
};
import type { Description } from './description.js';
