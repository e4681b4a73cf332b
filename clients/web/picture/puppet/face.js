// The puppet's face: skin, eyes, brows, cheeks and mouth.
import { clamp, mix } from '../../maths.js';
import { apart, COLOUR, faded, fill, inside, outlined, oval, shape } from './ink.js';
import { SIDES, stroke, turned, wash } from './ink.js';

/** @typedef {import('./ink.js').Pen} Pen */
/** @typedef {import('./pose.js').Pose} Pose */
/** @typedef {import('./pose.js').Side} Side */

const FEATURE_DEPTH = 30;

const SKIN = shape(`M-120 -40 C-120 -170 120 -170 120 -40 C122 0 122 40 114 68
  C104 104 52 128 16 137 Q0 141 -16 137 C-52 128 -104 104 -114 68 C-122 40 -122 0 -120 -40 Z`);
const EAR = shape('M112 22 C136 4 144 34 134 54 C128 68 116 72 108 66 Z');
const BLUSH_LINES = shape('M-10 5 L-6 -5 M0 5 L4 -5 M10 5 L14 -5');
const NOSE = shape('M1 -2 Q3 1 0 3');
const SPARKLE = shape('M0 -6 Q1 -1 5 0 Q1 1 0 6 Q-1 1 -5 0 Q-1 -1 0 -6 Z');

/**
 * @param {Pen} pen
 * @param {Pose} pose
 * @param {Path2D} shadow What the fringe hides from the light.
 */
export function drawSkin(pen, pose, shadow) {
  for (const side of SIDES) {
    const ear = EAR((x, y) => [side * x - pose.turn * 2, y - pose.nod * 4]);
    outlined(pen, ear, COLOUR.skinShade, COLOUR.skinLine);
  }
  const skin = SKIN(turned(pose, 22));
  fill(pen, skin, COLOUR.skin);
  inside(pen, skin, () => {
    fill(pen, shadow, COLOUR.skinShade);
    for (const side of SIDES) feature(pen, pose, side * 74, 79, () => drawCheek(pen, pose.blush));
  });
  stroke(pen, skin, COLOUR.skinLine, 3);
}

/**
 * Draws at a spot on the face, narrowed as that spot turns away.
 * @type {(pen: Pen, pose: Pose, x: number, y: number, draw: () => void) => void}
 */
function feature(pen, pose, x, y, draw) {
  const warp = turned(pose, FEATURE_DEPTH);
  apart(pen, () => {
    pen.translate(...warp(x, y));
    pen.scale(warp(x + 0.5, y)[0] - warp(x - 0.5, y)[0], 1 - 0.05 * Math.abs(pose.nod));
    draw();
  });
}

/** @type {(pen: Pen, blush: number) => void} */
function drawCheek(pen, blush) {
  const glow = pen.createRadialGradient(0, 0, 4, 0, 0, 34);
  glow.addColorStop(0, `rgb(255 110 140 / ${0.36 + 0.5 * blush})`);
  glow.addColorStop(1, 'rgb(255 110 140 / 0)');
  apart(pen, () => {
    pen.scale(1 + 0.25 * blush, 0.58 + 0.15 * blush);
    fill(pen, oval(0, 0, 34), glow);
  });
  faded(pen, 0.2 + 0.8 * blush, () => stroke(pen, BLUSH_LINES(), '#ee6a8c', 2));
}

/** @type {(pen: Pen, pose: Pose) => void} */
function drawIris(pen, { gazeX, gazeY, shock }) {
  pen.translate(gazeX * 11, -gazeY * 8);
  pen.scale(1 - 0.16 * shock, 1 - 0.16 * shock);
  const iris = oval(0, 0, 23, 29);
  fill(pen, iris, wash(pen, -26, 28, '#27306e', '#2a7fb8', '#43d6d2'));
  inside(pen, iris, () => fill(pen, oval(0, 23, 16, 12), '#b4fbe9'));
  fill(pen, oval(0, -2, 10, 14), '#222457');
  stroke(pen, iris, '#27306e', 2.5);
  fill(pen, oval(-9 - gazeX * 2, -11, 8, 9, 0.4), '#fff');
  pen.translate(11, 9);
  fill(pen, SPARKLE(), '#fff');
}

/**
 * The outer corner is drawn at positive x, and mirrored for the other side.
 * @type {(pen: Pen, pose: Pose, side: number, eye: Side) => void}
 */
function drawEye(pen, pose, side, { open, smile, browAngle }) {
  const lift = Math.min(open, 1);
  const shut = mix(25, -16, smile);
  const corner = mix(11, 4, lift);
  const top = mix(shut, -42 + 7 * smile, open) - 3 * pose.shock;
  const bottom = mix(shut, 39 - 25 * smile, Math.sqrt(lift));
  const slant = lift * browAngle * 9;
  const [inner, outer] = [top + Math.max(0, -slant) * 1.6, top - 2 + Math.max(0, slant) * 1.4];
  const lid = `M-29 ${corner} C${-20 - 8 * lift} ${inner} ${20 + 6 * lift} ${outer} 33 ${corner - 2}`;

  pen.scale(side, 1);
  if (open > 0.06) {
    const white = new Path2D(`${lid} C31 ${bottom} -25 ${bottom} -29 ${corner} Z`);
    fill(pen, white, '#fff');
    inside(pen, white, () => {
      apart(pen, () => {
        pen.scale(side, 1);
        drawIris(pen, pose);
      });
      stroke(pen, new Path2D(lid), 'rgb(60 40 120 / 0.2)', 15);
    });
    const under = corner / 4 + bottom * 0.75;
    const lowerLash = new Path2D(`M-8 ${under - 0.5} Q6 ${under + 2} 19 ${under - 4 * lift}`);
    faded(pen, lift, () => stroke(pen, lowerLash, COLOUR.skinLine, 2));
  }
  const weight = 5 + 5 * lift;
  const lash = new Path2D(`${lid} L41 ${corner - 5 - 7 * lift} L34 ${corner - 5 - 6 * lift}
    C${21 + 6 * lift} ${outer - weight} ${-21 - 9 * lift} ${inner - weight} -29 ${corner} Z`);
  fill(pen, lash, COLOUR.lash);
  stroke(pen, lash, COLOUR.lash, 2.5);
}

/** @type {(pen: Pen, pose: Pose) => void} */
function drawMouth(pen, { mouthForm, mouthOpen, mouthWidth }) {
  const form = mouthForm + 0.3 * (1 - Math.abs(mouthForm)); // she rests with a slight smile
  const half = (13 + 6 * Math.max(form, 0) + 3 * mouthOpen) * (1 + 0.45 * mouthWidth);
  const corner = -4 * form;
  const curve = 8 * form;
  if (mouthOpen < 0.04) {
    const line = `M${-half} ${corner} C${-half / 2} ${curve} ${half / 2} ${curve} ${half} ${corner}`;
    stroke(pen, new Path2D(line), '#a04a62', 3.2);
    return;
  }
  const round = 1 - Math.max(form, 0);
  const top = curve - mouthOpen * (8 + 10 * Math.min(round, 1));
  const bottom = curve + mouthOpen * 28;
  const reach = half * mix(0.5, 1, Math.min(1, 2.5 * mouthOpen));
  const mouth = new Path2D(`M${-half} ${corner} C${-reach} ${top} ${reach} ${top} ${half} ${corner}
    C${reach} ${bottom} ${-reach} ${bottom} ${-half} ${corner} Z`);
  fill(pen, mouth, '#9c3358');
  inside(pen, mouth, () => {
    fill(pen, oval(0, bottom * 0.75, half * 0.8, 3 + 9 * mouthOpen), '#ff8fa6');
    fill(pen, oval(0, top * 0.75 + corner / 4 - 1, half * 0.8, 4.5), '#fff');
  });
  stroke(pen, mouth, '#a04a62', 2.6);
}

/** @type {(pen: Pen, pose: Pose) => void} */
export function drawFeatures(pen, pose) {
  feature(pen, pose, -59, 36, () => drawEye(pen, pose, -1, pose.right));
  feature(pen, pose, 59, 36, () => drawEye(pen, pose, 1, pose.left));
  feature(pen, pose, pose.turn * 5, 73, () => stroke(pen, NOSE(), '#e2a09c', 2.6));
  feature(pen, pose, 0, 98, () => drawMouth(pen, pose));
}

/**
 * Brows go over the fringe, so that a mood can always be read.
 * @type {(pen: Pen, pose: Pose) => void}
 */
export function drawBrows(pen, pose) {
  for (const side of SIDES) {
    const { browY, browAngle, browForm } = side > 0 ? pose.left : pose.right;
    const arch = clamp(-8 - 7 * browForm, -16, 3);
    feature(pen, pose, side * 58, -19 - 11 * browY, () => {
      pen.scale(side, 1);
      pen.rotate(0.06 + 0.34 * browAngle);
      const brow = new Path2D(`M-21 0 Q0 ${arch - 3} 23 1 Q0 ${arch + 2} -21 0 Z`);
      fill(pen, brow, '#5d47a8');
      stroke(pen, brow, '#5d47a8', 2.4);
    });
  }
}
