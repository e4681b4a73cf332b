// Small models, and one avatar of them put through a list of steps.
import assert from 'node:assert/strict';

import { command, simulate, tempFolder, trySimulate } from './simulate.mjs';

export const RATES = [24, 60, 144];
/** Spawn options that turn off every automatic movement. */
export const STILL = { idle: false, blink: false, breath: false, physics: false };
export const NO_FADE = { fade_in: 0, fade_out: 0 };

/** A curve's segments: one that stays at a value, and one that runs straight from 0. */
export const flat = (value, duration = 1) => [0, value, 0, duration, value];
export const slope = (value, duration = 1) => [0, 0, 0, duration, value];

/**
 * A motion3 document. `curves` maps an id to its segments, or to the curve's members. An id may
 * start with a target, as in `Model:EyeBlink`. `markers` are [time, value] pairs.
 */
export function clip(duration, curves, { markers = [], ...meta } = {}) {
  const Curves = Object.entries(curves).map(([name, curve]) => {
    const [Id, Target = 'Parameter'] = name.split(':').reverse();
    return { Target, Id, ...(Array.isArray(curve) ? { Segments: curve } : curve) };
  });
  const UserData = markers.map(([Time, Value]) => ({ Time, Value }));
  return { Version: 3, Meta: { Duration: duration, ...meta }, Curves, UserData };
}

/** An exp3 document. `terms` maps an id to [blend, value]. */
export function expression(terms, fadeIn = 0.5, fadeOut = fadeIn) {
  const Parameters = Object.entries(terms).map(([Id, [Blend, Value]]) => ({ Id, Blend, Value }));
  return { FadeInTime: fadeIn, FadeOutTime: fadeOut, Parameters };
}

const PARAMETERS = [
  ...['A', 'B', 'C'].map((Id) => ({ Id, Minimum: -100, Maximum: 100, Default: 0 })),
  ...['EyeL', 'EyeR'].map((Id) => ({ Id, Minimum: 0, Maximum: 2, Default: 1 })),
  { Id: 'Mouth', Minimum: 0, Maximum: 1, Default: 0 },
  { Id: 'Dial', Minimum: 0, Maximum: 360, Default: 0, Repeat: true },
  ...['AngleX', 'AngleY', 'AngleZ', 'BodyAngleX', 'EyeBallX', 'EyeBallY', 'Breath'].map((name) => ({
    Id: `Param${name}`,
  })),
];

/**
 * A folder with the Live2D model `m`, which has the parameters above and the parts P, Q, R and S.
 * `motions` maps a group to one clip or a list; a clip's `entry` goes into the model3 file.
 */
export function live2d({ motions = {}, expressions = {}, physics, pose } = {}) {
  const files = {};
  const saved = (name, content) => {
    files[name] = content;
    return name;
  };
  const listed = ([group, clips]) => [
    group,
    [clips].flat().map(({ entry, ...motion }, i) => ({
      File: saved(`${group}-${i}.motion3.json`, motion),
      ...entry,
    })),
  ];
  saved('m.model3.json', {
    Version: 3,
    FileReferences: {
      Motions: Object.fromEntries(Object.entries(motions).map(listed)),
      Expressions: Object.entries(expressions).map(([Name, content]) => ({
        Name,
        File: saved(`${Name}.exp3.json`, content),
      })),
      Physics: physics && saved('m.physics3.json', physics),
      Pose: pose && saved('m.pose3.json', pose),
    },
    Groups: [
      { Name: 'EyeBlink', Ids: ['EyeL', 'EyeR'] },
      { Name: 'LipSync', Ids: ['Mouth'] },
    ],
    Parameters: PARAMETERS,
    Parts: ['P', 'Q', 'R', 'S'].map((Id) => ({ Id })),
  });
  return tempFolder(files);
}

function scriptOf(steps, spawn) {
  const still = { idle: false, blink: false, breath: false };
  return [[0, 'avatar.spawn', { model: 'm', ...still, ...spawn }], ...steps].map(
    ([tick, method, params]) =>
      command(tick, method, method.startsWith('server.') ? {} : { avatar: 'a', ...params }),
  );
}

/**
 * Spawns an avatar of `m`, with nothing moving by itself unless `spawn` says so, and gives it the
 * steps: each is [tick, method, params]. Adds to what `simulate` gives.
 */
export function perform(models, steps, { spawn, ...options } = {}) {
  const run = simulate(scriptOf(steps, spawn), { models, rate: 60, ...options });
  const named = (pattern) => run.events.filter(({ event }) => pattern.test(event));
  return {
    ...run,
    /** One for each step, in the order in which they were answered. */
    results: run.replies.slice(1).map(({ result }) => result),
    named,
    ends: named(/finished|interrupted/),
    edges: named(/^channel/),
  };
}

/** Fails unless some step is refused with a message that matches. */
export function assertRefused(models, steps, message, { spawn } = {}) {
  const { status, stderr } = trySimulate(scriptOf(steps, spawn), { models });
  assert.equal(status, 1);
  assert.match(stderr, message);
}

/** Compares numbers, and lists or objects of them. Only the members of `expected` count. */
export function assertNear(actual, expected, tolerance = 1e-4, where = 'value') {
  if (typeof expected === 'number') {
    const isNear = typeof actual === 'number' && Math.abs(actual - expected) <= tolerance;
    if (!isNear) assert.fail(`${where} is ${actual}, not ${expected}`);
  } else if (typeof expected !== 'object' || expected === null) {
    assert.equal(actual, expected, `${where} is ${actual}, not ${expected}`);
  } else {
    if (Array.isArray(expected))
      assert.equal(actual?.length, expected.length, `${where} is ${JSON.stringify(actual)}`);
    for (const [key, item] of Object.entries(expected))
      assertNear(actual?.[key], item, tolerance, `${where}.${key}`);
  }
}

/** Compares each frame's value with what `expectedAt` gives for its time and tick. */
export function assertFollows(values, expectedAt, { rate = 60, tolerance } = {}) {
  assert.ok(values.length > 0);
  const expected = values.map((_, tick) => expectedAt(tick / rate, tick));
  assertNear(values, expected, tolerance, `at ${rate} Hz, frame`);
}
