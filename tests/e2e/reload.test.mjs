import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { limitFiles } from './support/programs.mjs';

const RELOAD_ENDS = /reloaded the models|nothing is reloaded/g;

/** The config file lies beside the folders one/ and two/, each with a model of its name. */
async function start(t, text, flags = {}) {
  const folder = tempFolder({ 'a.conf': text, ...tinyModel('one'), ...tinyModel('two') });
  const daemon = await startDaemon(t, { config: path.join(folder, 'a.conf'), ...flags });
  const reloads = () => daemon.stderr.match(RELOAD_ENDS)?.length ?? 0;
  async function reload(newText) {
    const before = reloads();
    writeFiles(folder, { 'a.conf': newText });
    daemon.signal('SIGHUP');
    await until(() => reloads() > before, 'the reload');
  }
  const count = async (what) => (await daemon.call('server.status'))[what];
  const has = (model) => daemon.call('model.describe', { model }).then(Boolean, () => false);
  return { daemon, reload, count, has };
}

test('a new folder of models takes the place of the old, with its avatar', async (t) => {
  const { daemon, reload, has } = await start(t, '[models]\nfolder = one\n');
  await reload('[models]\nfolder = two\n[avatar guest]\nmodel = two\n');
  assert.deepEqual([await has('one'), await has('two')], [false, true]);
  await daemon.call('avatar.get', { avatar: 'guest' });
});

test('a mended declaration starts the avatar that was waiting', async (t) => {
  const { reload, count } = await start(t, '[avatar host]\nmodel = dmeo\n');
  assert.equal(await count('avatars'), 0);
  await reload('[avatar host]\nmodel = demo\n');
  assert.equal(await count('avatars'), 1);
});

test('a declared avatar that a full disk refused starts at the next reload', async (t) => {
  const { daemon, reload, count } = await start(t, '[avatar demo]\n', { state: tempFolder() });
  const text = '[avatar demo]\n[avatar late]\nmodel = demo\n';
  limitFiles(daemon, 0);
  await assert.rejects(daemon.call('avatar.move', { avatar: 'demo', x: 1 }), { code: 'not_durable' });
  await reload(text);
  assert.equal(await count('avatars'), 1);
  limitFiles(daemon, 'unlimited');
  await daemon.logged(/can be written again/);
  await reload(text);
  assert.equal(await count('avatars'), 2);
});

test('a reload neither removes an avatar, nor alters one, nor brings one back', async (t) => {
  const declare = (...names) => names.map((name) => `[avatar ${name}]\nmodel = demo\n`).join('');
  const { daemon, reload, count } = await start(t, declare('a', 'b', 'c'));
  await daemon.call('avatar.remove', { avatar: 'a' });
  await reload(`${declare('a', 'c')}blink = off\n`);
  assert.equal(await count('avatars'), 2);
  await daemon.call('avatar.get', { avatar: 'b' });
  assert.deepEqual(daemon.stderr.match(/\[avatar .\] has changed/g), ['[avatar c] has changed']);
});

test('the published avatars change live', async (t) => {
  const avatars = '[avatar a]\nmodel = demo\n[avatar b]\nmodel = demo\n';
  const { daemon, reload } = await start(t, `[publish]\navatars = a\n${avatars}`);
  const subscriber = await daemon.subscribe('frame/');
  await subscriber.frame('a');
  assert.deepEqual([...subscriber.topics], ['frame/a']);
  await reload(`[publish]\navatars = b\n${avatars}`);
  const { tick } = await subscriber.frame('b');
  await subscriber.frame('b', tick + 2);
  assert.ok(subscriber.frames.every((frame) => frame.avatar === 'b' || frame.tick < tick));
});

test('the allowed origins change live', async (t) => {
  const origin = 'http://localhost:5173';
  const { daemon, reload } = await start(t, '', { http: ANY_HTTP_PORT });
  const status = async () => (await fetch(`${daemon.http}healthz`, { headers: { origin } })).status;
  assert.equal(await status(), 403);
  await reload(`[http]\norigins = ${origin}\n`);
  assert.equal(await status(), 200);
  await reload('');
  assert.equal(await status(), 403);
});

test('a limit changes live', async (t) => {
  const { daemon, reload } = await start(t, '[limits]\navatars = 1\n[avatar demo]\n');
  const spawn = () => daemon.call('avatar.spawn', { avatar: 'second', model: 'demo' });
  await assert.rejects(spawn(), /limit/);
  await reload('[limits]\navatars = 2\n[avatar demo]\n');
  await spawn();
});

test('the log level changes live', async (t) => {
  const { daemon, reload } = await start(t, '[log]\nlevel = error\n');
  await reload('[log]\nlevel = info\n');
  assert.match(daemon.stderr, /info: log\.level has changed/);
});

test('a setting that needs a restart is named and stays, and flags outrank still', async (t) => {
  const { daemon, reload, count } = await start(t, '', { threads: 1 });
  await reload('[clock]\nrate = 30\nthreads = 2\n');
  assert.deepEqual(daemon.stderr.match(/\S+ has changed.*/g), [
    'clock.rate has changed, which needs a restart',
  ]);
  assert.equal(await count('rate'), 60);
});

test('a broken config changes nothing, and the error says where', async (t) => {
  const { daemon, reload, count, has } = await start(t, '[models]\nfolder = one\n');
  const good = '[models]\nfolder = two\n[log]\nlevel = error\n[avatar demo]\n';
  for (const [ending, error] of [
    ['[clock]\nrate = fast\n', /nothing is reloaded: .*a\.conf:7: .*rate/],
    ['[models]\nfolder = three\n', /nothing is reloaded: models: .*three/],
    ['[avatar a/b]\nmodel = demo\n', /nothing is reloaded: .*a\.conf:6: a name must/],
  ]) {
    await reload(good + ending);
    assert.match(daemon.stderr, error);
  }
  await daemon.call('model.reload');
  assert.deepEqual([await has('one'), await has('two'), await count('avatars')], [true, false, 0]);
});
