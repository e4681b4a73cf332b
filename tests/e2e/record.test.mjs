// --record, and reading what it wrote with simulate and animactl replay.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { clip, slope } from './support/animation.mjs';
import { startDaemon } from './support/daemon.mjs';
import { outfit } from './support/outfit.mjs';
import { ANIMACTL, jsonLines, limitFiles, run } from './support/programs.mjs';
import { simulate, tempFolder, trySimulate } from './support/simulate.mjs';
import { startTracked } from './support/tracked.mjs';

const newFile = () => path.join(tempFolder(), 'show.jsonl');
const replay = (daemon, file) => run(ANIMACTL, ['--url', daemon.control, 'replay', file]);

function assertRepeats(record, { frames, events }) {
  const last = frames.at(-1).tick;
  const simulated = simulate(fs.readFileSync(record, 'utf8'), { ticks: last + 2 });
  const again = new Set(simulated.lines.map((line) => JSON.stringify(line)));
  for (const line of [...frames, ...events].filter(({ tick }) => tick <= last))
    assert.ok(again.has(JSON.stringify(line)), JSON.stringify(line));
}

test('simulate gives the frames and events of the live run', async (t) => {
  const [state, record] = [tempFolder(), newFile()];
  const earlier = await startDaemon(t, { state, record });
  await earlier.send(outfit('a'));
  await earlier.stop();

  const daemon = await startDaemon(t, { state, record, rate: 120 });
  const subscriber = await daemon.subscribe();
  const on = (method, params, beside) => daemon.call(method, { avatar: 'b', ...params }, beside);
  await on('avatar.spawn', { model: 'demo' });
  const at = (await daemon.call('server.status')).tick + 90;
  const { play } = await on('motion.play', { motion: 'Wave', loop: true }, { at });
  await on('motion.play', { motion: 'Nod', layer: 1, speed: 4 });
  await assert.rejects(on('motion.play', { motion: 'Absent' }));
  const player = await daemon.connect();
  await player.call('avatar.spawn', { avatar: 'c', model: 'demo', until_disconnect: true });
  const drive = { avatar: 'b', values: { ParamAngleX: 0.1 + 0.2 }, until_disconnect: true };
  await subscriber.frame('b', (await player.call('param.drive', drive)).tick + 5);
  player.close();
  await subscriber.event('avatar.removed');
  await daemon.call('model.reload', { model: 'demo' });
  await subscriber.frame('b', at + 5);
  const { tick } = await on('motion.stop', { play, fade_out: 0.05 });
  await subscriber.frame('b', tick + 20);
  await daemon.stop();

  assert.ok(subscriber.events.some((e) => e.play === play && e.event === 'motion.interrupted'));
  assertRepeats(record, subscriber);
  assert.match(fs.readFileSync(`${record}.1`, 'utf8'), /avatar\.spawn/);
});

test('a reload and a disconnect that are spread over ticks are repeated too', async (t) => {
  const record = newFile();
  const daemon = await startDaemon(t, { record });
  const player = await daemon.connect();
  const spawn = (avatar) => ({
    method: 'avatar.spawn',
    params: { avatar, model: 'demo', idle: false, until_disconnect: true },
  });
  const names = Array.from({ length: 700 }, (_, i) => `p${i}`);
  const subscriber = await daemon.subscribe('event');
  const ticksOf = (kind) => subscriber.events.filter((e) => e.event === kind).map((e) => e.tick);
  await player.send(names.map(spawn));
  const { tick } = await daemon.call('model.reload', { model: 'demo' });
  player.close();
  await daemon.until(() => ticksOf('avatar.removed').length === names.length);
  await daemon.stop();

  const reloads = ticksOf('model.reloaded');
  assert.equal(reloads.length, names.length);
  assert.ok(reloads[0] < reloads.at(-1) && reloads.at(-1) < tick);
  const ticks = ticksOf('avatar.removed').at(-1) + 1;
  const { lines } = simulate(fs.readFileSync(record, 'utf8'), { ticks });
  assert.deepEqual(lines.filter((line) => line.type === 'event'), subscriber.events);
});

test('speech, its cues and a tracker are repeated too', async (t) => {
  const flags = { state: tempFolder(), record: newFile() };
  const settings = { flags, smoothing: 0.05, spawn: { idle: true, blink: true, physics: true } };
  const { daemon, subscriber, stream } = await startTracked(t, 'ifacialmocap', settings);
  const on = (method, params) => daemon.call(method, { avatar: 'a', ...params });
  stream({ yaw: 20, jawOpen: 0.6 });
  await subscriber.event('input.found');
  const cues = [{ time: 0.03, method: 'expression.toggle', params: { expression: 'blush' } }];
  await on('speech.play', { levels: [0.1, 0.9, 0.3], more: true, timeout: 60, cues });
  await on('speech.append', { levels: [0.5, 1, 0.2] });
  await subscriber.event('speech.finished');
  await subscriber.frame('a', (await on('input.remove', { name: 'face' })).tick + 10);
  await daemon.stop();
  assertRepeats(flags.record, subscriber);
  assert.deepEqual(replay(await startDaemon(t), flags.record), { status: 0, stdout: '', stderr: '' });
});

async function recordShow(t) {
  const record = newFile();
  const daemon = await startDaemon(t, { record });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
  const at = (await daemon.call('server.status')).tick + 40;
  const [{ result }] = await daemon.send([
    { method: 'motion.play', params: { avatar: 'a', motion: 'Nod', loop: true, layer: 1 }, at },
    { method: 'avatar.list' },
  ]);
  await daemon.call('motion.speed', { avatar: 'a', play: result.play, speed: 0 }, { at: at + 12 });
  await daemon.until(() => fs.readFileSync(record, 'utf8').includes('motion.speed'));
  await daemon.stop();
  return record;
}

test('a recording holds only changes, may be torn at its end, and has a version', async (t) => {
  const text = fs.readFileSync(await recordShow(t), 'utf8');
  assert.deepEqual(
    jsonLines(text).map((line) => line.method).filter((method) => method !== 'script.plays'),
    ['script.begin', 'avatar.spawn', 'motion.play', 'motion.speed', 'script.end'],
  );
  const torn = text.slice(0, text.indexOf('motion.speed'));
  assert.equal(trySimulate(torn, { ticks: 1 }).status, 0);
  assert.match(trySimulate(`${torn}\n`, { ticks: 1 }).stderr, /line \d+: not valid JSON/);
  assert.match(trySimulate(text.replace('"version":1', '"version":2')).stderr, /newer Anima/);
});

test('replay keeps the timing and follows play ids, over an avatar of the same name', async (t) => {
  const record = await recordShow(t);
  const daemon = await startDaemon(t);
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
  assert.deepEqual(replay(daemon, record), { status: 0, stdout: '', stderr: '' });
  const [play] = (await daemon.call('avatar.export', { avatar: 'a' })).document.plays;
  assert.deepEqual([play.speed, play.time], [0, 12 / 60]);

  await daemon.call('avatar.remove', { avatar: 'a' });
  fs.appendFileSync(record, 'broken\n');
  assert.match(replay(daemon, record).stderr, /show\.jsonl, line \d+: not valid JSON/);
  assert.equal((await daemon.call('server.status')).scheduled, 0);
  assert.equal((await daemon.call('avatar.list')).total, 0);
});

test('a recording that cannot be written ends, and the daemon goes on', async (t) => {
  const daemon = await startDaemon(t, { record: newFile() });
  limitFiles(daemon, 0);
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
  await daemon.logged(/the recording .* ends here/);
  await daemon.call('blink.now', { avatar: 'a' });
});

test('a recording replays whole, though a command in it is past a limit that the release lacked', () => {
  const markers = Array.from({ length: 1000 }, (_, i) => [i / 100_000, `m${i}`]);
  const motion = clip(0.01, { ParamAngleX: slope(1, 0.01) }, { markers });
  const script = [
    ['avatar.spawn', { avatar: 'a', model: 'demo' }],
    ['motion.define', { avatar: 'a', name: 'dense', motion }],
    ['motion.play', { avatar: 'a', motion: 'dense', loop: true, speed: 100 }],
  ];
  const text = (lines) =>
    lines.map(([method, params]) => `${JSON.stringify({ tick: 0, method, params })}\n`).join('');
  assert.match(trySimulate(text(script), { ticks: 2 }).stderr, /events a tick/);
  const begin = ['script.begin', { version: 1, rate: 60, epoch: 1 }];
  const { lines } = simulate(text([begin, ...script]), { ticks: 2 });
  assert.ok(lines.some(({ event }) => event === 'events.skipped'));
});
