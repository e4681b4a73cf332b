// Shows poses on a Live2DModel of untitled-pixi-live2d-engine.
//
//   const binding = bindLive2D(model);
//   binding.apply(stream.update().get('demo'));

import { CENTRE } from './pose.js';

/** @import { Place, Pose } from './pose.js' */

/**
 * The members of a Live2DModel that are used.
 * @typedef {object} PixiModel
 * @property {any} internalModel
 * @property {{autoUpdate: boolean}} automator
 * @property {(milliseconds: number) => void} update
 * @property {number} alpha
 * @property {number} angle
 * @property {{set(x: number, y: number): unknown}} anchor
 * @property {{set(x: number, y: number): unknown}} position
 * @property {{set(x: number, y: number): unknown}} scale
 */

/**
 * The renderer reads `drawables.renderOrders`, which Core 6 replaced with `getRenderOrders()`. That
 * list ranks offscreen parts too, so the drawables are ranked again among themselves.
 * @param {any} own The Core's own model.
 */
function supplyRenderOrders(own) {
  if (own.drawables.renderOrders) return;
  const indices = Array.from({ length: own.drawables.count }, (_, i) => i);
  const ranks = new Int32Array(indices.length);
  Object.defineProperty(own.drawables, 'renderOrders', {
    get() {
      const orders = own.getRenderOrders();
      indices.sort((a, b) => orders[a] - orders[b]).forEach((index, rank) => (ranks[index] = rank));
      return ranks;
    },
  });
}

/** Get one from `bindLive2D`. */
export class Live2DBinding {
  #model;
  /** @type {Pose | undefined} */
  #pose;

  /** @param {PixiModel} model */
  constructor(model) {
    const internal = model.internalModel;
    this.#model = model;
    model.automator.autoUpdate = false;
    internal.motionManager.stopAllMotions();
    internal.motionManager.groups.idle = undefined;
    internal.eyeBlink = internal.breath = internal.physics = internal.pose = undefined;
    internal.lipSync = false;
    supplyRenderOrders(internal.coreModel.getModel());
    // The renderer restores its own values after each deformation, so no earlier write would last.
    internal.on('beforeModelUpdate', () => this.#write(internal.coreModel));
  }

  /**
   * Call it before each render.
   * @param {Pose} pose
   */
  apply(pose) {
    this.#pose = pose;
    this.#model.alpha = pose.opacity;
    this.#model.update(1); // it deforms only if some time has passed
  }

  /** @param {any} core */
  #write(core) {
    if (!this.#pose) return;
    const { params, parts } = this.#pose;
    const own = core.getModel();
    for (let i = 0; i < own.parameters.count; i++) {
      const value = params[own.parameters.ids[i]];
      if (typeof value === 'number') core.setParameterValueByIndex(i, value);
    }
    for (let i = 0; i < own.parts.count; i++) {
      const opacity = parts[own.parts.ids[i]];
      if (typeof opacity === 'number') core.setPartOpacityByIndex(i, opacity);
    }
  }
}

/**
 * Switches off the model's own clock, motions, blink, breath, lip sync, physics and pose.
 * @param {PixiModel} model
 */
export function bindLive2D(model) {
  return new Live2DBinding(model);
}

/**
 * Fits the model to a screen, and from there moves, scales and turns it.
 * @param {PixiModel} model
 * @param {Place | undefined} place
 * @param {{width: number, height: number}} screen
 */
export function placeLive2D(model, place, { width, height }) {
  const { x, y, scale, rotation } = place ?? CENTRE;
  const fit = Math.min(width / model.internalModel.width, height / model.internalModel.height);
  model.anchor.set(0.5, 0.5);
  model.position.set(((1 + x) * width) / 2, ((1 - y) * height) / 2);
  model.scale.set(fit * scale, fit * scale);
  model.angle = rotation;
}
