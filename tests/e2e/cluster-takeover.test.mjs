// What clients hold when a node dies under them: the ids of plays, and keys. One death serves all.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { configWith, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { tempFolder, tinyModel } from './support/files.mjs';

const RATE = 60;
const KEYS = 100;

describe('after a takeover', () => {
  const avatar = 'actor';
  const crowd = ['p', 'q', 'r', 's'];
  const slowWave = { avatar, motion: 'Wave', speed: 0.001 };
  const triggers = {
    'motion.play': { ...slowWave, layer: 4 },
    'speech.play': { avatar, levels: [1], more: true, timeout: 3600 },
    'speech.append': { avatar, levels: [1], more: true },
  };
  const [ids, results] = [{}, {}];
  let cluster, survivor, seen, adopted;

  const spawnOn = (node, name) =>
    node.call('avatar.spawn', { avatar: name, model: 'demo', node: node.name, ...STILL });
  const toggle = (node, name) =>
    node.call('expression.toggle', { avatar: name, expression: 'sad' }, { key: `toggle ${name}` });

  /** Each avatar has as many keys as a node has room for, and then one that matters. */
  async function wearOutKeys(node) {
    for (const name of crowd) {
      await spawnOn(node, name);
      const move = (_, i) => ({ method: 'avatar.move', params: { avatar: name, x: i }, key: name + i, id: i });
      for (const { error } of await node.send(Array.from({ length: KEYS }, move))) assert.equal(error, undefined);
    }
    const { tick } = await node.call('server.ping');
    await until(async () => (await node.call('server.ping')).tick > tick);
    for (const name of crowd) await toggle(node, name);
  }

  before(async () => {
    const flags = { config: configWith(`[limits]\nkeys = ${KEYS}`) };
    cluster = await startCluster(null, { flags, nodes: { survivor: {}, doomed: { lease: 3 } } });
    const doomed = cluster.node('doomed');
    survivor = cluster.node('survivor');
    await wearOutKeys(doomed);
    await spawnOn(survivor, 'native');
    await toggle(survivor, 'native');

    await spawnOn(doomed, avatar);
    const start = async (layer, beside) =>
      (await doomed.call('motion.play', { ...slowWave, layer, loop: true }, beside)).play;
    for (const [method, params] of Object.entries(triggers))
      results[method] = await doomed.call(method, params, { key: method });
    ids.loop = await start(1);
    ids.stopped = await start(2);
    const { tick } = await doomed.call('server.ping');
    ids.later = await start(3, { at: tick + 3600 * RATE });
    seen = await survivor.subscribe('event/');
    // This falls due while the avatar has no owner.
    const at = (await doomed.call('server.ping')).tick + 3 * RATE;
    await doomed.call('motion.stop', { avatar, play: ids.stopped, fade_out: 0 }, { at });

    await cluster.kill(doomed);
    await cluster.settled();
    adopted = await seen.event('avatar.adopted', { avatar });
  });
  after(() => cluster?.close());

  test('avatar.adopted lists the plays that go on, and they do not start again', () => {
    assert.equal(adopted.reason, 'restored');
    const mayHaveEnded = ids.stopped;
    assert.deepEqual(adopted.plays.filter((id) => id !== mayHaveEnded), [ids.loop, ids.later]);
    const starts = seen.events.filter(({ event }) => event === 'motion.started');
    assert.deepEqual(starts.filter(({ revision }) => revision === adopted.revision), []);
  });

  test('a scheduled stop finds its play', () => seen.event('motion.interrupted', { play: ids.stopped }));

  test('later commands find a loop, and a play that is yet to start', async () => {
    assert.equal((await survivor.call('motion.speed', { avatar, play: ids.loop, speed: 2 })).count, 1);
    assert.equal((await survivor.call('motion.stop', { avatar, play: ids.later })).count, 1);
    await seen.event('motion.interrupted', { play: ids.later });
  });

  test('live commands that are sent again get their first results', async () => {
    for (const [method, params] of Object.entries(triggers))
      assert.deepEqual(await survivor.call(method, params, { key: method }), results[method]);
    assert.equal((await survivor.call('motion.stop', { avatar, layer: 4 })).count, 0);
    assert.equal((await survivor.call('speech.cancel', { avatar })).cancelled, false);
  });

  test("old keys have pushed out neither other avatars' newer ones nor the survivor's own", async () => {
    for (const name of [...crowd, 'native']) {
      await toggle(survivor, name);
      const { document } = await survivor.call('avatar.export', { avatar: name });
      assert.equal(document.toggles?.length, 1, `${name} was toggled twice`);
    }
  });
});

test('copies that differ only in a texture are reported, and hand avatars over whole', async (t) => {
  const painted = (art) => {
    const files = { ...tinyModel('m'), 'm/skin.png': art };
    files['m/m.model3.json'].FileReferences.Textures = ['skin.png'];
    return { models: tempFolder(files) };
  };
  const cluster = await startCluster(t, { nodes: { a: painted('red'), b: painted('tan') } });
  const [a, b] = cluster.nodes;
  const { model, copies } = await until(async () => (await b.call('cluster.status')).differing[0]);
  assert.deepEqual([model, copies.length], ['m', 2]);
  assert.equal(copies[0].digest.slice(0, 8), copies[1].digest.slice(0, 8));

  const seen = await b.subscribe('event/');
  await a.call('avatar.spawn', { avatar: 'x', model: 'm', node: 'a' });
  await cluster.drain(a);
  assert.equal((await seen.event('avatar.adopted', { avatar: 'x' })).reason, 'handed');
});
