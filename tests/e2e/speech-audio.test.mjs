// Audio of each format, whole, in pieces, joined and damaged.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';

import { assertNear, STILL } from './support/animation.mjs';
import { cut, encode, encodePiped, speechOf, tonePcm, wavOf } from './support/audio.mjs';
import { command, simulate, trySimulate } from './support/simulate.mjs';

const SECONDS = 3;
// A tone at a tenth of full scale, on the scale from -44 dB to -14 dB that docs/speech.md gives.
const LEVEL = (0.1 ** 0.5 / 2 ** 0.25 - 0.006 ** 0.5) / (0.2 ** 0.5 - 0.006 ** 0.5);

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1')));
const near = (a, b, within = 1e-9) => assertNear(a, b, within);
const script = (calls) => [
  command(0, 'avatar.spawn', { avatar: 'a', model: 'demo', ...STILL }),
  command(0, 'lipsync.set', { avatar: 'a', gain: 1 }),
  ...calls.map(({ method, params }) => command(0, method, params)),
];

function playCalls(calls, seconds = SECONDS) {
  const played = simulate(script(calls), { rate: 50, ticks: 50 * seconds });
  return {
    mouth: played.values('ParamMouthOpenY'),
    duration: played.replies.at(-1).result.duration,
    warnings: played.replies.flatMap(({ result }) => result.warnings ?? []).join('\n'),
  };
}

const play = (pieces, first, seconds) => playCalls(speechOf('a', [pieces].flat(), first), seconds);
const refusal = (pieces, first) => trySimulate(script(speechOf('a', [pieces].flat(), first))).stderr;

/** Sizes from 1 byte up, the same on every run. */
function unevenSizes(most) {
  let seed = 1;
  return () => 1 + Math.floor(most * ((seed = (seed * 48271) % 2147483647) / 2147483647) ** 3);
}

/** The tone sounds in the first half of each second. */
const height = (time) => (time % 1 < 0.5 ? 0.1 : 0);
const beeps = (options) => wavOf(tonePcm(SECONDS, { height, ...options }), options);
const PCM = tonePcm(SECONDS, { height });
const WAV = wavOf(PCM);
const STEREO = beeps({ rate: 44100, channels: 2 });
const UNKNOWN_LENGTH = wavOf(PCM, { length: 2 ** 32 - 1 });
const TAGS = ['--add-id3v2', '--pad-id3v2-size', '3000', '--tt', 'Hello'];

const FILES = {
  WAV,
  'WAV of unknown length': UNKNOWN_LENGTH,
  'WAV of length 0': wavOf(PCM, { length: 0 }),
  'WAV with tags at its end': wavOf(PCM, { trailer: 'LIST\x0c\0\0\0INFOINAM\0\0\0\0' }),
  'MP3 with ID3 tags': encode('lame', WAV, '-b', '64', ...TAGS),
  'MP3 in stereo at a variable bit rate': encode('lame', STEREO, '-V', '4'),
  Vorbis: encode('oggenc', WAV),
  'Vorbis in stereo with long tags': encode('oggenc', STEREO, '-c', `X=${'x'.repeat(70000)}`),
  Opus: encode('opusenc', WAV),
  'Opus in stereo and short packets': encodePiped('opusenc', STEREO, '--framesize', '5'),
  FLAC: encode('flac', WAV),
  'FLAC in stereo': encode('flac', STEREO, '-8'),
  'FLAC of unknown length': encodePiped('flac', UNKNOWN_LENGTH, '--ignore-chunk-sizes'),
  'FLAC in Ogg': encode('flac', WAV, '--ogg'),
};
const MP3 = FILES['MP3 with ID3 tags'];

function assertBeeps({ mouth, duration, warnings }, seconds) {
  assert.equal(warnings, '');
  near(duration, seconds);
  // A lossy codec blurs the one level on each side of an edge, and MP3 is about 5% quieter.
  for (const [i, level] of mouth.entries())
    if (i % 25 > 0 && i % 25 < 24) near(level, i % 50 < 25 ? LEVEL : 0, 0.03);
}

for (const [name, file] of Object.entries(FILES))
  test(`${name}: whole, cut anywhere, and end to end`, () => {
    const whole = play(file);
    assertBeeps(whole, SECONDS);
    const pieces = [...cut(file.subarray(0, 100), 1), ...cut(file.subarray(100), unevenSizes(1500))];
    const inPieces = play(pieces);
    assert.equal(inPieces.warnings, '');
    near(inPieces.duration, SECONDS);
    whole.mouth.forEach((level, i) => near(inPieces.mouth[i], level, 1e-6));
    for (const twice of [[file, file], join(file, file), cut(join(file, file), unevenSizes(5000))])
      assertBeeps(play(twice, {}, 2 * SECONDS), 2 * SECONDS);
  });

test('a whole file is heard to its end before the next piece comes', () => {
  for (const file of [WAV, MP3, FILES.Vorbis, FILES.Opus, FILES.FLAC])
    near(play(file, { more: true }).duration, SECONDS);
});

test('an MP3 with no Xing header plays all of its packets, at any rate', () => {
  for (const [rate, kilobits] of [[8000, 8], [24000, 8], [24000, 48], [48000, 320]]) {
    const mp3 = encodePiped('lame', beeps({ rate }), '-b', `${kilobits}`, '--resample', `${rate / 1000}`);
    const whole = play(mp3);
    assert.equal(whole.warnings, '');
    near(whole.duration, (mp3.length * 8) / (kilobits * 1000), 0.001);
    near(whole.mouth[70], LEVEL, 0.05);
    assert.equal(whole.mouth[95], 0);
    const { mouth } = play(cut(mp3, unevenSizes(700)));
    whole.mouth.forEach((level, i) => near(mouth[i], level, 1e-6));
  }
});

test("a real voice moves the mouth as it does in the codec's own decoder", () => {
  const voice = execFileSync('espeak-ng', ['--stdout', 'Hello chat, and welcome back to the stream.']);
  for (const [encoder, decoder, ...options] of [
    ['opusenc', 'opusdec', '--quiet', '--rate', '48000', '--no-dither', '--force-wav', '-', '-'],
    ['oggenc', 'oggdec', '--quiet', '-o', '-', '-'],
    ['flac', 'flac', '--totally-silent', '--decode', '--stdout', '-'],
  ]) {
    const file = encode(encoder, wavOf(voice.subarray(44), { rate: 22050 }));
    const expected = play(execFileSync(decoder, options, { input: file, stdio: 'pipe' }));
    const { mouth, duration } = play(cut(file, 999));
    near(duration, expected.duration);
    expected.mouth.forEach((level, i) => near(mouth[i], level, 0.005));
  }
});

test('raw PCM takes sample_rate, once or with every piece', () => {
  assertBeeps(play(cut(PCM, 4097), { sample_rate: 24000 }), SECONDS);
  assertBeeps(play(STEREO.subarray(44), { sample_rate: 44100, channels: 2 }), SECONDS);
  const calls = speechOf('a', cut(PCM, 4097));
  for (const { params } of calls) params.sample_rate = 24000;
  assertBeeps(playCalls(calls), SECONDS);
  assert.match(play(join(PCM, '\x01'), { sample_rate: 24000 }).warnings, /cut short/);

  for (const file of [WAV, MP3, encodePiped('lame', WAV)]) {
    const { duration, warnings } = play(file, { sample_rate: 8000 });
    near(duration, SECONDS, 0.1);
    assert.match(warnings, /sample_rate is ignored/);
  }
});

test('a change of format or rate is played, with a warning', () => {
  const files = [UNKNOWN_LENGTH, MP3, FILES.Opus, FILES['FLAC of unknown length'], STEREO, WAV];
  for (const pieces of [files, join(...files)]) {
    const { warnings, ...played } = play(pieces, {}, files.length * SECONDS);
    assertBeeps({ ...played, warnings: '' }, files.length * SECONDS);
    assert.equal(warnings.split('\n').length, files.length - 1);
    assert.match(warnings, /WAV at 24000 Hz changes to MP3/);
    assert.match(warnings, /WAV at 44100 Hz changes to WAV at 24000 Hz/);
  }
});

test('a file that is cut short, damaged or followed by junk plays what it can, and says so', () => {
  const noise = Buffer.from(Array.from({ length: 200 }, unevenSizes(250)));
  const voice = beeps({ height: (time) => 0.1 + 0.05 * Math.sin(time * time * 999) });
  const files = ['lame', 'oggenc', 'opusenc', 'flac'].map((encoder) => encode(encoder, voice));
  for (const file of [voice, ...files]) {
    const most = file.subarray(0, Math.floor(file.length * 0.9));
    const short = play(most);
    assert.match(short.warnings, /cut short/);
    assert.ok(short.duration > 1 && short.duration < SECONDS, `${short.duration}`);
    const resumed = play([most, file]);
    assert.match(resumed.warnings, /cut short/);
    near(resumed.duration, short.duration + SECONDS);

    const trailed = play(join(file, noise));
    assert.match(trailed.warnings, new RegExp(`^200 byte\\(s\\) from byte ${file.length} .* skipped$`));
    near(trailed.duration, SECONDS);
  }
  for (const file of files) {
    const at = Math.floor(file.length * 0.7);
    const { duration, warnings } = play(join(file.subarray(0, at), noise, file.subarray(at + 100)));
    assert.match(warnings, /damaged/);
    assert.ok(duration > 0); // an Ogg loses the whole page
  }
  assert.match(play(wavOf(PCM, { length: 48000 })).warnings, /96000 byte\(s\) from byte 48044/);
});

test('what cannot be read is refused by name', () => {
  const padded = (text) => join(text, Buffer.alloc(64));
  const adpcm = Buffer.from(WAV);
  adpcm.writeUInt16LE(17, 20);
  for (const [pieces, message, first] of [
    [padded('\x1a\x45\xdf\xa3'), /audio: it is WebM/],
    [padded('\0\0\0\x1cftypM4A '), /it is MP4 or M4A/],
    [padded('\xff\xf1\x58\x40'), /it is AAC/],
    [[WAV, padded('\xff\xf1\x58\x40')], /it is AAC/],
    [padded('ID3\x04\0\0\0\0\0\0\xff\xf1\x58\x40'), /it is AAC/],
    [join('{"error": "out of credit"}'), /it is JSON text/],
    [FILES.Opus.subarray(47), /Ogg without its first page/],
    [PCM, /for raw PCM, give sample_rate/],
    [adpcm, /must be PCM, floats, A-law or u-law/],
    [wavOf(PCM, { rate: 999 }), /at 999 Hz; the limits/],
    [Buffer.alloc(0), /holds no sound/],
    [MP3.subarray(0, 2000), /holds no sound: .* cut short/],
    [FILES.Vorbis.subarray(0, 1000), /holds no sound: .* cut short/],
    [WAV, /channels: needs sample_rate/, { channels: 2 }],
    [WAV, /give either audio/, { wav: '' }],
  ])
    assert.match(refusal(pieces, first), message);
});

test('a small file that stands for hours is refused', () => {
  const raw = ['--force-raw-format', '--endian=little', '--sign=signed', '--bps=16', '--lax', '-b', '65535'];
  const silence = (bytes, ...format) => encodePiped('flac', Buffer.alloc(bytes), ...raw, ...format);
  const long = silence(2 * 1000 * 3601, '--channels=1', '--sample-rate=1000');
  assert.ok(long.length < 10000);
  assert.match(refusal(long), /longer than the limit of 3600 seconds/);
  const dense = silence(8e6, '--channels=8', '--sample-rate=384000');
  assert.match(refusal(join(...Array(101).fill(dense))), /limit of 400000000 samples/);
});
