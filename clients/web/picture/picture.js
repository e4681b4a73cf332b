// Chooses how a model is drawn, and keeps one picture in an element.
import { ownArt } from './own-art.js';
import { standIn } from './stand-in.js';

/** @import { Place } from '/client/index.js' */
/** @import { Frame, Model } from '../types.js' */

/**
 * One way of drawing one model.
 * @typedef {object} Picture
 * @property {HTMLElement} element Is stretched over the page or panel, and is see-through.
 * @property {(frame: Frame, place?: Place) => void} draw Throws if it no longer can.
 * @property {() => void} [dispose] Frees what the garbage collector would not.
 */

/**
 * Gives null for a model that it does not draw, and throws if it should and cannot. It is tried
 * again if the error has `passing` set.
 * @typedef {(model: Model, avatar: string) => Promise<Picture | null>} Renderer
 */

const RETRY_MS = 3000;

export class Stage {
  /** Why the stand-in is shown in place of the model's own art, or empty. */
  problem = '';
  #host;
  #onProblem;
  /** @type {Model | null} */
  #model = null;
  /** @type {Picture | null} */
  #picture = null;
  #retryAt = Infinity;

  /**
   * @param {HTMLElement} host
   * @param {(error: unknown) => void} [onProblem] Hears why the model's own art was passed over.
   */
  constructor(host, onProblem = () => {}) {
    this.#host = host;
    this.#onProblem = onProblem;
  }

  /**
   * With no model or no frame, the stage is empty.
   * @param {Model | null} model
   * @param {Frame | null} frame
   * @param {Place} [home] For a frame that has no `place`.
   */
  show(model, frame, home) {
    if (!model || !frame) {
      if (this.#model) this.#replace(null);
      this.#model = null;
      return;
    }
    if (model !== this.#model || performance.now() > this.#retryAt)
      void this.#load(model, frame.avatar);
    if (!this.#picture) return;
    this.#picture.element.style.opacity = String(frame.opacity);
    try {
      this.#picture.draw(frame, frame.place ?? home);
    } catch (error) {
      this.#fallBack(model, error);
    }
  }

  /**
   * @param {Model} model
   * @param {string} avatar
   */
  async #load(model, avatar) {
    this.#model = model;
    this.#retryAt = Infinity;
    try {
      const picture = await ownArt(model, avatar);
      if (model === this.#model) this.#replace(picture ?? standIn(model));
      else picture?.dispose?.();
    } catch (error) {
      if (model === this.#model) this.#fallBack(model, error);
    }
  }

  /**
   * @param {Model} model
   * @param {any} error
   */
  #fallBack(model, error) {
    this.#replace(standIn(model));
    this.problem = `This is a stand-in for ${model.name}: ${error?.message ?? error}.`;
    if (error?.passing) this.#retryAt = performance.now() + RETRY_MS;
    this.#onProblem(error);
  }

  /** @param {Picture | null} picture */
  #replace(picture) {
    const old = this.#picture;
    this.problem = '';
    this.#picture = picture;
    this.#host.replaceChildren(...(picture ? [picture.element] : []));
    old?.dispose?.();
  }
}
