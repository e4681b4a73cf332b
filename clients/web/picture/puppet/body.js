// The puppet's neck, sailor top and arms.
import { DEGREE, mix } from '../../maths.js';
import { apart, COLOUR, fill, inside, outlined, oval, shape, SIDES, stroke, wash } from './ink.js';

/** @typedef {import('./ink.js').Pen} Pen */
/** @typedef {import('./pose.js').Pose} Pose */

const NECK = shape('M-23 100 L-24 156 Q-30 170 -52 176 L0 260 L52 176 Q30 170 24 156 L23 100 Z');
const TORSO = shape(`M-40 168 C-70 176 -104 180 -110 214 C-112 270 -92 320 -92 360
  C-94 400 -104 430 -104 450 Q0 480 104 450 C104 430 94 400 92 360 C92 320 112 270 110 214
  C104 180 70 176 40 168 Q26 200 0 222 Q-26 200 -40 168 Z`);
const COLLAR = shape('M34 162 Q78 168 114 188 C96 228 46 250 0 260 L0 224 Q28 198 34 162 Z');
const COLLAR_STRIPE = shape('M98 186 C80 218 44 238 12 247');
const RIBBON_END = shape('M3 256 Q30 284 44 324 L26 320 L16 336 Q4 296 -2 260 Z');
const RIBBON_LOOP = shape('M0 254 C18 232 58 226 60 252 C62 282 22 276 0 254 Z');
const RIBBON_FOLD = shape('M10 254 Q24 250 34 253');
const UPPER_SLEEVE = shape(`M-22 0 C-22 -36 28 -38 29 2 Q29 50 26 104 C26 138 -26 138 -26 104
  Q-24 50 -22 0 Z`);
const LOWER_SLEEVE = shape(`M-26 0 C-26 -34 26 -34 26 0 C32 40 36 74 22 90 L-22 90
  C-36 74 -32 40 -26 0 Z`);
const CUFF = shape('M-23 88 Q0 93 23 88 L21 108 Q0 112 -21 108 Z');
const CUFF_STRIPE = shape('M-19 99 Q0 103 19 99');
const FINGERS = shape(`M-12 30 L-19 54 M-4 32 L-6 62 M5 32 L7 61 M12 28 L19 52 M-12 16 L-31 29`);

/** @type {(pose: Pose, depth: number) => import('./ink.js').Warp} */
function twisted({ bodyTurn, breath }, depth) {
  return (x, y) => [
    x * (1 + 0.014 * breath) + bodyTurn * depth * Math.max(0, 1 - (x / 125) ** 2),
    y,
  ];
}

/** @type {(pen: Pen, pose: Pose) => void} */
export function drawTorso(pen, pose) {
  const neck = NECK(twisted(pose, 6));
  fill(pen, neck, COLOUR.skin);
  inside(pen, neck, () => fill(pen, oval(pose.turn * 12, 130, 60, 34), COLOUR.skinShade));
  stroke(pen, neck, COLOUR.skinLine, 3);
  const cloth = wash(pen, 230, 470, COLOUR.cloth, COLOUR.cloth, COLOUR.clothShade);
  outlined(pen, TORSO(twisted(pose, 14)), cloth);
}

/** @type {(pen: Pen, pose: Pose) => void} */
export function drawCollar(pen, pose) {
  const chest = twisted(pose, 16);
  /** @type {(outline: import('./ink.js').Shape, side: number) => Path2D} */
  const half = (outline, side) =>
    outline((x, y) => chest(side * x + Math.max(0, y - 260) * 0.14 * pose.hairSide, y));
  for (const side of SIDES) {
    outlined(pen, half(COLLAR, side), COLOUR.collar);
    stroke(pen, half(COLLAR_STRIPE, side), COLOUR.cloth, 3);
  }
  for (const side of SIDES) outlined(pen, half(RIBBON_END, side), COLOUR.ribbonShade);
  for (const side of SIDES) {
    outlined(pen, half(RIBBON_LOOP, side), COLOUR.ribbon);
    stroke(pen, half(RIBBON_FOLD, side), COLOUR.ribbonShade, 3);
  }
  outlined(pen, oval(...chest(0, 254), 11, 12), COLOUR.gold);
}

/** @type {(pen: Pen) => void} */
function drawHand(pen) {
  const [palm, fingers] = [oval(0, 20, 19, 22), FINGERS()];
  stroke(pen, fingers, COLOUR.skinLine, 16);
  stroke(pen, palm, COLOUR.skinLine, 5);
  stroke(pen, fingers, COLOUR.skin, 11);
  fill(pen, palm, COLOUR.skin);
  fill(pen, oval(1, 22, 9, 8), '#ffdcd6');
}

/** @type {(pen: Pen, pose: Pose, side: number) => void} */
export function drawArm(pen, pose, side) {
  const { arm, hand } = side > 0 ? pose.left : pose.right;
  const shoulder = mix(13, 58, arm) + 1.5 * pose.breath;
  const elbow = mix(-5, 106, arm) + 9 * hand * arm;
  // Half-way up, the forearm points toward the viewer and looks shorter.
  const length = 1 - 0.45 * Math.sin(Math.PI * arm);
  /** @type {import('./ink.js').Warp} */
  const shortened = (x, y) => [x, y > 0 ? y * length : y];
  /** @param {() => void} draw */
  const atElbow = (draw) =>
    apart(pen, () => {
      pen.translate(0, 104);
      pen.rotate(-elbow * DEGREE);
      draw();
    });

  apart(pen, () => {
    pen.translate(side * 90 + pose.bodyTurn * 3, 213);
    pen.scale(side, 1);
    pen.rotate(-shoulder * DEGREE);
    // Both outlines go under both fills, so that the sleeve shows no seam.
    stroke(pen, UPPER_SLEEVE(), COLOUR.line, 7);
    atElbow(() => stroke(pen, LOWER_SLEEVE(shortened), COLOUR.line, 7));
    fill(pen, UPPER_SLEEVE(), COLOUR.cloth);
    atElbow(() => {
      const cloth = wash(pen, 30, 120 * length, COLOUR.cloth, COLOUR.clothShade);
      fill(pen, LOWER_SLEEVE(shortened), cloth);
      apart(pen, () => {
        pen.translate(0, 104 * length);
        pen.rotate(-hand * 26 * DEGREE);
        pen.scale(-1.1, 1.1);
        drawHand(pen);
      });
      outlined(pen, CUFF(shortened), COLOUR.collar);
      stroke(pen, CUFF_STRIPE(shortened), COLOUR.cloth, 2.5);
    });
  });
}
