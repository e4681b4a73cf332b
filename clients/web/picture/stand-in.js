// The picture that needs none of a model's art: a puppet for its face, sticks for its joints.
import { freshCanvas } from '../canvas.js';
import { DEGREE } from '../maths.js';
import { apart } from './puppet/ink.js';
import { poseReader } from './puppet/pose.js';
import { drawPuppet } from './puppet/puppet.js';
import { StickFigure } from './stick-figure.js';

/** How much of the width a stick figure takes when it stands beside the puppet. */
const FIGURE_SHARE = 0.36;

/**
 * @param {import('../types.js').Model} model
 * @returns {import('./picture.js').Picture}
 */
export function standIn(model) {
  const element = document.createElement('canvas');
  const readPose = poseReader(model);
  const figure = new StickFigure(model);
  let drawn = '';
  element.addEventListener('contextrestored', () => (drawn = ''));

  /** @type {import('./picture.js').Picture['draw']} */
  function draw(frame, place) {
    const pose = readPose?.(frame);
    const size = [element.clientWidth, element.clientHeight, devicePixelRatio];
    const content = JSON.stringify([pose, frame.parts, place, frame.joints, frame.props, size]);
    if (content === drawn) return; // a still avatar costs no painting
    drawn = content;

    const { pen, width, height } = freshCanvas(element);
    const { x, y, scale, rotation } = place ?? { x: 0, y: 0, scale: 1, rotation: 0 };
    pen.translate(((1 + x) * width) / 2, ((1 - y) * height) / 2);
    pen.rotate(rotation * DEGREE);
    pen.scale(scale, scale);

    const hasFigure = model.joints.length > 0 || Object.keys(frame.props ?? {}).length > 0;
    const figureWidth = hasFigure ? width * (pose ? FIGURE_SHARE : 1) : 0;
    if (pose)
      apart(pen, () => {
        pen.translate(-figureWidth / 2, 0);
        drawPuppet(pen, pose, frame.parts, width - figureWidth, height);
      });
    if (hasFigure) {
      pen.translate((width - figureWidth) / 2, 0);
      figure.draw(pen, frame, figureWidth, height);
    }
  }
  return { element, draw };
}
