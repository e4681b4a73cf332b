// Lasting state, with the real daemon and database.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon, toArguments } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { killRepeatedly } from './support/kills.mjs';
import { outfit } from './support/outfit.mjs';
import { animad, limitFiles, ROOT, run } from './support/programs.mjs';

const VERSION_1 = fs.readFileSync(path.join(ROOT, 'tests/e2e/support/state-version-1.sql'), 'utf8');
const NO_LISTENERS = { control: 'off', publish: 'off', http: 'off' };

const spawn = (daemon, avatar, more) =>
  daemon.call('avatar.spawn', { avatar, model: 'demo', ...STILL, ...more });
const exported = async (daemon, avatar = 'a') =>
  (await daemon.call('avatar.export', { avatar })).document;
const names = async (daemon) => (await daemon.call('avatar.list')).avatars.map((a) => a.name);
const tryToStart = (state) => animad(toArguments({ ...NO_LISTENERS, state }));

/** A daemon with a new state folder, and a way to kill it and start the next. */
async function lasting(t, flags = {}) {
  const state = tempFolder();
  const session = { state, daemon: await startDaemon(t, { state, ...flags }) };
  session.restart = async () => {
    await session.daemon.stop('SIGKILL');
    return (session.daemon = await startDaemon(t, { state, ...flags }));
  };
  return session;
}

function folderFrom(sql) {
  const state = tempFolder();
  assert.equal(run('sqlite3', [path.join(state, 'state.db')], { input: sql }).stderr, '');
  return state;
}

test('all that was acknowledged is back after a kill, and nothing that passes', async (t) => {
  const { daemon, restart } = await lasting(t);
  await daemon.send(outfit('a'));
  await spawn(daemon, 'gone');
  await daemon.call('avatar.remove', { avatar: 'gone' });
  await spawn(daemon, 'passing', { lasting: false });
  await spawn(daemon, 'player', { until_disconnect: true });
  await daemon.call('avatar.move', { avatar: 'player', x: 1 });
  const before = await exported(daemon);
  const again = await restart();
  assert.deepEqual(await names(again), ['a']);
  assert.deepEqual(await exported(again), before);
});

test('the state is on by default, in a folder and a file for the user alone', async (t) => {
  const daemon = await startDaemon(t, { state: null });
  const folder = path.join(daemon.home, '.local/state/anima');
  assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
  assert.equal(fs.statSync(path.join(folder, 'state.db')).mode & 0o777, 0o600);
  const { status, stderr } = tryToStart(folder);
  assert.equal(status, 1);
  assert.match(stderr, /in use by another animad/);
});

test('live commands cost no commit, unless they end something lasting', async (t) => {
  const { daemon, restart } = await lasting(t);
  const on = (method, params) => daemon.call(method, { avatar: 'a', ...params }, { key: method });
  const commits = async () => (await daemon.call('server.status')).state.commits;
  await spawn(daemon, 'a');
  const before = await commits();
  await on('look.at', { x: 1 });
  await on('lipsync.set', { level: 1 });
  await on('param.drive', { values: { ParamAngleX: 1 } });
  await on('motion.play', { motion: 'Wave' });
  await on('motion.stop');
  await daemon.call('motion.play', { avatar: 'a', motion: 'Nod', loop: true });
  assert.equal(await commits(), before + 1);
  await daemon.call('motion.play', { avatar: 'a', motion: 'Wave' });
  assert.equal((await exported(await restart())).plays, undefined);
});

test('a key sent again after a restart gets its first reply', async (t) => {
  const { daemon, restart } = await lasting(t);
  await spawn(daemon, 'a');
  const toggle = ['expression.toggle', { avatar: 'a', expression: 'blush' }, { key: 'k' }];
  const first = await daemon.call(...toggle);
  const again = await restart();
  assert.deepEqual(await again.call(...toggle), first);
  assert.equal((await exported(again)).toggles.length, 1);
});

test('scheduled commands outlive a kill, and run once', async (t) => {
  const { daemon, restart } = await lasting(t);
  const { tick } = await spawn(daemon, 'a');
  await daemon.call('avatar.move', { avatar: 'a', x: 1 }, { at: tick + 1e6 });
  const toggle = { avatar: 'a', expression: 'blush' };
  const now = (await daemon.call('server.status')).tick;
  await daemon.call('expression.toggle', toggle, { at: now + 60 });
  let again = await restart();
  await again.until(async () => (await exported(again)).toggles);
  await again.call('avatar.move', { avatar: 'a', y: 1 });
  again = await restart();
  assert.equal((await again.call('server.status')).scheduled, 1);
  const { toggles, place } = await exported(again);
  assert.deepEqual([toggles.length, place.x], [1, 0]);
});

test('a token and its scheduled commands last, and no file holds its text', async (t) => {
  const record = path.join(tempFolder(), 'show.jsonl');
  const { daemon, state, restart } = await lasting(t, { record });
  await spawn(daemon, 'a');
  const { token } = await daemon.call('token.create', { role: 'control' }, { key: 'k' });
  await daemon.call('avatar.move', { avatar: 'a', x: 1 }, { token, key: 'k' });
  const at = (await daemon.call('server.status')).tick + 60;
  await daemon.call('avatar.move', { avatar: 'a', x: 2 }, { token, at });
  await daemon.until(() => fs.readFileSync(record, 'utf8').includes('avatar.move'));
  for (const file of [record, ...fs.readdirSync(state).map((name) => path.join(state, name))])
    assert.ok(!fs.readFileSync(file).includes(token), file);
  const again = await restart();
  await again.until(async () => (await exported(again)).place.x === 2);
});

test('an avatar whose model is missing lies dormant until it is back', async (t) => {
  const models = tempFolder(tinyModel('m'));
  const { daemon, restart } = await lasting(t, { models });
  for (const avatar of ['a', 'b']) await spawn(daemon, avatar, { model: 'm' });
  await daemon.call('param.set', { avatar: 'a', values: { A: 4 } });
  fs.rmSync(path.join(models, 'm'), { recursive: true });
  let again = await restart();
  await again.logged(/avatar "a" is kept, but lies dormant: unknown model "m"/);
  assert.equal((await again.call('server.status')).dormant, 2);
  await assert.rejects(again.call('blink.now', { avatar: 'a' }), { code: 'unavailable' });
  await assert.rejects(spawn(again, 'a'), { code: 'exists' });
  assert.deepEqual((await exported(again)).store.values, { A: 4 });
  await again.call('avatar.remove', { avatar: 'b' });

  again = await restart();
  const { dormant } = await again.call('avatar.list');
  assert.deepEqual(dormant.map(({ name, model }) => [name, model]), [['a', 'm']]);
  writeFiles(models, tinyModel('m', ['Z', 'A']));
  await again.call('model.reload');
  assert.deepEqual(await names(again), ['a']);
  assert.deepEqual((await exported(again)).store.values, { A: 4 });
});

test('a stored avatar wins over its section in the config file', async (t) => {
  const folder = tempFolder({ 'a.conf': '[avatar a]\nmodel = demo\nbreath = on\n' });
  const { daemon, restart } = await lasting(t, { config: path.join(folder, 'a.conf') });
  await daemon.call('breath.set', { avatar: 'a', enabled: false });
  assert.equal((await exported(await restart())).breath.enabled, false);
});

test('a file of version 1 is read, with its timers run down and its overdue commands in order', async (t) => {
  const daemon = await startDaemon(t, { state: folderFrom(VERSION_1) });
  const { store, plays, mood, toggles, place } = await exported(daemon, 'old');
  assert.deepEqual(
    [store.values, plays[0].time, mood, toggles[0].expression, place.x, place.y],
    [{ ParamAngleZ: 12 }, 0.25, undefined, 'blush', 2, 1],
  );
  const reuse = daemon.call('blink.now', { avatar: 'old' }, { key: 'used' });
  await assert.rejects(reuse, { code: 'key_reused' });
});

test('a newer, foreign or damaged file is refused with the reason, and left as it is', () => {
  const wal = `${VERSION_1} PRAGMA journal_mode = WAL;`;
  for (const [sql, damage, reason] of [
    [`${wal} PRAGMA user_version = 3;`, null, /version 3 is from a newer Anima/],
    ['CREATE TABLE other (x);', null, /not Anima's database/],
    [`${wal} UPDATE records SET json = '{"ti';`, null, /record of avatar "old" is damaged/],
    [wal, (bytes) => bytes.fill('x', 0, 50), /damaged/],
    [wal, (bytes) => bytes.fill('x', 4096, 4200), /damaged/],
    [wal, (bytes) => bytes.subarray(0, 5000), /damaged/],
  ]) {
    const state = folderFrom(sql);
    const file = path.join(state, 'state.db');
    if (damage) fs.writeFileSync(file, damage(fs.readFileSync(file)));
    const before = fs.readFileSync(file);
    const { status, stderr } = tryToStart(state);
    assert.equal(status, 1);
    assert.match(stderr, reason);
    assert.match(stderr, /state\.db: /);
    assert.ok(fs.readFileSync(file).equals(before), `${reason} changed the file`);
  }
});

test('a full disk refuses lasting commands while animation goes on, until there is room', async (t) => {
  const { daemon, restart } = await lasting(t);
  await spawn(daemon, 'a');
  limitFiles(daemon, 0);
  const toggle = ['expression.toggle', { avatar: 'a', expression: 'blush' }, { key: 'k' }];
  await assert.rejects(daemon.call(...toggle), { code: 'not_durable', message: /applied, but/ });
  await assert.rejects(daemon.call(...toggle), { code: 'not_durable' });
  const move = daemon.call('avatar.move', { avatar: 'a', x: 1 });
  await assert.rejects(move, { code: 'not_durable', message: /refused/ });
  const subscriber = await daemon.subscribe();
  await daemon.call('motion.play', { avatar: 'a', motion: 'Nod', speed: 10 });
  await subscriber.event('motion.finished');
  assert.equal((await daemon.call('server.status')).state.status, 'failing');

  limitFiles(daemon, 'unlimited');
  await daemon.until(async () => (await daemon.call('server.status')).state.status === 'ok');
  assert.equal((await daemon.call(...toggle)).on, true);
  const { toggles, place } = await exported(await restart());
  assert.deepEqual([toggles.length, place], [1, undefined]);
});

test('kills at random moments under load lose no acknowledged command', async () => {
  assert.ok((await killRepeatedly(8, 2)) > 0);
});
