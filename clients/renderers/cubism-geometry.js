// The triangles of a Live2D model in WebGL's buffers, and where each layer lies on the canvas.
import { Box2 } from 'three/src/math/Box2.js';
import { Vector2 } from 'three/src/math/Vector2.js';

import { CENTRE } from '../js/src/pose.js';

/** @import { Place } from '../js/src/pose.js' */
/** @import { Layer } from './cubism-scene.js' */

/** A rectangle over the whole canvas, for offscreen parts. It comes first in each buffer. */
const QUAD = {
  positions: [-1, -1, 1, -1, 1, 1, -1, 1],
  uvs: [0, 0, 1, 0, 1, 1, 0, 1],
  indices: [0, 1, 2, 0, 2, 3],
};

const point = new Vector2();

export class Geometry {
  /** @type {WebGL2RenderingContext} */
  #gl;
  /** In clip space. */
  #positions;
  #positionBuffer;
  /** @type {{firstNumber: number, firstIndex: number, count: number, bounds: Box2}[]} */
  #meshes = [];

  /**
   * Binds its buffers to the context for good.
   * @param {WebGL2RenderingContext} gl
   * @param {any} model The Core's own.
   */
  constructor(gl, model) {
    const { drawables } = model;
    const uvs = [...QUAD.uvs];
    const indices = [...QUAD.indices];
    for (let i = 0; i < drawables.count; i++) {
      const [firstNumber, firstIndex, count] = [uvs.length, indices.length, drawables.indexCounts[i]];
      this.#meshes.push({ firstNumber, firstIndex, count, bounds: new Box2() });
      for (const index of drawables.indices[i]) indices.push(firstNumber / 2 + index);
      // The Core's v runs up from the bottom of an image, whose first row is its top.
      for (const [at, uv] of drawables.vertexUvs[i].entries()) uvs.push(at % 2 ? 1 - uv : uv);
    }
    this.#gl = gl;
    this.#positions = new Float32Array(uvs.length);
    this.#positions.set(QUAD.positions);
    this.#positionBuffer = this.#addAttribute(0, this.#positions);
    this.#addAttribute(1, Float32Array.from(uvs));
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, Uint32Array.from(indices), gl.STATIC_DRAW);
  }

  /**
   * @param {number} location
   * @param {Float32Array} pairs
   */
  #addAttribute(location, pairs) {
    const gl = this.#gl;
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, pairs, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, 2, gl.FLOAT, false, 0, 0);
    return buffer;
  }

  /**
   * Takes the model's present shape. Its canvas is fitted to ours, and then placed.
   * @param {any} model
   * @param {Place} [place]
   */
  update(model, { x, y, scale, rotation } = CENTRE) {
    const gl = this.#gl;
    const { width, height } = gl.canvas;
    const { CanvasWidth, CanvasHeight, PixelsPerUnit } = model.canvasinfo;
    const size = 2 * scale * PixelsPerUnit * Math.min(width / CanvasWidth, height / CanvasHeight);
    const angle = (rotation * Math.PI) / 180;
    const [cos, sin] = [size * Math.cos(angle), size * Math.sin(angle)];

    this.#meshes.forEach(({ firstNumber, bounds }, i) => {
      const own = model.drawables.vertexPositions[i];
      bounds.makeEmpty();
      for (let at = 0; at < own.length; at += 2) {
        point.x = x + (cos * own[at] + sin * own[at + 1]) / width;
        point.y = y + (cos * own[at + 1] - sin * own[at]) / height;
        point.toArray(this.#positions, firstNumber + at);
        bounds.expandByPoint(point);
      }
    });
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#positionBuffer);
    gl.bufferData(gl.ARRAY_BUFFER, this.#positions, gl.STREAM_DRAW);
  }

  /**
   * In clip space. The caller must not change the result.
   * @param {Layer} layer
   * @returns {Box2}
   */
  boundsOf(layer) {
    if (layer.isMesh) return this.#meshes[layer.index].bounds;
    return layer.children.reduce((box, child) => box.union(this.boundsOf(child)), new Box2());
  }

  /** @param {Layer} layer */
  draw({ isMesh, index }) {
    const gl = this.#gl;
    const count = isMesh ? this.#meshes[index].count : QUAD.indices.length;
    const first = isMesh ? this.#meshes[index].firstIndex : 0;
    gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, first * Uint32Array.BYTES_PER_ELEMENT);
  }
}
