// Blinking, by hand and by itself.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertFollows,
  assertNear,
  clip,
  expression,
  flat,
  live2d,
  NO_FADE,
  perform,
  RATES,
} from './support/animation.mjs';

const models = live2d({
  motions: {
    Stare: clip(1, { EyeL: flat(1), EyeR: flat(1) }),
    Wink: clip(1, { EyeL: [0, 1, 0, 0.5, 0, 0, 1, 1] }),
  },
  expressions: { shut: expression({ EyeL: ['Overwrite', 0] }, 0) },
});
const blink = (settings, tick = 0) => [tick, 'blink.set', settings];
const EVERY_SECOND = { auto: true, mean: 1, max_deviation: 0 };

/** How open the eyes are, t seconds into a blink with these phases. */
function openness(t, closing = 0.1, closed = 0.05, opening = 0.15) {
  if (t < closing) return Math.min(1, 1 - t / closing);
  return Math.min(1, Math.max(0, (t - closing - closed) / opening));
}

/** The ticks at which the eyes have just shut. */
function shutTicks(values) {
  return values.flatMap((value, tick) => (value === 0 && values[tick - 1] !== 0 ? [tick] : []));
}

test('a value given by hand overwrites, adds or multiplies, on the ids of the model or the user', () => {
  const set = [0, 'param.set', { values: { EyeL: 0.8, A: 0.8 } }];
  for (const [blend, value] of Object.entries({ overwrite: 0.5, add: 1.3, multiply: 0.4 })) {
    const { frames } = perform(models, [
      set,
      blink({ blend, value: 0.5 }),
      blink({ ids: ['A'] }, 30),
    ]);
    assertNear(frames[29].params, { EyeL: value, A: 0.8 });
    assertNear(frames[30].params, { EyeL: 0.8, A: value });
  }
});

test('a blink closes, stays shut and opens, each for its period over the time scale', () => {
  for (const rate of RATES) {
    const now = [
      [rate / 4, 'blink.now'],
      [rate / 4 + 2, 'blink.now'],
    ];
    const usual = perform(models, now, { rate, ticks: rate }).values('EyeR');
    assertFollows(usual, (t) => openness(t - 0.25), { rate });
    const slow = blink({ time_scale: 2, closing: 0.4, closed: 0.6, opening: 1 });
    const values = perform(models, [slow, ...now], { rate, ticks: 2 * rate }).values('EyeR');
    assertFollows(values, (t) => openness(t - 0.25, 0.2, 0.3, 0.5), { rate });
  }
});

test('the wait is not scaled, and time left over carries from each phase into the next', () => {
  for (const rate of RATES) {
    const steps = [blink({ ...EVERY_SECOND, mean: 0.517 })];
    const values = perform(models, steps, { rate, ticks: 20 * rate }).values('EyeL');
    assertFollows(values, (t) => openness((t % 0.817) - 0.517), { rate });
  }
});

test('every blink shows a fully closed frame, at any rate and however quick it is', () => {
  for (const rate of [2, 5, 11, 60]) {
    for (const timing of [{}, { closed: 0 }, { closing: 0, closed: 0, opening: 0 }]) {
      const { closing = 1, closed = 0.5, opening = 1.5 } = timing;
      const mean = 2.013 - (closing + closed + opening) / 10;
      const steps = [blink({ ...EVERY_SECOND, mean, ...timing })];
      const values = perform(models, steps, { rate, ticks: 21 * rate + 1 }).values('EyeL');
      assert.equal(shutTicks(values).length, 10, `${rate} Hz, ${JSON.stringify(timing)}`);
    }
  }
});

test('waits are uniform within the deviation, and depend on the seed alone', () => {
  const [rate, ticks] = [10, 14000];
  const ticksFor = (seed, length = ticks) =>
    shutTicks(
      perform(models, [], { rate, ticks: length, spawn: { blink: true, seed } }).values('EyeL'),
    );
  const shut = ticksFor(1);
  const waits = shut.slice(1).map((tick, i) => (tick - shut[i]) / rate - 0.3);
  waits.sort((a, b) => a - b);
  assert.ok(waits[0] > 0.5 - 1.01 / rate && waits.at(-1) < 4.5 + 1.01 / rate);
  for (const share of [0.02, 0.25, 0.5, 0.75, 0.98])
    assertNear(waits[Math.floor(share * waits.length)], 0.5 + 4 * share, 0.3, `quantile ${share}`);
  assert.deepEqual(
    ticksFor(1, 300),
    shut.filter((tick) => tick < 300),
  );
  assert.notDeepEqual(ticksFor(2, 300), ticksFor(1, 300));
});

test('an eye that an expression shuts stays shut while the other blinks', () => {
  const steps = [[0, 'expression.set', { expression: 'shut' }]];
  const run = perform(models, steps, { ticks: 1200, spawn: { blink: true } });
  assertFollows(run.values('EyeL'), () => 0, { tolerance: 0 });
  assert.ok(shutTicks(run.values('EyeR')).length >= 4);
});

test('blinks yield to a drive and to a motion that closes the eyes, and to no other', () => {
  const loop = (motion) => [0, 'motion.play', { motion, loop: true, ...NO_FADE }];
  const drive = [0, 'param.drive', { values: { EyeL: 1 } }];
  const blinks = (steps, settings) => {
    const run = perform(models, [blink({ ...EVERY_SECOND, ...settings }), ...steps], {
      ticks: 300,
    });
    return shutTicks(run.values('EyeR')).length;
  };
  assert.equal(blinks([drive]), 0);
  assert.equal(blinks([loop('Wink')]), 0);
  assert.equal(blinks([loop('Stare')]), 3);
  assert.equal(blinks([drive, loop('Wink')], { yield: false }), 3);
  assert.equal(blinks([drive, [10, 'blink.now']]), 1);
  assert.equal(blinks([drive, [200, 'param.release']]), 1);
});

test('turning blinks off lets the one under way finish', () => {
  const run = perform(models, [blink(EVERY_SECOND), blink({ auto: false }, 63)], { ticks: 300 });
  assertFollows(run.values('EyeL'), (t) => openness(t - 1));
});
