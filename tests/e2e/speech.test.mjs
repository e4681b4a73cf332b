import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertNear, STILL } from './support/animation.mjs';
import { startDaemon } from './support/daemon.mjs';
import { ANIMACTL } from './support/programs.mjs';
import { command, simulate, tempFolder, trySimulate, writeFiles } from './support/simulate.mjs';

const MOUTH = 'ParamMouthOpenY';
const WORDS = 'Hello chat, and welcome back to the stream.';

const on = (tick, method, params) => command(tick, method, { avatar: 'a', ...params });
const script = (commands, model = 'demo') => [
  on(0, 'avatar.spawn', { model, ...STILL }),
  on(0, 'lipsync.set', { gain: 1 }),
  ...commands,
];
const run = (commands, { model, ...options } = {}) =>
  simulate(script(commands, model), { rate: 50, ticks: 50, ...options });
const ends = ({ events }) =>
  events.filter((e) => e.speech).map((e) => [e.speech, e.reason ?? e.event, e.tick]);
const near = (a, b, within = 1e-6) => assertNear(a, b, within);
const steady = (count, level = 0.5) => Array(count).fill(level);
const espeak = (...words) => execFileSync('espeak-ng', ['--stdout', ...words]);

/** Half a second of a 500 Hz tone at a tenth of full scale, and as much silence. */
function tone({ rate, bits, channels, float = false }) {
  const size = bits / 8;
  const data = Buffer.alloc(rate * channels * size, bits === 8 ? 128 : 0);
  for (let i = 0; i < (rate / 2) * channels; i++) {
    const x = 0.1 * Math.sin((2 * Math.PI * 500 * Math.floor(i / channels)) / rate);
    if (float) data.writeFloatLE(x, i * size);
    else if (bits === 8) data[i] = Math.round(128 + 128 * x);
    else data.writeIntLE(Math.round(x * 2 ** (bits - 1)), i * size, size);
  }
  const head = Buffer.from('RIFF....WAVEfmt \x10\0\0\0................data....');
  const tags = Buffer.from('LIST\x0c\0\0\0INFOINAM\0\0\0\0');
  head.writeUInt32LE(36 + data.length + tags.length, 4);
  head.writeUInt16LE(float ? 3 : 1, 20);
  head.writeUInt16LE(channels, 22);
  head.writeUInt32LE(rate, 24);
  head.writeUInt32LE(rate * channels * size, 28);
  head.writeUInt16LE(channels * size, 32);
  head.writeUInt16LE(bits, 34);
  head.writeUInt32LE(data.length, 40);
  return Buffer.concat([head, data, tags]);
}

test('uneven bursts play on the clock with no gaps, and a cancel closes the mouth', () => {
  const levels = Array.from({ length: 100 }, (_, i) => 0.6 + 0.3 * Math.sin(i));
  const piece = (from, to) => ({ levels: levels.slice(from, to), more: true });
  const played = run(
    [
      on(0, 'speech.play', piece(0, 7)),
      on(7, 'speech.append', piece(7, 40)),
      on(8, 'speech.append', piece(40, 41)),
      on(39, 'speech.append', piece(41, 100)),
      on(90, 'speech.cancel'),
    ],
    { ticks: 120 },
  );
  const mouth = played.values(MOUTH);
  for (let i = 0; i < 90; i++) near(mouth[i], levels[i]);
  assert.ok(mouth[90] < mouth[89] && mouth[90] > 0);
  assert.deepEqual(mouth.slice(94), steady(26, 0));
  assert.deepEqual(ends(played), [[1, 'cancelled', 90]]);
});

test('silence and the end leave the mouth to what lies beneath', () => {
  const played = run([
    on(0, 'param.set', { values: { [MOUTH]: 0.25 } }),
    on(0, 'speech.play', { levels: [0.5, 0, 0, 0.5], interval: 0.1, delay: 0.11 }),
  ]);
  const mouth = played.values(MOUTH);
  assert.deepEqual([mouth[5], mouth[13], mouth[22], mouth[49]], [0.25, 0.25, 0.75, 0.25]);
  assert.deepEqual(ends(played), [[1, 'speech.finished', 26]]);
  near(played.events.at(-1).time, 0.51);
});

test('a late piece loses nothing, and a speaker that vanishes times out', () => {
  const played = run(
    [
      on(0, 'speech.play', { levels: steady(5), more: true, timeout: 1 }),
      on(20, 'speech.append', { levels: [0.25, 0.75], more: true }),
    ],
    { ticks: 100 },
  );
  const mouth = played.values(MOUTH);
  assert.deepEqual([mouth[8], mouth[19], mouth[20], mouth[21], mouth[40]], [0.5, 0, 0.25, 0.75, 0]);
  assert.deepEqual(ends(played), [[1, 'timeout', 72]]);
});

test('each speech has one end, however it comes', () => {
  const played = run([
    on(0, 'speech.play', { levels: [] }),
    on(1, 'speech.play', { levels: steady(40) }),
    on(2, 'speech.play', { levels: steady(40) }),
    on(3, 'speech.cancel', { speech: 2 }),
    command(4, 'model.reload', { model: 'demo' }),
    on(9, 'avatar.remove'),
  ]);
  assert.equal(played.values(MOUTH)[8], 0.5);
  assert.deepEqual(ends(played), [
    [1, 'speech.finished', 0],
    [2, 'replaced', 2],
    [3, 'removed', 9],
  ]);
});

test('visemes use the vowels that a model has, and else the opening and the form', () => {
  const visemes = [
    { time: 0, viseme: 'ou' },
    { time: 0.2, viseme: 'aa', weight: 0.5 },
    { time: 0.4, viseme: 'sil' },
  ];
  const plain = run([on(0, 'speech.play', { visemes })]);
  const at = (played, tick, ...ids) => ids.map((id) => played.values(id)[tick]);
  assert.deepEqual(at(plain, 2, MOUTH, 'ParamMouthForm'), [0.4, -1]);
  assert.deepEqual(at(plain, 12, MOUTH, 'ParamMouthForm'), [0.5, 0]);

  const models = tempFolder();
  const presets = Object.fromEntries(['aa', 'ih', 'ou', 'ee', 'oh'].map((name) => [name, {}]));
  const vrm = { specVersion: '1.0', humanoid: { humanBones: {} }, expressions: { preset: presets } };
  const file = { asset: { version: '2.0' }, nodes: [{}], extensions: { VRMC_vrm: vrm } };
  writeFiles(models, { 'face.gltf': JSON.stringify(file) });
  const vowels = run([on(0, 'speech.play', { visemes })], { models, model: 'face' });
  assert.deepEqual(at(vowels, 2, 'aa', 'ou'), [0, 1]);
  assert.deepEqual(at(vowels, 12, 'aa', 'ou'), [0.5, 0]);
  assert.deepEqual(at(vowels, 21, 'aa', 'ou'), [0, 0]);
});

test('cues keep time with the speech, and go with it', () => {
  const cue = (time, ParamCheek) => ({ time, method: 'param.set', params: { values: { ParamCheek } } });
  const cheek = run([
    on(0, 'speech.play', { levels: steady(5), more: true, cues: [cue(0.2, 0.5), cue(0, 0.25)] }),
    on(10, 'speech.append', { levels: steady(20), cues: [cue(0.4, 1)] }),
    on(20, 'speech.play', { levels: steady(10), cues: [cue(9, 0.75)] }),
  ]).values('ParamCheek');
  assert.deepEqual(cheek, [...steady(15, 0.25), ...steady(15, 0.5), ...steady(20, 0.75)]);
});

test('bad speech is refused with its cause', () => {
  const cued = (method, params) => ({ levels: [1], cues: [{ time: 0, method, params }] });
  for (const [params, message] of [
    [{}, /one of levels, visemes and wav/],
    [{ levels: [1, 'x'] }, /levels: item 1/],
    [{ levels: steady(180001) }, /more than 180000/],
    [{ visemes: [1, 0].map((time) => ({ time, viseme: 'aa' })) }, /item 1: time/],
    [{ wav: '!' }, /base64/],
    [{ wav: btoa('ID3 is no WAV at all') }, /header of a WAV/],
    [cued('motion.play', { motion: 'Wav' }), /cues: item 0: .*Wave/],
    [cued('blink.now', { avatar: 'b' }), /only for the avatar that speaks/],
    [cued('avatar.remove', {}), /cannot be a cue/],
    [cued('speech.cancel', {}), /cannot be a cue/],
  ])
    assert.match(trySimulate(script([on(0, 'speech.play', params)])).stderr, message);
  assert.match(trySimulate(script([on(0, 'speech.append', {})])).stderr, /not playing/);
});

test('a tone opens the mouth alike at any rate, depth and number of channels', () => {
  const level = (0.1 ** 0.5 / 2 ** 0.25 - 0.006 ** 0.5) / (0.2 ** 0.5 - 0.006 ** 0.5);
  for (const format of [
    { rate: 8000, bits: 8, channels: 1 },
    { rate: 44100, bits: 16, channels: 2 },
    { rate: 48000, bits: 24, channels: 6 },
    { rate: 24000, bits: 32, channels: 1, float: true },
  ]) {
    const played = run([on(0, 'speech.play', { wav: tone(format).toString('base64') })]);
    near(played.replies.at(-1).result.duration, 1);
    near(played.values(MOUTH)[10], level, 0.01);
    assert.equal(played.values(MOUTH)[40], 0);
  }
});

test("espeak-ng's voice moves the mouth well, and the same wherever it is cut", () => {
  const wav = espeak(WORDS);
  const whole = run([on(0, 'speech.play', { wav: wav.toString('base64') })], { ticks: 200 });
  const { duration } = whole.replies.at(-1).result;
  near(duration, (wav.length - 44) / 2 / 22050);
  const spoken = whole.values(MOUTH).slice(0, duration * 50);
  const share = (is) => spoken.filter(is).length / spoken.length;
  assert.ok(share((x) => x > 0.5) > 0.25 && share((x) => x < 0.1) > 0.1, String(spoken));

  const cuts = [0, 44, 45, 1000, 30001, wav.length];
  const pieces = cuts.slice(1).map((end, i) =>
    on(0, i ? 'speech.append' : 'speech.play', {
      wav: wav.toString('base64', cuts[i], end),
      more: end < wav.length,
    }),
  );
  const cut = run(pieces, { ticks: 200 }).values(MOUTH);
  whole.values(MOUTH).forEach((x, i) => near(cut[i], x));
});

test('animactl speaks a file longer than any message, and a pipe', async (t) => {
  const daemon = await startDaemon(t);
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL });
  const speak = (file, input) =>
    spawnSync(ANIMACTL, ['--url', daemon.control, '--json', 'speak', 'a', file], { input });
  const file = path.join(tempFolder(), 'long.wav');
  execFileSync('espeak-ng', ['-w', file, WORDS.repeat(40)]);
  assert.ok(JSON.parse(speak(file).stdout).duration > 95);
  await daemon.until(async () => {
    const state = await daemon.call('avatar.explain', { avatar: 'a', param: MOUTH });
    return state.writer === 'lipsync';
  });
  const wav = espeak('Hello');
  near(JSON.parse(speak('-', wav).stdout).duration, (wav.length - 44) / 2 / 22050);
  assert.match(String(speak(`${file}.gone`).stderr), /long\.wav\.gone/);
});

test('a recording holds a speech but not its cues, which a replay runs again', async (t) => {
  const record = path.join(tempFolder(), 'recording.jsonl');
  const daemon = await startDaemon(t, { record });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL });
  const cues = [
    { time: 0, method: 'expression.toggle', params: { expression: 'blush', fade: 0 } },
    { time: 0, method: 'motion.play', params: { motion: 'Wave' } },
  ];
  const wav = espeak('Hi').toString('base64');
  const { tick } = await daemon.call('speech.play', { avatar: 'a', wav, cues });
  const live = await daemon.until(async () => {
    const state = await daemon.call('avatar.get', { avatar: 'a' });
    return state.tick > tick + 8 && state;
  });
  await daemon.stop();
  const { frames } = simulate(fs.readFileSync(record, 'utf8'), { ticks: live.tick + 1 });
  assert.ok(live.params.ParamCheek > 0);
  assert.deepEqual(frames.at(-1).params, live.params);
});
