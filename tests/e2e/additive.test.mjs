// Additive plays, and gradual changes of a layer's weight.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertFollows, assertNear, assertRefused, clip, flat, live2d, NO_FADE, perform, RATES } from './support/animation.mjs';
import { tempFolder } from './support/files.mjs';
import { Gltf, turn } from './support/gltf.mjs';
import { times } from './support/humanoids.mjs';

const keys = (path, values, interpolation) => ({ node: 'j', path, times: [0, 1], values, interpolation });
const still = (value) => [value.map(() => 0), value, value.map(() => 0)];
const jointed = tempFolder({
  'm.glb': new Gltf()
    .node('j')
    .clip('Base', [keys('rotation', [turn('x', 90), turn('x', 90)]), keys('translation', [[1, 0, 0], [1, 0, 0]])])
    .clip('Add', [
      keys('rotation', [turn('y', 20), turn('y', 100)]),
      keys('translation', [[5, 5, 5], [5, 7, 5]]),
      keys('scale', [[2, 2, 2], [3, 3, 3]]),
    ])
    .clip('Cubic', [keys('translation', [...still([5, 5, 5]), ...still([5, 5, 9])], 'CUBICSPLINE')])
    .glb(),
});
const flatModel = live2d({
  motions: { Base: clip(1, { A: flat(10) }), Add: clip(1, { A: [0, 30, 0, 1, 50] }), High: clip(1, { A: flat(50) }) },
});
const HOLD = { end: 'hold', ...NO_FADE };
const play = (motion, more, tick = 0) => [tick, 'motion.play', { motion, ...HOLD, ...more }];

for (const layer of [0, 1])
  test(`an additive play in layer ${layer} adds its change from the first frame, by its weight`, () => {
    const { frames, ends } = perform(jointed, [play('Base'), play('Add', { additive: true, weight: 0.5, layer })]);
    const expected = (time) => ({
      t: [1, time, 0],
      r: times(turn('x', 90), turn('y', 40 * time)),
      s: Array(3).fill(1 + time / 2),
    });
    assertFollows(frames.map(({ joints }) => joints.j), expected);
    assert.deepEqual(ends, []);
  });

test('additive plays displace only each other, and go on over a new clip', () => {
  const steps = [play('Add', { additive: true }), play('Cubic', { additive: true, time: 1 }, 5), play('Base', {}, 10)];
  const { frames, ends } = perform(jointed, steps);
  assert.deepEqual(ends.map(({ motion }) => motion), ['Add']);
  assertNear(frames.at(-1).joints.j, { t: [1, 0, 4], s: [1, 1, 1] });
});

test('an additive play adds to parameters too, and leaves no trace in the store', () => {
  const steps = [play('Base'), play('Add', { additive: true, weight: 0.5 }), [30, 'motion.stop', { fade_out: 0 }]];
  assertFollows(perform(flatModel, steps).values('A'), (time, tick) => (tick < 30 ? 10 + 10 * time : 10));
});

test('an additive play comes back from an export', () => {
  const steps = [play('Base'), play('Add', { additive: true, time: 1 }), [1, 'avatar.export']];
  const { frames, results } = perform(jointed, steps);
  const imported = perform(jointed, [[0, 'avatar.import', { avatar: 'b', document: results[2].document }]]);
  assertNear(imported.framesOf('b').at(-1).joints, frames.at(-1).joints);
  assertNear(frames.at(-1).joints.j.t, [1, 2, 0]);
});

for (const rate of RATES)
  test(`a layer's weight moves over its duration, at ${rate} Hz`, () => {
    const steps = [
      [0, 'layer.set', { layer: 1, weight: 0 }],
      play('Base'),
      play('High', { layer: 1 }),
      [0, 'layer.set', { layer: 1, weight: 1, duration: 2 }],
      [rate / 2, 'layer.set', { layer: 1, mask: ['A'] }],
      [rate, 'layer.set', { layer: 1, weight: 0, duration: 1 }],
    ];
    const weight = (time) => (time < 1 ? time / 2 : Math.max(0, 1 - time / 2));
    const { values } = perform(flatModel, steps, { rate, ticks: 3 * rate });
    assertFollows(values('A'), (time) => 10 + 40 * weight(time), { rate });
  });

test("avatar.get shows a layer's weight on its way, and an export has where it ends", () => {
  const steps = [
    play('Base'),
    [0, 'layer.set', { weight: 0.2, duration: 1, easing: 'ease-in-out' }],
    [30, 'avatar.get'],
    [30, 'avatar.export'],
  ];
  const { frames, results } = perform(jointed, steps, { ticks: 70 });
  assertNear([frames[30].joints.j.t[0], frames[69].joints.j.t[0]], [0.6, 0.2]);
  assertNear([results[2].layers[0].weight, results[3].document.layers[0].weight], [0.6, 0.2]);
});

test('a duration with no weight is refused', () => {
  assertRefused(jointed, [[0, 'layer.set', { layer: 1, duration: 1 }]], /needs a weight/);
});
