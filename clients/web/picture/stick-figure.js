// Joints as sticks and props as boxes, seen from a little above and to one side.
import { clamp, DEGREE, rotate } from '../maths.js';
import { COLOUR, fill, outlined, oval, stroke } from './puppet/ink.js';

/** @typedef {import('../types.js').Model} Model */
/** @typedef {import('../types.js').Frame} Frame */
/** @typedef {(point: ArrayLike<number>) => [number, number]} Projection */

const YAW = 25 * DEGREE;
const PITCH = 12 * DEGREE;
const FILL = 0.8; // of the box, leaving room for the sticks' thickness and for props
const PROP_SHARE = 0.05; // half a prop's side, as a share of the figure's size

const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [1, 2, 4].map((bit) => (i & bit ? 1 : -1)));
const FACES = ['0132', '4576', '0154', '2376', '0264', '1375'].map((face) => [...face].map(Number));

/**
 * The joints to draw, each with the nearest drawn one above it. A humanoid shows only its bones,
 * since its hair and skirt would hide them.
 * @param {Model['joints']} joints
 */
function chooseSticks(joints) {
  const byName = new Map(joints.map((joint) => [joint.name, joint]));
  const humanoid = joints.some((joint) => joint.bone);
  const shown = new Set(humanoid ? joints.filter((joint) => joint.bone) : joints);
  return [...shown].map(({ name, parent, bone }) => {
    let above = byName.get(parent ?? '');
    while (above && !shown.has(above)) above = byName.get(above.parent ?? '');
    return { name, above: above?.name, isHead: bone === 'head' };
  });
}

export class StickFigure {
  #upright;
  #sticks;
  /** All that it has reached so far. It only grows, so the picture does not pump. */
  #reach = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };

  /** @param {Model} model */
  constructor(model) {
    this.#upright = model.t_pose?.upright ?? [0, 0, 0, 1];
    this.#sticks = chooseSticks(model.joints);
  }

  /**
   * Draws into a box around the origin.
   * @param {CanvasRenderingContext2D} pen
   * @param {Frame} frame
   * @param {number} width
   * @param {number} height
   */
  draw(pen, frame, width, height) {
    const joints = frame.joints ?? {};
    const sticks = this.#sticks.filter(({ name }) => joints[name]);
    const props = Object.values(frame.props ?? {});
    const points = [...sticks.map(({ name }) => joints[name]), ...props].map(({ t }) => t);
    const { project, size } = this.#frame(points, width, height);

    const thickness = clamp(Math.min(width, height) / (24 + sticks.length), 3, 16);
    const [limbs, knots, heads] = [new Path2D(), new Path2D(), new Path2D()];
    for (const { name, above, isHead } of sticks) {
      const [x, y] = project(joints[name].t);
      knots.addPath(oval(x, y, thickness * (sticks.length > 1 ? 0.5 : 2)));
      if (isHead) heads.addPath(oval(x, y, Math.min(width, height) / 14));
      if (above === undefined || !joints[above]) continue;
      limbs.moveTo(x, y);
      limbs.lineTo(...project(joints[above].t));
    }
    stroke(pen, limbs, COLOUR.line, thickness + 4);
    stroke(pen, limbs, COLOUR.hair, thickness);
    stroke(pen, knots, COLOUR.line, 3);
    fill(pen, knots, COLOUR.ribbon);
    outlined(pen, heads, COLOUR.skin);
    for (const prop of props) drawProp(pen, prop, size * PROP_SHARE, project);
  }

  /**
   * @param {ArrayLike<number>[]} points
   * @param {number} width
   * @param {number} height
   * @returns {{project: Projection, size: number}} `size` is in the model's units.
   */
  #frame(points, width, height) {
    /** @type {Projection} */
    const flatten = (point) => {
      const [x, y, z] = rotate(this.#upright, Array.from(point));
      const depth = x * Math.sin(YAW) + z * Math.cos(YAW);
      return [x * Math.cos(YAW) - z * Math.sin(YAW), depth * Math.sin(PITCH) - y * Math.cos(PITCH)];
    };
    const reach = this.#reach;
    for (const [x, y] of points.map(flatten)) {
      [reach.left, reach.right] = [Math.min(reach.left, x), Math.max(reach.right, x)];
      [reach.top, reach.bottom] = [Math.min(reach.top, y), Math.max(reach.bottom, y)];
    }
    const [across, down] = [reach.right - reach.left, reach.bottom - reach.top];
    const size = Math.max(across, down) || 1;
    const scale = FILL * Math.min(width / (across || size), height / (down || size));
    /** @type {Projection} */
    const project = (point) => {
      const [x, y] = flatten(point);
      return [(x - reach.left - across / 2) * scale, (y - reach.top - down / 2) * scale];
    };
    return { project, size };
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {import('../types.js').Transform} prop
 * @param {number} half
 * @param {Projection} project
 */
function drawProp(pen, { t, r, s }, half, project) {
  const corners = CORNERS.map((corner) => {
    const offset = corner.map((sign, axis) => sign * half * s[axis]);
    return project(rotate(r, offset).map((value, axis) => value + t[axis]));
  });
  const faces = FACES.map((face) => new Path2D(`M${face.map((i) => corners[i]).join('L')}Z`));
  for (const face of faces) fill(pen, face, COLOUR.gold);
  for (const face of faces) stroke(pen, face, COLOUR.line, 1.5);
}
