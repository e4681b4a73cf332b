// Follows docs/adding-a-feature.md: builds a daemon from the code on that page, outside the tree,
// and holds it to what the page promises.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startCluster } from './support/cluster.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { BUILD, ROOT, SANITIZER } from './support/programs.mjs';

const RATE = 60;
const PERIOD = 4;
/** The standard look turns ParamAngleX by this many degrees, and the sway goes by the look. */
const FULL_TURN = 30;

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const blocksOf = (language) =>
  [...read('docs/adding-a-feature.md').matchAll(/^```(\w+)\n([^]*?)^```$/gm)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

/** The list of features, with the page's one line added. */
function patchedList() {
  const lines = blocksOf('diff').join('').trimEnd().split('\n');
  assert.deepEqual(lines.map((line) => line[0]), [' ', '+']);
  const [context, added] = lines.map((line) => `${line.slice(1)}\n`);
  const halves = read('daemon/service/feature_list.c').split(context);
  assert.equal(halves.length, 2, 'the list has the line that the page shows');
  return halves.join(context + added);
}

/** The compiler and its flags, then the libraries, as the Makefile has them for this build. */
function buildWords() {
  const rule = 'words:;@echo $(LINK) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS); echo $(LIBS)';
  const options = { cwd: ROOT, env: { ...process.env, MAKEFLAGS: '' }, encoding: 'utf8' };
  const args = ['-s', `SANITIZE=${SANITIZER}`, 'WERROR=1', '--eval', rule, 'words'];
  return execFileSync('make', args, options).trim().split('\n').map((line) => line.split(' '));
}

/** startDaemon's options for the daemon that has the feature. */
let withSway;

before(() => {
  const files = { 'sway.c': blocksOf('c').join('\n'), 'feature_list.c': patchedList() };
  const folder = tempFolder(files);
  const [[compiler, ...flags], libraries] = buildWords();
  const sources = Object.keys(files).map((file) => path.join(folder, file));
  const built = ['obj/daemon/main.o', 'libanima-daemon.a', 'libanima-protocol.a', 'libanima.a'];
  withSway = { program: path.join(folder, 'animad') };
  const inputs = [...sources, ...built.map((file) => path.join(BUILD, file)), ...libraries];
  execFileSync(compiler, [...flags, ...inputs, '-o', withSway.program], { cwd: ROOT });
});

async function spawnSwaying(daemon, more = {}) {
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL, ...more });
  await daemon.call('sway.set', { avatar: 'a', amount: 0.5 });
}

/** Checks two frames from well off the centre, since a still avatar would pass there too. */
async function assertSways(daemon, avatar = 'a') {
  let since = (await daemon.call('server.ping')).tick;
  for (let frames = 0; frames < 2; frames++) {
    const wave = ({ tick }) => Math.sin((2 * Math.PI * tick) / RATE / PERIOD);
    const state = await until(async () => {
      const got = await daemon.call('avatar.get', { avatar });
      return got.tick > since && Math.abs(wave(got)) > 0.1 && got;
    });
    assert.deepEqual(state.sway, { amount: 0.5 });
    const [shown, expected] = [state.frame.params.ParamAngleX, 0.5 * FULL_TURN * wave(state)];
    assert.ok(Math.abs(shown - expected) < 1e-4, `${shown} is not ${expected}`);
    since = state.tick;
  }
}

test('the stage runs in its place, and only for the avatar that asks for it', async (t) => {
  const daemon = await startDaemon(t, {}, withSway);
  await daemon.call('avatar.spawn', { avatar: 'still', model: 'demo', ...STILL });
  await spawnSwaying(daemon);
  await assertSways(daemon);
  const { sway, params } = await daemon.call('avatar.get', { avatar: 'still' });
  assert.deepEqual([sway, params.ParamAngleX], [{ amount: 0 }, 0]);

  const { stages } = await daemon.call('avatar.explain', { avatar: 'a', param: 'ParamAngleX' });
  const at = stages.findIndex(({ stage }) => stage === 'sway');
  assert.deepEqual([stages[at - 1].stage, stages[at + 1].stage], ['breath', 'physics']);
  assert.deepEqual(stages[at].writers, [{ name: 'sway' }]);
  await assert.rejects(daemon.call('sway.set', { avatar: 'a', amount: 2 }), /amount/);
});

test('the setting survives a kill and a restart', async (t) => {
  const flags = { state: tempFolder() };
  const first = await startDaemon(t, flags, withSway);
  await spawnSwaying(first);
  await first.stop('SIGKILL');
  await assertSways(await startDaemon(t, flags, withSway));
});

test('it survives an export and an import, which a daemon without the feature refuses', async (t) => {
  const [from, to] = [await startDaemon(t, {}, withSway), await startDaemon(t, {}, withSway)];
  await spawnSwaying(from);
  const { document } = await from.call('avatar.export', { avatar: 'a' });
  assert.deepEqual(document.sway, { amount: 0.5 });
  await to.call('avatar.import', { avatar: 'copy', document });
  await assertSways(to, 'copy');
  const plain = await startDaemon(t);
  await assert.rejects(plain.call('avatar.import', { document }), /unknown field "sway"/);
});

test('it survives a reload that moves the parameter to another slot', async (t) => {
  const modelWith = (ids) => {
    const files = tinyModel('m', ids);
    for (const param of files['m/m.model3.json'].Parameters) Object.assign(param, { Minimum: -30, Maximum: 30 });
    return files;
  };
  const models = tempFolder(modelWith(['ParamAngleX']));
  const daemon = await startDaemon(t, { models }, withSway);
  await spawnSwaying(daemon, { model: 'm' });
  writeFiles(models, modelWith(['Added', 'ParamAngleX']));
  await daemon.call('model.reload', { model: 'm' });
  await assertSways(daemon);
  assert.ok('Added' in (await daemon.call('avatar.get', { avatar: 'a' })).params);
});

test('it moves whole between nodes, and a node without the feature loses nothing', async (t) => {
  const cluster = await startCluster(t, { nodes: {} });
  const [a, b] = [await cluster.start('a', {}, withSway), await cluster.start('b', {}, withSway)];
  await cluster.settled();
  // A drive is never stored, so it arrives only if the avatar's whole state does.
  const drive = (node, avatar) => node.call('param.drive', { avatar, values: { ParamAngleY: 3 } });
  const drivesOf = async (node, avatar) => (await node.call('avatar.get', { avatar })).drives.length;
  await spawnSwaying(a, { node: 'a' });
  await drive(a, 'a');
  await cluster.drain(a);
  assert.equal(await cluster.ownerOf('a'), b);
  await assertSways(b);
  assert.equal(await drivesOf(b, 'a'), 1);

  await b.call('avatar.spawn', { avatar: 'still', model: 'demo', node: 'b', ...STILL });
  await drive(b, 'still');
  const plain = await cluster.start('plain');
  await cluster.settled();
  await b.call('cluster.drain', { node: 'b' });
  await plain.logged(/avatar "a" is kept, but lies dormant: .*unknown field "sway"/);
  await until(async () => (await cluster.ownerOf('still')) === plain);
  assert.equal(await drivesOf(plain, 'still'), 1);
  assert.deepEqual((await plain.call('avatar.export', { avatar: 'a' })).document.sway, { amount: 0.5 });
});
