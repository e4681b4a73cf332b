// Turns any model's parameters into the puppet's own controls.
import { clamp, DEGREE, rotate } from '../../maths.js';

/** @typedef {import('../../types.js').Model} Model */
/** @typedef {import('../../types.js').Frame} Frame */
/** @typedef {ReturnType<typeof live2dPose>} Pose Each control runs from -1 or 0 to 1. */
/** @typedef {Pose['left']} Side */

/** A look preset that turns the eye bones holds 1 for 90°, and eyes turn a third of that. */
const GAZE_GAIN = 3;
const FULL_TURN = 35 * DEGREE;
const VRM_PRESETS = ['blink', 'blinkLeft', 'aa', 'happy', 'angry', 'sad', 'relaxed', 'surprised'];

/** `ParamAngleX` and the older `PARAM_ANGLE_X` come out alike. @param {string} id */
const plain = (id) => id.replaceAll('_', '').toLowerCase();

/**
 * Where a value lies from the bottom of its range (-1), through rest (0), to the top (1).
 * @param {Model['params'][number]} param
 * @param {number} value
 */
function share({ min, max, default: initial }, value) {
  const [low, high] = [min ?? -1, max ?? 1];
  const rest = low < 0 && high > 0 ? 0 : initial;
  const span = value > rest ? high - rest : rest - low;
  return span > 0 ? clamp((value - rest) / span, -1, 1) : 0;
}

/**
 * @param {Map<string, Model['params'][number]>} params By plain id.
 * @param {Frame['params']} values
 */
function live2dPose(params, values) {
  /** @param {string} name */
  const signed = (name) => {
    const param = params.get(plain(`Param${name}`));
    return param ? share(param, values[param.id] ?? param.default) : 0;
  };
  /** @param {string} name */
  const amount = (name) => Math.max(0, signed(name));
  /** An eye is open at its default, and some can open further. @param {string} name */
  const openness = (name) => {
    const param = params.get(plain(`Param${name}`));
    if (param && param.default === param.min) return amount(name);
    return 1 + Math.min(signed(name), 0.15 * signed(name));
  };
  /** @param {'L' | 'R'} side */
  const half = (side) => ({
    open: openness(`Eye${side}Open`),
    smile: amount(`Eye${side}Smile`),
    browY: signed(`Brow${side}Y`),
    browAngle: signed(`Brow${side}Angle`),
    browForm: signed(`Brow${side}Form`),
    arm: amount(`Arm${side}`),
    hand: signed(`Hand${side}`),
  });
  return {
    turn: signed('AngleX'),
    nod: signed('AngleY'),
    tilt: signed('AngleZ'),
    left: half('L'),
    right: half('R'),
    gazeX: signed('EyeBallX'),
    gazeY: signed('EyeBallY'),
    shock: Math.max(0, 2 * Math.min(signed('BrowLY'), signed('BrowRY')) - 1),
    mouthForm: signed('MouthForm'),
    mouthOpen: Math.max(amount('MouthOpenY'), amount('A')),
    mouthWidth: 0,
    blush: Math.max(amount('Cheek'), amount('Tere')),
    bodyTurn: signed('BodyAngleX'),
    bodyBob: signed('BodyAngleY'),
    bodyLean: signed('BodyAngleZ'),
    breath: amount('Breath'),
    hairFront: signed('HairFront'),
    hairSide: signed('HairSide'),
    hairBack: signed('HairBack'),
  };
}

/** @type {(model: Model, values: Frame['params']) => Pose} */
function presetPose(model, values) {
  /** @param {string | undefined} id */
  const of = (id) => clamp(values[id ?? ''] ?? 0, 0, 1);
  /** @param {Record<string, number>} gains */
  const sum = (gains) => {
    const total = Object.entries(gains).reduce((all, [id, gain]) => all + gain * of(id), 0);
    return clamp(total, -1, 1);
  };
  const pose = live2dPose(new Map(), {});
  /** @type {(preset: string, shape: string | undefined) => Side} */
  const half = (preset, shape) => ({
    ...pose.left,
    open:
      (1 - Math.max(of('blink'), of(preset), of(shape))) *
      (1 - sum({ happy: 1, relaxed: 0.4, sad: 0.25, angry: 0.2, surprised: -0.12 })),
    smile: sum({ happy: 1, relaxed: 0.6 }),
    browY: sum({ surprised: 1, happy: 0.4, angry: -0.6, sad: -0.2 }),
    browAngle: sum({ sad: 1, relaxed: 0.3, angry: -1 }),
    browForm: sum({ surprised: 0.8, sad: -0.8, angry: -0.6 }),
  });
  const vowels = sum({ aa: 1, oh: 0.8, ee: 0.45, ou: 0.4, ih: 0.3, surprised: 0.6, happy: 0.4 });
  const speech = model.format === 'vrm' ? 0 : of(model.lipsync_ids[0]);
  return {
    ...pose,
    left: half('blinkLeft', model.blink_ids[0]),
    right: half('blinkRight', model.blink_ids.at(-1)),
    gazeX: sum({ lookLeft: GAZE_GAIN, lookRight: -GAZE_GAIN }),
    gazeY: sum({ lookUp: GAZE_GAIN, lookDown: -GAZE_GAIN }),
    shock: of('surprised'),
    mouthForm: sum({ happy: 1, relaxed: 0.6, sad: -1, angry: -0.8, surprised: -0.3, oh: -0.3 }),
    mouthOpen: Math.max(vowels, speech),
    mouthWidth: sum({ ih: 0.9, ee: 0.7, ou: -0.9, oh: -0.3 }),
    blush: sum({ happy: 0.5, relaxed: 0.2 }),
  };
}

/** @param {number[]} quaternion */
const inverse = ([x, y, z, w]) => [-x, -y, -z, w];

/** @type {(model: Model, frame: Frame) => Partial<Pose>} */
function headPose({ joints, t_pose }, frame) {
  const joint = joints.find(({ bone }) => bone === 'head');
  const head = joint && frame.joints?.[joint.name];
  if (!head || !t_pose) return {};
  const steps = [inverse(t_pose.upright), inverse(t_pose.rotations.head), head.r, t_pose.upright];
  /** Turns an axis of the upright figure with the head. @param {number[]} axis */
  const turned = (axis) => {
    for (const step of steps) axis = rotate(step, axis);
    return axis;
  };
  const [forward, up] = [turned([0, 0, 1]), turned([0, 1, 0])];
  /** @param {number} sine */
  const control = (sine) => clamp(sine / Math.sin(FULL_TURN), -1, 1);
  return { turn: control(forward[0]), nod: control(forward[1]), tilt: control(up[0]) };
}

/**
 * @param {Model} model
 * @returns {((frame: Frame) => Pose) | null} Null if the model has no face to stand in for.
 */
export function poseReader(model) {
  const params = new Map(model.params.map((param) => [plain(param.id), param]));
  if (model.format === 'live2d' || params.has('paramanglex'))
    return (frame) => live2dPose(params, frame.params);
  const hasFace =
    model.format === 'vrm' ||
    model.blink_ids.length + model.lipsync_ids.length > 0 ||
    model.params.some(({ id }) => VRM_PRESETS.includes(id));
  if (!hasFace) return null;
  return (frame) => ({ ...presetPose(model, frame.params), ...headPose(model, frame) });
}
