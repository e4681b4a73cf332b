// Joints, VRMA clips, and the props that joints carry.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { assertFollows, assertNear, clip, NO_FADE, perform, RATES } from './support/animation.mjs';
import { tempFolder } from './support/files.mjs';
import { Gltf, turn, vrm, vrm0, vrma } from './support/gltf.mjs';
import { ROOT } from './support/programs.mjs';
import { clamp, mix, ramp } from './support/reference.mjs';

const keys = (node, part, values, interpolation) => ({
  node,
  path: part,
  times: [0, 1],
  values,
  interpolation,
});
const bend = (node, from, to = from) => keys(node, 'rotation', [turn('z', from), turn('z', to)]);
const reach = (degrees, length = 1) =>
  [Math.cos, Math.sin, () => 0].map((f) => length * f((degrees * Math.PI) / 180));
const sum = (...vectors) => vectors.reduce((a, b) => a.map((n, i) => n + b[i]));

const models = tempFolder({
  'm.glb': new Gltf()
    .node('root')
    .node('elbow', { parent: 'root', translation: [1, 0, 0] })
    .node('hand', { parent: 'elbow', translation: [1, 0, 0], extras: { grip: false } })
    .clip('Lift', [bend('root', 0, 90), bend('elbow', 0, 60)])
    .clip('Low', [bend('root', 20), bend('elbow', 10)])
    .clip('High', [bend('root', 80)])
    .clip('Grow', [
      keys(
        'root',
        'scale',
        [
          [1, 1, 1],
          [3, 3, 3],
        ],
        'STEP',
      ),
      keys(
        'root',
        'translation',
        [
          [0, 0, 0],
          [0, 0, 0],
          [0, 2, 0],
          [0, 0, 0],
          [4, 0, 0],
          [0, 0, 0],
        ],
        'CUBICSPLINE',
      ),
    ])
    .clip('Slide', [
      keys('root', 'translation', [
        [0, 0, 0],
        [0, 0, 8],
      ]),
      {
        node: 'hand',
        path: 'extras/grip',
        times: [0, 0.3, 0.7],
        values: [0, 1, 0],
        interpolation: 'STEP',
      },
    ])
    .glb(),
  'tall.vrm': vrm({ scale: 2, preset: { happy: { binds: { smile: 1 } } } }).glb(),
  'old.vrm': vrm0().glb(),
  'wave.vrma': vrma(
    [
      bend('leftUpperArm', 0, 90),
      keys('hips', 'translation', [
        [0, 1, 0],
        [0, 1, 1],
      ]),
      keys('happy', 'translation', [
        [0, 0, 0],
        [1, 0, 0],
      ]),
    ],
    { presets: ['happy'] },
  ).glb(),
});
const play = (tick, motion, more) => [
  tick,
  'motion.play',
  { motion, end: 'hold', ...NO_FADE, ...more },
];
const jointsOf = (steps, options) =>
  perform(models, steps, options).frames.map(({ joints }) => joints);
const arm = (root, elbow) => ({
  elbow: { t: reach(root), r: turn('z', root + elbow) },
  hand: { t: sum(reach(root), reach(root + elbow)), s: [1, 1, 1] },
});

test('joints turn evenly between keys, and are given in model space', () => {
  assertFollows(jointsOf([play(0, 'Lift')]), (t) => arm(90 * t, 60 * t));
});

test('steps hold, and cubic splines follow their tangents', () => {
  assertFollows(jointsOf([play(0, 'Grow')], { ticks: 61 }), (t) => {
    const size = t < 1 ? 1 : 3;
    const root = [4 * (3 * t ** 2 - 2 * t ** 3), 2 * (t ** 3 - 2 * t ** 2 + t), 0];
    return { hand: { t: sum(root, [2 * size, 0, 0]), s: [size, size, size] } };
  });
});

test('joints cross-fade with no dip at any rate, and go back to rest when all has stopped', () => {
  for (const rate of RATES) {
    const steps = [
      play(0, 'Low', { fade_out: 0.25 }),
      play(rate / 2, 'High', { fade_in: 1 }),
      [2 * rate, 'motion.stop'],
    ];
    const joints = jointsOf(steps, { rate, ticks: 2 * rate + 1 });
    assertNear(joints.pop(), arm(0, 0));
    assertFollows(joints, (t) => arm(mix(20, 80, ramp(t - 0.5, 1)), 10 * ramp(0.75 - t, 0.25)), {
      rate,
    });
  }
});

test('a mask takes a joint with its subtree', () => {
  const masked = (mask) =>
    jointsOf([[0, 'layer.set', { layer: 1, mask }], play(0, 'Low'), play(0, 'Lift', { layer: 1 })]);
  assertFollows(masked(['elbow']), (t) => arm(20, 60 * t));
  assertFollows(masked(['root']), (t) => arm(90 * t, 60 * t));
});

test('a drive holds a local transform over the clip, or on top of it', () => {
  const driven = (blend) =>
    jointsOf([
      play(0, 'Low'),
      [0, 'param.drive', { joints: { elbow: { r: turn('z', 50) } }, blend, fade: 0 }],
    ]);
  assertFollows(driven('overwrite'), () => arm(20, 50));
  assertFollows(driven('add'), () => arm(20, 60));
});

test('a VRMA clip plays on a VRM of any height and either version', () => {
  const wave = (model) =>
    perform(models, [play(0, 'wave', { from: 'wave' })], { spawn: { model } }).frames;
  const hand = (t) => sum([0.2, 1.5, t], reach(90 * t, 0.5));
  assertFollows(wave('tall'), (t) => ({
    params: { smile: t },
    joints: { leftHand: { t: hand(t).map((n) => 2 * n) } },
  }));
  assertFollows(wave('old'), (t) => ({
    joints: { leftHand: { t: hand(t).map((n, axis) => (axis === 1 ? n : -n)) } },
  }));
});

const box = (tick, more) => [
  tick,
  'prop.add',
  { prop: 'box', t: [5, 0, 0], joint: 'hand', channel: 'grip', ...more },
];
const placesOf = (steps, options) =>
  perform(models, steps, options).frames.map(({ props }) => props?.box?.t);

test('a prop follows its joint from the exact moment of each edge, at any rate', () => {
  for (const rate of [7, ...RATES]) {
    const places = placesOf([box(0), play(0, 'Slide', { loop: true })], { rate, ticks: 2 * rate });
    assertFollows(places, (t) => [5, 0, 3.2 * Math.floor(t) + 8 * clamp((t % 1) - 0.3, 0, 0.4)], {
      rate,
    });
  }
});

test('a sampled prop goes by the frames that see its channel on', () => {
  const places = placesOf([box(0, { mode: 'sample' }), play(0, 'Slide')], { rate: 8, ticks: 9 });
  assertFollows(places, (_, n) => [5, 0, clamp(n - 3, 0, 2)], { rate: 8 });
});

test('a seek carries a prop through every edge, and a seek back undoes that', () => {
  const seek = (tick, time) => [tick, 'motion.seek', { time }];
  const steps = [box(0), play(0, 'Slide', { loop: true, speed: 0 }), seek(1, 10.5), seek(2, 0)];
  assertNear(placesOf(steps, { ticks: 3 }), [
    [5, 0, 0],
    [5, 0, 33.6],
    [5, 0, 0],
  ]);
});

test('a prop with no channel rides on its joint, until it is removed', () => {
  const steps = [
    play(0, 'Lift'),
    box(0, { channel: undefined }),
    [60, 'prop.remove', { prop: 'box' }],
  ];
  const places = placesOf(steps, { ticks: 61 });
  assert.equal(places.pop(), undefined);
  assertFollows(places, (t) => sum(reach(90 * t), reach(150 * t, 6)));
});

test('a prop that was taken while nothing owned its channel is let go by the next owner', () => {
  const grab = [0, 'motion.define', { name: 'grab', motion: clip(0.1, { 'Model:grip': [0, 1] }) }];
  const places = placesOf([grab, play(0, 'grab', { end: 'fade' }), box(20), play(30, 'Slide')], {
    ticks: 45,
  });
  assertFollows(places.slice(20), () => [5, 0, 0]);
});

test('the example arm carries its box a quarter turn, and back', () => {
  const steps = [box(0, { t: [-0.52, 0.1, 0.49] }), play(0, 'Carry', { loop: true })];
  const { frames } = perform(path.join(ROOT, 'config/examples'), steps, {
    rate: 24,
    ticks: 97,
    spawn: { model: 'arm' },
  });
  assertNear(frames[48].props.box.t, [0.49, 0.1, 0.52]);
  assertNear(frames[96].props.box.t, [-0.52, 0.1, 0.49]);
});

test('a stepped track shows only its keys, even at a tick just before one', () => {
  for (const rate of [24, 30, 60, 120]) {
    const times = [0, 1 / rate, 2 / rate, 3 / rate];
    const steps = { node: 'j', path: 'translation', interpolation: 'STEP', times, values: times.map((_, i) => [100 * i, 0, 0]) };
    const folder = tempFolder({ 'm.glb': new Gltf().node('j').clip('Steps', [steps]).glb() });
    const { frames } = perform(folder, [[0, 'motion.play', { motion: 'Steps', end: 'hold', ...NO_FADE }]], { rate, ticks: 5 });
    const shown = frames.map(({ joints }) => joints.j.t[0]);
    assert.ok(shown.every((x) => x % 100 === 0) && shown[4] === 300, `at ${rate} Hz: ${shown}`);
  }
});
