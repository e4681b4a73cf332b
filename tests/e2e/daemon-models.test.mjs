// Loading and reloading models under a live daemon.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';

const BROKEN = { 'm/m.model3.json': '{"Version": 3,\n oops' };

async function startWithAvatar(t) {
  const models = tempFolder(tinyModel('m', ['A']));
  const daemon = await startDaemon(t, { models });
  const subscriber = await daemon.subscribe();
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'm' });
  await daemon.call('param.set', { avatar: 'a', values: { A: 4 } });
  return { models, daemon, subscriber };
}

async function knows(daemon, model) {
  return 'result' in (await daemon.send({ method: 'model.describe', params: { model } }));
}

test('a refused model is logged and listed, and the others load', async (t) => {
  const models = [tempFolder(BROKEN), tempFolder(tinyModel('good'))];
  const daemon = await startDaemon(t, { models });
  await daemon.logged(/warning: model "m" is refused: .*line 2/);
  const [refusal, ...others] = (await daemon.call('model.list')).refused;
  assert.deepEqual([refusal.model, others], ['m', []]);
  assert.match(refusal.error, /line 2/);
  assert.ok(!refusal.error.includes(models[0]));
  await assert.rejects(daemon.call('avatar.spawn', { avatar: 'a', model: 'm' }), /line 2/);
  assert.ok(await knows(daemon, 'good'));
});

test('a reload swaps the model under a live avatar, which keeps its values by name', async (t) => {
  const { models, daemon, subscriber } = await startWithAvatar(t);
  writeFiles(models, tinyModel('m', ['New', 'A']));
  const { tick, loaded } = await daemon.call('model.reload', { model: 'm' });
  assert.deepEqual(loaded, ['m']);
  assert.deepEqual((await subscriber.frame('a', tick)).params, { New: 0, A: 4 });
  await subscriber.event('model.reloaded', { avatar: 'a' });
});

test('a broken new version leaves the old one running, until it is mended', async (t) => {
  const { models, daemon, subscriber } = await startWithAvatar(t);
  writeFiles(models, BROKEN);
  await assert.rejects(daemon.call('model.reload', { model: 'm' }), /model "m": .*line 2/);
  const { tick, refused } = await daemon.call('model.reload');
  assert.equal(refused[0].model, 'm');
  assert.deepEqual((await subscriber.frame('a', tick)).params, { A: 4 });

  writeFiles(models, tinyModel('m', ['A']));
  assert.deepEqual((await daemon.call('model.reload', { model: 'm' })).refused, []);
});

test('a reload finds new models, and forgets those with no file and no avatar', async (t) => {
  const { models, daemon } = await startWithAvatar(t);
  writeFiles(models, { ...tinyModel('named'), ...tinyModel('other') });
  await assert.rejects(daemon.call('model.reload', { model: 'nammed' }), /did you mean "named"/);
  assert.deepEqual((await daemon.call('model.reload', { model: 'named' })).loaded, ['named']);
  for (const name of ['m', 'named']) fs.rmSync(path.join(models, name), { recursive: true });
  const { loaded, removed } = await daemon.call('model.reload');
  assert.deepEqual([loaded, removed], [['other'], ['named']]);
  assert.ok(await knows(daemon, 'm'));
});

test('SIGHUP reloads the models', async (t) => {
  const { models, daemon } = await startWithAvatar(t);
  writeFiles(models, tinyModel('fresh'));
  daemon.signal('SIGHUP');
  await until(() => knows(daemon, 'fresh'));
});

test('overlapping reloads end with the newest version, even if some callers leave', async (t) => {
  const { models, daemon, subscriber } = await startWithAvatar(t);
  const leaver = await daemon.connect();
  const replies = [];
  for (let i = 0; i < 30; i++) {
    writeFiles(models, tinyModel('m', ['A', `V${i}`]));
    leaver.post('{"method":"model.reload"}');
    replies.push(daemon.send({ method: 'model.reload', params: i % 2 ? { model: 'm' } : {} }));
  }
  leaver.close();
  const { tick } = (await Promise.all(replies)).at(-1).result;
  assert.deepEqual((await subscriber.frame('a', tick + 3)).params, { A: 4, V29: 0 });
});
