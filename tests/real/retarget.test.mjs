// Other people's clips on other people's humanoids.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { NO_FADE, STILL } from '../e2e/support/animation.mjs';
import { degreesBetween } from '../e2e/support/humanoids.mjs';
import { distance, minus } from '../e2e/support/limbs.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { command, simulate } from '../e2e/support/simulate.mjs';

const SHARED = path.resolve(ROOT, process.env.SHARED ?? '../shared');
const models = [path.join(SHARED, 'humanoids'), path.join(SHARED, 'gltf/idle_loop.vrma')];
const table = JSON.parse(fs.readFileSync(path.join(models[0], 'retarget.json'), 'utf8'));
const stem = (file) => path.parse(file).name;

const LIBRARY = 'AnimationLibrary_Godot_Standard';
const FACING = Object.fromEntries(
  Object.entries(table.files).map(([file, { facing }]) => [stem(file), facing === '+Z' ? 1 : -1]),
);
const RIGS = Object.keys(FACING);
// How high each rig's ankles and toes stand, in metres, as its file's bind pose has them.
const STANDING = {
  [LIBRARY]: { Foot: 0.104, Toes: 0.015 },
  Mage: { Foot: 0.145, Toes: 0.026 },
  mannequiny: { Foot: 0.11, Toes: 0.02 },
  Godette_vrm_v4: { Foot: 0.06, Toes: 0.02 },
  human_male: { Foot: 0.05 },
};

/** For each rig, its frames of one clip: from each bone to its place, as if the rig faced +Z. */
function play(from, motion, { rigs = RIGS, seconds = 1, rate = 13, time = 0 } = {}) {
  const script = rigs.flatMap((model) => [
    command(0, 'avatar.spawn', { avatar: model, model, ...STILL }),
    command(0, 'motion.play', { avatar: model, from, motion, time, end: 'hold', ...NO_FADE }),
    command(0, 'model.describe', { model }),
  ]);
  const run = simulate(script, { models, rate, ticks: Math.ceil(seconds * rate) + 1 });
  const framesOf = (rig) => {
    const { joints } = run.replies.find(({ result }) => result.joints && result.name === rig).result;
    const place = ({ t: [x, y, z] }) => [x * FACING[rig], y, z * FACING[rig]];
    const bones = joints.filter(({ bone }) => bone);
    return run.framesOf(rig).map((frame) => Object.fromEntries(bones.map(({ bone, name }) => [bone, place(frame.joints[name])])));
  };
  return Object.fromEntries(rigs.map((rig) => [rig, framesOf(rig)]));
}

const legOf = (at) => distance(at.leftUpperLeg, at.leftLowerLeg) + distance(at.leftLowerLeg, at.leftFoot);
const lift = (rig, at, side) => Math.min(...Object.entries(STANDING[rig]).map(([bone, height]) => at[side + bone][1] - height));
const lowerLift = (rig, at) => Math.min(lift(rig, at, 'left'), lift(rig, at, 'right'));
const lowest = (at) => Math.min(...Object.values(at).map((place) => place[1]));

for (const { source, animation, index, time, directions } of table.cases)
  test(`the limbs of every rig point as in ${stem(source)}'s ${animation}`, () => {
    const shown = play(stem(source), `Animation/${index}`, { time, seconds: 0 });
    for (const [rig, [at]] of Object.entries(shown))
      for (const [bone, end] of Object.entries(table.limbs)) {
        const degrees = degreesBetween(minus(at[end], at[bone]), directions[bone]);
        // A leg may give by 3 degrees to keep its foot in place.
        assert.ok(degrees < (bone.endsWith('Leg') ? 3.5 : 1), `${rig}: ${bone} is ${degrees} degrees off`);
      }
  });

const ON_FOOT = [
  [LIBRARY, 'Idle_Loop'], [LIBRARY, 'Walk_Loop'], [LIBRARY, 'Crouch_Idle_Loop'], [LIBRARY, 'Punch_Cross'],
  ['Mage', 'Idle'], ['Mage', 'Cheer'], ['mannequiny', 'idle'], ['mannequiny', 'fight_idle'],
];
for (const [from, motion] of ON_FOOT)
  test(`the lower foot of every rig is as high as in ${from}'s ${motion}`, () => {
    const shown = play(from, motion);
    for (const rig of RIGS)
      shown[rig].forEach((at, i) => {
        const own = shown[from][i];
        const error = lowerLift(rig, at) - (lowerLift(from, own) * legOf(at)) / legOf(own);
        // Without toes, the ankle is all there is to measure, and it rises as the heel does.
        assert.ok(error > -0.02 && error < (at.leftToes ? 0.02 : 0.06), `${rig}: ${error} m off in frame ${i}`);
      });
  });

for (const [from, motion, time] of [[LIBRARY, 'Fixing_Kneeling', 2], [LIBRARY, 'Death01', 2.3], ['Mage', 'Lie_Idle', 1]])
  test(`every rig rests on the ground in ${from}'s ${motion}`, () => {
    for (const [rig, [at]] of Object.entries(play(from, motion, { time, seconds: 0 }))) {
      const body = Object.entries(at).filter(([bone]) => /Leg|Foot|Toes|UpperArm|hips|head/.test(bone));
      const height = lowest(Object.fromEntries(body));
      assert.ok(rig === from || (height > -0.03 && height < 0.15), `${rig}: its lowest joint is at ${height} m`);
    }
  });

for (const [from, motion] of [['Mage', 'Idle'], ['Mage', 'PickUp'], ['Mage', 'Interact'], [LIBRARY, 'PickUp_Table']])
  test(`the feet of every rig stay planted in ${from}'s ${motion}`, () => {
    for (const [rig, frames] of Object.entries(play(from, motion)))
      for (const at of frames)
        for (const side of ['left', 'right']) {
          const [x, , z] = minus(at[`${side}Foot`], frames[0][`${side}Foot`]);
          assert.ok(Math.hypot(x, z) < 0.025, `${rig}: the ${side} foot slides by ${[x, z]} m`);
          assert.ok(Math.abs(lift(rig, at, side)) < 0.06, `${rig}: the ${side} foot is ${lift(rig, at, side)} m up`);
        }
  });

for (const motion of ['Walking_A', 'Walking_B'])
  test(`the hips of every rig move smoothly in Mage's ${motion}, and its ankles stay above the floor`, () => {
    for (const [rig, frames] of Object.entries(play('Mage', motion, { seconds: 1.1, rate: 60 })))
      frames.slice(1).forEach((at, i) => {
        const step = Math.abs(at.hips[1] - frames[i].hips[1]) / legOf(at);
        assert.ok(step < 0.045, `${rig}: the hips jump by ${step} legs in frame ${i}`);
        const depth = STANDING[rig].Foot - Math.min(at.leftFoot[1], at.rightFoot[1]);
        assert.ok(depth < 0.02, `${rig}: an ankle sinks by ${depth} m in frame ${i}`);
      });
  });

test('every rig leaves the ground in a jump', () => {
  for (const [rig, frames] of Object.entries(play('Mage', 'Jump_Full_Short')))
    assert.ok(frames.some((at) => lowerLift(rig, at) > 0.25 * legOf(at)), rig);
});

test('travel is scaled as the stride is, so that feet do not skate', () => {
  const extent = (frames, bone) => Math.max(...frames.map((at) => at[bone][2])) - Math.min(...frames.map((at) => at[bone][2]));
  const [walks, rolls] = ['Walk_Loop', 'Roll_RM'].map((motion) => play(LIBRARY, motion, { seconds: 1.5 }));
  const strides = (rig) => extent(rolls[rig], 'hips') / extent(walks[rig], 'leftFoot');
  for (const rig of RIGS) {
    assert.ok(Math.abs(strides(rig) / strides(LIBRARY) - 1) < 0.1, `${rig}: ${strides(rig)} strides`);
  }
});

test('a VRMA clip lowers the arms of a plain glTF as it does those of a VRM', () => {
  const shown = play('idle_loop', 'idle_loop', { seconds: 0, time: 1 });
  const arm = ([at]) => minus(at.leftLowerArm, at.leftUpperArm);
  for (const rig of [LIBRARY, 'Mage', 'mannequiny']) {
    assert.ok(degreesBetween(arm(shown[rig]), arm(shown.human_male)) < 5, rig);
    assert.ok(Math.abs(lowerLift(rig, shown[rig][0])) < 0.03, rig);
  }
});

test('a Mixamo clip lifts the arm of a VRM', () => {
  const script = [
    command(0, 'avatar.spawn', { avatar: 'a', model: 'figure', ...STILL }),
    command(0, 'motion.play', { avatar: 'a', motion: 'Animation/0', from: 'raise', end: 'hold' }),
  ];
  const { frames } = simulate(script, { models: path.join(SHARED, 'reports/mixamo-clip-on-vrm'), rate: 10, ticks: 40 });
  assert.ok(distance(frames.at(-1).joints.J_leftHand.t, [0.15, 1.9, 0]) < 1e-4);
});
