// One body, rigged in the many ways that files have it, and poses that mean the same on each.
//
// A pose maps bones to turns: rotations from the T-pose, relative to the parent, about the axes of a
// figure that stands along +Y and faces +Z. Its `move` is how far the hips have gone.
import { Gltf, turn } from './gltf.mjs';
import { cross, dot, minus, plus, randomNumbers, unit } from './limbs.mjs';

const STRAIGHT = [0, 0, 0, 1];
const ORIGIN = [0, 0, 0];

export const inverse = ([x, y, z, w]) => [-x, -y, -z, w];
export const times = (...rotations) =>
  rotations.reduce((a, b) => {
    const [u, v] = [a.slice(0, 3), b.slice(0, 3)];
    return [...plus(plus(cross(u, v), v, a[3]), u, b[3]), a[3] * b[3] - dot(u, v)];
  });
export const rotate = (q, v) => times(q, [...v, 0], inverse(q)).slice(0, 3);
export const degreesBetween = (u, v) => (Math.atan2(Math.hypot(...cross(u, v)), dot(u, v)) * 180) / Math.PI;
const scaled = (v, factor) => v.map((n) => n * factor);

/** Bone, Mixamo's name, parent, and place relative to it. `legs` is the length of a leg. */
function body(legs, { thigh = 0.5, width = 0.2, pelvis = 0.05, ankle = 0.1 } = {}) {
  return [
    ['hips', 'Hips', undefined, [0, legs + pelvis + ankle, 0]],
    ['spine', 'Spine', 'hips', [0, 0.1, 0]],
    ['chest', 'Spine1', 'spine', [0, 0.2, 0]],
    ['neck', 'Neck', 'chest', [0, 0.2, 0]],
    ['head', 'Head', 'neck', [0, 0.1, 0]],
    ...[['left', 'Left', 1], ['right', 'Right', -1]].flatMap(([side, Side, x]) =>
      [
        ['Eye', 'Eye', 'head', [0.03, 0.1, 0.08]],
        ['UpperArm', 'Arm', 'chest', [0.2, 0.15, 0]],
        ['LowerArm', 'ForeArm', `${side}UpperArm`, [0.25, 0, 0]],
        ['Hand', 'Hand', `${side}LowerArm`, [0.25, 0, 0]],
        ['IndexProximal', 'HandIndex1', `${side}Hand`, [0.08, 0, 0.03]],
        ['MiddleProximal', 'HandMiddle1', `${side}Hand`, [0.08, 0, 0]],
        ['UpperLeg', 'UpLeg', 'hips', [width / 2, -pelvis, 0]],
        ['LowerLeg', 'Leg', `${side}UpperLeg`, [0, -legs * thigh, 0]],
        ['Foot', 'Foot', `${side}LowerLeg`, [0, -legs * (1 - thigh), 0]],
        ['Toes', 'ToeBase', `${side}Foot`, [0, 0.02 - ankle, 0.12]],
      ].map(([bone, name, parent, [a, b, c]]) => [side + bone, Side + name, parent, [a * x, b, c]]),
    ),
  ];
}

/** Each bone's place `t` and whole turn `r` in a pose. */
export function posed(pose, legs = 0.9, build = {}) {
  const bones = {};
  for (const [bone, , parent, offset] of body(legs, build)) {
    const above = bones[parent] ?? { t: pose.move ?? ORIGIN, r: STRAIGHT };
    bones[bone] = { t: plus(above.t, rotate(above.r, offset)), r: times(above.r, pose[bone] ?? STRAIGHT) };
  }
  return bones;
}

/** The same turns on both sides, given for the left. */
export const bothSides = (turns) =>
  Object.fromEntries(Object.entries(turns).flatMap(([bone, [x, y, z, w]]) => [[`left${bone}`, [x, y, z, w]], [`right${bone}`, [x, -y, -z, w]]]));

export const A_POSE = {
  ...bothSides({ UpperArm: turn('z', -50), LowerArm: turn('y', -30), UpperLeg: turn('z', 6), Foot: turn('z', -6) }),
  move: [0, 0.9 * (Math.cos(Math.PI / 30) - 1), 0], // keeps the parted feet on the ground
};

/**
 * A plain glTF humanoid with Mixamo's names after `prefix`.
 * - `rest` is the pose of its nodes, and `bind` that of its skin, if it is to have one.
 * - `axes` seeds a random rotation for each joint's own axes.
 * - `build` has the `thigh`'s share of the leg, and in metres the `width` between the legs, the depth
 *   of the `pelvis` and the height of the `ankle`.
 * - `armature` has the `translation`, `rotation` and `scale` of the node above it, and `units` to the metre within.
 * - `hang` maps a bone to another parent than its own.
 */
export class Humanoid {
  constructor(prefix, { rest = {}, bind, axes, legs = 0.9, build = {}, armature = {}, hang = {} } = {}) {
    const { translation = ORIGIN, rotation = STRAIGHT, scale = [1, 1, 1], units = 1 } = armature;
    const random = randomNumbers(axes ?? 1);
    Object.assign(this, { legs, build, translation, rotation, scale, units, file: new Gltf(), joints: {} });
    for (const [bone, name, parent] of body(legs)) {
      const own = axes ? unit(STRAIGHT.map(() => random() - 0.5)) : STRAIGHT;
      this.joints[bone] = { name: prefix + name, parent: hang[bone] ?? parent, own };
    }
    this.file.node('Armature', { translation, rotation, scale }).node('root', { parent: 'Armature' });
    for (const [bone, local] of Object.entries(this.locals(rest))) {
      const { name, parent } = this.joints[bone];
      this.file.node(name, { parent: this.joints[parent]?.name ?? 'root', ...local });
    }
    if (bind) this.addSkin(bind);
  }

  /** Each joint in the armature's space. */
  placed(pose) {
    const joint = ([bone, { t, r }]) => [bone, { t: scaled(t, this.units), r: times(r, this.joints[bone].own) }];
    return Object.fromEntries(Object.entries(posed(pose, this.legs, this.build)).map(joint));
  }

  locals(pose) {
    const placed = this.placed(pose);
    const local = ([bone, { t, r }]) => {
      const above = placed[this.joints[bone].parent] ?? { t: ORIGIN, r: STRAIGHT };
      return [bone, { translation: rotate(inverse(above.r), minus(t, above.t)), rotation: times(inverse(above.r), r) }];
    };
    return Object.fromEntries(Object.entries(placed).map(local));
  }

  /** Its matrices are in the armature's space, and not the model's. */
  addSkin(pose) {
    const placed = this.placed(pose);
    const matrices = Object.values(placed).flatMap(({ t, r }) => [
      ...[[1, 0, 0], [0, 1, 0], [0, 0, 1]].flatMap((axis) => [...rotate(inverse(r), axis), 0]),
      ...[...rotate(inverse(r), scaled(t, -1)), 1],
    ]);
    const inverseBindMatrices = this.file.accessor(matrices, 16);
    this.file.json.accessors[inverseBindMatrices].type = 'MAT4';
    const joints = Object.values(this.joints).map(({ name }) => this.file.find(name));
    this.file.add('skins', { joints, inverseBindMatrices });
  }

  /** Adds a clip with `rate` poses a second, and tracks for `bones`. `more` are other channels. */
  clip(name, poses, { bones = Object.keys(this.joints), more = [], interpolation, rate = 1 } = {}) {
    const keys = poses.map((pose) => this.locals(pose));
    const channel = (bone, path) => ({
      ...{ node: this.joints[bone].name, path, interpolation },
      ...{ times: keys.map((_, i) => i / rate), values: keys.map((key) => key[bone][path]) },
    });
    this.file.clip(name, [...bones.flatMap((bone) => [channel(bone, 'rotation'), channel(bone, 'translation')]), ...more]);
    return this;
  }

  /** Where a frame has each bone, in the space and metres of a pose. */
  read({ joints }) {
    const place = (t) => rotate(inverse(this.rotation), minus(t, this.translation)).map((n, i) => n / this.scale[i] / this.units);
    return Object.fromEntries(Object.entries(this.joints).map(([bone, { name }]) => [bone, place(joints[name].t)]));
  }
}

const STRIDE = {
  ...{ move: [0, -0.04, 0.3], hips: turn('y', 15), spine: turn('y', -25), head: turn('x', 20) },
  ...{ leftUpperLeg: turn('x', -35), leftLowerLeg: turn('x', 30), rightUpperLeg: turn('x', 20), rightFoot: turn('x', 25) },
  ...{ leftUpperArm: times(turn('x', 30), turn('z', -80)), rightUpperArm: turn('z', 80), rightLowerArm: turn('y', 60) },
};

/** Options for a `Humanoid`, by a name that also serves as its prefix. */
export const RIGGINGS = {
  plain: {},
  apose: { rest: A_POSE, axes: 1 },
  twisted: { rest: bothSides({ UpperArm: times(turn('z', -70), turn('x', 50)), LowerArm: turn('y', -60), Hand: turn('x', 70) }), axes: 2 },
  striding: { rest: STRIDE, bind: {}, axes: 3 },
  backward: { axes: 4, armature: { rotation: turn('y', 180) } },
  askew: { rest: A_POSE, armature: { rotation: turn('y', 57) } },
  zup: { rest: STRIDE, bind: A_POSE, axes: 5, armature: { rotation: turn('x', 90), scale: [0.01, 0.01, 0.01], units: 100 } },
  giant: { axes: 6, armature: { units: 100 } },
  mirrored: { rest: A_POSE, bind: A_POSE, axes: 7, armature: { scale: [-1, 1, 1] } },
};
