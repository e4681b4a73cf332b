// avatar.export and avatar.import.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon } from './support/daemon.mjs';
import { outfit, poseOf } from './support/outfit.mjs';
import { ANIMACTL, run } from './support/programs.mjs';
import {
  command,
  linearMotion,
  simulate,
  tempFolder,
  tinyModel,
  writeFiles,
} from './support/simulate.mjs';

const HEAD = { format: 'anima-avatar', version: 1, avatar: 'a', model: 'demo', idle: false };
const atStart = (requests) => requests.map((request) => ({ tick: 0, ...request }));
const exported = async (daemon, avatar = 'a') =>
  (await daemon.call('avatar.export', { avatar })).document;

function exportAfter(script, tick) {
  const ran = simulate([...script, command(tick, 'avatar.export', { avatar: 'a' })], {
    ticks: tick + 30,
  });
  return { frames: ran.frames.slice(tick), document: ran.replies.at(-1).result.document };
}

test('an import shows the exported pose in its first frame, and exports the same again', () => {
  const before = exportAfter(atStart(outfit('a')), 30);
  const after = exportAfter([command(0, 'avatar.import', { document: before.document })], 0);
  assert.equal(before.frames[0].params.ParamAngleZ, -7);
  assert.deepEqual(after.frames.map(poseOf), before.frames.map(poseOf));
  assert.deepEqual(after.document, before.document);
  const sections = `store copies motions blends blend_positions layers default_states plays channels
    watches props mood toggles place blink look breath lipsync physics pose`;
  for (const section of sections.split(/\s+/)) assert.ok(before.document[section], section);
});

test('loops keep their phase and timers what is left, and one-off plays are left out', () => {
  const on = (method, params) => command(0, method, { avatar: 'a', ...params });
  const { document } = exportAfter(
    [
      on('avatar.spawn', { model: 'demo', ...STILL }),
      on('motion.define', { name: 'm', motion: linearMotion({ ParamAngleX: [[0, 0], [1, 10]] }) }),
      on('param.set', { values: { ParamAngleX: -3 } }),
      on('motion.play', { motion: 'm', loop: true, speed: 2.5 }),
      on('motion.play', { motion: 'Wave', layer: 1 }),
      on('expression.add', { expression: 'blush', duration: 2 }),
    ],
    30,
  );
  assert.deepEqual(document.store.values, { ParamAngleX: -3 });
  assert.deepEqual(document.plays.map((p) => [p.motion, p.time, p.speed]), [['m', 0.25, 2.5]]);
  assert.equal(document.toggles[0].duration, 1.5);
  const later = (elapsed) => exportAfter([command(0, 'avatar.import', { document, elapsed })], 0);
  assert.equal(later(1).document.plays[0].time, 0.75);
  assert.equal(later(1).document.toggles[0].duration, 0.5);
  assert.equal(later(1.5).document.toggles, undefined);
});

test('a bad document names the place and changes nothing', async (t) => {
  const daemon = await startDaemon(t);
  await daemon.send(outfit('a'));
  const before = await exported(daemon);
  for (const [change, message] of [
    [{ version: 2 }, /version 2 is from a newer Anima/],
    [{ format: 'other' }, /not an exported avatar/],
    [{ seed: '18446744073709551616' }, /seed: must be/],
    [{ avatar: 'two words' }, /avatar: a name must hold no space/],
    [{ model: 'dem' }, /did you mean "demo"/],
    [{ toggels: [] }, /did you mean "toggles"/],
    [{ plays: {} }, /plays: must be an array/],
    [{ toggles: [{ expression: 'sad' }, { weight: 2 }] }, /toggles: item 1: missing field/],
    [{ kept: [{ pose: { fade_in: -1 } }] }, /kept: pose: fade_in: must be from 0/],
  ]) {
    const document = { ...before, place: { x: 99 }, ...change };
    await assert.rejects(daemon.call('avatar.import', { document }), { message });
    assert.deepEqual(await exported(daemon), before);
  }
});

test('what a model lacks is reported, kept, and given back by a reload', async (t) => {
  const whole = tinyModel('m', ['A', 'B'], { Go: linearMotion({ A: [[0, 1], [1, 1]] }) });
  const models = tempFolder(tinyModel('m', ['A']));
  const daemon = await startDaemon(t, { models });
  const reloadAs = (files) => (writeFiles(models, files), daemon.call('model.reload'));
  const values = { A: 2, B: 3 };
  const document = {
    ...HEAD,
    model: 'm',
    store: { values },
    copies: [{ name: 'c', values }],
    layers: [{ layer: 1, mask: ['A', 'B'] }],
    plays: [{ motion: 'Go/0', loop: true }],
  };
  assert.deepEqual((await daemon.call('avatar.import', { document })).missing, ['B', 'Go/0']);
  for (let round = 0; round < 2; round++) {
    assert.deepEqual((await exported(daemon)).store.values, { A: 2 });
    await reloadAs(whole);
    const { store, copies, layers, plays, kept } = await exported(daemon);
    assert.deepEqual(
      [store.values, copies[0].values, layers[0].mask, plays[0].motion, kept],
      [values, values, ['A', 'B'], 'Go/0', undefined],
    );
    await reloadAs(tinyModel('m', ['A']));
  }
  await daemon.call('motion.stop', { avatar: 'a' });
  await reloadAs(whole);
  assert.equal((await exported(daemon)).plays, undefined, 'a later command outranks what is kept');
});

test('an import over a player keeps it tied to its connection', async (t) => {
  const daemon = await startDaemon(t);
  const player = await daemon.connect();
  await player.call('avatar.spawn', { avatar: 'a', model: 'demo', until_disconnect: true });
  await daemon.call('avatar.import', { document: HEAD });
  player.close();
  await daemon.until(async () => (await daemon.call('avatar.list')).total === 0);
});

test('animactl moves an avatar through a file, under another name', async (t) => {
  const daemon = await startDaemon(t);
  await daemon.send(outfit('a'));
  const animactl = (...args) => run(ANIMACTL, ['--url', daemon.control, ...args]);
  for (const flags of [[], ['--json']]) {
    const text = animactl('export', 'a', ...flags).stdout;
    const file = path.join(tempFolder({ 'a.json': `\uFEFF${text}` }), 'a.json');
    assert.deepEqual(animactl('import', file, 'b'), { status: 0, stdout: '', stderr: '' });
    assert.deepEqual(await exported(daemon, 'b'), { ...(await exported(daemon)), avatar: 'b' });
  }
  assert.match(animactl('import', 'absent.json').stderr, /absent\.json: /);
});
