// What the dashboard's small charts share. Their colours come from the style sheet.
import { freshCanvas } from './canvas.js';

/** @param {HTMLCanvasElement} canvas */
export function freshChart(canvas) {
  const style = getComputedStyle(canvas);
  const [accent, second, grid, text] = ['--accent', '--second', '--line', '--muted'].map((name) =>
    style.getPropertyValue(name),
  );
  const fresh = freshCanvas(canvas);
  fresh.pen.font = `11px ${style.fontFamily}`;
  return { ...fresh, colours: { accent, second, grid, text } };
}

/**
 * A line, tinted down to the height `floor`.
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number][]} points
 * @param {number} floor
 * @param {string} colour
 */
export function drawArea(pen, points, floor, colour) {
  if (points.length === 0) return;
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = 2;
  pen.stroke();
  pen.lineTo(points[points.length - 1][0], floor);
  pen.lineTo(points[0][0], floor);
  pen.globalAlpha = 0.16;
  pen.fill();
  pen.globalAlpha = 1;
}
