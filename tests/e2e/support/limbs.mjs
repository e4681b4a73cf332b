// Measures a humanoid's limbs in frames, and checks IK on any rig.
import assert from 'node:assert/strict';

import { perform } from './animation.mjs';

export const minus = (a, b) => a.map((n, i) => n - b[i]);
export const plus = (a, b, factor = 1) => a.map((n, i) => n + factor * b[i]);
export const dot = (a, b) => a.reduce((sum, n, i) => sum + n * b[i], 0);
export const distance = (a, b) => Math.hypot(...minus(a, b));
export const unit = (v) => v.map((n) => n / Math.hypot(...v));
export const across = (v, axis) => plus(v, axis, -dot(v, axis));
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
export const degreesApart = (p, q) =>
  (360 / Math.PI) * Math.acos(Math.min(1, Math.abs(dot(unit(p), unit(q)))));

/** Each limb's three bones, by the last. */
export const LIMBS = Object.fromEntries(
  ['left', 'right'].flatMap((side) =>
    [
      ['UpperArm', 'LowerArm', 'Hand'],
      ['UpperLeg', 'LowerLeg', 'Foot'],
    ].map((bones) => [side + bones[2], bones.map((bone) => side + bone)]),
  ),
);

/** Gives numbers from -1 to 1, the same for the same seed. */
export function randomNumbers(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2 ** 30 - 1;
}

/** A limb in a frame. `bulge` is the way from its line to its elbow or knee. */
export function limbIn({ joints }, names) {
  const [root, middle, end] = names.map((name) => joints[name].t);
  const lengths = [distance(root, middle), distance(middle, end)];
  const bulge = across(minus(middle, root), unit(minus(end, root)));
  return { root, middle, end, lengths, bulge, reach: lengths[0] + lengths[1] };
}

/**
 * Gives each limb a random goal on each tick, half of them with a pole, and compares the frames
 * with those of the `steps` alone. Returns the worst miss of a target in reach, in metres.
 */
export function assertReaches(models, model, { jointOf = (bone) => bone, steps = [] } = {}) {
  const options = { spawn: { model }, ticks: 60 };
  const random = randomNumbers(20240607);
  const anyWay = () => unit([random(), random(), random()]);
  const free = perform(models, steps, options).frames;
  const goals = free.flatMap((frame, tick) =>
    Object.entries(LIMBS).map(([bone, bones]) => {
      const { root, reach } = limbIn(frame, bones.map(jointOf));
      const share = tick % 5 ? 0.63 + 0.33 * random() : 3 + 1.5 * random();
      const pole = tick % 2 ? plus(root, anyWay(), reach) : null;
      return { tick, share, params: { bone, target: plus(root, anyWay(), share * reach), pole } };
    }),
  );
  const sets = goals.map(({ tick, params }) => [tick, 'ik.set', params]);
  const { frames } = perform(models, [...steps, ...sets], options);
  let worst = 0;
  for (const { tick, share, params } of goals) {
    const { bone, target, pole } = params;
    const names = LIMBS[bone].map(jointOf);
    const where = `${model}, ${bone}, tick ${tick}`;
    const { root, end, bulge, reach } = limbIn(frames[tick], names);
    const line = unit(minus(target, root));
    const miss = distance(end, share < 1 ? target : plus(root, line, reach));
    assert.ok(miss < 1e-3, `${where}: ${miss} m off`);
    if (share < 1) worst = Math.max(worst, miss);
    const aside = pole && across(unit(minus(pole, root)), line);
    if (share < 1 && pole && Math.hypot(...aside) > 0.1)
      assert.ok(dot(unit(bulge), unit(aside)) > 0.9999, `${where}: not toward the pole`);
    const turned = degreesApart(frames[tick].joints[names[2]].r, free[tick].joints[names[2]].r);
    if (bone.endsWith('Foot')) assert.ok(turned < 0.01, `${where}: turned by ${turned}°`);
  }
  return worst;
}

/** The widest turn of one of these joints from a frame to the next, in degrees. */
export const widestTurn = (frames, names) =>
  Math.max(
    ...frames.slice(1).flatMap(({ joints }, i) => names.map((n) => degreesApart(joints[n].r, frames[i].joints[n].r))),
  );

/** Goals in a limb's natural range, as [target, pole]: outward, up and forward from its root. */
const NATURAL_GOALS = {
  Hand: [
    [[0, 0.85, 0], [2, 0, 0]],
    [[-0.2, 0.8, 0.2], [2, 0, 1]],
    [[0.3, 0.6, 0.1], [1, -1, 1]],
    [[-0.5, 0, 0.5], [1, -1, 1]],
    [[0.2, -0.7, -0.3], [2, 0, -1]],
  ],
  Foot: [
    [[0, 0.3, 0.8], [0, 2, 0]],
    [[0.5, -0.5, 0.2], [1, 0, 2]],
    [[0, -0.5, -0.5], [0, -1, 2]],
  ],
};

/**
 * Gives the limbs seeded goals while the `steps` swing them, with and without poles. Each goal fades
 * in for a second, holds a partial weight for one, and fades out. No bone may turn more than 15° a
 * frame faster than it does without goals. Returns the most that one does.
 */
export function assertMixesSmoothly(models, model, { jointOf = (bone) => bone, facing = 1, steps }) {
  const options = { spawn: { model }, ticks: 210 };
  const free = perform(models, steps, options).frames;
  const random = randomNumbers(31337);
  let worst = 0;
  for (let round = 0; round < 10; round++) {
    const goals = Object.entries(LIMBS).map(([bone, bones]) => {
      const { root, reach } = limbIn(free[0], bones.map(jointOf));
      const twin = free[0].joints[jointOf(bones[0].replace(/left|right/, (s) => (s === 'left' ? 'right' : 'left')))];
      const axes = [Math.sign(root[0] - twin.t[0]), 1, facing];
      const near = (way) => plus(root, way.map((n, i) => (n + 0.08 * random()) * axes[i]), reach);
      const choices = NATURAL_GOALS[bone.slice(-4)];
      const [target, pole] = choices[round % choices.length].map(near);
      return [0, 'ik.set', { bone, target, pole: round < 5 ? null : pole, weight: 0.6 + 0.3 * random(), fade: 1 }];
    });
    const { frames } = perform(models, [...steps, ...goals, [150, 'ik.release', { fade: 1 }]], options);
    for (const [bone, bones] of Object.entries(LIMBS)) {
      const excess = widestTurn(frames, bones.map(jointOf)) - widestTurn(free, bones.map(jointOf));
      assert.ok(excess < 15, `${model}, ${bone}, round ${round}: ${excess}° more in one frame`);
      worst = Math.max(worst, excess);
    }
  }
  return worst;
}

/**
 * Brings each limb's end halfway to its root. A limb that is bent at rest must bend further the same
 * way. `facing` is the z of the way the model faces.
 */
export function assertBendsNaturally(models, model, { jointOf = (bone) => bone, facing = 1 } = {}) {
  const options = { spawn: { model }, ticks: 1 };
  const [rest] = perform(models, [], options).frames;
  for (const [bone, bones] of Object.entries(LIMBS)) {
    const { root, end, bulge, reach } = limbIn(rest, bones.map(jointOf));
    const target = plus(root, minus(end, root), 0.5);
    const [frame] = perform(models, [[0, 'ik.set', { bone, target }]], options).frames;
    const way = unit(limbIn(frame, bones.map(jointOf)).bulge);
    const ahead = way[2] * facing;
    const isNatural = bone.endsWith('Foot') ? ahead > 0.7 : ahead < -0.5;
    const wasBent = Math.hypot(...bulge) > 0.07 * reach;
    assert.ok(wasBent ? dot(way, unit(bulge)) > 0.999 : isNatural, `${model}, ${bone}: bends toward ${way}`);
  }
}
