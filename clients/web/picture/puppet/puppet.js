// Puts the puppet together, back to front.
import { DEGREE } from '../../maths.js';
import { drawArm, drawCollar, drawTorso } from './body.js';
import { drawBrows, drawFeatures, drawSkin } from './face.js';
import { drawBackHair, drawFrontHair, fringeShadow } from './hair.js';
import { faded, SIDES } from './ink.js';

/** What shows of the puppet, in its own units. The waist reaches below it. */
const BOX = { width: 660, top: -275, bottom: 385 };
const NECK_Y = 125;
const WAIST_Y = 470;

/**
 * Draws the puppet as large as fits, standing on the lower edge of a box around the origin.
 * @param {CanvasRenderingContext2D} pen
 * @param {import('./pose.js').Pose} pose
 * @param {Record<string, number>} parts Opacities, by the ids of the demo's parts.
 * @param {number} width
 * @param {number} height
 */
export function drawPuppet(pen, pose, parts, width, height) {
  /** @type {(y: number, degrees: number) => void} */
  const pivot = (y, degrees) => {
    pen.translate(0, y);
    pen.rotate(degrees * DEGREE);
    pen.translate(0, -y);
  };
  /** @type {(id: string, draw: () => void) => void} */
  const part = (id, draw) => faded(pen, parts[id] ?? 1, draw);
  /** @type {(id: string, draw: (pen: CanvasRenderingContext2D, at: typeof pose) => void) => void} */
  const onHead = (id, draw) =>
    part(id, () => {
      pen.translate(pose.bodyTurn * 6, 9 - pose.breath * 1.5);
      pivot(NECK_Y, pose.tilt * 17);
      draw(pen, pose);
    });

  const scale = Math.min(width / BOX.width, height / (BOX.bottom - BOX.top));
  pen.translate(0, height / 2);
  pen.scale(scale, scale);
  pen.translate(pose.bodyTurn * 10, -BOX.bottom - pose.bodyBob * 12 - pose.breath * 4);
  pivot(WAIST_Y, pose.bodyLean * 6);

  onHead('PartHairBack', drawBackHair);
  part('PartBody', () => drawTorso(pen, pose));
  part('PartArms', () => SIDES.forEach((side) => drawArm(pen, pose, side)));
  part('PartBody', () => drawCollar(pen, pose));
  onHead('PartHead', () => drawSkin(pen, pose, fringeShadow(pose)));
  onHead('PartFace', drawFeatures);
  onHead('PartHairFront', drawFrontHair);
  onHead('PartFace', drawBrows);
}
