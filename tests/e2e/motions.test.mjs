// Curves, fades and the life of a play, on a Live2D model.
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
import { clamp, curveAt, mix, ramp, seeded, storedUnder } from './support/reference.mjs';
import { command, simulate } from './support/simulate.mjs';

const EVERY_KIND = [0.1, 1, 0, 0.5, 5, 1, 0.6, 9, 0.9, -9, 1, 2, 2, 1.25, 7, 3, 1.5, -3, 0, 1.8, 4];
// Free Béziers are followed to two millionths of the parameter's range.
const tolerance = 2e-6 * 200;
const MARKERS = [
  [0, 'first'],
  [0.33, 'middle'],
  [1, 'last'],
];

const models = live2d({
  motions: {
    Rise: clip(1, { A: slope(10) }),
    Down: clip(2, { A: slope(-20, 2) }),
    Arm: clip(1, { A: flat(1) }, { Fps: 30, FadeInTime: 0.5, FadeOutTime: 0.5 }),
    Own: clip(2, {
      A: { Segments: slope(8, 2), FadeInTime: 1.5, FadeOutTime: -1 },
      B: slope(8, 2),
    }),
    Meta: clip(2, { A: flat(1) }, { FadeInTime: 0.3, FadeOutTime: -1 }),
    Entry: { ...clip(2, {}, { FadeInTime: 0.3, FadeOutTime: 0.4 }), entry: { FadeInTime: 0.2 } },
    Marked: clip(1, { A: slope(10) }, { markers: MARKERS }),
    Miscounted: clip(1, { A: slope(10) }, { CurveCount: 1, TotalPointCount: 0 }),
    Pick: [1, 2, 3].map((n) => clip(1, { A: flat(n) })),
  },
});
const play = (tick, motion, more) => [tick, 'motion.play', { motion, ...more }];
const sharp = (tick, motion, more) => play(tick, motion, { ...NO_FADE, ...more });
const define = (name, motion, tick = 0) => [tick, 'motion.define', { name, motion }];
const playing = (result) => result.layers[0].playing;
const rise = { value: (t) => 10 * Math.min(t, 1), duration: 1 };

for (const restricted of [true, false]) {
  test(`every kind of segment, with ${restricted ? 'restricted' : 'free'} Béziers`, () => {
    const motion = clip(2, { A: EVERY_KIND, B: [0.5, 3] }, { AreBeziersRestricted: restricted });
    for (const overlay of [false, true]) {
      const run = perform(models, [define('x', motion), sharp(0, 'x', { overlay })], {
        ticks: 121,
      });
      assertFollows(run.values('A'), (t) => curveAt(EVERY_KIND, t, { restricted }), { tolerance });
      assertFollows(run.values('B'), () => 3);
    }
  });
}

test('free Béziers follow their roots, wherever in the segment their handles lie', () => {
  const random = seeded(7);
  const extremes = [0, 1, 1 / 3, 2 / 3, 0.001, 0.999];
  const handles = extremes.flatMap((a) => extremes.map((b) => [a, b]));
  for (let i = 0; i < 24; i++) handles.push([random(), random()]);
  const curves = [0, 1, 2].map((third) => {
    const segments = [0, 0];
    handles.slice(20 * third, 20 * third + 20).forEach(([a, b], i) => {
      const [start, end] = [i * 0.503, (i + 1) * 0.503];
      const value = () => random(-30, 30);
      segments.push(1, mix(start, end, a), value(), mix(start, end, b), value(), end, value());
    });
    return segments;
  });
  const motion = clip(10.06, { A: curves[0], B: curves[1], C: curves[2] });
  const run = perform(models, [define('x', motion), sharp(0, 'x')], { rate: 144, ticks: 1440 });
  for (const [i, id] of ['A', 'B', 'C'].entries())
    assertFollows(run.values(id), (t) => curveAt(curves[i], t), { rate: 144, tolerance });
});

test('a handle outside its segment gives finite values between the keys and handles', () => {
  const motion = clip(1, { A: [0, 0, 1, 2, 3, -1, 6, 1, 9], B: [0, 0, 1, -1, 3, 2, 6, 1, 9] });
  const run = perform(models, [define('x', motion), sharp(0, 'x')], { ticks: 61 });
  for (const values of [run.values('A'), run.values('B')]) {
    assert.ok(values.every((value, n) => value >= (values[n - 1] ?? 0) && value <= 9));
    assert.equal(values.at(-1), 9);
  }
});

test('a loop lasts one frame longer than its clip, and closes the gap to its first key', () => {
  const curves = { A: EVERY_KIND, B: [0, 1, 2, 1, 5], C: [0, 1, 3, 1, 5] };
  const steps = [define('x', clip(2, curves, { Fps: 8 })), sharp(0, 'x', { loop: true })];
  const run = perform(models, steps, { rate: 64, ticks: 300 });
  for (const [id, segments] of Object.entries(curves))
    assertFollows(run.values(id), (t) => curveAt(segments, t % 2.125, { lap: 2.125 }), {
      rate: 64,
      tolerance,
    });
  assertNear(run.named(/looped/), [{ time: 2.125 }, { time: 4.25 }], 1e-9);
});

test('fades and weights mix into the store, which keeps the pose that they leave', () => {
  for (const rate of RATES) {
    const steps = [play(2, 'Rise', { weight: 0.4, fade_in: 0.3, fade_out: 0.5 })];
    const plays = [{ ...rise, start: 2, weight: 0.4, fadeIn: 0.3, fadeOut: 0.5 }];
    const values = perform(models, steps, { rate, ticks: 2 * rate }).values('A');
    assertNear(values, storedUnder(plays, 2 * rate, rate));
  }
});

test('any number of plays cross-fade, a clip even with itself', () => {
  const starts = [0, 10, 10, 25, 26, 50, 90];
  const steps = starts.map((tick, i) =>
    play(tick, i % 3 ? 'Rise' : 'Down', { fade_in: 0.4, fade_out: i / 10, loop: i % 2 === 1 }),
  );
  const plays = starts.map((start, i) => {
    const motion = i % 3 ? rise : { value: (t) => -10 * t, duration: 2 };
    return { ...motion, start, fadeIn: 0.4, fadeOut: i / 10, lap: i % 2 ? motion.duration : 0 };
  });
  const run = perform(models, steps, { ticks: 240 });
  assertNear(run.values('A'), storedUnder(plays, 240, 60));
  assert.deepEqual(
    run.ends.map(({ play, event }) => [play, event]).sort(),
    run.results.map(({ play }, i) => [play, i < 6 ? 'motion.interrupted' : 'motion.finished']),
  );
});

test("a curve's own fade replaces the play's, unless it is negative", () => {
  const run = perform(models, [play(0, 'Own', { fade_in: 0.1, fade_out: 0.7 })], { ticks: 130 });
  const own = { start: 0, value: (t) => 4 * t, duration: 2, fadeIn: 0.1, fadeOut: 0.7 };
  assertNear(run.values('A'), storedUnder([{ ...own, ownIn: 1.5 }], 130, 60));
  assertNear(run.values('B'), storedUnder([own], 130, 60));
});

test('a fade comes from the command, the model3 entry, the clip, or is one second', () => {
  const steps = [play(0, 'Entry', { fade_in: 0.1 }), play(0, 'Entry'), play(0, 'Meta')];
  assertNear(playing(perform(models, [...steps, [1, 'avatar.get']]).results[3]), [
    { fade_in: 0.1, fade_out: 0.4 },
    { fade_in: 0.2, fade_out: 0.4 },
    { fade_in: 0.3, fade_out: 1 },
  ]);
});

test('a loop that holds an arm up keeps it there across every seam', () => {
  const run = perform(models, [play(0, 'Arm', { loop: true })], { ticks: 400 });
  assertFollows(run.values('A').slice(30), () => 1, { tolerance: 0 });
  assert.equal(run.named(/looped/).length, 6);
});

test('a motion whose counts are wrong plays by its curves', () => {
  assertFollows(perform(models, [sharp(0, 'Miscounted')]).values('A'), (t) => 10 * t);
});

test('a play starts only above the priority of its layer, which ends with its last play', () => {
  const at = (tick, priority, layer = 0) => sharp(tick, 'Rise', { priority, layer });
  const steps = [at(0, 'idle'), at(1, 'idle'), at(2, 'normal'), at(3, 'normal'), at(3, 'idle', 1)];
  steps.push(at(4, 'force'), at(5, 'force'), at(65, 'normal'), at(66, 'idle'));
  const run = perform(models, steps, { ticks: 130 });
  const started = [true, false, true, false, true, true, true, false, true];
  assertNear(
    run.results,
    started.map((is) => (is ? { started: is } : { started: is, play: null })),
  );
  assert.equal(run.named(/started/).length, 6);
  assert.equal(run.ends.length, 6);
});

test('markers fire once a lap at their exact times, at any rate and speed', () => {
  for (const [rate, speed] of [
    [24, 1],
    [60, 1],
    [144, 0.7],
    [1, 5],
  ]) {
    const ticks = Math.ceil((3.1 * rate) / speed);
    const run = perform(models, [sharp(0, 'Marked', { loop: true, speed })], {
      rate,
      ticks: ticks + 1,
    });
    const expected = [0, 1, 2].flatMap((lap) => [
      ...MARKERS.map(([time, value]) => ({ value, time: (lap + time) / speed })),
      { event: 'motion.looped', time: (lap + 1) / speed },
    ]);
    assertNear(run.named(/event|looped/).slice(0, 12), expected, 1e-6);
  }
});

test('a play that does not loop fires its last marker before it finishes', () => {
  const { events } = perform(models, [play(6, 'Marked')], { ticks: 90 });
  assertNear(events.slice(1), [
    { event: 'motion.started', tick: 6, time: 0.1, motion: 'Marked/0' },
    ...MARKERS.map(([time, value]) => ({ value, time: 0.1 + time })),
    { event: 'motion.finished', tick: 66, time: 1.1 },
  ]);
});

test('speed scales clip time and moves the end; at 0 a play waits', () => {
  const speed = (tick, value) => [tick, 'motion.speed', { speed: value }];
  const steps = [sharp(0, 'Rise', { speed: 0.5 }), speed(30, 0), speed(200, 3)];
  const run = perform(models, steps, { ticks: 230 });
  const time = (n) => Math.min(n, 30) / 120 + Math.max(0, n - 200) / 20;
  assertFollows(run.values('A'), (_, n) => rise.value(time(n)));
  assertNear(run.ends, [{ event: 'motion.finished', time: 215 / 60 }]);
  assertRefused(models, [play(0, 'Rise', { speed: -1 })], /speed/);
});

test('fades run on world time, whatever the speed', () => {
  const steps = [play(0, 'Arm', { speed: 0.5, overlay: true })];
  const values = perform(models, steps, { ticks: 130 }).values('A');
  assertFollows(values, (t) => ramp(t, 0.5) * ramp(2 - t, 0.5));
});

test('a seek moves the play and its end, and skips the markers between', () => {
  const seek = (tick, time) => [tick, 'motion.seek', { time }];
  const run = perform(models, [sharp(0, 'Marked'), seek(6, 0.5), seek(12, 0.25)], { ticks: 70 });
  const time = (t, n) => (n < 6 ? t : n < 12 ? t + 0.4 : t + 0.05);
  assertFollows(run.values('A'), (t, n) => rise.value(time(t, n)));
  assertNear(run.named(/event|finished/), [
    { time: 0 },
    { time: 0.28 },
    { time: 0.95 },
    { time: 0.95 },
  ]);
});

test('a looping play can be sought laps ahead and behind', () => {
  const steps = [sharp(0, 'Rise', { loop: true })];
  steps.push([1, 'motion.seek', { time: 1e6 + 0.25 }], [2, 'motion.seek', { time: -2.25 }]);
  assertNear(perform(models, steps, { ticks: 4 }).values('A'), [0, 2.5, 7.5, 7.5 + 1 / 6]);
});

test('a clip fades inside its length, lingers after it, or holds', () => {
  const ENDS = { fade: 1, linger: 1.5, hold: Infinity };
  for (const [end, time] of Object.entries(ENDS)) {
    const steps = [play(0, 'Rise', { end, overlay: true, fade_in: 0, fade_out: 0.5 })];
    const run = perform(models, steps, { ticks: 150 });
    assertFollows(run.values('A'), (t) => rise.value(t) * ramp(time - t, 0.5));
    assertNear(run.ends, end === 'hold' ? [] : [{ event: 'motion.finished', time }]);
  }
});

test('a lingering play keeps its end through a change of speed, until it is sought back', () => {
  const steps = [
    play(0, 'Rise', { end: 'linger', fade_out: 0.5 }),
    [70, 'motion.speed', { speed: 2 }],
  ];
  const ends = (more) => perform(models, [...steps, ...more], { ticks: 150 }).ends;
  assertNear(ends([]), [{ event: 'motion.finished', time: 1.5 }]);
  assertNear(ends([[75, 'motion.seek', { time: 0 }]]), [{ event: 'motion.finished', time: 2.25 }]);
});

test('a clip of no length and a held one stay until they are stopped', () => {
  const steps = [define('still', clip(0, { B: [0, 4] })), sharp(0, 'still', { layer: 1 })];
  steps.push(sharp(0, 'Rise', { end: 'hold' }), [100, 'param.set', { values: { A: 0, B: 0 } }]);
  const run = perform(models, [...steps, [120, 'motion.stop']], { ticks: 130 });
  assertNear(run.frames[100].params, { A: 10, B: 4 });
  assertNear(run.ends, Array(2).fill({ event: 'motion.interrupted', time: 2 }));
});

test('a stop fades from where the play stands, and a second stop ends it no second time', () => {
  const stop = (tick, fade_out) => [tick, 'motion.stop', { fade_out }];
  const steps = [
    sharp(0, 'Arm', { loop: true, overlay: true }),
    stop(30, 1),
    stop(60, 0.25),
    stop(65, 9),
  ];
  const run = perform(models, steps, { ticks: 120 });
  assertFollows(run.values('A'), (t) => (t < 1 ? ramp(1.5 - t, 1) : 0.5 * ramp(1.25 - t, 0.25)));
  assertNear(run.ends, [{ event: 'motion.interrupted', time: 1.25 }]);
});

test('a stop that comes while a play lingers fades it from there', () => {
  const steps = [play(0, 'Arm', { end: 'linger', overlay: true, fade_in: 0, fade_out: 1 })];
  const run = perform(models, [...steps, [90, 'motion.stop', { fade_out: 0.25 }]], { ticks: 130 });
  assertFollows(run.values('A'), (t) => (t < 1.5 ? ramp(2 - t, 1) : 0.5 * ramp(1.75 - t, 0.25)));
});

test('the playing list gives each play its times, and says when a transition is over', () => {
  const steps = [play(0, 'Rise', { loop: true, fade_out: 0.25 })];
  steps.push(play(30, 'Down', { speed: 2, weight: 0.5, fade_in: 0.5, fade_out: 0.1 }));
  const gets = [40, 70, 100].map((tick) => [tick, 'avatar.get']);
  const { results } = perform(models, [...steps, ...gets], { ticks: 101 });
  const down = {
    motion: 'Down/0',
    start: 0.5,
    end: 1.5,
    fade_in_start: 0.5,
    speed: 2,
    weight: 0.5,
  };
  const leaving = { play: results[0].play, start: 0, end: 0.75 };
  assertNear(
    results.slice(2).map(({ layers }) => layers[0]),
    [
      { playing: [leaving, down], default_state: false, transition_finished: false },
      { playing: [down], default_state: false, transition_finished: true },
      { playing: [], default_state: true, transition_finished: true },
    ],
  );
});

test('a pick from a group depends on the seed alone, and reaches every entry', () => {
  const steps = Array.from({ length: 30 }, (_, tick) => sharp(tick, 'Pick'));
  const picks = (seed) => perform(models, steps, { spawn: { seed } }).results.map((r) => r.motion);
  assert.deepEqual(picks(1), picks(1));
  assert.notDeepEqual(picks(1), picks(2));
  assert.deepEqual([...new Set(picks(1))].sort(), ['Pick/0', 'Pick/1', 'Pick/2']);
});

test('Model curves scale the eyes, add to the lips and set the opacity, which stays', () => {
  const motion = clip(1, {
    EyeL: flat(0.8),
    Mouth: flat(0.25),
    'Model:EyeBlink': slope(1),
    'Model:LipSync': slope(1),
    'Model:Opacity': slope(0.5),
  });
  for (const overlay of [false, true]) {
    const run = perform(models, [define('x', motion), sharp(0, 'x', { overlay })], { ticks: 70 });
    assertFollows(run.frames.slice(0, 61), (t) => ({
      params: { EyeL: 0.8 * t, EyeR: t, Mouth: clamp(0.25 + t, 0, 1) },
      opacity: t / 2,
    }));
    assert.equal(run.frames.at(-1).opacity, overlay ? 1 : 0.5);
  }
});

test('a definition counts unknown ids as unbound, and a new one leaves old plays alone', () => {
  const steps = [define('x', clip(1, { A: flat(1), Tail: flat(1) })), sharp(0, 'x')];
  steps.push(define('x', clip(1, { A: flat(2) }), 10), sharp(20, 'x'));
  const run = perform(models, steps);
  assert.deepEqual(run.results[0].unbound, ['Tail']);
  assertFollows(run.values('A'), (_, n) => (n < 20 ? 1 : 2));
});

test('a motion looks the same at 20 Hz as at 60 Hz', () => {
  const steps = [define('x', clip(2, { A: EVERY_KIND })), sharp(0, 'x', { loop: true })];
  const [slow, quick] = [20, 60].map((rate) =>
    perform(models, steps, { rate, ticks: 5 * rate }).values('A'),
  );
  assertNear(
    slow,
    quick.filter((_, tick) => tick % 3 === 0),
    0,
  );
});

test('curves for one unknown id make one warning, however many files hold them', () => {
  const borrowed = clip(1, { Tail: flat(1), 'PartOpacity:Hat': flat(1) });
  const folder = live2d({ motions: { Lent: [borrowed, borrowed, clip(1, { Tail: flat(0) })] } });
  const script = [command(0, 'model.describe', { model: 'm' })];
  assert.deepEqual(simulate(script, { models: folder, ticks: 1 }).replies[0].result.warnings, [
    'Lent-0.motion3.json: skipped the curve for unknown parameter "Tail" (3 times)',
    'Lent-0.motion3.json: skipped the curve for unknown part "Hat" (2 times)',
  ]);
});

test('a scheduled play that is stopped never starts, and ends once', () => {
  const folder = live2d({ motions: { One: clip(1, { A: flat(1) }) } });
  const spawn = (avatar) => command(0, 'avatar.spawn', { avatar, model: 'm' });
  const later = (at) => command(0, 'motion.play', { avatar: 'a', motion: 'One', layer: 2 }, { at });
  const script = [spawn('a'), spawn('b'), ...[30, 10, 20, 40].map(later)];
  const ids = simulate(script, { models: folder }).replies.map(({ result }) => result.play);
  const stop = (avatar, id) => command(5, 'motion.stop', { avatar, play: id });
  script.push(stop('b', ids[4]), stop('a', ids[3]), stop('a', ids[3]));
  const { replies, events } = simulate(script, { models: folder });
  assertNear(
    replies.slice(-3).map(({ result }) => result.count),
    [0, 1, 0],
  );
  assertNear(
    events.filter((event) => event.play === ids[3]),
    [{ event: 'motion.interrupted', tick: 5, motion: 'One', layer: 2 }],
  );
  assertNear(
    events.filter(({ event }) => event === 'motion.started').map(({ tick }) => tick),
    [20, 30, 40],
  );
});
