// The puppet's hair, in layers that each swing with their own parameter.
import { DEGREE } from '../../maths.js';
import { apart, COLOUR, faded, fill, inside, outlined, oval, shape } from './ink.js';
import { SIDES, stroke, turned, wash } from './ink.js';

/** @typedef {import('./ink.js').Pen} Pen */
/** @typedef {import('./ink.js').Warp} Warp */
/** @typedef {import('./pose.js').Pose} Pose */

const BACK = shape(`M0 -152 C-90 -152 -150 -100 -154 -20 C-156 40 -166 96 -146 140
  C-138 158 -122 170 -104 174 Q-112 162 -110 152 Q-88 178 -50 176 L50 176 Q88 178 110 152
  Q112 162 104 174 C122 170 138 158 146 140 C166 96 156 40 154 -20 C150 -100 90 -152 0 -152 Z`);
const TAIL = shape(`M96 -110 C150 -186 222 -130 226 -46 C229 14 206 62 220 120
  C226 146 238 160 250 168 C230 174 214 164 204 150 C208 196 192 236 160 254
  C172 228 168 206 160 186 Q154 204 140 214 C146 170 126 120 132 40 Z`);
const TAIL_STRANDS = shape(`M168 -116 C204 -70 190 0 186 50 C183 90 194 124 204 150
  M162 20 C152 90 150 150 160 186`);
const FRINGE = shape(`M0 -176 C-96 -176 -150 -112 -148 -24 Q-146 14 -130 44 Q-114 14 -108 -22
  Q-102 -4 -90 6 Q-88 -30 -74 -62 Q-68 -30 -44 -10 Q-44 -40 -32 -70 C-30 -30 -16 0 10 14
  Q4 -4 6 -22 Q14 -8 28 -2 Q26 -36 34 -72 Q44 -34 72 -12 Q70 -36 76 -58 Q88 -22 94 6
  Q104 -6 108 -24 Q114 14 130 44 Q146 14 148 -24 C150 -112 96 -176 0 -176 Z`);
const FRINGE_STRANDS = shape(`M-74 -62 Q-66 -100 -46 -126 M-32 -70 Q-28 -104 -16 -130
  M34 -72 Q32 -104 22 -128 M76 -58 Q72 -96 54 -124 M-108 -22 Q-110 -64 -94 -100
  M108 -24 Q110 -64 96 -98`);
const SHINE = shape(`M-116 -84 Q-92 -118 -50 -126 L-44 -116 L-36 -129 Q0 -135 38 -129 L44 -117
  L52 -126 Q92 -118 116 -84 Q96 -98 76 -103 L70 -92 L62 -106 Q36 -112 10 -112 L2 -98 L-6 -112
  Q-36 -112 -60 -106 L-68 -92 L-76 -103 Q-96 -98 -116 -84 Z`);
const LOCK = shape(`M140 -56 C152 10 146 90 130 140 C122 166 108 186 88 196 Q102 172 104 150
  Q98 160 88 164 C112 110 112 30 104 -50 Z`);
const LOCK_STRAND = shape('M126 20 Q126 96 104 150');
const SPRIG = shape(`M-8 -168 C-20 -214 18 -254 62 -232 C74 -226 78 -214 74 -204
  C62 -228 10 -226 8 -168 Z`);
const STAR = shape(`M0 -20 L6.5 -8 L19 -6 L10 4 L12 17 L0 11 L-12 17 L-10 4 L-19 -6 L-6.5 -8 Z`);
const BOW = shape(`M0 0 C-14 -26 -44 -30 -44 -4 C-44 22 -14 18 0 0 C14 -26 44 -30 44 -4
  C44 22 14 18 0 0 Z`);

/**
 * Bends hair that is fixed at height `root`: a point `length` below it moves `swing` sideways.
 * @type {(warp: Warp, root: number, length: number, swing: number, side?: number) => Warp}
 */
function swung(warp, root, length, swing, side = 1) {
  return (x, y) => {
    const loose = Math.max(0, (y - root) / length) ** 2;
    const [u, v] = warp(side * x, y);
    return [u + swing * loose, v - 0.12 * Math.abs(swing) * loose];
  };
}

/** @type {(pen: Pen, pose: Pose) => void} */
export function drawBackHair(pen, { turn, nod, tilt, hairBack }) {
  /** @type {Warp} */
  const behind = (x, y) => [x - turn * 5, y + nod * 3];
  for (const side of SIDES) {
    const warp = swung(behind, -130, 380, 58 * hairBack + 56 * tilt, side);
    const paint = wash(pen, -150, 250, COLOUR.hair, COLOUR.hair, COLOUR.hairShade, COLOUR.hairTip);
    outlined(pen, TAIL(warp), paint);
    stroke(pen, TAIL_STRANDS(warp), COLOUR.hairDeep, 2);
  }
  const paint = wash(pen, -40, 190, COLOUR.hairShade, COLOUR.hairDeep, '#a878d2');
  outlined(pen, BACK(swung(behind, -20, 200, 16 * hairBack + 14 * tilt)), paint);
}

/** @type {(pose: Pose) => Warp} */
const fringeWarp = (pose) => swung(turned(pose, 30), -130, 140, 15 * pose.hairFront);

/** @type {(pose: Pose) => Path2D} */
export function fringeShadow(pose) {
  const warp = fringeWarp(pose);
  return FRINGE((x, y) => warp(x + 2, y + 11));
}

/** @type {(pen: Pen, at: [number, number], angle: number, draw: () => void) => void} */
function ornament(pen, at, angle, draw) {
  apart(pen, () => {
    pen.translate(...at);
    pen.rotate(angle * DEGREE);
    draw();
  });
}

/** @type {(pen: Pen, pose: Pose) => void} */
export function drawFrontHair(pen, pose) {
  for (const side of SIDES) {
    const warp = swung(turned(pose, 12), -40, 230, 32 * pose.hairSide + 30 * pose.tilt, side);
    outlined(pen, LOCK(warp), wash(pen, 0, 190, COLOUR.hair, COLOUR.hair, COLOUR.hairTip));
    stroke(pen, LOCK_STRAND(warp), COLOUR.hairShade, 2);
  }
  const warp = fringeWarp(pose);
  const sprig = SPRIG((x, y) => warp(x + pose.hairFront * 0.4 * (-168 - y), y));
  outlined(pen, sprig, COLOUR.hairLight);

  const fringe = FRINGE(warp);
  fill(pen, fringe, wash(pen, -176, 40, COLOUR.hairLight, COLOUR.hair, COLOUR.hair, '#c9b0fb'));
  inside(pen, fringe, () => {
    stroke(pen, FRINGE_STRANDS(warp), COLOUR.hairShade, 2);
    faded(pen, 0.6, () => fill(pen, SHINE(warp), '#fff'));
  });
  stroke(pen, fringe, COLOUR.line, 3);

  for (const side of SIDES)
    ornament(pen, turned(pose, 6)(side * 120, -128), side * 42 - 12 * pose.hairBack, () => {
      outlined(pen, BOW(), wash(pen, -24, 18, COLOUR.ribbon, COLOUR.ribbon, COLOUR.ribbonShade));
      outlined(pen, oval(0, -1, 9, 10), COLOUR.ribbon);
    });
  ornament(pen, warp(104, -56), 14, () => outlined(pen, STAR(), COLOUR.gold));
}
