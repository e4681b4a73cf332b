// Two-bone IK for hands and feet.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, assertRefused, NO_FADE, perform, STILL } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, writeFiles } from './support/files.mjs';
import { Gltf, turn, vrm, vrm0 } from './support/gltf.mjs';
import { assertBendsNaturally, assertMixesSmoothly, assertReaches } from './support/limbs.mjs';
import { cross, degreesApart, widestTurn } from './support/limbs.mjs';
import { distance, dot, limbIn, LIMBS, minus, plus, randomNumbers, unit } from './support/limbs.mjs';
import { ANIMACTL, ROOT, run } from './support/programs.mjs';

const conjugate = ([x, y, z, w]) => [-x, -y, -z, w];
const product = (p, q) => {
  const [a, b] = [p.slice(0, 3), q.slice(0, 3)];
  return [...plus(plus(cross(a, b), a, q[3]), b, p[3]), p[3] * q[3] - dot(a, b)];
};
const rotate = (q, v) => product(product(q, [...v, 0]), conjugate(q)).slice(0, 3);

const keys = (node, part, ...values) => ({ node, path: part, times: [0, 1], values });
const nodeOf = (file, name) => file.json.nodes[file.find(name)];

/** Swings the hanging arms and the legs to and fro, whatever axes their joints have. */
function walkOf(file) {
  const turnAbove = (index) => {
    const parent = file.json.nodes.findIndex(({ children }) => children?.includes(index));
    return parent < 0 ? [0, 0, 0, 1] : product(turnAbove(parent), file.json.nodes[parent].rotation ?? [0, 0, 0, 1]);
  };
  const swing = (bone, from, to) => {
    const above = turnAbove(file.find(bone));
    const rest = product(above, nodeOf(file, bone).rotation ?? [0, 0, 0, 1]);
    const values = [from, to, from].map((r) => product(conjugate(above), product(r, rest)));
    return { node: bone, path: 'rotation', times: [0, 0.5, 1], values };
  };
  const facing = file.json.extensions.VRM ? -1 : 1;
  return [['left', facing], ['right', -facing]].flatMap(([side, out]) => [
    swing(`${side}UpperArm`, ...[-30, 30].map((n) => product(turn('x', n * out), turn('z', -80 * out)))),
    swing(`${side}LowerArm`, turn('y', -5 * out * facing), turn('y', -40 * out * facing)),
    swing(`${side}UpperLeg`, turn('x', 30 * out), turn('x', -30 * out)),
    swing(`${side}LowerLeg`, turn('x', 0), turn('x', 50 * facing)),
  ]);
}

function withClips(file) {
  nodeOf(file, 'leftHand').extras = { grip: 0 };
  return file
    .clip('Walk', walkOf(file))
    .clip('Backward', [keys('leftLowerLeg', 'rotation', turn('x', -40), turn('x', -40))])
    .clip('Dance', [
      keys('hips', 'rotation', turn('y', -70), turn('x', 50)),
      keys('leftUpperArm', 'rotation', turn('z', -60), turn('x', 80)),
      keys('leftLowerArm', 'rotation', turn('y', 10), turn('y', -150)),
      keys('rightLowerLeg', 'rotation', turn('x', -20), turn('x', 100)),
      keys('rightFoot', 'rotation', turn('z', 20), turn('x', 30)),
    ])
    .clip('Flex', [keys('leftLowerArm', 'rotation', turn('z', 60), turn('z', 60))])
    .clip('Grab', [keys('leftHand', 'extras/grip', 0, 1)]);
}

/** Hangs the skeleton from an armature with this scale, and keeps its size. */
function underArmature(scale) {
  const file = vrm({ scale: 1 / Math.abs(scale[1]) });
  file.json.scenes[0].nodes.shift();
  return file.node('armature', { scale, children: [file.find('hips')] });
}

/** Gives every joint axes of its own, and leaves it in its place. */
function withOddAxes(file) {
  const random = randomNumbers(77);
  const visit = (node, above) => {
    const own = unit([random(), random(), random(), random()]);
    node.translation = rotate(conjugate(above), node.translation);
    node.rotation = product(conjugate(above), own);
    for (const child of node.children ?? []) visit(file.json.nodes[child], own);
  };
  visit(nodeOf(file, 'hips'), [0, 0, 0, 1]);
  return file;
}

/** Puts a joint halfway along each bone of each limb. */
function withTwistJoints(file) {
  for (const bones of Object.values(LIMBS))
    for (const i of [0, 1]) {
      const child = nodeOf(file, bones[i + 1]);
      const translation = (child.translation = child.translation.map((n) => n / 2));
      nodeOf(file, bones[i]).children = [];
      const children = [file.find(child.name)];
      file.node(`${bones[i]}Twist`, { parent: bones[i], translation, children });
    }
  return file;
}

/** Hangs the left hand and the right foot from the hips, in their usual places. */
function withLooseEnds(file) {
  for (const [bone, translation] of [['leftHand', [0.7, 0.5, 0]], ['rightFoot', [-0.1, -0.9, 0]]]) {
    delete nodeOf(file, LIMBS[bone][1]).children;
    nodeOf(file, 'hips').children.push(file.find(bone));
    nodeOf(file, bone).translation = translation;
  }
  return file;
}

function edited(file, members) {
  for (const [name, each] of Object.entries(members)) Object.assign(nodeOf(file, name), each);
  return file;
}

function withoutBone(bone) {
  const file = vrm();
  delete file.json.extensions.VRMC_vrm.humanoid.humanBones[bone];
  return file;
}

const RIGS = {
  m: vrm(),
  old: vrm0(),
  small: underArmature([0.01, 0.01, 0.01]),
  large: underArmature([100, 100, 100]),
  mirrored: withOddAxes(underArmature([-1, 1, 1])),
  odd: withOddAxes(withTwistJoints(vrm())),
  uneven: edited(withOddAxes(vrm()), {
    spine: { scale: [1.002, 1, 0.999] },
    leftUpperArm: { scale: [1.02, 0.99, 1] },
    leftLowerArm: { scale: [1, 1.01, 0.98] },
    rightUpperLeg: { scale: [0.999, 1.002, 1] },
  }),
};

const models = tempFolder({
  ...Object.fromEntries(Object.entries(RIGS).map(([name, file]) => [`${name}.vrm`, withClips(file).glb()])),
  'named.vrm': edited(vrm(), { leftHand: { name: 'Wrist.L' } }).glb(),
  'loose.vrm': withLooseEnds(vrm()).glb(),
  'short.vrm': edited(vrm(), { leftHand: { translation: [0.1, 0, 0] } }).glb(),
  'flat.vrm': edited(vrm(), { spine: { scale: [0, 0, 0] }, leftFoot: { translation: [0, 0, 0] } }).glb(),
  'handless.vrm': withoutBone('leftLowerArm').glb(),
  'box.glb': new Gltf().node('box').glb(),
});

const SHOULDER = [0.2, 1.5, 0];
const WRIST = [0.7, 1.5, 0];
const AHEAD = [0.3, 1.4, 0.3];
const set = (tick, params) => [tick, 'ik.set', { bone: 'leftHand', ...params }];
const play = (motion) => [0, 'motion.play', { motion, ...NO_FADE }];
const armsOf = (steps, options) =>
  perform(models, steps, options).frames.map((frame) => limbIn(frame, LIMBS.leftHand));
const longestStep = (points) => Math.max(...points.slice(1).map((p, i) => distance(p, points[i])));

for (const model of Object.keys(RIGS))
  test(`the limbs of the rig "${model}" reach their targets, and bend the natural way`, () => {
    assertReaches(models, model);
    assertReaches(models, model, { steps: [play('Dance')] });
    assertBendsNaturally(models, model, { facing: model === 'old' ? -1 : 1 });
  });

const WALK = [0, 'motion.play', { motion: 'Walk', ...NO_FADE, loop: true }];

for (const model of ['m', 'old', 'mirrored', 'odd'])
  test(`the swinging limbs of the rig "${model}" never snap at a partial weight`, () => {
    assertMixesSmoothly(models, model, { facing: model === 'old' ? -1 : 1, steps: [WALK] });
  });

test('a raised hand keeps its elbow steady while the clip swings the arm', () => {
  for (const target of [[0.2, 1.9, 0], [0.25, 1.9, -0.1], [0.2, 1.8, -0.25]]) {
    const { frames } = perform(models, [WALK, set(0, { target })], { ticks: 60 });
    assert.ok(widestTurn(frames, LIMBS.leftHand) < 10, `${target}`);
  }
});

test('weights next to 0 and 1 give poses next to theirs', () => {
  const random = randomNumbers(5);
  const near = (point) => plus(point, [random(), random(), random()], 0.4);
  const goals = Array.from({ length: 60 }, (_, i) => ({ target: near(SHOULDER), pole: i % 2 ? near(SHOULDER) : null }));
  const framesAt = (weight) => {
    const steps = [play('Dance'), ...goals.map((goal, tick) => set(tick, { ...goal, weight }))];
    return perform(models, steps, { ticks: 60, spawn: { model: 'uneven' } }).frames;
  };
  for (const weights of [[0, 1e-4], [1, 1 - 1e-4]]) {
    const [exact, close] = weights.map(framesAt);
    exact.forEach((frame, i) => assert.ok(widestTurn([frame, close[i]], LIMBS.leftHand) < 0.2));
  }
});

test('a fading hand goes round the torso', () => {
  const isInTorso = ([x, y, z]) => y > 0.9 && y < 1.55 && Math.hypot(x / 0.17, z / 0.11) < 1;
  for (const target of [[0.1, 1.9, 0], [-0.15, 1.5, 0.15], [-0.1, 1.2, 0.15], [0, 1.15, -0.15], [0, 1.7, -0.15]])
    for (const start of [0, 15, 30, 45]) {
      const arms = armsOf([WALK, set(start, { target, fade: 0.5 })], { ticks: start + 31 });
      assert.equal(arms.findIndex(({ end }) => isInTorso(end)), -1, `to ${target} from tick ${start}`);
    }
});

test('a pole fades in without a snap, also when it is opposite the swinging elbow', () => {
  const steps = [WALK, set(0, { target: [0.2, 1.9, 0.05] }), set(1, { pole: [0.6, 1.5, -2], fade: 3 })];
  assert.ok(widestTurn(perform(models, steps, { ticks: 180 }).frames, LIMBS.leftHand) < 15);
});

test('a knee that bends backward stays there at a partial weight', () => {
  const steps = Array.from({ length: 21 }, (_, i) =>
    set(i, { bone: 'leftFoot', target: [0.01 * i, 0.3, 0], pole: [0.02 * i - 0.1, 0.5, -2], weight: 0.5 }),
  );
  for (const frame of perform(models, [play('Backward'), ...steps], { ticks: 21 }).frames)
    assert.ok(unit(limbIn(frame, LIMBS.leftFoot).bulge)[2] < -0.8);
});

test('hands and feet that hang from other joints move as if they hung from their limbs', () => {
  const steps = [set(0, { target: AHEAD }), set(0, { bone: 'rightFoot', target: [0, 0.5, 0.2], weight: 0.5 })];
  const [usual, loose] = ['m', 'loose'].map(
    (model) => perform(models, steps, { ticks: 1, spawn: { model } }).frames[0].joints,
  );
  for (const bone of ['leftHand', 'rightFoot']) {
    assertNear(loose[bone].t, usual[bone].t);
    assert.ok(degreesApart(loose[bone].r, usual[bone].r) < 0.01);
  }
});

test('a goal outranks tracked bones, and the hand keeps its own rotation on the forearm', () => {
  const joints = { spine: { r: turn('y', 20) }, leftHand: { r: turn('x', 30) } };
  const drive = [0, 'param.drive', { joints, fade: 0 }];
  const frame = perform(models, [drive, set(0, { target: AHEAD })], { ticks: 2 }).frames[1];
  const { leftHand, leftLowerArm } = frame.joints;
  assertNear(leftHand.t, AHEAD);
  assert.ok(degreesApart(leftHand.r, product(leftLowerArm.r, turn('x', 30))) < 0.1);
});

test('elbows and knees turn only about their hinges, wherever the pole is', () => {
  for (const [bone, target, hinge] of [
    ['leftHand', AHEAD, [0, -1, 0]],
    ['rightFoot', [-0.3, 0.5, 0.2], [1, 0, 0]],
  ])
    for (const pole of [null, [2, 3, 1], [-1, 0, -2]]) {
      const [{ joints }] = perform(models, [set(0, { bone, target, pole })], { ticks: 1 }).frames;
      const [upper, lower] = LIMBS[bone].map((name) => joints[name].r);
      const bend = product(conjugate(upper), lower);
      assertNear(unit(bend.slice(0, 3).map((n) => n * bend[3])), hinge);
    }
});

test('with no pole, a bent limb stays in its plane, and on its side', () => {
  const [free] = armsOf([play('Flex')], { ticks: 1 });
  const targets = [free.end, [0.4, 1.7, 0], [0.5, 1.3, 0]];
  const arms = armsOf([play('Flex'), ...targets.map((target, i) => set(i, { target }))], { ticks: 3 });
  assertNear(arms[0].middle, free.middle);
  for (const { root, end, bulge } of arms)
    assertNear(unit(cross(bulge, minus(end, root))), [0, 0, 1]);
});

test('an outstretched arm lowers its elbow as the hand comes in', () => {
  for (const target of [AHEAD, [0.5, 1.5, 0], [0, 1.5, 0.25]])
    assert.ok(unit(armsOf([set(0, { target })], { ticks: 1 })[0].bulge)[1] < -0.5);
});

test('the elbow never flips as the target circles the shoulder, or passes out of reach', () => {
  const circle = (u, v) => (angle) =>
    plus(plus(SHOULDER, u, 0.3 * Math.cos(angle)), v, 0.3 * Math.sin(angle));
  for (const targetAt of [
    circle([1, 0, 0], [0, 1, 0]),
    circle([1, 0, 0], [0, 0, 1]),
    circle([0, 1, 0], [0, 0, 1]),
    circle([-0.6, 0, 0.8], [0, 1, 0]),
    (angle) => plus(SHOULDER, [0, 0.6, 0.8], 0.5 + 0.05 * Math.cos(angle)),
  ]) {
    const steps = Array.from({ length: 361 }, (_, i) => set(i, { target: targetAt((i * Math.PI) / 180) }));
    assert.ok(longestStep(armsOf(steps, { ticks: 361 }).map((arm) => arm.middle)) < 0.025);
  }
});

test('awkward targets and poles give the nearest pose, and the same one on every tick', () => {
  for (const [model, goal, end] of [
    ['m', { target: SHOULDER }, SHOULDER],
    ['m', { target: SHOULDER, pole: SHOULDER }, SHOULDER],
    ['m', { target: [-0.1, 1.5, 0] }, [-0.1, 1.5, 0]],
    ['m', { target: AHEAD, pole: AHEAD }, AHEAD],
    ['m', { target: [0.2, 1.5, 1e30], pole: [0.2, 1.5, -1e30] }, [0.2, 1.5, 0.5]],
    ['short', { target: [0.2, 1.5, 0.01] }, [0.2, 1.5, 0.15]],
    ['short', { target: SHOULDER }, [0.35, 1.5, 0]],
  ]) {
    const arms = armsOf([set(0, goal), set(2, goal)], { ticks: 4, spawn: { model } });
    assertNear(arms[0].end, end, 1e-3, JSON.stringify(goal));
    for (const arm of arms) assert.deepEqual(arm.middle, arms[0].middle);
  }
  const [inLine, none] = armsOf([set(0, { target: AHEAD, pole: AHEAD }), set(1, { pole: null })]);
  assertNear(inLine.middle, none.middle);
});

test('a limb without size is left alone', () => {
  const jointsAfter = (steps) =>
    perform(models, steps, { ticks: 1, spawn: { model: 'flat' } }).frames[0].joints;
  const steps = ['leftHand', 'leftFoot'].map((bone) => set(0, { bone, target: AHEAD }));
  assert.deepEqual(jointsAfter(steps), jointsAfter([]));
});

test('a goal fades in and out, also when the avatar has long been still', () => {
  const steps = [set(100, { target: [0.2, 1.5, 9], fade: 1 }), [300, 'ik.release', { fade: 0.5 }]];
  const ends = armsOf(steps, { ticks: 340 }).map((arm) => arm.end);
  const halfway = plus(SHOULDER, unit([1, 0, 1]), 0.5);
  const ahead = [0.2, 1.5, 0.5];
  assertNear(
    [100, 130, 160, 300, 315, 330].map((tick) => ends[tick]),
    [WRIST, halfway, ahead, ahead, halfway, WRIST],
  );
});

test('nothing jumps when a fade is interrupted', () => {
  const fade = 0.5;
  const steps = [
    set(0, { target: AHEAD, fade }),
    set(15, { target: [0.4, 1.7, 0.2], pole: [1, 0, 0], weight: 0.8, fade }),
    [30, 'ik.release', { fade }],
    set(40, { target: [0.3, 1.2, 0.1], fade }),
    set(60, { pole: [2, 1, 1], fade }),
    set(75, { pole: null, fade }),
  ];
  const arms = armsOf(steps, { ticks: 110 });
  for (const part of ['middle', 'end']) assert.ok(longestStep(arms.map((arm) => arm[part])) < 0.04);
  assertNear(arms.at(-1).end, [0.3, 1.2, 0.1]);
});

test('a target that is sent on every tick neither hurries nor holds up the fade', () => {
  const first = set(0, { target: AHEAD, fade: 0.5 });
  for (const fade of [0, 0.5]) {
    const again = Array.from({ length: 40 }, (_, i) => set(i + 1, { target: AHEAD, fade }));
    assert.deepEqual(armsOf([first, ...again]), armsOf([first]));
  }
});

test('a prop is picked up by the hand where IK has it at that moment', () => {
  const prop = { prop: 'cup', t: plus(SHOULDER, unit([1, 0, 1]), 0.5), joint: 'leftHand', channel: 'grip' };
  const steps = [play('Grab'), [0, 'prop.add', prop], set(0, { target: [0.2, 1.5, 9], fade: 1 })];
  assertNear(perform(models, steps, { rate: 7, ticks: 8 }).frames[7].props.cup.t, [0.2, 1.5, 0.5]);
});

test("goals take a joint's own name, keep what is left out, and are released one by one or all", () => {
  const steps = [
    set(0, { bone: 'Wrist.L', target: [1, 2, 3], pole: [0, 0, -1], space: 'world' }),
    set(0, { weight: 0.5 }),
    ...['leftFoot', 'rightFoot', 'rightHand'].map((bone) => set(0, { bone, target: [0, 0, 0] })),
    ...['leftFoot', 'leftFoot', 'rightHand'].map((bone) => [1, 'ik.release', { bone, fade: 9 }]),
    [2, 'avatar.get'],
    [3, 'ik.release'],
    [4, 'avatar.get'],
  ];
  const results = perform(models, steps, { spawn: { model: 'named' } }).results.slice(5);
  assert.deepEqual([0, 1, 2, 4].map((i) => results[i].released), [true, false, true, true]);
  assert.deepEqual(results[5].ik, []);
  assert.deepEqual(results[3].ik, [
    { bone: 'leftHand', target: [1, 2, 3], pole: [0, 0, -1], weight: 0.5, space: 'world' },
    { bone: 'rightFoot', target: [0, 0, 0], weight: 1, space: 'model' },
  ]);
});

test('a goal that cannot work is refused with the reason', () => {
  for (const [model, params, message] of [
    ['m', { bone: 'head' }, /bone: must be leftHand.*not "head"/],
    ['m', { target: undefined }, /target: is needed/],
    ['m', { weight: 2 }, /weight: must be from 0 to 1/],
    ['handless', {}, /"handless" has no limb for leftHand: it has no bone leftLowerArm/],
    ['box', {}, /not a humanoid/],
    ['demo', {}, /not a humanoid/],
  ])
    assertRefused(models, [set(0, { target: AHEAD, ...params })], message, { spawn: { model } });
});

test('an import has its goals at full weight from the first frame', () => {
  const steps = [set(0, { target: AHEAD, pole: [1, 3, 0], fade: 0.5 }), [1, 'avatar.export']];
  const { results, frames } = perform(models, steps);
  const imported = perform(models, [[0, 'avatar.import', { document: results[1].document }]]);
  assert.deepEqual(imported.frames[0].joints, frames.at(-1).joints);
});

const avatar = 'hero';

async function startHero(t, flags) {
  const daemon = await startDaemon(t, flags);
  await daemon.call('avatar.spawn', { avatar, model: 'm', ...STILL });
  return daemon;
}

const handArrives = (daemon, target) =>
  until(async () => {
    const { frame } = await daemon.call('avatar.get', { avatar });
    return distance(frame.joints.leftHand.t, target) < 1e-3;
  });

test('goals outlive a restart, and a version of the model that lacks their limbs', async (t) => {
  const flags = { models: tempFolder({ 'm.vrm': vrm().glb() }), state: tempFolder() };
  const first = await startHero(t, flags);
  for (const bone of ['leftHand', 'leftFoot']) await first.call('ik.set', { avatar, bone, target: AHEAD });
  await first.stop();
  const daemon = await startDaemon(t, flags);
  await handArrives(daemon, AHEAD);
  const goalsWith = async (file) => {
    writeFiles(flags.models, { 'm.vrm': file.glb() });
    await daemon.call('model.reload', { model: 'm' });
    return (await daemon.call('avatar.get', { avatar })).ik.map(({ bone }) => bone);
  };
  assert.deepEqual(await goalsWith(withoutBone('leftLowerArm')), ['leftFoot']);
  assert.deepEqual(await goalsWith(withoutBone('leftFoot')), ['leftHand']);
  await daemon.call('ik.release', { avatar, bone: 'leftFoot' });
  assert.deepEqual(await goalsWith(withOddAxes(withTwistJoints(vrm()))), ['leftHand']);
  await handArrives(daemon, AHEAD);
});

test("the manual's commands work", async (t) => {
  const daemon = await startHero(t, { models });
  const env = { ANIMA_URL: daemon.control, PATH: `${path.dirname(ANIMACTL)}:${process.env.PATH}` };
  const lines = fs.readFileSync(`${ROOT}/docs/ik.md`, 'utf8').match(/^animactl .*/gm);
  for (const line of lines) {
    const { status, stderr } = run('sh', ['-c', line], { env });
    assert.deepEqual([status, stderr], [0, ''], line);
    if (line === lines[0]) await handArrives(daemon, AHEAD);
  }
  await handArrives(daemon, WRIST);
  const exitOf = (words) => run('sh', ['-c', `animactl ik hero leftHand ${words}`], { env }).status;
  const poleNow = async () => (await daemon.call('avatar.get', { avatar })).ik[0].pole;
  assert.deepEqual([exitOf('-1,2,.5 --pole -3,0,1'), await poleNow()], [0, [-3, 0, 1]]);
  assert.deepEqual([exitOf('--pole none'), await poleNow()], [0, undefined]);
  for (const point of ['1,2', '1,2,3,4', '1,,3', '1,2,x', '1,2,inf']) assert.equal(exitOf(point), 2, point);
});
