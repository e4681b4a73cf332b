// The JavaScript decoder, against the format's page and the real daemon.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { AnimaError, Decoder, Pose } from '../../clients/js/src/index.js';
import { pullBytes, spawnBusyPair, startWebDaemon } from './support/js-client.mjs';
import { ROOT } from './support/programs.mjs';
import { generator } from './support/proxy.mjs';

const MODELS = { models: `${ROOT}/config/examples` };
const DAMAGED = { code: 'damaged' };

const PAGE = fs.readFileSync(`${ROOT}/docs/binary-format.md`, 'utf8');
const EXAMPLE = Array.from(PAGE.matchAll(/```hex\n([^`]*)```/g), ([, block]) =>
  Uint8Array.from(Buffer.from(block.replace(/ {2}.*|\s/g, ''), 'hex')),
);

const poseOf = ({ layout, tick, values }) => new Pose(layout.description).assign(tick, values);

function decoderAfter(messages) {
  const decoder = new Decoder();
  for (const bytes of messages) decoder.decode(bytes);
  return decoder;
}

/** The first messages of a binary stream in which every part of the format occurs. */
async function record(t) {
  const daemon = await startWebDaemon(t, MODELS);
  await spawnBusyPair(daemon);
  const { stream } = await daemon.call('stream.open', { avatars: ['*'], format: 'binary' });
  const messages = [];
  for (let after = 0; after < 5; after++) {
    if (after === 2) await daemon.call('avatar.remove', { avatar: 'demo' });
    messages.push(await pullBytes(daemon, { stream, after }));
  }
  return messages;
}

test("the page's example decodes to what the page says", () => {
  const decoder = new Decoder();
  const seen = EXAMPLE.map((bytes) => {
    const { frames, events } = decoder.decode(bytes);
    const { avatar, tick, params, opacity } = poseOf(frames[0]);
    return [avatar, tick, frames[0].held, params, opacity, events];
  });
  assert.deepEqual(seen, [
    ['a', 120, undefined, { X: 1.5, Eye: 1 }, 1, []],
    ['a', 180, 177, { X: 2, Eye: 1 }, 1, []],
    ['a', 183, undefined, { X: 2.375, Eye: 0.5 }, 1, [{ number: 1, tick: 182 }]],
  ]);
  assert.deepEqual(decoder.origin, { stream: 7, epoch: 1000, tickRate: 60 });
});

test('a repeated message, or one ahead of its base, changes nothing', () => {
  const decoder = new Decoder();
  assert.equal(decoder.decode(EXAMPLE[1]), 'early');
  decoder.decode(EXAMPLE[0]);
  assert.equal(decoder.decode(EXAMPLE[2]), 'early');
  decoder.decode(EXAMPLE[1]);
  assert.equal(decoder.decode(EXAMPLE[1]), 'stale');
  assert.equal(poseOf(decoder.decode(EXAMPLE[2]).frames[0]).params.X, 2.375);
});

test('damage is named, and nothing is decoded after it', () => {
  const cases = {
    'a2 00 03 b7 01 00': /0xa2 is not version 1/,
    'a1 40 03 b7 01 00': /flags 0x40/,
    'a1 04 03 b7 01 03 00': /message 3 has base 3/,
    'a1 04 03 b7 01 01 01 08 9e 00 3d f9': /handle 1 has the wrong baseline/,
    'a1 00 03 b7 01 01 10 80': /handle 2 is unknown/,
    'a1 00 03 b7 01 02 09 b0 09 b0': /two poses/,
    'a1 00 03 b7 01 01 09 c0': /past the end/,
    'a1 00 03 b7 01 01 09 b1': /padding/,
    'a1 00 03 b7 01 00 00': /left over, at byte 6/,
    'a1 00 03 ff ff ff ff ff ff ff 7f 00': /too large/,
    'a1 20 03 b7 01 00 01 01 01 01 37': /not a JSON object/,
    'a1 10 03 b7 01 01 02 01 62 00 00 00 00 00 00 00 00 00': /has no pose/,
    'a1 02 03 b7 01 08 e8 07 00 00 00 00 00 00 4e 40 00': /another stream/,
  };
  for (const [hex, message] of Object.entries(cases)) {
    const decoder = decoderAfter(EXAMPLE.slice(0, 2));
    const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex');
    assert.throws(() => decoder.decode(bytes), { ...DAMAGED, message }, hex);
    assert.throws(() => decoder.decode(EXAMPLE[2]), DAMAGED);
  }
});

test('a message cut short anywhere is refused', async (t) => {
  const messages = await record(t);
  messages.forEach((bytes, i) => {
    for (let size = 0; size < bytes.length; size++)
      assert.throws(() => decoderAfter([...messages.slice(0, i), bytes.slice(0, size)]), DAMAGED);
  });
});

test('mutated messages give finite values within their bounds, or a clear error', async (t) => {
  const random = generator(Number(process.env.SEED ?? 1));
  const below = (count) => Math.floor(random() * count);
  const mutations = [
    (bytes, at) => (bytes[at] ^= 1 << below(8)),
    (bytes, at) => (bytes[at] = [0, 1, 0x7f, 0x80, 0xff][below(5)]),
    (bytes, at) => bytes.splice(at, 1 + below(4)),
    (bytes, at) => bytes.splice(at, 0, ...Array(1 + below(9)).fill(below(2) * 0xff)),
    (bytes, at) => bytes.splice(at, 0, ...bytes.slice(below(bytes.length)).slice(0, 16)),
  ];
  const streams = [EXAMPLE, await record(t)];
  const outcomes = { accepted: 0, refused: 0 };
  for (let round = 0; round < Number(process.env.ROUNDS ?? 2000); round++) {
    const messages = streams[round % 2].map((bytes) => [...bytes]);
    const victim = messages[below(messages.length)];
    for (let n = below(3); n >= 0; n--) mutations[below(5)](victim, below(victim.length));
    const decoder = new Decoder();
    try {
      for (const bytes of messages)
        for (const frame of decoder.decode(Uint8Array.from(bytes)).frames ?? []) {
          assert.ok(frame.values.every(Number.isFinite));
          const { params } = poseOf(frame).description;
          assert.ok(params.every((p, i) => frame.values[i] >= p.min && frame.values[i] <= p.max));
        }
      outcomes.accepted++;
    } catch (error) {
      if (!(error instanceof AnimaError)) assert.fail(`${error.stack}\n${messages.join('\n')}`);
      outcomes.refused++;
    }
  }
  assert.ok(outcomes.accepted > 100 && outcomes.refused > 100, JSON.stringify(outcomes));
});

function assertWithin(got, wanted, error, what) {
  assert.ok(Math.abs(got - wanted) <= error, `${what}: ${got} is not ${wanted} ± ${error}`);
}

/** Each error is half the step that the format's page gives. */
function assertAgree(pose, frame) {
  const { params, translationResolution } = pose.description;
  const groups = ['params', 'parts', 'channels', 'joints', 'props', 'place'];
  const names = (of) => groups.map((group) => Object.keys(of[group] ?? {}));
  assert.deepEqual(names(pose), names(frame));
  for (const { id, min, max } of params)
    assertWithin(pose.params[id], frame.params[id], (max - min) / 2000, id);
  assertWithin(pose.opacity, frame.opacity, 2 ** -11, 'opacity');
  for (const [group, error] of Object.entries({ parts: -11, place: -15, channels: -13 }))
    for (const [name, value] of Object.entries(frame[group] ?? {})) {
      assert.equal(typeof pose[group][name], typeof value);
      assertWithin(pose[group][name], value, 2 ** error, name);
    }
  // Normalising a rotation can move a component by as much as the whole error, of length 2^-12.
  const errors = { t: translationResolution / 2, r: 2 ** -12, s: 2 ** -17 };
  for (const group of ['joints', 'props'])
    for (const [name, wanted] of Object.entries(frame[group] ?? {})) {
      const got = pose[group][name];
      const side = Math.sign(got.r.reduce((dot, value, i) => dot + value * wanted.r[i], 0));
      for (const [key, error] of Object.entries(errors))
        wanted[key].forEach((value, i) =>
          assertWithin(got[key][i] * (key === 'r' ? side : 1), value, error, `${name}.${key}`),
        );
    }
}

test('binary poses agree with JSON frames, even when replies are lost', async (t) => {
  const daemon = await startWebDaemon(t, MODELS);
  await spawnBusyPair(daemon);
  const published = await daemon.subscribe('frame/');
  const { stream } = await daemon.call('stream.open', { avatars: ['*'], format: 'binary' });
  const decoder = new Decoder();
  const random = generator(3);
  const poses = new Map();
  const grips = new Set();
  let lagging = 0;
  for (let pulls = 0; pulls < 100 || grips.size < 2; pulls++) {
    // Acknowledging late gives messages whose base is older than the newest one applied.
    if (random() < 0.7) lagging = decoder.newest;
    const bytes = await pullBytes(daemon, { stream, after: lagging });
    if (random() < 0.15) continue;
    for (const pose of decoder.decode(bytes).frames.map(poseOf)) {
      poses.set(`${pose.avatar} ${pose.tick}`, pose);
      if (pose.avatar === 'arm') grips.add(pose.channels.grip);
    }
  }
  const last = Math.max(...Array.from(poses.values(), (pose) => pose.tick));
  const compared = { demo: 0, arm: 0 };
  await published.frame('arm', last);
  for (const frame of published.frames) {
    const pose = poses.get(`${frame.avatar} ${frame.tick}`);
    if (!pose) continue;
    assertAgree(pose, frame);
    compared[frame.avatar]++;
  }
  assert.ok(compared.demo > 30 && compared.arm > 30, JSON.stringify(compared));
});
