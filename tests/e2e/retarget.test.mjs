// Clips that are played on another humanoid than their own, or mirrored.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assertNear, NO_FADE, STILL } from './support/animation.mjs';
import { startCluster } from './support/cluster.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { Gltf, turn, vrm, vrm0, vrma } from './support/gltf.mjs';
import { A_POSE, bothSides, degreesBetween, Humanoid, posed, RIGGINGS, times } from './support/humanoids.mjs';
import { distance, minus } from './support/limbs.mjs';
import { command, simulate, tempFolder, trySimulate, writeFiles } from './support/simulate.mjs';

const LUNGE = {
  ...{ move: [0.2, -0.1, 0.5], hips: turn('y', 20), spine: turn('x', 15), chest: turn('z', 10), head: turn('y', -40) },
  ...{ leftUpperArm: times(turn('y', -50), turn('z', 30)), leftLowerArm: turn('y', -70), leftHand: turn('x', 40) },
  ...{ rightUpperArm: turn('z', 70), leftUpperLeg: turn('x', -60), leftLowerLeg: turn('x', 70), rightUpperLeg: turn('x', 20) },
};
const CROUCH = { move: [0, -0.45, 0], ...bothSides({ UpperLeg: turn('x', -60), LowerLeg: turn('x', 120), Foot: turn('x', -60) }) };
const LIMBS = [['leftUpperArm', 'leftLowerArm'], ['leftLowerArm', 'leftHand'], ['leftLowerLeg', 'leftFoot']];
const keys = (node, path, ...values) => ({ node, path, times: values.map((_, i) => i), values });

const withLunge = (name, options) => new Humanoid(`${name}:`, options).clip('lunge', [{}, LUNGE]).clip('leap', [{ ...LUNGE, move: [0, 1, 0] }]);
const rigs = Object.fromEntries(Object.entries(RIGGINGS).map(([name, options]) => [name, withLunge(name, options)]));
const ABSURD = {
  flat: { bind: {}, armature: { scale: [1, 0, 1] } },
  point: { bind: {}, armature: { units: 0 } },
  vast: { bind: {}, axes: 1, armature: { scale: [1e9, 1e9, 1e9], units: 1e8 } },
  legless: { legs: 0 },
};
const others = {
  ...Object.fromEntries(Object.entries(ABSURD).map(([name, options]) => [name, withLunge(name, options)])),
  skinless: withLunge('skinless', { ...RIGGINGS.striding, bind: undefined }),
  loose: withLunge('loose', { axes: 8, hang: { leftFoot: 'hips', rightFoot: 'hips', leftUpperArm: 'spine' } }),
  short: new Humanoid('short:', { legs: 0.3 }),
  namesake: new Humanoid('plain:', { legs: 0.3 }),
  damaged: new Humanoid('damaged:', { rest: A_POSE, bind: A_POSE, axes: 9 }),
  unrelated: new Humanoid('unrelated:', { rest: A_POSE, axes: 9 }),
};
const all = { ...rigs, ...others };
others.damaged.file.chunks.at(-1).fill(0xff);
others.unrelated.file.add('skins', { joints: others.unrelated.file.json.nodes.map((_, i) => i), inverseBindMatrices: 0 });
others.unrelated.file.accessor(others.unrelated.file.json.nodes.flatMap(() => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]), 16);
others.unrelated.file.json.accessors[0].type = 'MAT4';

rigs.plain.file.node('tail', { parent: 'plain:Hips' }).node('face', { shapes: ['blinkLeft', 'blinkRight', 'bright'] });
rigs.plain.file.node('slot.L', { parent: 'plain:LeftHand' }).node('slot.R', { parent: 'plain:RightHand' });
rigs.plain
  .clip('crouch', [CROUCH])
  .clip('jump', [{ move: [0, 0.6, 0.9] }])
  .clip('steps', [{}, LUNGE, {}], { interpolation: 'STEP' })
  .clip('walk off', [], { bones: [], more: [keys('root', 'rotation', turn('y', 90)), keys('root', 'translation', [2, 0, 0])] })
  .clip('wag', [], { bones: [], more: [keys('tail', 'rotation', turn('y', 30))] })
  .clip('wink', [], { bones: [], more: [keys('face', 'weights', [1, 0, 0.5]), keys('slot.L', 'translation', [0.1, 0.2, 0])] });
rigs.apose
  .clip('bend', [{ ...A_POSE, leftLowerArm: turn('y', -90) }], { bones: ['leftLowerArm'] })
  .clip('sway', [{ ...A_POSE, move: [0.1, 0, 0] }], { bones: ['hips'] });
for (const rig of [rigs.plain, others.short]) rig.file.node('lips', { shapes: ['smile'] });
rigs.plain.clip('smile', [{}], { bones: ['head'], more: [keys('lips', 'weights', 0.7)] });

const endless = new Humanoid('endless:');
const KEYS = Array.from({ length: 20000 }, (_, i) => i);
endless.file.clip('hours', [{ node: 'endless:Head', path: 'rotation', times: KEYS, values: KEYS.map((i) => turn('y', i)) }]);
endless.file.clip('dense', [{ node: 'endless:LeftArm', path: 'rotation', times: KEYS.map((i) => i / 1000), values: KEYS.map((i) => turn('z', i / 250)) }]);

const FILES = {
  ...Object.fromEntries(Object.entries({ ...all, endless }).map(([name, rig]) => [`${name}.glb`, rig.file.glb()])),
  'loose.anima.json': { version: 1, humanoid: Object.fromEntries(Object.entries(others.loose.joints).map(([bone, { name }]) => [bone, name])) },
  'one.vrm': vrm().glb(),
  'zero.vrm': vrm0().glb(),
  'lift.vrma': vrma([keys('leftUpperArm', 'rotation', turn('z', 90))]).glb(),
  'box.glb': new Gltf().node('lid').clip('open', [keys('lid', 'rotation', turn('x', 90))]).glb(),
};
const models = tempFolder(FILES);

/** The frame and reply of each model after these plays, which are held at a clip time of 1 s. */
function show(names, ...plays) {
  const script = names.flatMap((model) => [
    command(0, 'avatar.spawn', { avatar: model, model, ...STILL }),
    ...plays.map((play) => command(0, 'motion.play', { avatar: model, time: 1, speed: 0, end: 'hold', ...NO_FADE, ...play })),
  ]);
  const { framesOf, replies } = simulate(script, { models, ticks: 1 });
  return names.map((name, i) => ({ ...framesOf(name)[0], name, reply: replies[(i + 1) * (plays.length + 1) - 1].result }));
}

function assertPose(frame, pose, what = '') {
  const { legs } = all[frame.name];
  const shown = all[frame.name].read(frame);
  for (const [bone, { t }] of Object.entries(posed(pose, legs)))
    assert.ok(distance(shown[bone], t) < 1e-3, `${what} on ${frame.name}: ${bone} is at ${shown[bone]}, not ${t}`);
}

function mirrorImage({ move: [x, y, z], ...turns }) {
  const opposite = (bone) => bone.replace(/left|right/, (side) => (side === 'left' ? 'right' : 'left'));
  const reflected = Object.entries(turns).map(([bone, [a, b, c, w]]) => [opposite(bone), [a, -b, -c, w]]);
  return { move: [-x, y, z], ...Object.fromEntries(reflected) };
}

function refusal(model, ...commands) {
  const script = [['avatar.spawn', { model }], ...commands].map(([method, params]) => command(0, method, { avatar: 'a', ...params }));
  const { status, stdout, stderr } = trySimulate(script, { models, ticks: 1 });
  assert.notEqual(status, 0);
  return stdout + stderr;
}

describe('retargeting', () => {
  const SAME_BODY = [...Object.keys(rigs), 'loose', 'damaged', 'unrelated'];
  for (const from of [...Object.keys(rigs), 'loose'])
    test(`puts every bone of the same body in the same place, from the rig "${from}"`, () => {
      for (const frame of show(SAME_BODY, { from, motion: 'lunge' })) assertPose(frame, LUNGE, from);
    });

  test('points the limbs of a VRM of either version', () => {
    const wanted = posed(LUNGE);
    for (const { name, joints } of show(['one', 'zero'], { from: 'zup', motion: 'leap' }))
      for (const [bone, end] of LIMBS) {
        const limb = minus(joints[end].t, joints[bone].t).map((n, axis) => (name === 'zero' && axis !== 1 ? -n : n));
        assert.ok(degreesBetween(limb, minus(wanted[end].t, wanted[bone].t)) < 0.01, `${name}: ${bone}`);
      }
  });

  test('plays a VRMA clip on a plain glTF', () => {
    for (const frame of show(['apose', 'backward'], { from: 'lift', motion: 'lift' })) {
      const { leftHand, leftUpperArm } = all[frame.name].read(frame);
      assertNear(minus(leftHand, leftUpperArm), [0, 0.5, 0], 1e-3);
    }
  });

  test('keeps short legs on the ground, and scales a jump by their length', () => {
    assertPose(show(['short'], { from: 'plain', motion: 'crouch' })[0], { ...CROUCH, move: [0, -0.15, 0] });
    assertPose(show(['short'], { from: 'plain', motion: 'jump' })[0], { move: [0, 0.2, 0.3] });
  });

  test('gives the hips what a root above them does', () => {
    assertPose(show(['giant'], { from: 'plain', motion: 'walk off' })[0], { move: [2, 0, 0], hips: turn('y', 90) });
  });

  test('keeps a step a step', () => {
    assertPose(show(['zup'], { from: 'plain', motion: 'steps', time: 0.999 })[0], {});
    assertPose(show(['zup'], { from: 'plain', motion: 'steps', time: 1 })[0], LUNGE);
  });

  test('takes the limb that a clip moves as the source rests, and leaves the others to lower layers', () => {
    const [frame] = show(['plain'], { motion: 'lunge' }, { from: 'apose', motion: 'bend', layer: 1 });
    assertPose(frame, { ...LUNGE, leftUpperArm: A_POSE.leftUpperArm, leftLowerArm: turn('y', -90), leftHand: undefined });
  });

  test('holds the limbs of a whole-body clip as the source rests, though they have no tracks', () => {
    const [frame] = show(['plain'], { from: 'apose', motion: 'sway' });
    const wanted = posed({ ...A_POSE, move: [0.1, 0, 0] });
    for (const bone of ['rightHand', 'leftToes']) assertNear(rigs.plain.read(frame)[bone], wanted[bone].t, 0.01);
  });

  test('binds the same skeleton by name, unless it is asked for', () => {
    const play = { from: 'plain', motion: 'jump' };
    assert.deepEqual(show(['namesake'], play)[0].joints['plain:Hips'], show(['plain'], play)[0].joints['plain:Hips']);
    assertPose(show(['namesake'], { ...play, retarget: true })[0], { move: [0, 0.2, 0.3] });
    assert.match(refusal('plain', ['motion.play', { from: 'box', motion: 'open', retarget: true }]), /retarget needs a humanoid.*box/);
  });

  test('binds shapes by name, and reports only the joints that have no effect', () => {
    const [smiling] = show(['short'], { from: 'plain', motion: 'smile' });
    assertNear([smiling.params.smile], [0.7]);
    assert.deepEqual([smiling.reply.unbound, smiling.reply.warnings], [[], undefined]);
    const { unbound } = show(['one'], { from: 'plain', motion: 'lunge' })[0].reply;
    assert.deepEqual(unbound.filter((name) => name.includes('Left')), ['plain:LeftHandIndex1', 'plain:LeftHandMiddle1', 'plain:LeftToeBase']);
    const { reply } = show(['short'], { from: 'plain', motion: 'wag' })[0];
    assert.deepEqual(reply.unbound, ['tail']);
    assert.match(reply.warnings[0], /binds nothing.*nothing that stands for the joints/);
  });

  test('lines up the limbs of a rig that rests in mid-stride and has no skin', () => {
    const wanted = posed(LUNGE);
    for (const frame of [...show(['skinless'], { from: 'plain', motion: 'leap' }), ...show(['plain'], { from: 'skinless', motion: 'leap' })]) {
      const shown = all[frame.name].read(frame);
      for (const [bone, end] of LIMBS)
        assert.ok(degreesBetween(minus(shown[end], shown[bone]), minus(wanted[end].t, wanted[bone].t)) < 0.01, bone);
    }
  });

  test('gives finite joints to and from rigs with no size, or an absurd one', () => {
    const names = [...Object.keys(ABSURD), 'plain'];
    for (const from of names)
      for (const { name, joints } of show(names, { from, motion: 'lunge', mirror: true }))
        for (const { t, r, s } of Object.values(joints)) {
          assert.ok([...t, ...s].every(Number.isFinite), `${from} on ${name}`);
          assertNear([Math.hypot(...r)], [1], 1e-4);
        }
  });

  test('thins dense keys, and refuses a clip that would be left with too few', () => {
    assertPose(show(['plain'], { from: 'endless', motion: 'dense', time: 10 })[0], { leftUpperArm: turn('z', 40) });
    assert.match(refusal('plain', ['motion.play', { from: 'endless', motion: 'hours' }]), /hours.*too long to retarget/);
  });
});

describe('a mirrored play', () => {
  const names = Object.keys(rigs);

  test("swaps the sides of a model's own clip, and of a borrowed one", () => {
    for (const frame of show(names, { motion: 'lunge', mirror: true })) assertPose(frame, mirrorImage(LUNGE), 'own');
    for (const frame of show(names, { from: 'zup', motion: 'lunge', mirror: true })) assertPose(frame, mirrorImage(LUNGE), 'borrowed');
    assertNear(show(['zero'], { from: 'lift', motion: 'lift', mirror: true })[0].joints.rightHand.t, [0.2, 2, 0]);
  });

  test('swaps sided shapes and joints that are no bones, and reflects a root', () => {
    const [{ params, joints }] = show(['plain'], { motion: 'wink', mirror: true });
    assertNear([params.blinkLeft, params.blinkRight, params.bright], [0, 1, 0.5]);
    assertNear([...joints['slot.L'].t, ...joints['slot.R'].t], [0.7, 1.5, 0, -0.8, 1.7, 0]);
    assertPose(show(['plain'], { motion: 'walk off', mirror: true })[0], { move: [-2, 0, 0], hips: turn('y', -90) });
  });

  test('carries the channels that were defined for its motion', () => {
    const script = [
      ['avatar.spawn', { model: 'plain' }],
      ['channel.define', { channel: 'effort', motion: 'lunge', keys: [{ time: 0, value: 3 }] }],
      ['motion.play', { motion: 'lunge', mirror: true }],
    ].map(([method, params]) => command(0, method, { avatar: 'a', ...params }));
    assert.equal(simulate(script, { models, ticks: 2 }).frames[1].channels.effort, 3);
  });

  test('is refused for a model that is no humanoid, and for a blend', () => {
    assert.match(refusal('box', ['motion.play', { motion: 'open', mirror: true }]), /mirror needs a humanoid.*box/);
    const blend = ['blend.define', { name: 'b', points: [{ motion: 'lunge', position: 0 }, { motion: 'jump', position: 1 }] }];
    assert.match(refusal('plain', blend, ['motion.play', { motion: 'b', mirror: true }]), /defined blend.*only a model's clips/);
  });

  test('lasts through export, reload and restart', async (t) => {
    const flags = { models: tempFolder(FILES), state: tempFolder() };
    let daemon = await startDaemon(t, flags);
    const HELD = { time: 1, end: 'hold', ...NO_FADE };
    async function assertShown(avatar) {
      const { tick } = await daemon.call('avatar.get', { avatar });
      const state = await until(async () => {
        const now = await daemon.call('avatar.get', { avatar });
        return now.tick > tick + 1 && now;
      });
      assert.equal(state.layers[0].playing[0].mirror, true);
      assertPose({ ...state, name: state.model }, state.model === 'apose' ? mirrorImage(LUNGE) : { move: [0, 0.2, 0.3] });
    }
    await daemon.call('avatar.spawn', { avatar: 'a', model: 'apose', ...STILL });
    await daemon.call('motion.play', { avatar: 'a', motion: 'lunge', mirror: true, ...HELD });
    await daemon.call('avatar.spawn', { avatar: 'b', model: 'namesake', ...STILL });
    await daemon.call('motion.play', { avatar: 'b', from: 'plain', motion: 'jump', mirror: true, retarget: true, ...HELD });
    const { document } = await daemon.call('avatar.export', { avatar: 'a' });
    await daemon.call('avatar.import', { avatar: 'c', document });
    await assertShown('c');
    for (const model of ['apose', 'plain']) {
      writeFiles(flags.models, { [`${model}.glb`]: rigs[model].file.node(`added to ${model}`).glb() });
      await daemon.call('model.reload', { model });
    }
    for (const avatar of 'ab') await assertShown(avatar);
    await daemon.stop();
    daemon = await startDaemon(t, flags);
    for (const avatar of 'ab') await assertShown(avatar);
  });

  test('moves to another node in mid-fade', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {} }, flags: { models } });
    const [a, b] = cluster.nodes;
    await a.call('avatar.spawn', { avatar: 'a', model: 'apose', node: 'a', ...STILL });
    const play = { from: 'zup', motion: 'lunge', mirror: true, time: 1, end: 'linger', fade_in: 0, fade_out: 1e6 };
    await a.call('motion.play', { avatar: 'a', ...play });
    await cluster.drain(a);
    const { tick } = await b.call('avatar.get', { avatar: 'a' });
    await until(async () => (await b.call('avatar.get', { avatar: 'a' })).tick > tick + 1);
    assertPose({ ...(await b.call('avatar.get', { avatar: 'a' })), name: 'apose' }, mirrorImage(LUNGE));
  });
});
