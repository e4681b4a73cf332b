// Layers, overlays and default states, and the mixing of plays in true proportion.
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
  slope,
} from './support/animation.mjs';
import { mix, ramp, seeded, storedUnder } from './support/reference.mjs';

const QUICK = { FadeInTime: 0.25, FadeOutTime: 0.25 };
const models = live2d({
  motions: {
    Idle: [clip(1, { C: flat(1) }, QUICK), clip(1, { C: flat(2) }, QUICK)],
    Ten: clip(1, { A: flat(10), B: flat(10) }, QUICK),
    Twenty: clip(1, { A: flat(20), C: flat(20) }, QUICK),
    Rise: clip(1, { A: slope(10), B: slope(10) }),
    Rest: clip(1, { A: flat(10) }, QUICK),
  },
});
const play = (tick, motion, more) => [tick, 'motion.play', { motion, ...more }];
const loop = (tick, motion, more) => play(tick, motion, { loop: true, ...NO_FADE, ...more });
const layer = (index, settings, tick = 0) => [tick, 'layer.set', { layer: index, ...settings }];

test('higher layers write over lower ones, and only what their clips name', () => {
  const { frames } = perform(models, [loop(0, 'Twenty', { layer: 5 }), loop(1, 'Ten')]);
  assertNear(frames.at(-1).params, { A: 20, B: 10, C: 20 }, 0);
});

test("a layer's weight is a proportion at any rate, as are the weights above it", () => {
  for (const rate of RATES) {
    const steps = [layer(1, { weight: 0.25 }), loop(0, 'Twenty'), loop(0, 'Rise', { layer: 1 })];
    steps.push(loop(0, 'Rest', { layer: 2, weight: 0.5, fade_in: 0.5 }));
    const run = perform(models, steps, { rate, ticks: rate });
    const expected = (t) => mix(mix(20, 10 * t, 0.25), 10, 0.5 * ramp(t, 0.5));
    assertFollows(run.values('A'), expected, { rate });
    assertFollows(run.values('B'), (t) => 2.5 * t, { rate });
  }
});

test('a mask keeps a layer to its ids, until it is cleared', () => {
  for (const weight of [1, 0.5]) {
    const steps = [layer(1, { mask: ['B'], weight }), loop(0, 'Ten', { layer: 1 })];
    const { frames } = perform(models, [...steps, layer(1, { mask: null }, 30)]);
    assertNear(frames[29].params, { A: 0, B: 10 * weight }, 0);
    assertNear(frames[30].params, { A: 10 * weight, B: 10 * weight }, 0);
  }
});

test('a mask changes nothing for the ids that it lets through', () => {
  const steps = [layer(0, { mask: ['A'] }), play(0, 'Rise', { fade_in: 0.2, fade_out: 0 })];
  steps.push(play(20, 'Twenty', { weight: 0.1 }));
  const plays = [
    { start: 0, value: (t) => 10 * t, duration: 1, fadeIn: 0.2, fadeOut: 0 },
    { start: 20, value: () => 20, duration: 1, fadeIn: 0.25, fadeOut: 0.25, weight: 0.1 },
  ];
  assertNear(perform(models, steps, { ticks: 90 }).values('A'), storedUnder(plays, 90, 60));
});

test('an overlay outranks a drive, fades in once, and leaves no trace', () => {
  for (const rate of RATES) {
    const steps = [
      [0, 'param.set', { values: { B: 2 } }],
      [0, 'param.drive', { values: { A: 4 }, fade: 0 }],
      play(0, 'Ten', { overlay: true, loop: true }),
      [2 * rate, 'motion.stop'],
    ];
    const run = perform(models, steps, { rate, ticks: 3 * rate });
    const share = (t) => ramp(t, 0.25) * ramp(2.25 - t, 0.25);
    assertFollows(run.values('A'), (t) => mix(4, 10, share(t)), { rate });
    assertFollows(run.values('B'), (t) => mix(2, 10, share(t)), { rate });
    assert.equal(run.values('B').at(-1), 2);
  }
});

test('what plays beneath an overlay goes on untouched', () => {
  const run = perform(models, [loop(0, 'Rise'), play(0, 'Rest', { overlay: true })], { ticks: 90 });
  assertNear(run.ends, [{ motion: 'Rest/0' }]);
  assertNear(run.frames[75].params, { A: 2.5, B: 2.5 });
});

test('a cross-fade goes straight from one clip to the other on what both name', () => {
  for (const rate of RATES) {
    const steps = [loop(0, 'Ten', { overlay: true, fade_out: 0.25 })];
    steps.push(loop(rate / 2, 'Twenty', { overlay: true, fade_in: 1 }));
    const run = perform(models, steps, { rate, ticks: 2 * rate });
    assertFollows(run.values('A'), (t) => mix(10, 20, ramp(t - 0.5, 1)), { rate });
    assertFollows(run.values('B'), (t) => 10 * ramp(0.75 - t, 0.25), { rate });
    assertFollows(run.values('C'), (t) => 20 * ramp(t - 0.5, 1), { rate });
    assertNear(run.ends, [{ event: 'motion.interrupted', time: 0.75 }]);
  }
});

test('no run of cross-fades dips toward the rest pose, whatever their lengths', () => {
  const random = seeded(3);
  const fade = () => (random() < 0.2 ? 0 : random(0, 1));
  const steps = [loop(0, 'Ten', { overlay: true })];
  for (let tick = 0; tick < 1500; tick += Math.floor(random(0, 30)))
    steps.push(loop(tick, 'Rest', { overlay: true, fade_in: fade(), fade_out: fade() }));
  const run = perform(models, steps, { ticks: 1600 });
  assertFollows(run.values('A'), () => 10);
  assert.equal(new Set(run.ends.map((end) => end.play)).size, steps.length - 1);
  assert.equal(run.ends.length, steps.length - 1);
});

test('an avatar idles again after every kind of ending, with one end for each request', () => {
  const steps = [
    play(10, 'Ten', { priority: 'normal' }),
    play(100, 'Ten'),
    play(110, 'Twenty', { end: 'linger' }),
    play(220, 'Ten', { end: 'hold' }),
    [300, 'motion.stop'],
  ];
  const gets = [5, 90, 210, 290, 330].map((tick) => [tick, 'avatar.get']);
  const script = [...steps, ...gets].sort(([a], [b]) => a - b);
  const run = perform(models, script, { ticks: 600, spawn: { idle: true } });
  const idling = { default_state: true, playing: [{ idle: true }] };
  assertNear(
    run.results.filter(({ layers }) => layers).map(({ layers }) => layers[0]),
    [idling, idling, idling, { default_state: false }, idling],
  );
  assert.deepEqual(
    run.ends.filter(({ idle }) => !idle).map(({ event }) => event.split('.')[1]),
    ['finished', 'interrupted', 'finished', 'interrupted'],
  );
  const started = run.named(/started/);
  assert.deepEqual(
    run.ends.map((end) => end.play).sort((a, b) => a - b),
    started.slice(0, -1).map((start) => start.play),
  );
  assert.ok(started.at(-1).idle && started.at(-1).tick > 530);
});

test("a mixed layer's default state takes over with no dip, after a finish or a stop", () => {
  for (const rate of RATES) {
    for (const [fade_out, end] of [
      [0.25, 'fade'],
      [0.13, 'linger'],
      [0, 'fade'],
    ]) {
      const steps = [layer(1, { weight: 0.5, idle: 'Rest' })];
      steps.push(play(rate / 2, 'Twenty', { layer: 1, fade_out, end }));
      steps.push(play(2.5 * rate, 'Ten', { layer: 1, loop: true }), [3 * rate, 'motion.stop']);
      const run = perform(models, steps, { rate, ticks: 4 * rate });
      const time = end === 'linger' ? 1.5 + fade_out : 1.5;
      const share = (t) => ramp(t - 0.5, 0.25) - ramp(t - (time - fade_out), 0.25);
      assertFollows(run.values('A'), (t) => 5 * ramp(t, 0.25) + 5 * share(t), { rate });
      assertNear(
        run.ends.filter(({ idle }) => !idle),
        [{ event: 'motion.finished', time }, { event: 'motion.interrupted' }],
      );
    }
  }
});

test('a clip shorter than its fades goes back to the default state with no dip', () => {
  for (const rate of RATES) {
    for (const more of [{ fade_out: 0.8 }, { fade_in: 2, fade_out: 3 }, { speed: 4 }]) {
      const steps = [layer(1, { weight: 0.5, idle: 'Rest' })];
      steps.push(play(rate, 'Ten', { layer: 1, ...more }));
      const values = perform(models, steps, { rate, ticks: 4 * rate }).values('A');
      assertFollows(values.slice(rate), () => 5, { rate });
    }
  }
});

test('a default state that is changed or cleared fades out', () => {
  const steps = [layer(0, { idle: 'Ten' }, 20), layer(0, { idle: null }, 100), [150, 'avatar.get']];
  const run = perform(models, steps, { ticks: 151, spawn: { idle: true } });
  assertNear(run.named(/started/), [{ tick: 0 }, { tick: 20, motion: 'Ten/0' }]);
  assertNear(run.results[2].layers[0], { idle: null, playing: [] });
});

test('a layer takes 64 plays at once, and removing the avatar ends each of them', () => {
  const steps = Array.from({ length: 64 }, () => play(0, 'Rise'));
  const run = perform(models, [...steps, [5, 'avatar.remove']]);
  assertNear(
    run.ends,
    run.results.slice(0, 64).map(({ play }) => ({ play, tick: 5 })),
  );
  assert.equal(run.events.at(-1).event, 'avatar.removed');
});

test('the events of one tick come in order of time, across layers and kinds', () => {
  const marked = (time) => clip(0.9, { A: flat(1) }, { markers: [[time, 'mark']] });
  const grip = clip(0.5, { 'Model:Grip': slope(1, 0.5) });
  const folder = live2d({ motions: { Late: marked(0.7), Early: marked(0.1), Grip: grip } });
  const steps = [loop(0, 'Late'), loop(0, 'Early', { layer: 1 })];
  steps.push(play(0, 'Grip', { layer: 2 }), [0, 'channel.watch', { channel: 'Grip' }]);
  const { events } = perform(folder, steps, { rate: 1, ticks: 2 });
  const times = events.filter(({ tick }) => tick === 1).map(({ time }) => time);
  assertNear(times, [0.1, 0.25, 0.5, 0.7, 0.9, 0.9, 1]);
});

test('explain names a motion or a pin that holds a value steady', () => {
  const explain = (tick, param) => [tick, 'avatar.explain', { param }];
  const steps = [loop(0, 'Rest'), [0, 'param.drive', { values: { B: 0 }, pin: true }]];
  steps.push(explain(30, 'A'), explain(31, 'B'), explain(32, 'C'));
  const writers = perform(models, steps).results.map(({ writer }) => writer);
  assert.deepEqual(writers.slice(2), ['motions', 'pins', 'store']);
});

test('a release takes the values that were driven, or a list of their ids', () => {
  const steps = [[0, 'param.drive', { values: { A: 1, B: 2, C: 3 }, fade: 0 }]];
  steps.push([1, 'param.release', { values: { A: 1 } }], [1, 'param.release', { values: ['B'] }]);
  assertNear(perform(models, steps).frames.at(-1).params, { A: 0, B: 0, C: 3 }, 0);
});
