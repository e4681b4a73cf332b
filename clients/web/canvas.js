/**
 * Clears a canvas and gives it as many pixels as it covers.
 * @param {HTMLCanvasElement} canvas
 * @returns {{pen: CanvasRenderingContext2D, width: number, height: number}} In CSS pixels.
 */
export function freshCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width + 1, height + 1);
  pen.lineCap = pen.lineJoin = 'round';
  return { pen, width, height };
}

/**
 * Calls `draw` before each repaint of the page. A draw that throws does not end the loop.
 * @param {() => void} draw
 */
export function everyFrame(draw) {
  requestAnimationFrame(() => {
    everyFrame(draw);
    draw();
  });
}
