// Trackers and VMC on plain glTF humanoids, however they are rigged.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assertNear } from './support/animation.mjs';
import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { turn } from './support/gltf.mjs';
import { degreesBetween, Humanoid, inverse, posed, RIGGINGS, rotate, times } from './support/humanoids.mjs';
import { distance, dot, minus } from './support/limbs.mjs';
import { sendOn, startTracked } from './support/tracked.mjs';
import { bundle, vmcBone } from './support/trackers.mjs';

const rigs = Object.fromEntries(['apose', 'backward', 'zup', 'mirrored'].map((name) => [name, new Humanoid('', RIGGINGS[name])]));
rigs.loose = new Humanoid('', { axes: 8, hang: { leftFoot: 'hips', leftUpperArm: 'spine' } });
const shaped = new Humanoid('');
shaped.file.node('face', { shapes: ['eyeLookOutLeft', 'eyeLookInRight'] });
const models = tempFolder({
  ...Object.fromEntries(Object.entries({ ...rigs, shaped }).map(([name, rig]) => [`${name}.glb`, rig.file.glb()])),
  'loose.anima.json': { version: 1, humanoid: Object.fromEntries(Object.entries(rigs.loose.joints).map(([bone, { name }]) => [bone, name])) },
});

const POSE = {
  ...{ move: [0.1, 0, 0.4], hips: turn('y', 30), chest: turn('z', 10), head: turn('x', 20) },
  ...{ leftUpperArm: turn('z', 60), leftLowerArm: turn('y', -45), leftUpperLeg: turn('x', -50), leftLowerLeg: turn('x', 40) },
};
const STRAIGHT = [0, 0, 0, 1];
const unityName = (bone) => bone[0].toUpperCase() + bone.slice(1);
const unityTurn = ([x, y, z, w]) => [x, -y, -z, w];
const unityPlace = ([x, y, z]) => [-x, y, z];

const track = (t, protocol, model, input) => startTracked(t, protocol, { flags: { models }, spawn: { model }, ...input });
const glance = (head, eyes) => (frame) => Buffer.from(`count-${frame}|${eyes}|=head#0,${head},0|`);

describe('a plain glTF humanoid', { concurrency: 4 }, () => {
  for (const [model, rig] of Object.entries(rigs)) {
    const wanted = posed(POSE);
    const takesPose = (state) => until(async () => Object.entries(rig.read(await state())).every(([bone, t]) => distance(t, wanted[bone].t) < 2e-3));

    test(`takes normalised VMC bones and sends them on, as "${model}"`, async (t) => {
      const { daemon, stream, state } = await track(t, 'vmc', model, { normalised: true });
      const bones = Object.keys(wanted).map((bone) => [bone, unityTurn(POSE[bone] ?? STRAIGHT)]);
      stream(bundle(...bones.map(([bone, r]) => vmcBone(unityName(bone), r, bone === 'hips' ? unityPlace(wanted.hips.t) : undefined))));
      await takesPose(state);
      const { named } = await sendOn(t, daemon, { normalised: true });
      for (const [bone, r] of bones) assertNear([Math.abs(dot(named[unityName(bone)].slice(3), r))], [1], 1e-5);
      assertNear(named.Hips.slice(0, 3), unityPlace(wanted.hips.t), 2e-3);
    });

    test(`takes raw VMC bones and sends them on, as "${model}"`, async (t) => {
      const { daemon, stream, state } = await track(t, 'vmc', model);
      const locals = Object.entries(rig.locals(POSE));
      stream(bundle(...locals.map(([bone, local]) => vmcBone(unityName(bone), unityTurn(local.rotation), unityPlace(local.translation)))));
      await takesPose(state);
      const { named } = await sendOn(t, daemon);
      for (const [bone, { rotation }] of locals) assertNear([Math.abs(dot(named[unityName(bone)].slice(3), unityTurn(rotation)))], [1], 1e-5);
    });
  }

  for (const model of ['apose', 'backward'])
    test(`turns its head and its eye bones with a face, as "${model}"`, async (t) => {
      const rig = rigs[model];
      const { stream, state } = await track(t, 'ifacialmocap', model);
      const ahead = (frame, bone) => {
        const { name, own } = rig.joints[bone];
        return rotate(times(inverse(rig.rotation), frame.joints[name].r, inverse(own)), [0, 0, 1]);
      };
      const looks = (frame, bone, degrees) => degreesBetween(ahead(frame, bone), rotate(turn('y', degrees), [0, 0, 1])) < 1;
      stream(glance(30, 'eyeLookOut_L-50|eyeLookIn_R-50'));
      const frame = await until(async () => {
        const now = await state();
        return looks(now, 'head', 30) && now;
      });
      assert.ok(looks(frame, 'leftEye', 45) && looks(frame, 'rightEye', 45));
    });

  test('leaves its eye bones alone if it has shapes for the gaze', async (t) => {
    const { stream, shows, state } = await track(t, 'ifacialmocap', 'shaped');
    stream(glance(0, 'eyeLookOut_L-50|eyeLookIn_R-50'));
    await shows({ eyeLookOutLeft: 0.5 });
    const { joints } = await state();
    assertNear(minus(joints.LeftEye.r, joints.Head.r), [0, 0, 0, 0]);
  });
});
