// Audio in a live daemon, which decodes it while the ticks go on.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { STILL } from './support/animation.mjs';
import { cut, encode, longMp3, speechOf, tonePcm, wavOf } from './support/audio.mjs';
import { listOf, startCluster } from './support/cluster.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { clientOf, startWebDaemon } from './support/js-client.mjs';
import { ANIMACTL } from './support/programs.mjs';
import { simulate, tempFolder } from './support/simulate.mjs';

const PCM = tonePcm(3, { height: (time) => 0.1 + 0.05 * Math.sin(9 * time) });
const WAV = wavOf(PCM);
const LONG = longMp3(300);
const RATE = 60; // a cluster's ticks a second
const long = () => ({ avatar: 'a', audio: LONG.toString('base64') });
const near = (a, b, within = 1e-9) => assert.ok(Math.abs(a - b) < within, `${a} is not ${b}`);
const spawn = (daemon, more) => daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL, ...more });
const toggle = { method: 'expression.toggle', params: { avatar: 'a', expression: 'blush' } };

test("ticks go on during a decode, and the connection's commands wait their turn", async (t) => {
  const daemon = await startDaemon(t, { rate: 240 });
  await spawn(daemon);
  const [speaker, other] = [await daemon.connect(), await daemon.connect()];
  const { tick: before } = await speaker.call('server.ping');
  const piece = { avatar: 'a', audio: longMp3(100).toString('base64') };
  let done = false;
  const calls = Promise.all([
    speaker.send([toggle, { method: 'speech.play', params: { ...piece, more: true }, key: 'k' }, toggle]),
    speaker.call('speech.append', piece),
    speaker.call('speech.play', { ...piece, more: true }, { key: 'k' }),
    speaker.call('speech.cancel', { avatar: 'a' }),
  ]).finally(() => (done = true));
  const seen = new Set();
  while (!done) seen.add((await other.call('server.ping')).tick);

  const [batch, appended, repeated, { cancelled }] = await calls;
  const played = batch[1].result;
  assert.deepEqual(batch.map(({ result }) => result.tick), Array(3).fill(played.tick));
  assert.ok(played.duration > 100 && appended.duration > 200);
  assert.deepEqual(repeated, played);
  assert.equal(cancelled, true);
  const between = (from, to) => [...seen].filter((tick) => tick > from && tick < to).length;
  assert.ok(between(before, played.tick) > 0 && between(played.tick, appended.tick) > 0);
});

test('audio with `at` is judged at once and starts on its tick, or says that it is late', async (t) => {
  const daemon = await startDaemon(t, { rate: 240 });
  await spawn(daemon);
  const events = await daemon.subscribe('event/');
  const soon = async (ticks) => ({ at: (await daemon.call('server.ping')).tick + ticks });
  const webm = { avatar: 'a', audio: btoa('\x1a\x45\xdf\xa3') };
  await assert.rejects(daemon.call('speech.play', webm, await soon(9999)), /WebM/);

  const { at } = await soon(240);
  const short = wavOf(tonePcm(0.25), { length: 24000 });
  const replies = await daemon.send(speechOf('a', cut(short, 5000)).map((call) => ({ ...call, at })));
  assert.match(replies.at(-1).result.warnings[0], /cut short/);
  const end = await events.event('speech.finished');
  near(end.time, at / 240 + 0.25);

  // The toggle waits behind the audio, and so misses a tick that was still to come when it arrived.
  const speaker = await daemon.connect();
  const [result, asked] = await until(async () => {
    const played = speaker.call('speech.play', long());
    await speaker.sendRaw('not JSON'); // which is refused at once, so the audio has arrived
    const beside = await soon(12);
    const [reply] = await Promise.all([speaker.send({ ...toggle, ...beside }), played]);
    return reply.result?.late && [reply.result, beside.at];
  });
  assert.equal(result.tick, asked + result.late);
});

test('audio counts even if its sender hangs up at once, and a daemon stops in mid-decode', async (t) => {
  const daemon = await startDaemon(t);
  await spawn(daemon);
  const [leaver, stayer] = [await daemon.connect(), await daemon.connect()];
  const ghost = { avatar: 'ghost', model: 'demo', until_disconnect: true };
  leaver.send([{ method: 'speech.play', params: long() }, { method: 'avatar.spawn', params: ghost }]).catch(() => {});
  await leaver.sendRaw('not JSON'); // which is refused at once, so the batch has arrived
  leaver.close();
  await until(async () => (await daemon.call('speech.cancel', { avatar: 'a' })).cancelled);
  await until(async () => (await daemon.call('avatar.list')).avatars.length === 1);

  stayer.send({ method: 'speech.play', params: long() }).catch(() => {});
  await stayer.sendRaw('not JSON');
  await daemon.stop();
});

test('a recording of pieces repeats bit for bit, and a refused piece changes nothing', async (t) => {
  const record = path.join(tempFolder(), 'recording.jsonl');
  const daemon = await startDaemon(t, { record });
  await spawn(daemon);
  const cues = [{ time: 0, method: 'motion.play', params: { motion: 'Missing' } }];
  let last;
  for (const { method, params } of speechOf('a', cut(encode('opusenc', WAV), 3000))) {
    const [refused, taken] = await daemon.send([{ method, params: { ...params, cues } }, { method, params }]);
    assert.match(refused.error.message, /Missing/);
    last = taken.result;
  }
  near(last.duration, 3);
  const live = await until(async () => {
    const state = await daemon.call('avatar.get', { avatar: 'a' });
    return state.tick > last.tick + 8 && state;
  });
  await daemon.stop();
  const { frames } = simulate(fs.readFileSync(record, 'utf8'), { ticks: live.tick + 1 });
  assert.ok(live.params.ParamMouthOpenY > 0);
  assert.deepEqual(frames.at(-1).params, live.params);
});

test('animactl and the JavaScript client send any format, and gather its warnings', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon);
  const flac = encode('flac', WAV);
  const faulty = Buffer.concat([flac, WAV, WAV]);
  const file = path.join(tempFolder(), 'voice');
  fs.writeFileSync(file, faulty);
  const ctl = (input, ...words) =>
    JSON.parse(spawnSync(ANIMACTL, ['--url', daemon.control, '--json', 'speak', 'a', ...words], { input }).stdout);
  const anima = clientOf(t, daemon.url);
  for (const { duration, warnings } of [ctl('', file), await anima.speak('a', faulty)]) {
    near(duration, 9);
    assert.deepEqual(warnings, [`at byte ${flac.length}, FLAC at 24000 Hz changes to WAV at 24000 Hz`]);
  }
  const { stderr } = spawnSync(ANIMACTL, ['--url', daemon.control, 'speak', 'a', file]);
  assert.match(String(stderr), /^warning: .* changes to WAV/);
  near(ctl(encode('lame', WAV), '-').duration, 3);
  near(ctl(PCM, '-', '--sample-rate', '12000', '--channels', '2').duration, 3);
  for (const audio of [new Blob([flac]), new Response(flac).body, cut(flac, 999)])
    near((await anima.speak('a', audio)).duration, 3);
  near((await anima.speak('a', new Int16Array(PCM.buffer), { sample_rate: 24000 })).duration, 3);
});

test('pieces pass through another node in order, and go on after a move', async (t) => {
  const [gate, first, second] = (await startCluster(t, { nodes: { gate: { relay: true }, a: {}, b: {} } })).nodes;
  const encoders = ['lame', 'oggenc', 'opusenc', 'flac'];
  const files = { wav: WAV, ...Object.fromEntries(encoders.map((name) => [name, encode(name, WAV)])) };
  for (const avatar of ['a', ...Object.keys(files)]) await spawn(gate, { avatar, node: first.name });
  const batch = await gate.send([toggle, { method: 'speech.play', params: long() }, toggle]);
  assert.ok(batch[1].result.duration > 300);
  assert.equal(new Set(batch.map(({ result }) => result.tick)).size, 1);

  const speeches = Object.entries(files).map(([avatar, file]) =>
    speechOf(avatar, cut(file, Math.ceil(file.length / 9) | 1), { timeout: 60 }),
  );
  const send = (...range) =>
    Promise.all(speeches.flatMap((calls) => calls.slice(...range).map((call) => gate.call(call.method, call.params))));
  const early = await send(0, 5);
  const [during] = await Promise.all([send(5, 7), gate.call('cluster.drain', { node: first.name })]);
  await until(async () => (await listOf(gate)).every(({ node }) => node === second.name));
  const results = [...early, ...during, ...(await send(7, 8))];
  const ends = await send(8);
  assert.deepEqual([...results, ...ends].flatMap((result) => result.warnings ?? []), []);
  assert.equal(ends.length, speeches.length);
  for (const { duration } of ends) near(duration, 3);
});

test('pieces that wait for their tick move to another node, and start on time', async (t) => {
  const [gate, first, second] = (await startCluster(t, { nodes: { gate: { relay: true }, a: {}, b: {} } })).nodes;
  await spawn(gate, { node: first.name });
  const events = await gate.subscribe('event/');
  const at = (await gate.call('server.ping')).tick + 4 * RATE;
  for (const { method, params } of speechOf('a', cut(encode('lame', wavOf(tonePcm(0.5))), 999)))
    await gate.call(method, params, { at });
  await gate.call('cluster.drain', { node: first.name });
  await until(async () => (await listOf(gate)).every(({ node }) => node === second.name));
  near((await events.event('speech.finished')).time - at / RATE, 0.5, 1e-3);
});
