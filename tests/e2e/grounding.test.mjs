// Feet on the ground, when a clip or a VMC sender moves a body of another build or in another place.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assertNear, NO_FADE, STILL } from './support/animation.mjs';
import { until } from './support/daemon.mjs';
import { turn } from './support/gltf.mjs';
import { bothSides, degreesBetween, Humanoid, posed } from './support/humanoids.mjs';
import { distance, minus, plus } from './support/limbs.mjs';
import { command, simulate, tempFolder } from './support/simulate.mjs';
import { sendOn, startTracked } from './support/tracked.mjs';
import { bundle, vmcBone } from './support/trackers.mjs';

const rigs = {
  usual: new Humanoid('usual:'),
  stocky: new Humanoid('stocky:', { legs: 0.4, build: { thigh: 0.62, width: 0.3, pelvis: 0.15, ankle: 0.14 } }),
  away: new Humanoid('away:', { armature: { translation: [3, 0, 2] } }),
  sunken: new Humanoid('sunken:', { armature: { translation: [0, -1.05, 0] } }),
};
const { stocky, usual } = rigs;
const FEET = ['leftFoot', 'rightFoot'];
const placed = (rig, pose) => posed(pose, rig.legs, rig.build);

/** A leg whose thigh and shin point this many degrees backward, with its foot flat. */
const leg = (side, thigh, shin) => ({
  [`${side}UpperLeg`]: turn('x', thigh),
  [`${side}LowerLeg`]: turn('x', shin - thigh),
  [`${side}Foot`]: turn('x', -shin),
});
/** The pose, moved so that its lower foot is `lift` above its place at rest. */
function standing(rig, pose, lift = 0) {
  const [rest, bent] = [placed(rig, {}), placed(rig, pose)];
  const [x, y, z] = FEET.map((foot) => minus(rest[foot].t, bent[foot].t)).reduce((a, b) => (a[1] >= b[1] ? a : b));
  return { ...pose, move: [x, y + lift, z] };
}
const crouch = (share) => ({ ...leg('left', -30 * share, 70 * share), ...leg('right', -30 * share, 70 * share) });

const degreesFor = (cosine) => (Math.acos(cosine) * 180) / Math.PI;
/** Both legs reach as far down on the stocky rig, but not on the usual one. */
const uneven = (degrees) => ({
  ...leg('left', -degrees, 0),
  ...leg('right', 0, degreesFor(1 - (0.62 / 0.38) * (1 - Math.cos((degrees * Math.PI) / 180)))),
});
const KEYS = 31;
const spread = (pose) => Array.from({ length: KEYS }, (_, key) => standing(stocky, pose(key)));
const KNEES_BENT = bothSides({ LowerLeg: turn('x', 85), Foot: turn('x', -85) });
const STUMBLE = spread((key) => (key <= 1 || key === KEYS - 1 ? KNEES_BENT : {}));
stocky
  .clip('crouch', spread((key) => crouch(key / (KEYS - 1))), { rate: 30 })
  .clip('uneven', [standing(stocky, uneven(35))])
  .clip('dip', [{ move: [0, -0.014, 0] }])
  .clip('stumble', STUMBLE, { rate: 30 });
const models = tempFolder(Object.fromEntries(Object.entries(rigs).map(([name, rig]) => [`${name}.glb`, rig.file.glb()])));

/** The usual rig's bones at each key of a clip of the stocky one. */
function keysOf(motion) {
  const script = [
    command(0, 'avatar.spawn', { avatar: 'a', model: 'usual', ...STILL }),
    command(0, 'motion.play', { avatar: 'a', from: 'stocky', motion, end: 'hold', ...NO_FADE }),
  ];
  return simulate(script, { models, rate: 30, ticks: KEYS }).frames.map((frame) => usual.read(frame));
}

describe('a clip from another build', () => {
  test('leaves planted feet where they are', () => {
    const keys = keysOf('crouch');
    assert.ok(keys.at(-1).hips[1] < 0.8);
    for (const at of keys) for (const foot of FEET) assertNear(at[foot], placed(usual, {})[foot].t, 1e-3);
  });

  test('levels two planted feet, with legs that stay within 5 degrees', () => {
    const [at] = keysOf('uneven');
    const copied = placed(usual, uneven(35));
    const gap = Math.abs(copied.leftFoot.t[1] - copied.rightFoot.t[1]);
    assert.ok(Math.abs(at.leftFoot[1] - at.rightFoot[1]) < gap - 0.02, `${[at.leftFoot, at.rightFoot]}, from ${gap}`);
    assertNear([Math.min(at.leftFoot[1], at.rightFoot[1])], [0.1], 1e-3);
    for (const side of ['left', 'right'])
      for (const [bone, end] of [[`${side}UpperLeg`, `${side}LowerLeg`], [`${side}LowerLeg`, `${side}Foot`]])
        assert.ok(degreesBetween(minus(at[end], at[bone]), minus(copied[end].t, copied[bone].t)) < 5, bone);
  });

  test('sinks a foot by no greater share of its height than in the source', () => {
    assertNear([keysOf('dip')[0].leftFoot[1]], [0.09], 1e-3);
  });

  test('bridges a sharp dip of the hips, also across the seam of a loop', () => {
    const keys = keysOf('stumble');
    const source = STUMBLE.map((pose) => placed(stocky, pose).leftUpperLeg.t[1]);
    const rises = keys.map((at, key) => at.leftUpperLeg[1] - (source[key] * usual.legs) / stocky.legs);
    for (let key = 1; key < KEYS; key++) assert.ok(Math.abs(rises[key] - rises[key - 1]) < 0.05, `${rises}`);
    assertNear(keys.at(-1).hips, keys[0].hips, 1e-4);
    assertNear([keys[15].leftFoot[1]], [0.1], 1e-3);
  });
});

describe('normalised VMC', { concurrency: 4 }, () => {
  const unity = ([x, y, z]) => [-x, y, z];
  function packet(rig, pose) {
    const rest = placed(rig, {});
    const bones = Object.entries(rig.joints).map(([bone, { parent }]) => {
      const place = parent ? minus(rest[bone].t, rest[parent].t) : plus(rest.hips.t, pose.move);
      return vmcBone(bone[0].toUpperCase() + bone.slice(1), pose[bone] ?? [0, 0, 0, 1], unity(place));
    });
    return bundle(...bones);
  }

  for (const [from, model] of [['stocky', 'usual'], ['usual', 'stocky'], ['usual', 'away'], ['stocky', 'sunken']])
    test(`from "${from}" stands, crouches and jumps on the floor of "${model}"`, async (t) => {
      const [sender, rig] = [rigs[from], rigs[model]];
      const { stream, state } = await startTracked(t, 'vmc', { flags: { models }, spawn: { model }, normalised: true });
      /** The ankle's move from rest, once the leg has taken the pose. */
      async function shown(pose, lift) {
        stream(packet(sender, standing(sender, pose, lift)));
        const wanted = placed(rig, pose);
        const at = await until(async () => {
          const now = rig.read(await state());
          return distance(minus(now.leftFoot, now.hips), minus(wanted.leftFoot.t, wanted.hips.t)) < 1e-4 && now;
        });
        return minus(at.leftFoot, placed(rig, {}).leftFoot.t);
      }
      assertNear(await shown(crouch(0.01), 0), [0, 0, 0], 0.01);
      assertNear([(await shown(crouch(1), 0))[1]], [0], 1e-3);
      assert.ok((await shown(crouch(0.5), 0.5 * sender.legs))[1] > 0.25 * rig.legs);
    });

  for (const model of ['away', 'sunken'])
    test(`sends the hips of "${model}" from the floor under it`, async (t) => {
      const { daemon } = await startTracked(t, 'vmc', { flags: { models }, spawn: { model, ...STILL } });
      const { named } = await sendOn(t, daemon, { normalised: true });
      assertNear(named.Hips.slice(0, 3), [0, 1.05, 0], 0.02);
    });
});
