/**
 * Takes over the transforms of the model's nodes. `gltf.scene` itself stays yours to move.
 * @param {LoadedGltf} gltf
 * @param {DescribedModel} model
 * @param {ThreeOptions} [options]
 */
export function bindThree(gltf: LoadedGltf, model: DescribedModel, options?: ThreeOptions | undefined): Promise<ThreeBinding>;
/**
 * Moves, scales and turns the camera's whole picture, so the model keeps its light and perspective.
 * It remakes the projection, so call it after any change to the camera's lens.
 * @param {PerspectiveCamera | OrthographicCamera} camera
 * @param {Place | undefined} place
 */
export function placeCamera(camera: PerspectiveCamera | OrthographicCamera, place: Place | undefined): void;
/** Get one from `bindThree`. */
export class ThreeBinding {
    /**
     * @param {LoadedGltf} gltf
     * @param {Object3D[]} nodes By their index in the file.
     * @param {DescribedModel} model
     * @param {ThreeOptions} options
     */
    constructor(gltf: LoadedGltf, nodes: Object3D[], model: DescribedModel, { makeProp }: ThreeOptions);
    /**
     * Call it before each render, in place of `vrm.update`.
     * @param {Pose} pose
     * @param {number} [seconds] How far to advance VRM spring bones. Left out, they stay as posed.
     */
    apply(pose: Pose, seconds?: number | undefined): void;
    #private;
}
export type Bind = {
    applyWeight(weight: number): void;
    clearAppliedWeight(): void;
};
/**
 * The members of three-vrm's VRM that are used, spelled out since that package may be absent.
 */
export type VRM = {
    expressionManager?: {
        expressions: {
            expressionName: string;
            binds: readonly Bind[];
        }[];
    } | undefined;
    materials?: object[] | undefined;
    nodeConstraintManager?: {
        constraints: Set<{
            destination: Object3D;
        }>;
        update(): void;
    } | undefined;
    springBoneManager?: {
        joints: Set<object>;
        reset(): void;
        update(seconds: number): void;
    } | undefined;
};
/**
 * What GLTFLoader gives. With VRMLoaderPlugin, `userData.vrm` is used too.
 */
export type LoadedGltf = {
    scene: Object3D;
    parser: {
        getDependencies(type: "node"): Promise<Object3D[]>;
    };
    userData: {
        vrm?: VRM | null;
    };
};
/**
 * What `model.describe` gives.
 */
export type DescribedModel = {
    joints: {
        name: string;
        parent: string | null;
        node: number;
    }[];
    shapes: {
        param: string;
        node: number;
        target: number;
    }[];
};
export type ThreeOptions = {
    /**
     * Gives the object for a prop that
     * has appeared. It is added to the model's scene, and taken out when the prop goes.
     */
    makeProp?: ((name: string) => Object3D | undefined) | undefined;
};
import type { PerspectiveCamera } from 'three';
import type { OrthographicCamera } from 'three';
import type { Place } from './pose.js';
import type { Pose } from './pose.js';
import type { Object3D } from 'three';
