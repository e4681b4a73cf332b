// Borrowed clips that are bound by name: what the reply warns of, and `retarget: false`.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertNear, NO_FADE, STILL } from './support/animation.mjs';
import { startCluster } from './support/cluster.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { Gltf, turn } from './support/gltf.mjs';
import { A_POSE, Humanoid } from './support/humanoids.mjs';
import { command, simulate, tempFolder, writeFiles } from './support/simulate.mjs';

const withHop = (options) => new Humanoid('', options).clip('hop', [{ move: [0, 0.3, 0], leftUpperArm: turn('z', 90) }]).file;
const bend = (node) => ({ node, path: 'rotation', times: [0], values: [turn('x', 30)] });

/** Shares all its names with the others, but for those of its arms. */
function cousin() {
  const { file } = new Humanoid('', { legs: 0.3 });
  for (const node of file.json.nodes) node.name = node.name.replace(/(Left|Right)Arm/, '$1UpperArm');
  return file;
}

const FILES = {
  'hero.glb': withHop().glb(),
  'twin.glb': withHop({ legs: 0.92, armature: { rotation: turn('y', 180), scale: [2, 2, 2] } }).glb(),
  'centimetres.glb': withHop({ armature: { scale: [0.01, 0.01, 0.01], units: 100 } }).glb(),
  'child.glb': withHop({ legs: 0.5 }).glb(),
  'rolled.glb': withHop({ axes: 1 }).glb(),
  'relaxed.glb': withHop({ rest: A_POSE }).glb(),
  'cousin.glb': cousin().glb(),
  'box.glb': new Gltf().node('lid').clip('open', [bend('lid')]).glb(),
  'bust.glb': new Gltf().node('Head').node('ear').node('nose').clip('nod', [bend('Head')]).clip('sniff', ['Head', 'ear', 'nose'].map(bend)).glb(),
};
const models = tempFolder(FILES);

function warningsOf(model, play) {
  const script = [command(0, 'avatar.spawn', { avatar: 'a', model }), command(0, 'motion.play', { avatar: 'a', motion: 'hop', ...play })];
  return simulate(script, { models, ticks: 1 }).replies[1].result.warnings;
}

for (const [from, cause] of Object.entries({ centimetres: 'size or unit', child: 'size or unit', rolled: 'bone axes', relaxed: 'rest pose' }))
  test(`a clip of the namesake "${from}" warns of its ${cause}, unless the caller has chosen`, () => {
    assert.match(warningsOf('hero', { from }).join(), new RegExp(`binds by name .*${cause}.*\`retarget: true\``));
    for (const retarget of [true, false]) assert.equal(warningsOf('hero', { from, retarget }), undefined);
  });

test('a clip that fits by name gives no warning', () => {
  assert.equal(warningsOf('hero', { from: 'twin' }), undefined);
  assert.equal(warningsOf('hero', { from: 'bust', motion: 'nod' }), undefined);
});

test('a clip that binds little or nothing says which side is no humanoid', () => {
  assert.match(warningsOf('box', { from: 'hero' })[0], /binds nothing .*the model is not a humanoid: `animad check`/);
  assert.match(warningsOf('bust', { from: 'hero' })[0], /binds few joints .*the model is not a humanoid: `animad check`/);
  assert.match(warningsOf('hero', { from: 'box', motion: 'open' })[0], /binds nothing .*its own file .*`animad check`/);
  assert.match(warningsOf('hero', { from: 'bust', motion: 'sniff' })[0], /binds few joints .*its own file .*`animad check`/);
});

const HOP = { from: 'hero', motion: 'hop', end: 'hold', ...NO_FADE };
/** By name the hips get the clip's own height. Retargeted, the hop is a third as high. */
const [BY_NAME, RETARGETED] = [1.05 + 0.3, 0.45 + 0.1];

async function assertHips(daemon, avatar, height) {
  const { tick } = await daemon.call('avatar.get', { avatar });
  await until(async () => (await daemon.call('avatar.get', { avatar })).tick > tick + 1);
  assertNear((await daemon.call('avatar.get', { avatar })).joints.Hips.t, [0, height, 0], 1e-3);
}

test('retarget: false binds by name, through export, reload and restart', async (t) => {
  const flags = { models: tempFolder(FILES), state: tempFolder() };
  let daemon = await startDaemon(t, flags);
  for (const avatar of 'abc') await daemon.call('avatar.spawn', { avatar, model: 'cousin', ...STILL });
  await daemon.call('motion.play', { avatar: 'a', ...HOP });
  await daemon.call('motion.play', { avatar: 'b', ...HOP, retarget: false });
  await daemon.call('layer.set', { avatar: 'c', layer: 0, idle: 'hop', from: 'hero', retarget: false });
  assert.match(JSON.stringify(await daemon.call('avatar.export', { avatar: 'c' })), /"retarget":false/);
  const { document } = await daemon.call('avatar.export', { avatar: 'b' });
  await daemon.call('avatar.import', { avatar: 'd', document });
  writeFiles(flags.models, { 'cousin.glb': cousin().node('added').glb() });
  await daemon.call('model.reload', { model: 'cousin' });
  for (const restarted of [false, true]) {
    if (restarted) daemon = await daemon.stop().then(() => startDaemon(t, flags));
    await assertHips(daemon, 'a', RETARGETED);
    for (const avatar of 'bd') await assertHips(daemon, avatar, BY_NAME);
  }
});

test('retarget: false moves to another node', async (t) => {
  const cluster = await startCluster(t, { nodes: { a: {}, b: {} }, flags: { models } });
  const [a, b] = cluster.nodes;
  await a.call('avatar.spawn', { avatar: 'a', model: 'cousin', node: 'a', ...STILL });
  await a.call('motion.play', { avatar: 'a', ...HOP, retarget: false, end: 'linger', fade_out: 1e6 });
  await cluster.drain(a);
  await assertHips(b, 'a', BY_NAME);
});
