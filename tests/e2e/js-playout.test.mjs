// The JavaScript client's buffer and interpolation, on a clock of the test's own.
import assert from 'node:assert/strict';
import test from 'node:test';

import { Layout } from '../../clients/js/src/layout.js';
import { Playout } from '../../clients/js/src/playout.js';
import { Selection } from '../../clients/js/src/selection.js';
import { generator } from './support/proxy.mjs';

const TICK_MS = 1000 / 60;
const DRAW_MS = 1000 / 144;

function layoutOf(avatar, params = [{}], more = {}) {
  const plain = { id: 'X', min: -Infinity, max: Infinity, resolution: 1 };
  return new Layout({
    ...{ avatar, model: 'm', placed: false, translationResolution: 1 },
    ...{ params: params.map((param) => ({ ...plain, ...param })) },
    ...{ parts: [], channels: [], joints: [], props: [], ...more },
  });
}

const A = layoutOf('a');

/** A pose whose row is `values`; the model's opacity is the one after the parameters. */
const frame = (layout, tick, values, held) => ({
  layout,
  tick,
  held,
  values: Float64Array.from(values),
});
const message = (tick, frames = [], more = {}) => ({ tick, frames, gone: [], events: [], ...more });

/** Messages at 20 Hz in which X is the tick. */
const ramp = (count, from = 0) =>
  Array.from({ length: count }, (_, i) => from + 3 * i).map((tick) =>
    message(tick, [frame(A, tick, [tick, 1])]),
  );

const copy = (pose) => JSON.parse(JSON.stringify(pose));

/** Delivers messages in order, each after `delay`, and draws at 144 Hz until a second after. */
function show(messages, { delay = () => 40, rates = {}, tickMs = TICK_MS } = {}) {
  const pictures = [];
  const fired = [];
  const look = () =>
    Object.fromEntries(Array.from(playout.poses, ([name, pose]) => [name, copy(pose)]));
  const playout = new Playout(
    (avatar) => rates[avatar] ?? 20,
    (event) => fired.push({ ...event, seen: look() }),
  );
  let last = 0;
  const arrivals = messages.map((m) => (last = Math.max(last, m.tick * tickMs + delay(m))));
  for (let now = arrivals[0], next = 0; now < last + 1000; now += DRAW_MS) {
    for (; arrivals[next] <= now; next++) {
      if (next === 0 || messages[next].first) playout.begin(messages[next], arrivals[next], 60);
      else playout.add(messages[next], arrivals[next]);
    }
    playout.advance(now);
    pictures.push({ now, ...look() });
  }
  return { pictures, fired, playout };
}

const between = (pictures, fromMs, toMs) => pictures.filter((p) => p.now > fromMs && p.now < toMs);
const lagMs = (picture) => picture.now - picture.a.params.X * TICK_MS;

/** X moves, in every picture, at the true speed give or take a share. */
function assertSmooth(pictures, share) {
  assert.ok(pictures.length > 100);
  for (let i = 1; i < pictures.length; i++) {
    const speed = (lagMs(pictures[i - 1]) - lagMs(pictures[i])) / DRAW_MS + 1;
    assert.ok(Math.abs(speed - 1) <= share, `speed ${speed} at ${pictures[i].now} ms`);
  }
}

/** The poses of `a` that are drawn strictly between two rows, each with its share of the way. */
function halfway(layout, from, to) {
  const rows = [from, from, to];
  const { pictures } = show(rows.map((row, i) => message(3 * i, [frame(layout, 3 * i, row)])));
  const poses = pictures.map((p) => p.a).filter((pose) => pose?.tick > 3 && pose.tick < 6);
  assert.ok(poses.length >= 6);
  return poses.map((pose) => ({ ...pose, share: (pose.tick - 3) / 3 }));
}

const assertNear = (got, wanted) =>
  assert.ok(Math.abs(got - wanted) < 1e-9, `${got} ≠ ${wanted}`);

test('a 20 Hz stream moves evenly at 144 Hz, little more than one step behind', () => {
  const pictures = between(show(ramp(100)).pictures, 200, 4900);
  assertSmooth(pictures, 1e-6);
  for (const picture of pictures) assert.ok(lagMs(picture) < 40 + 50 + 10);
});

test("a cluster's ticks, which are large and may skip, are shown as smoothly", () => {
  const from = 2 ** 33;
  const messages = [...ramp(60, from), ...ramp(100, from + 300)];
  const pictures = show(messages).pictures.filter(({ a }) => a);
  const at = (start, end) => between(pictures, (from + start) * TICK_MS, (from + end) * TICK_MS);
  for (const part of [at(12, 170), at(480, 590)]) {
    assertSmooth(part, 1e-4);
    for (const picture of part) assert.ok(lagMs(picture) < 40 + 50 + 10);
  }
});

test('the buffer grows to cover jitter, and shrinks when it has passed', () => {
  const random = generator(7);
  const delay = ({ tick }) => 75 + (tick < 600 ? random() * 60 : 0);
  const { pictures } = show(ramp(600), { delay });
  assertSmooth(between(pictures, 2000, 29900), 0.05);
  assert.ok(lagMs(between(pictures, 9000, 10000)[0]) > 75 + 50 + 40);
  assert.ok(lagMs(between(pictures, 29000, 30000)[0]) < 75 + 50 + 10);
});

test('a long stall holds the pose, never goes backward, and leaves no long delay', () => {
  const delay = ({ tick }) => Math.max(40, tick >= 120 ? 5000 - tick * TICK_MS : 0);
  const { pictures } = show(ramp(200), { delay });
  const values = between(pictures, 200, Infinity).map((picture) => picture.a.params.X);
  assert.ok(values.every((value, i) => i === 0 || value >= values[i - 1]));
  for (const picture of between(pictures, 2200, 4990)) assert.equal(picture.a.params.X, 117);
  for (const picture of between(pictures, 5020, 9900)) assert.ok(lagMs(picture) < 400);
  assertSmooth(between(pictures, 5020, 9900), 0.2);
});

for (const drift of [0.998, 1.002])
  test(`it follows a daemon whose ticks take ${drift} times as long`, () => {
    const { pictures } = show(ramp(600), { tickMs: TICK_MS * drift });
    assertSmooth(between(pictures, 1000, 29000), 0.01);
  });

test('it is smooth again soon after the daemon has lost ten seconds', () => {
  const { pictures } = show(ramp(300), { delay: ({ tick }) => (tick < 120 ? 40 : 10040) });
  assertSmooth(between(pictures, 13000, 24000), 0.2);
});

test('a still avatar that starts to move is not smeared', () => {
  const { pictures } = show([
    message(0, [frame(A, 0, [0, 1])]),
    message(300, [frame(A, 300, [9, 1], 297)]),
  ]);
  const poses = pictures.map((picture) => picture.a).filter(Boolean);
  for (const { tick, params } of poses)
    assertNear(params.X, Math.min(Math.max(3 * (tick - 297), 0), 9));
  assert.ok(poses.filter(({ params }) => params.X > 0 && params.X < 9).length >= 6);
});

test('stepping parameters and boolean channels are never interpolated', () => {
  const channels = [
    { name: 'on', width: 1, boolean: true },
    { name: 'tint', width: 2, boolean: false },
  ];
  const layout = layoutOf('a', [{ id: 'Step', steps: true }, {}], { channels });
  for (const pose of halfway(layout, [2, 0, 1, 0, 0, 4], [7, 1, 1, 1, 2, 0])) {
    assert.equal(pose.params.Step, 2);
    assert.equal(pose.channels.on, false);
    assertNear(pose.params.X, pose.share);
    assertNear(pose.channels.tint[1], 4 - 4 * pose.share);
  }
});

test('wrapping parameters and joints turn the short way, and a place all the way', () => {
  const layout = layoutOf('a', [{ min: -180, max: 180, wraps: true }], {
    placed: true,
    joints: [{ name: 'head', bone: '', parent: -1 }],
  });
  const turn = (degrees) => [Math.sin, Math.cos].map((f) => f((degrees * Math.PI) / 360));
  const row = (x, place, joint) => [x, 1, 0, 0, 1, place, 0, 0, 0, 0, 0, ...turn(joint), 1, 1, 1];
  const poses = halfway(layout, row(170, 0, 0), row(-170, 720, 270));
  for (const { params, place, joints, share } of poses) {
    assertNear(params.X, 170 + 20 * share - (share > 0.5 ? 360 : 0));
    assertNear(place.rotation, 720 * share);
    turn(-90 * share).forEach((wanted, i) => assertNear(joints.head.r[2 + i], wanted));
  }
});

test('a new description is never mixed with the old one', () => {
  const other = layoutOf('a', [{ id: 'Y' }]);
  const { pictures } = show([...ramp(1), message(3, [frame(other, 3, [50, 1])])]);
  const seen = new Set(pictures.filter((p) => p.a).map((p) => JSON.stringify(p.a.params)));
  assert.deepEqual([...seen], ['{"X":0}', '{"Y":50}']);
});

test('each event fires once, in order, in the first picture that shows its tick', () => {
  const messages = ramp(40);
  for (const m of messages.slice(5))
    m.events = [m.tick - 2, m.tick].map((tick) => ({ avatar: 'a', tick }));
  const { fired } = show(messages);
  assert.deepEqual(
    fired.map((event) => event.tick),
    messages.flatMap((m) => m.events.map((event) => event.tick)),
  );
  for (const { tick, seen } of fired)
    assert.ok(seen.a.params.X >= tick && seen.a.params.X < tick + DRAW_MS / TICK_MS + 1e-6);
});

test('an event from before the first pose waits for that pose', () => {
  const messages = ramp(3, 60);
  messages[0].events = [{ avatar: 'a', tick: 50 }];
  assert.equal(show(messages).fired[0].seen.a.avatar, 'a');
});

test('a slow avatar does not delay a quick one', () => {
  const far = layoutOf('far');
  const messages = ramp(60);
  for (const m of messages) if (m.tick % 30 === 0) m.frames.push(frame(far, m.tick, [m.tick, 1]));
  for (const picture of between(show(messages, { rates: { far: 2 } }).pictures, 700, 2500)) {
    assert.ok(lagMs(picture) < 100);
    assertNear(picture.far.params.X, picture.a.params.X - 27);
  }
});

test('an avatar that is gone is shown to its end, and then forgotten', () => {
  const events = [{ avatar: 'a', tick: 30 }];
  const last = message(30, [], { gone: ['a'], events });
  const { pictures, fired, playout } = show([...ramp(10), last]);
  assert.equal(pictures.filter((picture) => picture.a).at(-1).a.params.X, 27);
  assert.deepEqual(fired, [{ ...events[0], seen: {} }]);
  assert.equal(playout.busy, false);
});

test('a fresh start keeps the picture and the waiting events, and drops who is missing', () => {
  const before = ramp(10, 6000);
  before[0].frames.push(frame(layoutOf('b'), 6000, [0, 1]));
  before.at(-1).events = [{ avatar: 'a', tick: 6027 }];
  const after = ramp(10).map((m, i) => ({ ...m, first: i === 0 }));
  const delay = ({ tick }) => (tick < 6000 ? 6028 * TICK_MS : 0);
  const { pictures, fired } = show([...before, ...after], { delay });
  assert.ok(pictures.slice(20).every((picture) => picture.a));
  assert.ok(pictures[20].b && !pictures.at(-1).b);
  assert.equal(pictures.at(-1).a.params.X, 27);
  assert.equal(fired.length, 1);
});

test('an id such as __proto__ is an ordinary member', () => {
  const [{ params, share }] = halfway(layoutOf('a', [{ id: '__proto__' }]), [0, 1], [1, 1]);
  assertNear(Object.getOwnPropertyDescriptor(params, '__proto__').value, share);
});

test('rates are chosen as the daemon chooses them', () => {
  const entries = [{ avatar: 'n*c*c', rate: 1 }, 'n*', { avatar: 'npcc', rate: 3 }];
  const selection = new Selection(entries, { rate: 2 });
  const rates = ['npcc', 'ncc', 'nc', 'n', 'x'].map((name) => selection.rateOf(name));
  assert.deepEqual(rates, [3, 1, 2, 2, undefined]);
  assert.equal(new Selection({ a: 5, b: 9 }).highestRate, 9);
  assert.equal(new Selection('a').rateOf('a'), Infinity);
});
