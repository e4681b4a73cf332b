// User channels: their values, and the exact times at which they cross a threshold.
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
  slope,
} from './support/animation.mjs';
import { tempFolder } from './support/files.mjs';
import { Gltf, turn } from './support/gltf.mjs';
import { bisect, curveAt } from './support/reference.mjs';

// A line, a Bézier that crosses three times, a step, an inverse step, and a line to close the loop.
const EVERY_KIND = [
  0, 0, 0, 0.3, 1, 1, 0.35, -3, 0.8, 4, 0.9, 0, 2, 1.21, 1, 0, 1.3, 1, 3, 1.4, 0.1, 0, 1.7, 0.9,
];
const PULSE = [0, 0, 2, 0.25, 1, 2, 0.75, 0];

const models = live2d({
  motions: {
    Free: clip(2, { 'Model:c': EVERY_KIND }),
    Restricted: clip(2, { 'Model:c': EVERY_KIND }, { AreBeziersRestricted: true }),
    Pulse: clip(1, { 'Model:c': PULSE }),
    On: clip(1, { 'Model:c': flat(1) }),
    Off: clip(1, { 'Model:c': flat(0) }),
    Silent: clip(1, { A: slope(1) }),
  },
});
const watch = (tick = 0, more = {}) => [tick, 'channel.watch', { channel: 'c', ...more }];
const loop = (tick, motion, more) => [tick, 'motion.play', { motion, loop: true, ...more }];
const seek = (tick, time) => [tick, 'motion.seek', { time }];
const edge = (rising, more) => ({ event: rising ? 'channel.rise' : 'channel.fall', ...more });
const edgesOf = (steps, options) => perform(models, steps, options).edges;

/** Finds by search the edges of two laps of the curve above. */
function crossings(restricted) {
  const isOn = (t) => curveAt(EVERY_KIND, t % 2, { restricted, lap: 2 }) > 0.5;
  const found = [];
  for (let t = 0; t < 4; t += 0.001) {
    const rising = !isOn(t);
    if (isOn(t + 0.001) === rising)
      found.push([rising, bisect((x) => isOn(x) === rising, t, t + 0.001)]);
  }
  assert.equal(found.length, 16);
  return found;
}

for (const motion of ['Free', 'Restricted']) {
  const restricted = motion === 'Restricted';

  test(`edges have exact times on every kind of segment, at any rate and speed (${motion})`, () => {
    for (const [rate, speed] of [
      [24, 1],
      [60, 0.5],
      [144, 1],
      [1, 4],
    ]) {
      const run = perform(models, [watch(), loop(0, motion, { speed })], {
        rate,
        ticks: (4 * rate) / speed + 1,
      });
      const expected = crossings(restricted).map(([rising, t]) =>
        edge(rising, { clip_time: t, time: t / speed }),
      );
      assertNear(run.edges, expected, 1e-6);
      assert.ok(
        run.edges.every(
          ({ tick, time }) => time <= tick / rate + 1e-9 && time >= (tick - 1) / rate - 1e-9,
        ),
      );
      const valueAt = (t) => curveAt(EVERY_KIND, (t * speed) % 2, { restricted, lap: 2 });
      assertFollows(run.frames, (t) => ({ channels: { c: valueAt(t) } }), { rate });
    }
  });

  test(`a seek reports every edge on its way, and backward in reverse (${motion})`, () => {
    const edges = edgesOf([watch(), loop(0, motion, { speed: 0 }), seek(1, 4), seek(2, 0)]);
    const all = crossings(restricted);
    const forward = all.map(([rising, t]) => edge(rising, { clip_time: t, tick: 1 }));
    const backward = all.map(([rising, t]) => edge(!rising, { clip_time: t, tick: 2 })).reverse();
    assertNear(edges, [...forward, ...backward], 1e-6);
  });
}

test('an edge that falls exactly on a tick is reported once', () => {
  const edges = edgesOf([watch(), loop(0, 'Pulse')], { rate: 4, ticks: 41 });
  assertNear(
    edges,
    Array.from({ length: 20 }, (_, i) => edge(i % 2 === 0, { time: 0.25 + i / 2 })),
    1e-9,
  );
});

test('a channel is on only above its threshold, and is silent when it is not watched', () => {
  assert.deepEqual(edgesOf([watch(0, { threshold: 1 }), loop(0, 'Pulse')]), []);
  const steps = [loop(0, 'Pulse'), watch(30), [70, 'channel.unwatch', { channel: 'c' }]];
  assertNear(edgesOf(steps, { ticks: 200 }), [edge(false, { time: 0.75 })]);
});

test('the newest play that names a channel owns it, and a hand-over makes one edge at most', () => {
  const steps = ['On', 'On', 'Silent', 'Off', 'Off', 'On'].map((motion, i) => loop(10 * i, motion));
  const run = perform(models, [watch(), ...steps], { ticks: 200 });
  assertNear(run.edges, [
    edge(true, { tick: 0 }),
    edge(false, { tick: 30, time: 0.5 }),
    edge(true, { tick: 50 }),
  ]);
  assertFollows(run.frames, (_, n) => ({ channels: { c: n >= 30 && n < 50 ? 0 : 1 } }));
});

test('the old owner speaks until the hand-over, and again when the new one has ended', () => {
  const steps = [
    watch(),
    loop(0, 'Pulse'),
    [3, 'motion.play', { motion: 'Off', layer: 1, speed: 1, ...NO_FADE }],
  ];
  const edges = edgesOf(steps, { rate: 10, ticks: 20 });
  assertNear(edges, [
    edge(true, { time: 0.25, motion: 'Pulse/0' }),
    edge(false, { time: 0.3, motion: 'Off/0' }),
    edge(true, { time: 1.3, motion: 'Pulse/0' }),
    edge(false, { time: 1.75 }),
  ]);
});

test('a seek that would report too many edges is refused, and one with none goes any distance', () => {
  const start = (motion) => [watch(), loop(0, motion, { speed: 0 })];
  assert.equal(edgesOf([...start('Pulse'), seek(1, 5000)], { ticks: 2 }).length, 10000);
  assertRefused(models, [...start('Pulse'), seek(1, 5000.5)], /10001 edges.*limit is 10000/);
  assertRefused(models, [...start('Pulse'), seek(1, -1e9)], /limit is 10000/);
  assert.deepEqual(edgesOf([...start('Off'), seek(1, 1e9)]), []);
});

const define = (tick, ...keys) => [
  tick,
  'channel.define',
  {
    channel: 'd',
    motion: 'Silent',
    keys: keys.map(([time, value, interpolation]) => ({ time, value, interpolation })),
  },
];

test('a defined channel steps or runs straight from each key, and jumps at the seam', () => {
  const steps = [
    define(0, [0, 0, 'step'], [0.25, 0.25], [0.75, 1]),
    watch(0, { channel: 'd' }),
    loop(0, 'Silent'),
  ];
  const run = perform(models, steps, { ticks: 70 });
  assertNear(run.edges, [edge(true, { time: 0.25 + 1 / 6 }), edge(false, { time: 1 })], 1e-9);
  assertNear(
    [10, 30, 50].map((n) => run.frames[n].channels.d),
    [0, 0.625, 1],
  );
});

test('keys past the end of a held clip move neither the value nor the edges', () => {
  const steps = [define(0, [0, 0], [4, 1]), watch(0, { channel: 'd' })];
  steps.push([0, 'motion.play', { motion: 'Silent', end: 'hold' }]);
  const run = perform(models, steps, { ticks: 240 });
  assertNear([run.frames.at(-1).channels.d, run.edges], [0.25, []]);
});

test('a channel defined again while it plays makes the edge that its new keys call for', () => {
  const steps = [define(0, [0, 0]), watch(0, { channel: 'd' }), loop(0, 'Silent')];
  steps.push(define(10, [0, 0]), define(10, [0, 1]));
  assertNear(edgesOf(steps), [edge(true, { tick: 10 })]);
});

test("a glTF node's extras give numbers, booleans, vectors and rotations", () => {
  const extra = (name, values, interpolation) => ({
    node: 'n',
    path: `extras/${name}`,
    times: [0, 0.5],
    values,
    interpolation,
  });
  const file = new Gltf().node('n', { extras: { lit: false, heat: 0 } }).clip('x', [
    extra('lit', [0, 1], 'STEP'),
    extra('heat', [0, 4]),
    extra('aim', [
      [0, 0, 0],
      [2, 4, 6],
    ]),
    extra('spin', [turn('y', 0), turn('y', 120)]),
  ]);
  const folder = tempFolder({ 'm.glb': file.glb() });
  const run = perform(folder, [watch(0, { channel: 'lit' }), [0, 'motion.play', { motion: 'x' }]]);
  assertNear(run.frames[6].channels, {
    lit: false,
    heat: 0.8,
    aim: [0.4, 0.8, 1.2],
    spin: turn('y', 24),
  });
  assertNear(run.frames.at(-1).channels, { lit: true, heat: 4 });
  assertNear(run.edges, [edge(true, { channel: 'lit', time: 0.5 })]);
  assertRefused(folder, [watch(0, { channel: 'aim' })], /vector/);
});

test('keys may be booleans, which step', () => {
  const keys = [0, 0.25, 0.75].map((time, i) => ({ time, value: i === 1 }));
  const define = [0, 'channel.define', { channel: 'c', motion: 'Silent', keys }];
  assertNear(edgesOf([define, watch(), loop(0, 'Silent')]), [
    edge(true, { time: 0.25 }),
    edge(false, { time: 0.75 }),
  ]);
});

test('an unknown choice is refused with the whole list', () => {
  const keys = [{ time: 0, value: 0, interpolation: 'cubic' }];
  const define = [0, 'channel.define', { channel: 'c', motion: 'Silent', keys }];
  assertRefused(models, [define], /interpolation: unknown choice "cubic".* are linear, step/);
});

test('a defined channel may be a vector or a rotation, and an export keeps it', () => {
  const define = (channel, keys) => [0, 'channel.define', { channel, motion: 'Silent', keys }];
  const place = [
    { time: 0, value: [0, 0, 4] },
    { time: 0.25, value: [1, 2, 4], interpolation: 'step' },
    { time: 0.5, value: [9, 9, 9] },
  ];
  const aim = [0, 1].map((time) => ({ time, value: turn('y', 120 * time) }));
  const steps = [define('place', place), define('aim', aim), loop(0, 'Silent')];
  const made = perform(models, [...steps, [0, 'avatar.export']], { rate: 8, ticks: 5 });
  const { document } = made.results.at(-1);
  const again = perform(models, [[0, 'avatar.import', { document }]], { rate: 8, ticks: 5 });
  for (const { frames } of [made, again]) {
    const places = frames.map(({ channels }) => channels.place.join());
    assert.deepEqual(places, ['0,0,4', '0.5,1,4', '1,2,4', '1,2,4', '9,9,9']);
    assertNear(frames[2].channels.aim, turn('y', 30), 1e-6);
  }
  assertRefused(models, [define('c', place)], /exists already, as a number/);
  assertRefused(models, [define('d', [place[0], { time: 1, value: 1 }])], /same size/);
});
