// Blend shapes by name, blends of clips, and VRM faces.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertFollows,
  assertNear,
  assertRefused,
  clip,
  flat,
  live2d,
  NO_FADE,
  perform,
  RATES,
  slope,
} from './support/animation.mjs';
import { tempFolder } from './support/files.mjs';
import { Gltf, vrm, vrm0 } from './support/gltf.mjs';
import { lookPath, mix, ramp } from './support/reference.mjs';

const weights = (node, from, to = from, end = 1) => ({
  node,
  path: 'weights',
  times: [0, end],
  values: [from, to],
});
const rangeMap = { inputMaxValue: 90, outputScale: 1 };
const models = tempFolder({
  'm.glb': new Gltf()
    .node('mouth', { shapes: ['smile', 'pout'] })
    .node('brow', { shapes: ['frown'] })
    .clip('Grin', [weights('mouth', [0, 0], [2, 0])])
    .clip('Frown', [weights('brow', [1])])
    .clip('Plain', [weights('mouth', [0, 0])])
    .glb(),
  'other.glb': new Gltf()
    .node('face', { shapes: ['tongue', 'pout', 'smile'] })
    .clip('Tease', [weights('face', [1, 0.25, 0.75])])
    .glb(),
  'face.vrm': vrm({
    preset: {
      blink: { binds: { lids: 1 } },
      aa: { binds: { jaw: 0.5 } },
      happy: { binds: { smile: 1 }, isBinary: true, overrideBlink: 'blend' },
      sad: { binds: { smile: 0.25 }, overrideMouth: 'blend', overrideLookAt: 'block' },
      lookLeft: { binds: { left: 1 } },
    },
    custom: { smug: { binds: { smile: 0.5 } } },
    lookAt: { type: 'expression', rangeMapHorizontalOuter: rangeMap, rangeMapVerticalUp: rangeMap },
  }).glb(),
  'old.vrm': vrm0({
    groups: ['Blink', 'A', 'Joy'].map((name) => ({
      name,
      presetName: name.toLowerCase(),
      binds: { [`${name}Shape`]: 50 },
    })),
  }).glb(),
});
const set = (tick, values) => [tick, 'param.set', { values }];
const loop = (tick, motion, more) => [
  tick,
  'motion.play',
  { motion, loop: true, ...NO_FADE, ...more },
];
const face = { spawn: { model: 'face' } };

test('a clip writes only the shapes that it names, unclamped, and leaves no trace', () => {
  const steps = [
    set(0, { frown: 0.3, smile: 0.5, pout: 0.5 }),
    loop(0, 'Grin'),
    [50, 'motion.stop'],
  ];
  assertFollows(perform(models, steps).frames, (t, n) => ({
    params: n < 50 ? { frown: 0.3, smile: 2 * t, pout: 0 } : { frown: 0.3, smile: 0.5, pout: 0.5 },
  }));
});

test('asking for zero differs from saying nothing, through layers, fades and blends', () => {
  const points = ['Frown', 'Plain'].map((motion, position) => ({ motion, position }));
  const blend = [
    [0, 'blend.define', { name: 'x', points }],
    [0, 'blend.set', { name: 'x', position: 0.25 }],
  ];
  const under = [set(0, { smile: 0.8, frown: 0.2 }), ...blend];
  for (const rate of RATES) {
    const over = (motion) =>
      perform(models, [...under, loop(0, motion, { layer: 1, fade_in: 0.5 })], { rate }).frames;
    const expecting = (smile, frown) => (t) => ({
      params: { smile: mix(0.8, smile, ramp(t, 0.5)), frown: mix(0.2, frown, ramp(t, 0.5)) },
    });
    assertFollows(over('Frown'), expecting(0.8, 1), { rate });
    assertFollows(over('Plain'), expecting(0, 0.2), { rate });
    assertFollows(over('x'), expecting(0.6, 0.8), { rate });
  }
});

test("another model's clip binds by name, and what is driven and unbound is counted", () => {
  const status = (tick) => [tick, 'server.status'];
  const steps = [status(1), loop(1, 'Tease', { from: 'other' }), status(2), [2, 'avatar.get']];
  const run = perform(models, [...steps, [3, 'motion.stop'], status(4)]);
  assertNear(run.frames[1].params, { smile: 0.75, pout: 0.25, frown: 0 });
  const none = { driven: 0, unbound: 0 };
  assertNear(run.results, [none, {}, { driven: 1, unbound: 1 }, { unbound: ['tongue'] }, {}, none]);
});

const gaits = live2d({
  motions: {
    Walk: clip(2, { A: slope(10, 2), B: flat(1, 2) }, { markers: [[1, 'step']] }),
    Run: clip(1, { A: slope(30), B: flat(2) }, { markers: [[0.5, 'step']] }),
    Leap: clip(1, { A: slope(0), B: flat(4) }),
  },
});
const define = (name, ...points) => [
  0,
  'blend.define',
  { name, points: points.map(([motion, position]) => ({ motion, position })) },
];
const move = (tick, name, position) => [tick, 'blend.set', { name, position }];
const gait = define('gait', ['Run', 3], ['Walk', 1]);

test('a blend keeps its clips in phase as it moves, on any layer and at any rate', () => {
  for (const [rate, more] of [
    [24, {}],
    [60, { layer: 3 }],
    [144, { overlay: true }],
  ]) {
    const steps = [
      gait,
      move(0, 'gait', 0),
      loop(0, 'gait', more),
      move(rate / 2, 'gait', 2),
      move(2 * rate, 'gait', 9),
    ];
    const run = perform(gaits, steps, { rate, ticks: 3 * rate });
    const expected = (t) => {
      if (t < 0.5) return { A: (10 * t) / 2, B: 1 };
      if (t < 2) return { A: 20 * ((0.25 + (t - 0.5) / 1.5 + 1e-9) % 1), B: 1.5 };
      return { A: 30 * ((0.25 + t - 2) % 1), B: 2 };
    };
    assertFollows(run.frames, (t) => ({ params: expected(t) }), { rate });
    assertNear(
      run.named(/event|looped/),
      [0.875, 1.625, 2.25, 2.75].map((time) => ({ time })),
    );
  }
});

test('a blend in two dimensions is each clip at its point, and moves smoothly between', () => {
  const plane = define('plane', ['Walk', [0, 0]], ['Run', [1, 0]], ['Leap', [0, 1]]);
  const at = (positions) => {
    const moves = positions.map((position, tick) => move(tick, 'plane', position));
    return perform(gaits, [plane, loop(0, 'plane'), ...moves], { ticks: positions.length }).values(
      'B',
    );
  };
  assertNear(
    at([
      [0, 0],
      [1, 0],
      [0, 1],
      [0.25, 0],
      [0, 0.5],
      [9, 0],
    ]),
    [1, 2, 4, 1.25, 2.5, 2],
  );
  const circle = at(
    Array.from({ length: 400 }, (_, n) =>
      [Math.cos(n / 60), Math.sin(n / 60)].map((x) => 0.3 + 0.6 * x),
    ),
  );
  assert.ok(circle.every((b, n) => b >= 1 && b <= 4 && Math.abs(b - (circle[n - 1] ?? b)) < 0.1));
});

test('blends nest, and one that would hold itself is refused', () => {
  const outer = define('outer', ['gait', 0], ['Leap', 1]);
  const steps = [gait, outer, move(0, 'outer', 0.5), loop(0, 'outer'), move(1, 'gait', 2)];
  assertNear(perform(gaits, steps, { ticks: 2 }).values('B'), [3, 2.75]);
  assertRefused(gaits, [gait, outer, define('gait', ['outer', 0])], /hold itself/);
});

test('a VRM blinks and speaks with no set-up, in either version', () => {
  const steps = [
    [0, 'lipsync.set', { level: 1 }],
    [0, 'blink.set', { auto: true, mean: 0.5, max_deviation: 0 }],
  ];
  const shut = (model) => perform(models, steps, { spawn: { model } }).frames[37].params;
  assertNear(shut('face'), { blink: 1, lids: 1, aa: 0.8, jaw: 0.4 });
  assertNear(shut('old'), { blink: 1, BlinkShape: 0.5, aa: 0.8, AShape: 0.4 });
});

test('a binary expression leaves blinking alone below a half, and blocks it above', () => {
  const steps = [
    set(0, { happy: 0.4 }),
    [0, 'blink.now'],
    set(30, { happy: 0.6 }),
    [30, 'blink.now'],
  ];
  const { frames } = perform(models, steps, face);
  assertNear(frames[3].params, { happy: 0, smile: 0, lids: 0.5 });
  assertNear(frames[7].params, { lids: 1 });
  for (const { params } of frames.slice(30)) assertNear(params, { happy: 1, smile: 1, lids: 0 }, 0);
});

test('expressions sum their shapes, and override the mouth and the gaze', () => {
  const steps = [
    set(0, { aa: 1, smug: 1, lookLeft: 1 }),
    [1, 'expression.add', { expression: 'sad', weight: 0.4, fade: 0 }],
  ];
  const { frames } = perform(models, steps, face);
  assertNear(frames[0].params, { smile: 0.5, jaw: 0.5, left: 1 });
  assertNear(frames.at(-1).params, { smile: 0.6, jaw: 0.3, left: 0 });
});

test("look.at moves a VRM's gaze, says so, and gives way to a tracker", () => {
  const steps = [
    [0, 'look.at', { x: 0.5, y: 0.25 }],
    [29, 'avatar.explain', { param: 'lookLeft' }],
  ];
  steps.push([30, 'param.drive', { values: { lookLeft: 0.125 }, fade: 0 }]);
  const run = perform(models, steps, face);
  const path = lookPath(() => [0.5, 0.25], 60, 60);
  assertFollows(run.frames, (_, n) => ({
    params: { left: n < 30 ? path[n][0] : 0.125, lookUp: path[n][1] },
  }));
  assertNear(run.results[1].stages.find(({ stage }) => stage === 'look').writers, [
    { name: 'look' },
  ]);
});

test('a clip called Animation answers to its name, in place of the group', () => {
  const file = new Gltf().node('mouth', { shapes: ['smile'] });
  ['Other', 'Animation', 'Third'].forEach((name, i) => file.clip(name, [weights('mouth', [i])]));
  const steps = Array.from({ length: 12 }, (_, tick) => loop(tick, 'Animation'));
  const run = perform(tempFolder({ 'm.glb': file.glb() }), steps, { ticks: 12 });
  assertFollows(run.values('smile'), () => 1);
});
