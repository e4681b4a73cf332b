// The one cross-faded mood, and the expressions that are stacked on it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertFollows,
  assertNear,
  expression,
  live2d,
  perform,
  RATES,
} from './support/animation.mjs';
import { mix, ramp } from './support/reference.mjs';

const models = live2d({
  expressions: {
    angry: expression({ A: ['Add', 4], B: ['Multiply', 3], C: ['Overwrite', -10] }, 0.5, 0.25),
    sad: expression({ A: ['Multiply', 0.5], C: ['Add', 500] }, 1),
    neutral: expression({}),
    hoodie: expression({ Mouth: ['Add', 1] }),
    cap: expression({ A: ['Add', 1] }),
    crown: expression({ B: ['Add', 1] }),
  },
});
const tens = [0, 'param.set', { values: { A: 10, B: 10, C: 10 } }];
const wear = (tick, verb, name, more) => [
  tick,
  `expression.${verb}`,
  { expression: name, ...more },
];
const paramsOf = (steps, options) => perform(models, steps, options).frames.map((f) => f.params);
const angryBy = (w) => ({ A: 10 + 4 * w, B: 10 * mix(1, 3, w), C: mix(10, -10, w) });

test('a mood fades in, and cross-fades part by part to the next, at any rate', () => {
  for (const rate of RATES) {
    const steps = [tens, wear(0, 'set', 'angry'), wear(rate, 'set', 'sad')];
    const expected = (t) => {
      const w = ramp(t - 1, 1);
      if (t < 1) return angryBy(ramp(t, 0.5));
      const C = Math.min(100, mix(-10, 10, w) + 500 * w);
      return { A: (10 + mix(4, 0, w)) * mix(1, 0.5, w), B: 10 * mix(3, 1, w), C };
    };
    assertFollows(paramsOf(steps, { rate, ticks: 3 * rate }), expected, { rate });
  }
});

test('a mood is fitted to the range before it is faded', () => {
  const values = perform(models, [wear(0, 'set', 'sad')]).values('C');
  assertFollows(values, (t) => 100 * ramp(t, 1));
});

test('a mood goes when an empty one is set, when it is cleared, or when its time is up', () => {
  const angry = (more) => wear(0, 'set', 'angry', more);
  const WAYS = [
    [0.5, angry(), wear(60, 'set', 'neutral')],
    [0.25, angry(), [60, 'expression.clear']],
    [0.1, angry(), wear(60, 'remove', 'angry', { fade: 0.1 })],
    [0.25, angry({ duration: 1 })],
  ];
  for (const [fade, ...steps] of WAYS) {
    const params = paramsOf([tens, ...steps], { ticks: 100 });
    assertFollows(params, (t) => angryBy(ramp(t, 0.5) - ramp(t - 1, fade)));
  }
});

test('a mood set on every tick stays in range, and ends as the last one', () => {
  const steps = Array.from({ length: 100 }, (_, n) => wear(n, 'set', n % 2 ? 'angry' : 'sad'));
  const params = paramsOf([tens, ...steps], { ticks: 140 });
  assert.ok(params.every(({ A }) => A >= 5 && A <= 14));
  assertNear(params.at(-1), angryBy(1), 0);
});

test('an added expression shows by its weight, and leaves when its time is up', () => {
  const params = paramsOf([tens, wear(0, 'add', 'angry', { weight: 0.5, duration: 1 })], {
    ticks: 90,
  });
  assertFollows(params, (t) => angryBy(0.5 * ramp(t, 0.5) * ramp(1.25 - t, 0.25)));
});

test('a hoodie never flickers while other expressions come and go', () => {
  const steps = [wear(0, 'add', 'hoodie', { fade: 0 }), wear(5, 'add', 'angry')];
  steps.push(wear(20, 'remove', 'angry'), wear(25, 'set', 'sad'), wear(30, 'set', 'neutral'));
  assertFollows(perform(models, steps, { ticks: 90 }).values('Mouth'), () => 1, { tolerance: 0 });
});

test('adding twice is adding once, one removal ends it, and the state can be read', () => {
  const steps = [wear(0, 'add', 'cap'), wear(10, 'add', 'cap'), [50, 'avatar.get']];
  const run = perform(models, [...steps, wear(60, 'remove', 'cap'), [61, 'avatar.get']], {
    ticks: 100,
  });
  assertFollows(run.values('A'), (t) => ramp(t, 0.5) * ramp(1.5 - t, 0.5));
  assert.deepEqual([run.results[2].expressions, run.results[4].expressions], [['cap'], []]);
});

test('a toggle says its new state, and turns back from where its fade stands', () => {
  const run = perform(
    models,
    [0, 45, 60].map((tick) => wear(tick, 'toggle', 'cap')),
    { ticks: 100 },
  );
  assertNear(run.results, [{ on: true }, { on: false }, { on: true }]);
  const expected = (t) =>
    t < 1 ? ramp(t, 0.5) * ramp(1.25 - t, 0.5) : mix(0.5, 1, ramp(t - 1, 0.5));
  assertFollows(run.values('A'), expected);
});

test('an expression replaces only others of its group, and a group can be cleared', () => {
  const hat = { group: 'hat', fade: 0 };
  const steps = [wear(0, 'add', 'hoodie', { fade: 0 }), wear(0, 'add', 'cap', hat)];
  steps.push(wear(1, 'add', 'crown', hat), [2, 'expression.clear', hat]);
  assertNear(paramsOf(steps, { ticks: 3 }), [
    { Mouth: 1, A: 1, B: 0 },
    { Mouth: 1, A: 0, B: 1 },
    { Mouth: 1, A: 0, B: 0 },
  ]);
});

test('added expressions follow the mood, in the order in which they were added', () => {
  const valueAfter = (...steps) => paramsOf([tens, ...steps], { ticks: 61 })[60].A;
  assert.equal(valueAfter(wear(0, 'add', 'cap'), wear(0, 'add', 'sad')), 5.5);
  assert.equal(valueAfter(wear(0, 'add', 'cap'), wear(0, 'set', 'sad')), 6);
});
