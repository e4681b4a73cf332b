/**
 * Switches off the model's own clock, motions, blink, breath, lip sync, physics and pose.
 * @param {PixiModel} model
 */
export function bindLive2D(model: PixiModel): Live2DBinding;
/**
 * Fits the model to a screen, and from there moves, scales and turns it.
 * @param {PixiModel} model
 * @param {Place | undefined} place
 * @param {{width: number, height: number}} screen
 */
export function placeLive2D(model: PixiModel, place: Place | undefined, { width, height }: {
    width: number;
    height: number;
}): void;
/** Get one from `bindLive2D`. */
export class Live2DBinding {
    /** @param {PixiModel} model */
    constructor(model: PixiModel);
    /**
     * Call it before each render.
     * @param {Pose} pose
     */
    apply(pose: Pose): void;
    #private;
}
/**
 * The members of a Live2DModel that are used.
 */
export type PixiModel = {
    internalModel: any;
    automator: {
        autoUpdate: boolean;
    };
    update: (milliseconds: number) => void;
    alpha: number;
    angle: number;
    anchor: {
        set(x: number, y: number): unknown;
    };
    position: {
        set(x: number, y: number): unknown;
    };
    scale: {
        set(x: number, y: number): unknown;
    };
};
import type { Place } from './pose.js';
import type { Pose } from './pose.js';
