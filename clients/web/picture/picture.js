// Chooses how a model is drawn, and keeps one picture in an element.
import { standIn } from './stand-in.js';

/** @typedef {import('../types.js').Model} Model */
/** @typedef {import('../types.js').Frame} Frame */

/**
 * One way of drawing one model.
 * @typedef {object} Picture
 * @property {HTMLElement} element Is stretched over the page or panel, and is see-through.
 * @property {(frame: Frame) => void} draw Shows the frame, with its `place`.
 * @property {() => void} [dispose] Frees what the garbage collector would not.
 */

/**
 * Gives null for a model that it does not draw, and throws if it should and cannot.
 * @typedef {(model: Model) => Picture | null | Promise<Picture | null>} Renderer
 */

/** Tried in order. The stand-in draws anything, so it comes last. @type {Renderer[]} */
const RENDERERS = [standIn];

export class Stage {
  #host;
  #onProblem;
  /** @type {Model | null} */
  #model = null;
  /** @type {Picture | null} */
  #picture = null;

  /**
   * @param {HTMLElement} host
   * @param {(error: unknown) => void} [onProblem] Hears why a renderer was passed over.
   */
  constructor(host, onProblem = () => {}) {
    this.#host = host;
    this.#onProblem = onProblem;
  }

  /**
   * With no model or no frame, the stage is empty.
   * @param {Model | null} model
   * @param {Frame | null} frame
   */
  show(model, frame) {
    if (model !== this.#model) {
      this.#model = model;
      if (model) void this.#load(model);
      else this.#replace(null);
    }
    if (!this.#picture) return;
    this.#picture.element.style.opacity = String(frame?.opacity ?? 0);
    if (frame) this.#picture.draw(frame);
  }

  /** @param {Model} model */
  async #load(model) {
    for (const renderer of RENDERERS) {
      try {
        const picture = await renderer(model);
        if (model !== this.#model) return picture?.dispose?.();
        if (picture) return this.#replace(picture);
      } catch (error) {
        this.#onProblem(error);
      }
    }
  }

  /** @param {Picture | null} picture */
  #replace(picture) {
    this.#picture?.dispose?.();
    this.#picture = picture;
    this.#host.replaceChildren(...(picture ? [picture.element] : []));
  }
}
