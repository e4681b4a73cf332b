// A model's name stays with its file, whatever happens in the folders around it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { configWith, startCluster } from './support/cluster.mjs';
import { startDaemon, toArguments, until } from './support/daemon.mjs';
import { linearMotion, tempFolder, writeFiles } from './support/files.mjs';
import { animad, run } from './support/programs.mjs';

const SWAY = linearMotion({ Shared: [[0, 0], [1, 1]] });

/** A model `cat` in `folder`, which is told from others by having the parameter `mark`. */
const cat = (folder, mark, stem = 'cat') => ({
  [path.join(folder, `${stem}.model3.json`)]: { Version: 3, Parameters: [{ Id: mark }, { Id: 'Shared' }] },
  [path.join(folder, `sway-${mark}.motion3.json`)]: SWAY,
});

const namesIn = async (daemon) =>
  (await daemon.call('model.list')).models.map(({ name }) => name).filter((name) => name !== 'demo').sort();
const markOf = async (daemon, model) => (await daemon.call('model.describe', { model })).params[0].id;

async function assertOnOriginal(daemon, model = 'cat') {
  const { avatars, dormant } = await daemon.call('avatar.list');
  assert.equal(dormant, undefined);
  assert.equal(avatars.find(({ name }) => name === 'a').model, model);
  await daemon.call('param.set', { avatar: 'a', values: { Original: 1 } });
}

/** A daemon with the avatar `a` of the model in `pets`, a name that hints at nothing. */
async function startWithCat(t, flags = {}) {
  const session = { models: tempFolder(cat('pets', 'Original')), state: tempFolder(), ...flags };
  const start = () => startDaemon(t, session);
  let daemon = await start();
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'cat' });
  const restart = async () => {
    await daemon.stop('SIGKILL');
    return (daemon = await start());
  };
  return { daemon, session, restart, at: (...names) => path.join(session.models, ...names) };
}

/** A state folder as version 0.1.0 left it, which knows a model only by its name. */
function oldState(model, more = {}) {
  const state = tempFolder();
  const document = { format: 'anima-avatar', version: 1, avatar: 'a', model, seed: '7', idle: false, ...more };
  const input = `PRAGMA application_id = 1097754989; PRAGMA user_version = 1;
    CREATE TABLE records (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,
      json TEXT NOT NULL, UNIQUE (kind, name));
    INSERT INTO records VALUES (1, 'avatar', 'a', '${JSON.stringify({ time: 1700000000, document })}');`;
  assert.equal(run('sqlite3', [path.join(state, 'state.db')], { input }).stderr, '');
  return state;
}

/** Folders in which the original is the older file, by the disk's own clock. */
async function originalThenCopy() {
  const models = tempFolder(cat('pets', 'Original'));
  const born = (folder) => fs.statSync(path.join(models, folder, 'cat.model3.json')).birthtimeMs;
  await until(() => {
    fs.rmSync(path.join(models, 'a copy'), { recursive: true, force: true });
    writeFiles(models, cat('a copy', 'Copy'));
    return born('a copy') > born('pets');
  });
  return models;
}

test('an avatar keeps its file when rivals for the name appear, live and after a restart', async (t) => {
  const { daemon, restart, at } = await startWithCat(t);
  writeFiles(at(), { ...cat('a copy', 'SortsFirst'), ...cat('cat', 'OwnFolder'), ...cat('.', 'AtTheTop') });
  assert.deepEqual((await daemon.call('model.reload')).removed, []);
  for (const check of [async () => daemon, restart]) {
    const running = await check();
    await assertOnOriginal(running);
    assert.deepEqual(await namesIn(running), ['a copy/cat', 'cat', 'cat.model3.json', 'cat/cat']);
    assert.equal(await markOf(running, 'pets/cat'), 'Original');
  }
});

test('with no state folder, a name stays for as long as the daemon runs', async (t) => {
  const { daemon, at } = await startWithCat(t, { state: 'off' });
  writeFiles(at(), cat('cat', 'Copy'));
  await daemon.call('model.reload');
  await assertOnOriginal(daemon);
  assert.equal(await markOf(daemon, 'cat/cat'), 'Copy');
});

test('the name of a file that has gone is kept for it, and goes to no other', async (t) => {
  const { session, restart, at } = await startWithCat(t);
  const away = path.join(tempFolder(), 'pets');
  fs.renameSync(at('pets'), away);
  writeFiles(session.models, cat('cat', 'Stranger'));
  const daemon = await restart();
  await daemon.logged(/named "cat\/cat", since "cat" is kept for .*pets\/cat.model3.json/);
  assert.deepEqual(await namesIn(daemon), ['cat/cat']);
  assert.equal((await daemon.call('avatar.list')).dormant[0].name, 'a');
  fs.renameSync(away, at('pets'));
  await daemon.call('model.reload');
  await assertOnOriginal(daemon);
});

test('a copy keeps its long name when the original goes', async (t) => {
  const { daemon, restart, at } = await startWithCat(t);
  writeFiles(at(), cat('copy', 'Copy'));
  await daemon.call('model.reload');
  await daemon.call('avatar.spawn', { avatar: 'b', model: 'copy/cat' });
  fs.rmSync(at('pets'), { recursive: true });
  const { avatars, dormant } = await (await restart()).call('avatar.list');
  assert.deepEqual([avatars[0].name, avatars[0].model, dormant[0].name], ['b', 'copy/cat', 'a']);
});

test('an avatar follows its file when that is renamed, moved or written anew', async (t) => {
  const { daemon, session, restart, at } = await startWithCat(t);
  writeFiles(at(), cat('cat', 'Copy'));
  fs.renameSync(at('pets'), at('animals'));
  await daemon.call('model.reload', { model: 'cat' });
  await assertOnOriginal(daemon);

  fs.renameSync(at('animals/cat.model3.json'), at('animals/tom.model3.json'));
  assert.equal(await markOf(await restart(), 'tom'), 'Original');

  fs.rmSync(at('animals'), { recursive: true });
  writeFiles(at(), cat('animals', 'Original', 'tom'));
  await assertOnOriginal(await restart());

  const elsewhere = tempFolder();
  fs.cpSync(session.models, elsewhere, { recursive: true });
  session.models = elsewhere;
  const moved = await restart();
  await assertOnOriginal(moved);
  assert.equal(await markOf(moved, 'cat/cat'), 'Copy');
});

test('a borrowed clip and an export keep their model', async (t) => {
  const { daemon, restart, at } = await startWithCat(t);
  const { document } = await daemon.call('avatar.export', { avatar: 'a' });
  await daemon.call('avatar.spawn', { avatar: 'b', model: 'demo' });
  await daemon.call('motion.play', { avatar: 'b', motion: 'sway-Original', from: 'pets/cat', loop: true, layer: 1 });
  writeFiles(at(), cat('cat', 'Copy'));
  const next = await restart();
  const { plays, kept } = (await next.call('avatar.export', { avatar: 'b' })).document;
  assert.deepEqual([plays[0].motion, plays[0].from, kept], ['sway-Original', 'cat', undefined]);
  await next.call('avatar.remove', { avatar: 'a' });
  await next.call('avatar.import', { avatar: 'a', document });
  await assertOnOriginal(next);
});

test('state that knows only a name finds the older file, or its file by path', async (t) => {
  const models = await originalThenCopy();
  await assertOnOriginal(await startDaemon(t, { models, state: oldState('cat') }));
  await assertOnOriginal(await startDaemon(t, { models, state: oldState('pets/cat') }), 'pets/cat');
  const plays = [{ motion: 'sway-Original', from: 'cat', loop: true }];
  const borrower = await startDaemon(t, { models, state: oldState('demo', { plays }) });
  assert.equal((await borrower.call('avatar.export', { avatar: 'a' })).document.plays[0].from, 'cat');
  fs.rmSync(path.join(models, 'a copy'), { recursive: true });
  await assertOnOriginal(await startDaemon(t, { models, state: oldState('pets/cat') }));
});

test('a declared avatar finds the older file with no state folder', async (t) => {
  const config = configWith('[avatar a]\nmodel = cat');
  await assertOnOriginal(await startDaemon(t, { models: await originalThenCopy(), config }));
});

test('with nothing stored, a model in a folder of its name keeps it from a copy', async (t) => {
  const models = tempFolder({ ...cat('a copy', 'Copy'), ...cat('cat', 'Original') });
  const daemon = await startDaemon(t, { models });
  assert.deepEqual(await namesIn(daemon), ['a copy/cat', 'cat']);
  assert.equal(await markOf(daemon, 'cat'), 'Original');
  assert.match(animad(['check', models]).stdout, /^cat \(Live2D\): .*\/cat\/cat.model3.json$/m);
});

test('a registry that is damaged or newer stops the start, and is left as it is', () => {
  const cases = [
    ['{"models": [', /model-names.json .*line 1/],
    ['{"format": "anima-model-names", "version": 2}', /version 2 is from a newer Anima/],
    ['{"format": "anima-model-names", "version": 1, "models": [{"name": "a"}, {"name": "a"}]}', /models\[1\]/],
  ];
  for (const [text, reason] of cases) {
    const state = tempFolder({ 'model-names.json': text });
    const { status, stderr } = animad(toArguments({ control: 'off', publish: 'off', http: 'off', state }));
    assert.equal(status, 1);
    assert.match(stderr, reason);
    assert.equal(fs.readFileSync(path.join(state, 'model-names.json'), 'utf8'), text);
  }
});

test('in a cluster, an avatar finds its file on a node that has gained a copy', async (t) => {
  const second = { models: tempFolder(cat('pets', 'Original')), state: tempFolder() };
  const cluster = await startCluster(t, { nodes: { first: { models: tempFolder(cat('pets', 'Original')) }, second } });
  await cluster.node('first').call('avatar.spawn', { avatar: 'a', model: 'pets/cat', node: 'first' });
  await cluster.node('second').stop();
  writeFiles(second.models, cat('cat', 'Copy'));
  const survivor = await cluster.start('second', second);
  await until(async () => (await cluster.node('first').call('cluster.status')).nodes.length === 2);
  await cluster.node('first').stop();
  await until(async () => (await survivor.call('cluster.status')).owned === 1);
  await assertOnOriginal(survivor);
});
