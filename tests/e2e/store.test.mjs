// The parameter store, and the drives that are held over it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertFollows,
  assertNear,
  assertRefused,
  clip,
  expression,
  flat,
  live2d,
  NO_FADE,
  perform,
  RATES,
} from './support/animation.mjs';
import { clamp, mix, ramp } from './support/reference.mjs';

const models = live2d({
  motions: { Five: clip(1, { A: flat(5) }) },
  expressions: { more: expression({ A: ['Add', 3], B: ['Multiply', 2] }, 0) },
});
const set = (tick, values, more) => [tick, 'param.set', { values, ...more }];
const drive = (tick, values, more) => [tick, 'param.drive', { values, fade: 0, ...more }];

/** A drive's fade has taken one step in its first frame. */
const driveFade = (tick, since, length, rate = 60) =>
  tick < since ? 0 : ramp((tick - since + 1) / rate, length);

test('a value that is set stays, fitted to its range or wrapped round it', () => {
  const { frames } = perform(models, [set(2, { A: 7, B: 1e6, Dial: -30 }, { parts: { P: 0.25 } })]);
  assertNear(frames[1], { params: { A: 0, EyeL: 1 }, parts: { P: 1 }, opacity: 1 }, 0);
  for (const frame of [frames[2], frames.at(-1)])
    assertNear(frame, { params: { A: 7, B: 100, Dial: 330 }, parts: { P: 0.25, Q: 1 } }, 0);
});

test('a parameter that nothing else uses can be set, and a misspelling names the nearest', () => {
  assert.equal(perform(models, [set(0, { Dial: 12 })]).values('Dial')[0], 12);
  assertRefused(models, [set(0, { Dail: 12 })], /"Dail".*"Dial"/);
});

const EASINGS = {
  linear: (u) => u,
  'ease-in': (u) => 1 - Math.cos((Math.PI * u) / 2),
  'ease-out': (u) => Math.sin((Math.PI * u) / 2),
  'ease-in-out': (u) => ramp(u, 1),
};

for (const [easing, shape] of Object.entries(EASINGS)) {
  test(`a tween with the easing ${easing} takes the same path at any rate`, () => {
    for (const rate of RATES) {
      const steps = [set(0, { A: 2 }), set(rate / 4, { A: 10 }, { duration: 0.5, easing })];
      const values = perform(models, steps, { rate, ticks: rate }).values('A');
      assertFollows(values, (t) => mix(2, 10, shape(clamp((t - 0.25) / 0.5, 0, 1))), { rate });
      assert.equal(values.at(-1), 10);
    }
  });
}

test('a new tween sets out from where the last one stood, and a plain set ends one', () => {
  const linear = { duration: 1, easing: 'linear' };
  const steps = [set(0, { A: 60, B: 60 }, linear), set(31, { A: 0 }, linear), set(31, { B: -1 })];
  const run = perform(models, steps, { ticks: 100 });
  assertFollows(run.values('A'), (_, n) => (n <= 30 ? n : Math.max(0, 30 - (n - 31) / 2)));
  assertFollows(run.values('B'), (_, n) => (n <= 30 ? n : -1));
});

test('nothing that is added or multiplied after the save builds up', () => {
  const steps = [
    set(0, { A: 1, B: 4, Mouth: 0.1 }),
    drive(0, { A: 2 }, { blend: 'add' }),
    [0, 'expression.add', { expression: 'more' }],
    [0, 'lipsync.set', { level: 0.5 }],
    [0, 'blink.set', { value: 0.5 }],
    [200, 'param.release', {}],
    [200, 'expression.clear', {}],
    [200, 'lipsync.set', { level: 0 }],
    [200, 'blink.set', { value: 1 }],
  ];
  const { frames } = perform(models, steps, { ticks: 202 });
  for (const { params } of frames.slice(0, 200))
    assertNear(params, { A: 6, B: 8, Mouth: 0.5, EyeL: 0.5 }, 1e-6);
  assertNear(frames[200].params, { A: 1, B: 4, Mouth: 0.1, EyeL: 1 }, 1e-6);
});

test('the reply to a set names the stages that are writing over it', () => {
  const steps = [
    [0, 'motion.play', { motion: 'Five' }],
    drive(0, { A: 1 }, { pin: true }),
    set(5, { A: 1, B: 1 }),
  ];
  assert.deepEqual(perform(models, steps).results[2].overridden, { A: ['motions', 'pins'] });
});

test('copies hold all stored values or some, and a reset goes back to the defaults', () => {
  const steps = [
    set(0, { A: 1, B: 2, EyeL: 0 }, { parts: { P: 0.5 } }),
    drive(0, { C: 9 }),
    [1, 'store.save', { name: 'all' }],
    [1, 'store.save', { name: 'some', ids: ['A'] }],
    [2, 'param.release', {}],
    [2, 'store.reset', {}],
    [3, 'store.restore', { name: 'some' }],
    [4, 'store.restore', { name: 'all', ids: ['B'] }],
    [5, 'store.restore', { name: 'all' }],
    [6, 'store.reset', { ids: ['A', 'P'] }],
  ];
  const { frames } = perform(models, steps, { ticks: 7 });
  assert.deepEqual(
    frames
      .slice(2)
      .map(({ params, parts }) => [params.A, params.B, params.C, params.EyeL, parts.P]),
    [
      [0, 0, 0, 1, 1],
      [1, 0, 0, 1, 1],
      [1, 2, 0, 1, 1],
      [1, 2, 0, 0, 0.5],
      [0, 2, 0, 0, 1],
    ],
  );
  assertRefused(models, [steps[2], [2, 'store.restore', { name: 'alll' }]], /"alll".*"all"/);
});

test('a drive fades in over a motion, and out again without a trace', () => {
  for (const rate of RATES) {
    const steps = [
      [0, 'motion.play', { motion: 'Five', loop: true, ...NO_FADE }],
      [0, 'param.drive', { values: { A: 9, B: 4 } }],
      [rate, 'param.release', {}],
    ];
    const run = perform(models, steps, { rate, ticks: 2 * rate });
    const share = (n) => driveFade(n, 0, 0.25, rate) - driveFade(n, rate, 0.25, rate);
    assertFollows(run.values('A'), (_, n) => mix(5, 9, share(n)), { rate });
    assertFollows(run.values('B'), (_, n) => mix(0, 4, share(n)), { rate });
  }
});

test('drives overwrite, add and multiply by their weights, later sources over earlier', () => {
  const steps = [
    set(0, { A: 10, B: 10, C: 10 }),
    drive(0, { A: 20 }, { source: 'over', weight: 0.5 }),
    drive(0, { A: 4, B: 4 }, { source: 'plus', blend: 'add', weight: 0.5 }),
    drive(0, { C: 3 }, { source: 'times', blend: 'multiply', weight: 0.5 }),
    [1, 'param.release', { source: 'plus', ids: ['A'] }],
  ];
  const { frames } = perform(models, steps);
  assertNear(frames[0].params, { A: 17, B: 12, C: 20 });
  assertNear(frames.at(-1).params, { A: 15, B: 12, C: 20 });
});

test('a stalled drive holds, unless it has a ttl: then it fades, and comes back smoothly', () => {
  const lapsing = { source: 'lapsing', ttl: 0.5, fade: 0.25 };
  const steps = [drive(0, { A: 8 }), drive(0, { B: 8 }, lapsing), drive(90, { B: 8 }, lapsing)];
  const run = perform(models, steps, { ticks: 120 });
  assertFollows(run.values('A'), () => 8);
  const share = (n) => driveFade(n, 0, 0.25) - driveFade(n, 31, 0.25) + driveFade(n, 90, 0.25);
  assertFollows(run.values('B'), (_, n) => 8 * share(n));
});

test('each update puts off the ttl', () => {
  const steps = [0, 25, 50, 75].map((tick) => drive(tick, { A: 8 }, { ttl: 0.5 }));
  assertFollows(perform(models, steps, { ticks: 100 }).values('A'), () => 8);
});

test('smoothing closes a gap by the clock, at any rate', () => {
  for (const rate of RATES) {
    const steps = [drive(0, { A: 2 }, { smoothing: 0.2 }), drive(1, { A: 12 })];
    const values = perform(models, steps, { rate, ticks: rate }).values('A');
    assertFollows(values, (t) => 12 - 10 * Math.exp(-t / 0.2), { rate });
  }
});

test('a pin outranks overlays, expressions, blinks and lip sync', () => {
  const steps = [
    drive(0, { A: 1, EyeL: 0.75, Mouth: 0.25 }, { pin: true }),
    [0, 'motion.play', { motion: 'Five', overlay: true, ...NO_FADE }],
    [0, 'expression.set', { expression: 'more' }],
    [0, 'lipsync.set', { level: 1 }],
    [0, 'blink.now', {}],
  ];
  for (const { params } of perform(models, steps).frames)
    assertNear(params, { A: 1, EyeL: 0.75, Mouth: 0.25 }, 0);
});

test('a move gives frames a place, eases there, and keeps what it leaves out', () => {
  const steps = [
    [1, 'avatar.move', { x: 10 }],
    [10, 'avatar.move', { y: 30, scale: 2, duration: 0.5, easing: 'linear' }],
  ];
  const [first, ...places] = perform(models, steps).frames.map(({ place }) => place);
  assert.equal(first, undefined);
  assertFollows(places, (_, n) => {
    const u = clamp((n - 9) / 30, 0, 1);
    return { x: 10, y: 30 * u, scale: 1 + u, rotation: 0 };
  });
});

test('explain gives the value after each stage, and who wrote it', () => {
  const steps = [
    [0, 'motion.play', { motion: 'Five', ...NO_FADE }],
    drive(0, { A: 2 }, { source: 'tracker', blend: 'multiply' }),
    [0, 'expression.set', { expression: 'more' }],
    [0, 'avatar.explain', { param: 'A' }],
  ];
  const { results } = perform(models, steps);
  const { value, writer, stages } = results[3];
  assert.deepEqual([value, writer], [13, 'expressions']);
  assertNear(
    stages.filter(({ changed }) => changed),
    [
      { stage: 'motions', value: 5, writers: [{ name: 'Five/0', play: results[0].play }] },
      { stage: 'drives', value: 10, writers: [{ name: 'tracker' }] },
      { stage: 'expressions', value: 13, writers: [{ name: 'more' }] },
    ],
  );
});
