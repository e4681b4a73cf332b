// The puppet's colours, and outlines that bend.
// Its units: the middle of the head is (0, 0), y runs down, and the face is 240 wide.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {(x: number, y: number) => [number, number]} Warp */
/** @typedef {(warp?: Warp) => Path2D} Shape */

export const COLOUR = {
  line: '#43306b',
  lash: '#33214f',
  skin: '#ffebdf',
  skinShade: '#fbd0c8',
  skinLine: '#b9767f',
  hair: '#b3a4ff',
  hairLight: '#d5ccff',
  hairShade: '#8b78e6',
  hairDeep: '#6f5cc9',
  hairTip: '#ffb3dc',
  cloth: '#fffaf4',
  clothShade: '#e6dcf3',
  collar: '#4b4a9b',
  ribbon: '#ff7396',
  ribbonShade: '#dd4f7b',
  gold: '#ffd966',
};

/** The viewer's left and right. The puppet's own left is 1. */
export const SIDES = [-1, 1];

/**
 * Reads SVG path data made of absolute M, L, Q, C and Z.
 * @param {string} data
 * @returns {Shape} Gives the outline with each point moved by a warp.
 */
export function shape(data) {
  const steps = Array.from(data.matchAll(/([MLQCZ])([^MLQCZ]*)/g), ([, verb, numbers]) => ({
    verb,
    numbers: (numbers.match(/-?[\d.]+/g) ?? []).map(Number),
  }));
  return (warp = (x, y) => [x, y]) => {
    const path = new Path2D();
    for (const { verb, numbers } of steps) {
      const at = (/** @type {number} */ i) => warp(numbers[2 * i], numbers[2 * i + 1]);
      if (verb === 'M') path.moveTo(...at(0));
      else if (verb === 'L') path.lineTo(...at(0));
      else if (verb === 'Q') path.quadraticCurveTo(...at(0), ...at(1));
      else if (verb === 'C') path.bezierCurveTo(...at(0), ...at(1), ...at(2));
      else path.closePath();
    }
    return path;
  };
}

/** @type {(x: number, y: number, across: number, down?: number, turn?: number) => Path2D} */
export function oval(x, y, across, down = across, turn = 0) {
  const path = new Path2D();
  path.ellipse(x, y, across, down, turn, 0, 2 * Math.PI);
  return path;
}

/** @type {(pen: Pen, path: Path2D, paint: string | CanvasGradient) => void} */
export function fill(pen, path, paint) {
  pen.fillStyle = paint;
  pen.fill(path);
}

/** @type {(pen: Pen, path: Path2D, colour?: string, width?: number) => void} */
export function stroke(pen, path, colour = COLOUR.line, width = 3.5) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke(path);
}

/** @type {(pen: Pen, path: Path2D, paint: string | CanvasGradient, line?: string) => void} */
export function outlined(pen, path, paint, line) {
  fill(pen, path, paint);
  stroke(pen, path, line);
}

/**
 * Evenly spaced colours from one height to another.
 * @type {(pen: Pen, top: number, bottom: number, ...colours: string[]) => CanvasGradient}
 */
export function wash(pen, top, bottom, ...colours) {
  const gradient = pen.createLinearGradient(0, top, 0, bottom);
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  return gradient;
}

/**
 * Draws, then takes back any transform, clip or alpha that the drawing set.
 * @type {(pen: Pen, draw: () => void) => void}
 */
export function apart(pen, draw) {
  pen.save();
  draw();
  pen.restore();
}

/** @type {(pen: Pen, path: Path2D, draw: () => void) => void} */
export function inside(pen, path, draw) {
  apart(pen, () => {
    pen.clip(path);
    draw();
  });
}

/** @type {(pen: Pen, opacity: number, draw: () => void) => void} */
export function faded(pen, opacity, draw) {
  if (opacity <= 0) return;
  apart(pen, () => {
    pen.globalAlpha *= Math.min(opacity, 1);
    draw();
  });
}

/**
 * Moves points of the head as it turns. Those that stand out further, and those near the middle,
 * move most, which makes flat shapes look round.
 * @param {import('./pose.js').Pose} pose
 * @param {number} depth
 * @returns {Warp}
 */
export function turned({ turn, nod }, depth) {
  return (x, y) => {
    const bulge = depth * Math.max(0, 1 - (x / 150) ** 2);
    const upright = Math.max(0, 1 - (y / 190) ** 2);
    return [x + turn * (8 + bulge * (0.4 + 0.6 * upright)), y - nod * (8 + 0.7 * bulge * upright)];
  };
}
