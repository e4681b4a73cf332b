// The see-through WebGL canvas that a renderer draws on.

export class Surface {
  canvas = document.createElement('canvas');
  width = 0;
  height = 0;

  constructor() {
    const gl = this.canvas.getContext('webgl2', { stencil: true });
    if (!gl) throw new Error('this browser gives no WebGL 2');
    this.gl = gl;
  }

  /** Before each picture: finds how many pixels the canvas covers, and says if that has changed. */
  measure() {
    if (this.gl.isContextLost())
      throw Object.assign(new Error('the browser took WebGL away'), { passing: true });
    const width = Math.max(Math.round(this.canvas.clientWidth * devicePixelRatio), 1);
    const height = Math.max(Math.round(this.canvas.clientHeight * devicePixelRatio), 1);
    const changed = width !== this.width || height !== this.height;
    [this.width, this.height] = [width, height];
    return changed;
  }

  /** A page may have only a few contexts, so this does not wait for the garbage collector. */
  release() {
    this.gl.getExtension('WEBGL_lose_context')?.loseContext();
  }
}

/**
 * Makes a picture on a new surface, which is released when the picture fails or is disposed of.
 * @param {(surface: Surface) => Promise<Omit<Picture, 'element'>>} make
 * @returns {Promise<Picture>}
 */
export async function onSurface(make) {
  const surface = new Surface();
  try {
    const picture = await make(surface);
    const dispose = () => {
      picture.dispose?.();
      surface.release();
    };
    return { element: surface.canvas, draw: picture.draw, dispose };
  } catch (error) {
    surface.release();
    throw error;
  }
}

/** @typedef {import('../web/picture/picture.js').Picture} Picture */
