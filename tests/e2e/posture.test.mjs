// What a humanoid does by itself: it stands relaxed, breathes, looks, and follows a tracked head.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertNear, assertRefused, NO_FADE, perform } from './support/animation.mjs';
import { tempFolder } from './support/files.mjs';
import { Gltf, turn, vrm0 } from './support/gltf.mjs';
import { degreesBetween, Humanoid, inverse, RIGGINGS, rotate, times } from './support/humanoids.mjs';
import { degreesApart, distance, minus } from './support/limbs.mjs';
import { MIXAMO, skeleton } from './support/skeletons.mjs';

const RAISED = { leftUpperArm: turn('z', 90) };
const BENT = { leftLowerArm: turn('z', 90) };
const NODDING = { head: turn('x', 20) };
const rigs = Object.fromEntries(
  Object.entries(RIGGINGS).map(([name, options]) => [name, new Humanoid(`${name}:`, options)]),
);
rigs.plain
  .clip('Raise', [RAISED, RAISED], { bones: ['leftUpperArm'] })
  .clip('Bend', [BENT, BENT], { bones: ['leftLowerArm'] })
  .clip('Nod', [NODDING, NODDING], { bones: ['head'] })
  .clip('Whole', [RAISED, NODDING]);
const models = tempFolder({
  ...Object.fromEntries(Object.entries(rigs).map(([name, { file }]) => [`${name}.glb`, file.glb()])),
  'fingers.glb': skeleton(MIXAMO).file.glb(),
  'eyeless.glb': skeleton(MIXAMO.replace(/,LeftEye=leftEye,RightEye=rightEye/, '')).file.glb(),
  'old.vrm': vrm0().glb(),
});

/** Ten frames a second. */
function framesOf(model, spawn, steps = [], seconds = 2) {
  return perform(models, steps, { spawn: { model, ...spawn }, rate: 10, ticks: 10 * seconds }).frames;
}

const ALIVE = { idle: true, breath: true };
const HOLD = { end: 'hold', ...NO_FADE };
const joint = (frame, name) => frame.joints[`plain:${name}`];
const spread = (points) => Math.max(...points.map((point) => distance(point, points[0])));

/** Degrees to the left and upward, of a joint of the plain rig. */
function heading(frame, name) {
  const [x, y, z] = rotate(joint(frame, name).r, [0, 0, 1]);
  return [Math.atan2(x, z), Math.asin(y)].map((radians) => (radians * 180) / Math.PI);
}

for (const [name, rig] of Object.entries(rigs))
  test(`the ${name} rig stands relaxed from its first frame, and shifts its weight over planted feet`, () => {
    const places = framesOf(name, ALIVE, [], 10).map((frame) => rig.read(frame));
    for (const at of places)
      for (const [side, x] of [['left', 1], ['right', -1]]) {
        const limb = (from, to) => minus(at[side + to], at[side + from]);
        assert.ok(degreesBetween(limb('UpperArm', 'LowerArm'), [0, -1, 0]) < 20);
        assert.ok(degreesBetween(limb('UpperLeg', 'Foot'), [0, -1, 0]) < 3);
        assert.ok(limb('LowerArm', 'Hand')[2] > 0.02, 'the elbow bends forward');
        assert.ok(x * (at[`${side}Hand`][0] - at[`${side}UpperLeg`][0]) > 0.1, 'the hand clears the leg');
      }
    const sway = spread(places.map(({ hips }) => hips));
    assert.ok(sway > 0.01 && sway < 0.05, `the hips move ${sway} m`);
    for (const bone of ['leftFoot', 'rightToes']) assert.ok(spread(places.map((at) => at[bone])) < 0.001);
  });

test('fingers curl toward the palm, on both hands', () => {
  const [[rest], [{ joints }]] = [{}, { idle: true }].map((spawn) => framesOf('fingers', spawn));
  for (const [side, x] of [['Left', 1], ['Right', -1]]) {
    const tip = `${side}HandMiddle3`;
    assertNear(rest.joints[tip].r, [0, 0, 0, 1]);
    const pointing = rotate(times(inverse(joints[`${side}Hand`].r), joints[tip].r), [x, 0, 0]);
    assert.ok(pointing[1] < -0.5, `${side}: ${pointing}`);
  }
});

test('a VRM 0.x, which faces away, lowers its arms and looks to its own left', () => {
  const { joints } = framesOf('old', { idle: true }, [[0, 'look.at', { x: 0.5, y: 0.5 }]], 3).at(-1);
  assert.ok(joints.leftHand.t[1] < joints.leftUpperArm.t[1] - 0.4);
  const [x, y] = rotate(joints.head.r, [0, 0, -1]);
  assert.ok(x < -0.4 && y > 0.3);
});

test('with idle and breath off it keeps its rest pose, until posture.set fades the stance in', () => {
  const steps = [[10, 'posture.set', { enabled: true }], [20, 'posture.set', { enabled: false }], [25, 'posture.set', { enabled: true }], [80, 'posture.set', { enabled: false }]];
  const hands = perform(models, steps, { spawn: { model: 'plain' }, ticks: 120 }).frames.map((frame) => joint(frame, 'LeftHand').t);
  assertNear([hands[9], hands[119]], [[0.7, 1.5, 0], [0.7, 1.5, 0]], 1e-6);
  assert.ok(hands[79][1] < 1.1);
  assert.ok(hands.slice(1).every((hand, i) => distance(hand, hands[i]) < 0.06));
});

test('the stance outlasts a default state, and an export', () => {
  const steps = [[0, 'layer.set', { idle: 'Whole' }], [5, 'layer.set', { idle: null }], [6, 'avatar.export']];
  const { frames, results } = perform(models, steps, { spawn: { model: 'plain', idle: true } });
  const imported = perform(models, [[0, 'avatar.import', { avatar: 'b', document: results[2].document }]], { spawn: { model: 'plain' } });
  for (const frame of [frames.at(-1), imported.framesOf('b')[0]]) assert.ok(joint(frame, 'LeftHand').t[1] < 1.1);
});

test('a clip for a forearm alone has the whole arm as its file rests', () => {
  const [frame] = framesOf('plain', ALIVE, [[0, 'motion.play', { motion: 'Bend', ...HOLD }]]);
  assertNear(joint(frame, 'LeftHand').t, [0.45, 1.75, 0], 1e-5);
});

test('hips that rest in mid-stride go where a drive puts them, and stay if it only turns them', () => {
  const hips = (joints) => rigs.striding.read(framesOf('striding', ALIVE, [[0, 'param.drive', { joints, fade: 0 }]]).at(-1)).hips;
  assertNear(hips({ hips: { t: [0, 1, 2] } }), [0, 1, 2], 1e-6);
  assertNear(hips({ hips: { r: turn('y', 30) } }), [0, 1.05, 0], 1e-4);
});

test('breath tips the chest a little, and keeps the head level and the hips still', () => {
  const frames = framesOf('plain', { breath: true }, [[50, 'breath.set', { enabled: false }]], 6);
  const tips = frames.slice(0, 50).map((frame) => heading(frame, 'Spine1')[1]);
  assert.ok(Math.max(...tips) - Math.min(...tips) > 1 && Math.max(...tips) < 3);
  for (const frame of frames) assertNear([...heading(frame, 'Head'), ...joint(frame, 'Hips').t], [0, 0, 0, 1.05, 0], 0.01);
  assertNear(heading(frames.at(-1), 'Spine1'), [0, 0]);
});

test('a clip in layer 0 has its bones exactly, and an arm that it leaves alone still hangs', () => {
  for (const frame of framesOf('plain', ALIVE, [[0, 'motion.play', { motion: 'Raise', ...HOLD }]])) {
    assertNear(joint(frame, 'LeftHand').t, [0.2, 2, 0], 1e-5);
    assert.ok(joint(frame, 'RightHand').t[1] < 1.1);
  }
  const whole = [[0, 'motion.play', { motion: 'Whole', loop: true, ...NO_FADE }]];
  assert.deepEqual(framesOf('plain', ALIVE, whole), framesOf('plain', {}, whole));
});

test('under a clip in a higher layer, the rest of the body goes on moving', () => {
  const frames = framesOf('plain', ALIVE, [[0, 'motion.play', { motion: 'Raise', layer: 1, ...HOLD }]], 9);
  assert.ok(frames.every((frame) => joint(frame, 'LeftHand').t[1] > 1.95));
  assert.ok(spread(frames.map((frame) => joint(frame, 'Hips').t)) > 0.01);
});

test('arms go to a clip and back without a jump, or a pass through the T-pose', () => {
  const steps = [[10, 'motion.play', { motion: 'Nod', fade_in: 0.3, fade_out: 0.3 }], [100, 'motion.play', { motion: 'Raise', fade_in: 0.5, fade_out: 0.5 }]];
  const { frames } = perform(models, steps, { spawn: { model: 'plain', ...ALIVE }, ticks: 200 });
  const hands = frames.map((frame) => joint(frame, 'LeftHand').t);
  assert.ok(hands.slice(0, 100).every((hand) => hand[1] < 1.1));
  assert.ok(hands[130][1] > 1.95 && hands[199][1] < 1.1);
  assert.ok(hands.slice(1).every((hand, i) => distance(hand, hands[i]) < 0.1));
});

test('look.at turns the eyes most, then the head, then the spine, within limits', () => {
  const look = (x, y) => framesOf('plain', {}, [[0, 'look.at', { x, y }]], 4).at(-1);
  const aside = look(1, 0);
  const [eye, head, chest, hips] = ['LeftEye', 'Head', 'Spine1', 'Hips'].map((name) => heading(aside, name)[0]);
  assert.ok(eye > head && eye - head <= 25.1 && head > 50 && head < 70 && chest > 5 && chest < 20 && hips === 0);
  const down = heading(look(0, -1), 'Head')[1];
  assert.ok(down < -25 && down > -45);
  assertNear(rotate(joint(look(-1, 1), 'Head').r, [1, 0, 0])[1], 0, 1e-5, 'the tilt of the head');
});

test('a target is looked at by every rig, and is followed while the body moves', () => {
  const target = [1, 2.2, 2];
  for (const [name, rig] of Object.entries(rigs)) {
    const inModel = rotate(rig.rotation, target.map((n, i) => n * rig.scale[i] * rig.units));
    const at = rig.read(framesOf(name, ALIVE, [[0, 'look.at', { target: inModel }]], 4).at(-1));
    assert.ok(at.leftEye[2] < at.rightEye[2] - 0.015, `${name} turns its head to the left`);
  }
  for (const frame of framesOf('plain', ALIVE, [[0, 'look.at', { target }]], 12).slice(30)) {
    const { t, r } = joint(frame, 'LeftEye');
    assert.ok(degreesBetween(rotate(r, [0, 0, 1]), minus(target, t)) < 4);
  }
});

test('with no eyes to turn, the head points at a target', () => {
  const { t, r } = framesOf('eyeless', {}, [[0, 'look.at', { target: [2, 2.2, 2] }]], 4).at(-1).joints.Head;
  assert.ok(degreesBetween(rotate(r, [0, 0, 1]), minus([2, 2.2, 2], t)) < 2);
});

test('a target straight below, above or behind does not swing the head from side to side', () => {
  for (const target of [[0, 0, 0], [0, 5, 0], [0, 1.7, -2]])
    for (const frame of framesOf('plain', ALIVE, [[0, 'look.at', { target }]], 13))
      assert.ok(Math.abs(heading(frame, 'Head')[0]) < 8, `${target}`);
});

test('a model with nothing to look with, or no posture, says so', () => {
  const steps = [[0, 'look.at', { x: 1 }], [0, 'posture.set', { enabled: true }]];
  const warned = (model, folder) => perform(folder, steps, { spawn: { model } }).results.map(({ warnings }) => !!warnings);
  assert.deepEqual([warned('plain', models), warned('m', tempFolder({ 'm.glb': new Gltf().node('j').glb() }))], [[false, false], [true, true]]);
});

test('x and y take over from a target, which avatar.get shows until then', () => {
  const steps = [[0, 'look.at', { target: [1, 2, 3] }], [1, 'look.at', { enabled: true }], [2, 'avatar.get'], [3, 'look.at', { x: 0, y: 0 }], [4, 'avatar.get']];
  const { results } = perform(models, steps, { spawn: { model: 'plain' } });
  assert.deepEqual([results[2].look.target, results[4].look.target], [[1, 2, 3], undefined]);
  assertRefused(models, [[0, 'look.at', { target: [0, 0, 1], x: 1 }]], /either target or x and y/, { spawn: { model: 'plain' } });
  assertRefused(models, [[0, 'look.at', { target: [0, 0, 1] }]], /needs a humanoid's head/, { spawn: { model: 'demo' } });
});

test('a look goes on over a loop, and gives way to a clip that plays once', () => {
  const head = (play) =>
    heading(framesOf('plain', {}, [[0, 'look.at', { x: 0.5 }], [0, 'motion.play', { motion: 'Nod', ...play }]], 4).at(-1), 'Head');
  assertNear(head(HOLD), [0, -20], 0.001);
  assert.ok(head({ loop: true })[0] > 25);
});

test('a tracked head carries the torso, points as it is tracked, and outranks a look', () => {
  const joints = { neck: { r: turn('y', 10) }, head: { r: turn('y', 30) } };
  const last = (spawn, drive) =>
    framesOf('plain', spawn, [[0, 'look.at', { x: -1 }], [0, 'param.drive', { joints, ...drive }]], 3).at(-1);
  const followed = last({ idle: true });
  assertNear(heading(followed, 'Head')[0], 40, 2);
  assertNear(heading(followed, 'Spine1')[0], 10, 2);
  assertNear(heading(last({}), 'Spine1'), [0, 0]);
  const pinned = last(ALIVE, { pin: true });
  assertNear(degreesApart(joint(pinned, 'Spine1').r, joint(pinned, 'Head').r), 40, 0.01);
});

test('tracked bones are exactly as tracked', () => {
  const joints = Object.fromEntries(['hips', 'spine', 'chest', 'leftUpperArm'].map((bone) => [bone, { r: [0, 0, 0, 1] }]));
  for (const frame of framesOf('plain', ALIVE, [[0, 'param.drive', { joints, fade: 0 }]]))
    assertNear(joint(frame, 'LeftHand').t, [0.7, 1.5, 0], 1e-6);
});
