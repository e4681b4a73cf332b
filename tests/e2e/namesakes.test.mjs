// Shapes and nodes that share a name, where the format tells them apart by index.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertNear, assertRefused, clip, flat, NO_FADE, perform, STILL } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, writeFiles } from './support/files.mjs';
import { Gltf, turn, vrm } from './support/gltf.mjs';
import { cloths, cubes, VRMS, weights } from './support/namesakes.mjs';
import { animad, jsonLines } from './support/programs.mjs';
import { startTracked } from './support/tracked.mjs';
import { readOsc, udpSocket } from './support/trackers.mjs';

const plainCloths = () =>
  new Gltf().node('Flag', { shapes: ['Key 1'] }).node('Cape', { shapes: ['Key 1'] });

function robot() {
  const file = new Gltf()
    .node('Root')
    .node('Head', { parent: 'Root', shapes: [], extras: { lit: 0 } })
    .node('Head', { parent: 'Root', translation: [0, 2, 0], extras: { lit: 0 } })
    .node('Arm', { parent: 'Root' })
    .node('Arm', { parent: 'Root' })
    .node('Bolt', { parent: 'Root' })
    .node('Bolt', { parent: 'Root' })
    .clip('Glow', [0, 1].map(() => ({ node: 'Head', path: 'extras/lit', times: [0], values: [1] })));
  file.json.animations[0].channels[1].target = file.target(2, 'extras/lit');
  file.add('skins', { joints: [4] });
  return file;
}

const files = {
  cubes: cubes(),
  cloths: cloths(),
  plain: plainCloths().clip('Half', [weights('Flag', [0.5], [0.5]), weights('Cape', [0.5], [0.5])]),
  alike: new Gltf()
    .node('Face', { shapes: ['smile', 'wink'] })
    .node('Teeth', { shapes: ['smile'] })
    .node('Lashes', { shapes: ['wink'] })
    .clip('Smile', [weights('Face', [0, 0], [1, 0]), weights('Teeth', [0], [1])]),
  pointed: plainCloths().clip('Cape', [{ node: 'Cape', path: 'weights/0', times: [0, 1], values: [0, 1] }]),
  taken: cloths().node('Odd', { shapes: ['Flag/Key 1'] }),
  jaws: new Gltf()
    .node('Face', { shapes: ['jawOpen'] })
    .node('Teeth', { shapes: ['jawOpen'] })
    .clip('Chew', [weights('Face', [0], [1])]),
  robot: robot(),
  doll: vrm().node('head').node('Hat'),
  ...Object.fromEntries(Object.entries(VRMS).map(([name, make]) => [name, make()])),
};
const models = tempFolder(
  Object.fromEntries(Object.entries(files).map(([name, file]) => [`${name}.glb`, file.glb()])),
);
const described = Object.fromEntries(
  jsonLines(animad(['check', '--json', models]).stdout).map((model) => [model.name, model]),
);
const idsOf = (model) => described[model].shapes.map(({ param }) => param);

/** The weight of each morph target, by node and index, a second and a half after the commands. */
function weightsAfter(model, ...commands) {
  const steps = commands.map((command) => [0, ...command]);
  const { params } = perform(models, steps, { spawn: { model }, ticks: 90 }).frames.at(-1);
  return idsOf(model).map((id) => params[id]);
}
const set = (values) => ['param.set', { values }];
const play = (motion, more) => ['motion.play', { motion, end: 'hold', ...NO_FADE, ...more }];

test('a VRM 1.0 bind moves its own node and target alone', () => {
  assertNear(weightsAfter('ears', set({ happy: 1 })), [0, 1]);
  assertNear(weightsAfter('ears', set({ blink: 1 })), [1, 0]);
  assertNear(weightsAfter('teeth', set({ aa: 1 })), [1, 0.5, 1]);
  assertNear(weightsAfter('oneHorn', set({ angry: 1 })), [0, 0.75]);
});

test('a VRM 0.x bind moves its own target on every node of its mesh', () => {
  assertNear(weightsAfter('twice', set({ happy: 1 })), [1, 0, 0]);
  assertNear(weightsAfter('twice', set({ angry: 1 })), [0, 1, 0]);
  assertNear(weightsAfter('bothHorns', set({ angry: 1 })), [0.75, 0.75]);
});

test("a clip's weights and the weights at rest belong to one node", () => {
  assertNear(weightsAfter('cubes'), [0, 0, 0.5]);
  assertNear(weightsAfter('cubes', play('Puff')), [1, 0, 0.5]);
  assertNear(weightsAfter('cloths', play('Both')), [1, 0]);
  assertNear(weightsAfter('pointed', play('Cape')), [0, 1]);
});

test('shapes get ids of their own only where the file drives them differently', () => {
  assert.deepEqual(idsOf('cubes'), ['Moving/Puff', 'Still/Puff', 'Half/Puff']);
  assert.deepEqual(idsOf('teeth'), ['Face/Open', 'Teeth/Open', 'Face/Open']);
  assert.deepEqual(idsOf('twice'), ['Face/Smile/0', 'Face/Smile/1', 'x']);
  assert.deepEqual(idsOf('taken'), ['Flag/Key 1/0', 'Cape/Key 1', 'Flag/Key 1']);
  assert.deepEqual(idsOf('bothHorns'), ['Grow', 'Grow']);
  assert.deepEqual(idsOf('alike'), ['smile', 'wink', 'smile', 'wink']);
  assertNear(weightsAfter('alike', play('Smile')), [1, 0, 1, 0]);
});

test('the bare name sets, drives, resets and releases them all, and an id beside it wins', () => {
  const drive = ['param.drive', { values: { Puff: 0.75 }, fade: 0 }];
  const some = set({ 'Still/Puff': 1, Puff: 0.25 });
  assertNear(weightsAfter('cubes', set({ Puff: 0.25 })), [0.25, 0.25, 0.25]);
  assertNear(weightsAfter('cubes', some), [0.25, 1, 0.25]);
  assertNear(weightsAfter('cubes', set({ Puff: 0.25, 'Still/Puff': 1 })), [0.25, 1, 0.25]);
  assertNear(weightsAfter('cubes', some, ['store.reset', { ids: ['Puff'] }]), [0, 0, 0.5]);
  assertNear(weightsAfter('cubes', drive), [0.75, 0.75, 0.75]);
  assertNear(weightsAfter('cubes', drive, ['param.release', { ids: ['Puff'] }]), [0, 0, 0.5]);
  assertRefused(models, [[0, ...set({ Puf: 1 })]], /did you mean \\?"Puff/, { spawn: { model: 'cubes' } });
});

test('the bare name serves in masks, lips, look terms and breath waves', () => {
  const mask = (...ids) => ['layer.set', { layer: 0, mask: ids }];
  assertNear(weightsAfter('cloths', set({ 'Key 1': 0.5 }), mask('Key 1'), play('Both')), [1, 0]);
  assertNear(weightsAfter('cloths', set({ 'Key 1': 0.5 }), mask('Cape/Key 1'), play('Both')), [0.5, 0]);
  assertNear(weightsAfter('cloths', ['lipsync.set', { ids: ['Key 1'], level: 0.5, gain: 1 }]), [0.5, 0.5]);
  const waves = [{ id: 'Key 1', amplitude: 0, period: 1, offset: 0.25 }];
  assertNear(weightsAfter('cloths', ['breath.set', { enabled: true, waves }]), [0.25, 0.25]);
  const [flag, cape] = weightsAfter('cloths', ['look.set', { terms: [{ id: 'Key 1', x: 1 }] }], ['look.at', { x: 1 }]);
  assert.ok(flag > 0.9 && cape === flag, `${flag}, ${cape}`);
  const tooMany = ['look.set', { terms: Array(17).fill({ id: 'Key 1' }) }];
  assertRefused(models, [[0, ...tooMany]], /limit of 32/, { spawn: { model: 'cloths' } });
});

test('defined and borrowed clips bind by the bare name, in both directions', () => {
  const define = ['motion.define', { name: 'Mine', motion: clip(1, { Puff: flat(0.25) }) }];
  assertNear(weightsAfter('cubes', define, play('Mine')), [0.25, 0.25, 0.25]);
  assertNear(weightsAfter('cloths', play('Half', { from: 'plain' })), [0.5, 0.5]);
  assertNear(weightsAfter('plain', play('Both', { from: 'cloths' })), [1, 1]);
  assertNear(weightsAfter('pointed', set({ 'Key 1': 0.5 }), play('Both', { from: 'cloths' })), [1, 0]);
});

test("a tracker and a user's mapping reach every shape of a name", async (t) => {
  const options = (model) => ({ flags: { models }, spawn: { model } });
  const jaws = await startTracked(t, 'livelink', options('jaws'));
  jaws.stream({ jawOpen: 0.5 });
  await jaws.shows({ 'Face/jawOpen': 0.5, 'Teeth/jawOpen': 0.5 });
  const mappings = [{ param: 'Key 1', input: 'cheekPuff' }];
  const mapped = await startTracked(t, 'livelink', { ...options('cloths'), mappings });
  mapped.stream({ cheekPuff: 0.25 });
  await mapped.shows({ 'Flag/Key 1': 0.25, 'Cape/Key 1': 0.25 });
});

test('VMC out sends the bare name, which is the one that a receiver knows', async (t) => {
  const [daemon, socket] = [await startDaemon(t, { models }), await udpSocket(t)];
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'cubes', ...STILL });
  await daemon.call('output.add', { avatar: 'a', name: 'o', to: `127.0.0.1:${socket.port}` });
  const sent = (address) => socket.packets.flatMap(readOsc).filter((message) => message[0] === address);
  await until(() => sent('/VMC/Ext/Blend/Apply').length > 0, 'a whole frame');
  const distinct = new Set(sent('/VMC/Ext/Blend/Val').map((message) => message.slice(-2).join()));
  assert.deepEqual([...distinct], ['Puff,0']);
});

/** Waits until the avatar `a` has just these parameters. */
const settles = (daemon, expected) =>
  until(async () => {
    const { params } = await daemon.call('avatar.get', { avatar: 'a' });
    return JSON.stringify(params) === JSON.stringify(expected);
  }, JSON.stringify(expected));

test('what was stored by the bare name opens on them all, and each keeps its own value', async (t) => {
  const [folder, state] = [tempFolder({ 'm.glb': plainCloths().glb() }), tempFolder()];
  const restart = async (daemon) => (await daemon?.stop(), startDaemon(t, { models: folder, state }));
  let daemon = await restart();
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'm', ...STILL });
  await daemon.call('param.set', { avatar: 'a', values: { 'Key 1': 0.25 } });
  writeFiles(folder, { 'm.glb': cloths().glb() });
  daemon = await restart(daemon);
  await settles(daemon, { 'Flag/Key 1': 0.25, 'Cape/Key 1': 0.25 });
  await daemon.call('param.set', { avatar: 'a', values: { 'Cape/Key 1': 0.75 } });
  await settles(await restart(daemon), { 'Flag/Key 1': 0.25, 'Cape/Key 1': 0.75 });
});

test('a reload that tells the shapes apart keeps what was set by the bare name', async (t) => {
  const folder = tempFolder({ 'm.glb': plainCloths().glb() });
  const daemon = await startDaemon(t, { models: folder });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'm', ...STILL });
  await daemon.call('param.set', { avatar: 'a', values: { 'Key 1': 0.25 } });
  await daemon.call('blink.set', { avatar: 'a', ids: ['Key 1'] });
  writeFiles(folder, { 'm.glb': cloths().glb() });
  await daemon.call('model.reload', { model: 'm' });
  await settles(daemon, { 'Flag/Key 1': 0.25, 'Cape/Key 1': 0.25 });
  const { blink } = await daemon.call('avatar.get', { avatar: 'a' });
  assert.deepEqual(blink.ids, ['Flag/Key 1', 'Cape/Key 1']);
});

test('what was set for one of the shapes reaches the parameter that they come to share', async (t) => {
  const [folder, state] = [tempFolder({ 'm.glb': cloths().glb() }), tempFolder()];
  let daemon = await startDaemon(t, { models: folder, state });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'm', ...STILL });
  await daemon.call('param.set', { avatar: 'a', values: { 'Cape/Key 1': 0.25 } });
  await daemon.call('blink.set', { avatar: 'a', ids: ['Cape/Key 1'] });
  const assertShared = async () => {
    await settles(daemon, { 'Key 1': 0.25 });
    assert.deepEqual((await daemon.call('avatar.get', { avatar: 'a' })).blink.ids, ['Key 1']);
  };
  writeFiles(folder, { 'm.glb': plainCloths().glb() });
  await daemon.call('model.reload', { model: 'm' });
  await assertShared();
  await daemon.stop();
  daemon = await startDaemon(t, { models: folder, state });
  await assertShared();
});

test("a joint's name and a shape's name together find that shape, whatever its id", () => {
  assertNear(weightsAfter('plain', set({ 'Cape/Key 1': 0.25, 'Flag/Key 1/0': 1 })), [0.25, 0.25]);
  assertNear(weightsAfter('bothHorns', set({ [`node/${described.bothHorns.shapes[1].node}/Grow`]: 0.5 })), [0.5, 0.5]);
  for (const id of ['Teeth/wink', 'Face/smile/1', 'Face/smiles', 'Face/'])
    assertRefused(models, [[0, ...set({ [id]: 1 })]], /unknown parameter/, { spawn: { model: 'alike' } });
});

test('a drive holds on through reloads that tell the shapes apart and join them', async (t) => {
  const folder = tempFolder({ 'm.glb': plainCloths().glb() });
  const daemon = await startDaemon(t, { models: folder });
  const reloadAs = (file) => (writeFiles(folder, { 'm.glb': file.glb() }), daemon.call('model.reload', { model: 'm' }));
  const drive = (value) => daemon.call('param.drive', { avatar: 'a', values: { 'Key 1': value }, fade: 0 });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'm', ...STILL });
  await drive(0.5);
  await reloadAs(cloths());
  await settles(daemon, { 'Flag/Key 1': 0.5, 'Cape/Key 1': 0.5 });
  await reloadAs(plainCloths());
  await settles(daemon, { 'Key 1': 0.5 });
  await drive(0.75);
  await settles(daemon, { 'Key 1': 0.75 });
});

test('a bone keeps a name that it shares, unless another node has as good a claim', () => {
  const namesOf = (model) => described[model].joints.map(({ name }) => name);
  assert.deepEqual(namesOf('robot'), ['Root', 'node/1', 'Head', 'node/3', 'Arm', 'node/5', 'node/6']);
  assert.equal(described.doll.joints.find(({ bone }) => bone === 'head').name, 'head');
  assert.deepEqual(described.robot.channels.map(({ name }) => name), ['node/1/lit', 'node/2/lit']);
});

test('node/N names any joint, in commands and in a stored document', async (t) => {
  const r = turn('y', 90);
  const drive = [0, 'param.drive', { joints: { 'node/2': { r }, 'node/0': { t: [1, 0, 0] } }, fade: 0 }];
  const spawn = { model: 'robot' };
  assertNear(perform(models, [drive], { spawn, ticks: 2 }).frames.at(-1).joints.Head, { r, t: [1, 2, 0] });
  for (const joint of ['node/7', 'node/', 'node/-1', 'node/2x', 'node/18446744073709551618'])
    assertRefused(models, [[0, 'param.drive', { joints: { [joint]: { r } } }]], /unknown joint/, { spawn });

  const daemon = await startDaemon(t, { models });
  const document = { format: 'anima-avatar', version: 1, avatar: 'a', model: 'robot', layers: [{ layer: 1, mask: ['node/2'] }] };
  await daemon.call('avatar.import', { document });
  const { layers } = await daemon.call('avatar.get', { avatar: 'a' });
  assert.deepEqual(layers.find(({ layer }) => layer === 1).mask, ['Head']);
});
