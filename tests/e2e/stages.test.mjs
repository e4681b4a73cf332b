// Look, breath, physics, lip sync and pose.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertFollows,
  assertNear,
  clip,
  flat,
  live2d,
  NO_FADE,
  perform,
  RATES,
} from './support/animation.mjs';
import { clamp, lookPath, ramp, swing } from './support/reference.mjs';

const breathing = { spawn: { breath: true } };
const wave = (t, amplitude, period) => amplitude * Math.sin((2 * Math.PI * t) / period);
const loop = (tick, motion) => [tick, 'motion.play', { motion, loop: true, ...NO_FADE }];
const models = live2d({
  motions: {
    Idle: clip(1, { Mouth: flat(0) }),
    Second: clip(1, {
      'PartOpacity:P': flat(0),
      'PartOpacity:Q': flat(1),
      'PartOpacity:S': flat(0),
    }),
    Neither: clip(1, { 'PartOpacity:P': flat(0), 'PartOpacity:Q': flat(0) }),
  },
  pose: { FadeInTime: 0.5, Groups: [[{ Id: 'P' }, { Id: 'Q', Link: ['R'] }]] },
});

test('the head and eyes ease toward a point, and toward the next', () => {
  for (const rate of RATES) {
    const targetAt = (tick) => (tick < rate / 4 ? [1, -0.5] : [-0.4, 0.8]);
    const at = (tick) => [tick, 'look.at', { x: targetAt(tick)[0], y: targetAt(tick)[1] }];
    const { frames } = perform(models, [at(0), at(rate / 4)], { rate, ticks: 2 * rate });
    const expected = lookPath(targetAt, 2 * rate, rate).map(([x, y]) => ({
      params: {
        ParamAngleX: clamp(30 * x, -30, 30),
        ParamAngleY: 30 * y,
        ParamAngleZ: -30 * x * y,
        ParamBodyAngleX: clamp(10 * x, -10, 10),
        ParamEyeBallX: clamp(x, -1, 1),
        ParamEyeBallY: y,
      },
    }));
    assertNear(frames, expected);
  }
});

test('breath adds its waves from the moment of spawning, until it is turned off', () => {
  for (const rate of RATES) {
    const steps = [[0, 'param.set', { values: { ParamAngleX: 28 } }]];
    steps.push([4 * rate, 'breath.set', { enabled: false }]);
    const { frames } = perform(models, steps, { rate, ticks: 4 * rate + 1, ...breathing });
    assertNear(frames.pop().params, { ParamAngleX: 28, ParamBreath: 0 }, 0);
    const paramsAt = (t) => ({
      ParamAngleX: Math.min(30, 28 + wave(t, 7.5, 6.5345)),
      ParamAngleY: wave(t, 4, 3.5345),
      ParamAngleZ: wave(t, 5, 5.5345),
      ParamBodyAngleX: wave(t, 2, 15.5345),
      ParamBreath: 0.5 + wave(t, 0.5, 3.2345),
    });
    assertFollows(frames, (t) => ({ params: paramsAt(t + 1 / rate) }), { rate });
  }
});

test("breath and look move the user's own ids in place of the standard ones", () => {
  const steps = [
    [0, 'breath.set', { waves: [{ id: 'A', offset: 1, amplitude: 2, period: 0.7 }] }],
    [0, 'look.set', { terms: [{ id: 'B', x: 2, xy: 4 }] }],
    [0, 'look.at', { x: 0.5, y: 0.5 }],
  ];
  const path = lookPath(() => [0.5, 0.5], 60, 60);
  assertFollows(perform(models, steps, breathing).frames, (t, n) => {
    const [x, y] = path[n];
    return { params: { A: 1 + wave(t + 1 / 60, 2, 0.7), B: 2 * x + 4 * x * y, ParamAngleX: 0 } };
  });
});

test('breath and look give way, smoothly, on the ids that a drive overwrites and no others', () => {
  const steps = [
    [0, 'look.at', { x: 0.5 }],
    [0, 'param.drive', { source: 'nudge', values: { ParamAngleY: 1 }, blend: 'add', fade: 0 }],
    [60, 'param.drive', { values: { ParamAngleX: 3 }, fade: 0.5 }],
  ];
  const path = lookPath(() => [0.5, 0], 120, 60);
  assertFollows(perform(models, steps, { ticks: 120, ...breathing }).frames, (t, n) => {
    const now = t + 1 / 60;
    const held = ramp(now - 1, 0.5);
    const ParamAngleX = 3 * held + (30 * path[n][0] + wave(now, 7.5, 6.5345)) * (1 - held);
    return { params: { ParamAngleX, ParamAngleY: 1 + wave(now, 4, 3.5345) } };
  });
});

const RANGE = { Minimum: -10, Default: 0, Maximum: 10 };
const CHAIN = {
  Input: [
    { Source: { Id: 'A' }, Type: 'X', Weight: 60 },
    { Source: { Id: 'A' }, Type: 'Angle', Weight: 40 },
  ],
  Output: [
    { Destination: { Id: 'B' }, Type: 'Angle', VertexIndex: 1, Scale: 10, Weight: 100 },
    {
      Destination: { Id: 'C' },
      Type: 'Angle',
      VertexIndex: 2,
      Scale: 10,
      Weight: 50,
      Reflect: true,
    },
  ],
  Vertices: [
    { Mobility: 1, Delay: 1, Acceleration: 1, Radius: 0 },
    { Mobility: 0.9, Delay: 0.8, Acceleration: 1.5, Radius: 10 },
    { Mobility: 0.85, Delay: 0.9, Acceleration: 1, Radius: 7 },
  ],
  Normalization: { Position: RANGE, Angle: RANGE },
};
const hairy = (Fps) => live2d({ physics: { Meta: { Fps }, PhysicsSettings: [CHAIN] } });
const jerk = (tick, A) => [tick, 'param.set', { values: { A } }];

test('hair swings as a pendulum does, at its own rate or the tick rate, and in a wind', () => {
  for (const fps of [undefined, 30, 90]) {
    const folder = hairy(fps);
    for (const [rate, wind] of [
      [24, [0, 0]],
      [60, [0.4, 0.1]],
      [144, [0, 0]],
    ]) {
      const steps = [[0, 'physics.set', { wind }], jerk(5, 80), jerk(rate, -30)];
      const run = perform(folder, steps, { rate, ticks: 3 * rate });
      const angles = swing(
        CHAIN,
        run.values('A').map((a) => a / 100),
        { rate, fps, wind },
      );
      const expected = angles.map(([b, c]) => ({ params: { B: 10 * b, C: -5 * c } }));
      assertNear(run.frames, expected, 1e-3, `${fps} in ${rate} Hz, frame`);
      assert.ok(Math.max(...run.values('B').map(Math.abs)) > 2);
    }
  }
});

test('physics that is off moves nothing, and turned on again it starts from rest', () => {
  const physics = (tick, enabled) => [tick, 'physics.set', { enabled }];
  const steps = [jerk(1, 80), physics(10, false), jerk(20, 0), physics(30, true)];
  const values = perform(hairy(30), steps).values('B');
  assert.notEqual(values[9], 0);
  assertFollows(values.slice(10), () => 0);
});

test('lip sync opens a mouth that the idle holds shut, and explain says so', () => {
  const steps = [
    [10, 'lipsync.set', { level: 0.8 }],
    [30, 'avatar.explain', { param: 'Mouth' }],
  ];
  const run = perform(models, steps, { ticks: 150, spawn: { idle: true } });
  assertFollows(run.values('Mouth'), (_, n) => (n < 10 ? 0 : 0.64));
  assertNear(run.results[1], { value: 0.64, writer: 'lipsync' });
});

test('lip sync takes other ids and another gain', () => {
  const { frames } = perform(models, [[0, 'lipsync.set', { level: 0.5, gain: 4, ids: ['A'] }]]);
  assertNear(frames[0].params, { A: 2, Mouth: 0 });
});

test('a pose group shows one part at a time, with little of the background between', () => {
  for (const rate of RATES) {
    const { frames } = perform(models, [loop(1, 'Second')], { rate, ticks: rate });
    let P = 1;
    const expected = (t) => {
      const Q = Math.min(1, t / 0.5);
      P = Math.min(P, Q * (1 - Q) > 0.15 ? 1 - 0.15 / (1 - Q) : 1 - Q);
      return { parts: { P, Q, R: Q, S: 1 } };
    };
    assertFollows(frames, expected, { rate });
  }
});

test('a pose group with nothing selected shows its first part; with pose off, all show', () => {
  const steps = [loop(1, 'Second'), loop(40, 'Neither')];
  assertNear(perform(models, steps).frames.at(-1).parts, { P: 1, Q: 0, R: 0 });
  const { frames } = perform(models, steps, { spawn: { pose: false } });
  assertFollows(frames, () => ({ parts: { P: 1, Q: 1, R: 1, S: 1 } }));
});
