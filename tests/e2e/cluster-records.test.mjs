// What a cluster keeps in NATS: how much a change writes, and what is left when avatars go.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { linearMotion } from './support/files.mjs';

const AVATARS = 'anima-avatars';
const nats = { config: 'max_payload: 16384' };
const avatar = 'large';
const range = (count) => Array.from({ length: count }, (_, i) => i);
const exported = async (node) => (await node.call('avatar.export', { avatar })).document;
const toggle = (i) => ({ id: i, key: `k${i}`, method: 'expression.toggle', params: { avatar, expression: 'blush' } });

/** The keys of the pages in NATS, sorted. */
async function pagesOf({ nats: server }) {
  const query = JSON.stringify({ subjects_filter: `$KV.${AVATARS}.page.>` });
  const { state } = await server.request(`$JS.API.STREAM.INFO.KV_${AVATARS}`, query);
  return Object.keys(state.subjects ?? {}).sort();
}

function define(node, name, keys) {
  const motion = linearMotion({ ParamAngleY: range(keys).map((at) => [at, (at * at + keys) % 29]) });
  return node.call('motion.define', { avatar, name, motion });
}

/** Gives an avatar 140 kB of motions, 100 keys and 200 scheduled commands. Returns a check of them. */
async function spawnLarge(node) {
  const { tick } = await node.call('avatar.spawn', { avatar, model: 'demo', node: node.name, ...STILL });
  for (const keys of [9000, 5, 5000, 40]) await define(node, `m${keys}`, keys);
  await node.send(range(200).map((x) => ({ id: x, method: 'avatar.move', params: { avatar, x }, at: tick + 1e5 + x })));
  const replies = await node.send(range(100).map(toggle));
  const { motions } = await exported(node);
  return async function assertWhole(owner, keys = [0, 50, 99]) {
    assert.deepEqual((await exported(owner)).motions, motions);
    assert.equal((await owner.call('server.status')).scheduled, 200);
    for (const i of keys) assert.deepEqual(await owner.send(toggle(i)), replies[i]);
  };
}

describe('a large avatar', { concurrency: 6 }, () => {
  test('is handed over and taken over whole', async (t) => {
    const cluster = await startCluster(t, { nats, nodes: { a: {}, b: { lease: SHORT_LEASE } } });
    const [a, b] = cluster.nodes;
    const assertWhole = await spawnLarge(a);
    const events = await b.subscribe('event/');
    await cluster.drain(a);
    await events.event('avatar.adopted', { avatar, reason: 'handed' });
    await b.call('param.set', { avatar, values: { ParamAngleX: 1 } });
    await assertWhole(b);

    await a.call('cluster.drain', { node: 'a', undo: true });
    await cluster.kill(b);
    await assertWhole(a);
  });

  test('writes little for a small change, on its first owner and on its next', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {} } });
    const [a, b] = cluster.nodes;
    await spawnLarge(a);
    async function bytesForAChange(owner) {
      const sent = async () => (await owner.call('cluster.status')).bytes_out;
      await owner.call('avatar.move', { avatar, y: 1 });
      const before = await sent();
      for (const i of range(40)) await owner.call('param.set', { avatar, values: { ParamAngleX: i / 2 } }, { key: owner.name + i });
      return ((await sent()) - before) / 40;
    }
    assert.ok((await bytesForAChange(a)) < 5000);
    const before = (await a.call('cluster.status')).bytes_out;
    await cluster.drain(a);
    assert.ok((await a.call('cluster.status')).bytes_out - before < 100_000, 'a handover carries no motion');
    assert.ok((await bytesForAChange(b)) < 5000);
  });

  test('leaves no page when it is removed', async (t) => {
    const cluster = await startCluster(t, { nats, nodes: { a: {}, b: {} } });
    const [a] = cluster.nodes;
    await a.call('avatar.spawn', { avatar, model: 'demo', node: 'a' });
    for (const keys of [9000, 8000]) await define(a, 'm', keys);
    assert.ok((await pagesOf(cluster)).length > 5);
    await cluster.drain(a);
    await a.call('avatar.remove', { avatar });
    await until(async () => (await pagesOf(cluster)).length === 0, 'the pages to go');
  });

  test('is written again, pages and all, when NATS has lost its store', async (t) => {
    const cluster = await startCluster(t, { nats, nodes: { a: { lease: SHORT_LEASE } } });
    const [a] = cluster.nodes;
    const assertWhole = await spawnLarge(a);
    await cluster.nats.stop();
    cluster.nats.wipe();
    await cluster.nats.start();
    await a.logged(/NATS has lost/);
    await until(() => a.call('avatar.move', { avatar, y: 1 }).catch(() => false));
    await cluster.kill(a);
    await assertWhole(await cluster.start('b'), []);
  });

  test('keeps its pages while those that no record names are erased', async (t) => {
    const cluster = await startCluster(t, { nats, nodes: { a: {}, b: {} } });
    await spawnLarge(cluster.nodes[0]);
    const before = await pagesOf(cluster);
    for (const name of [avatar, 'gone'])
      await cluster.nats.request(`$KV.${AVATARS}.page.dead.${name}`, 'stray', { 'Anima-Note': name });
    await until(async () => !(await pagesOf(cluster)).some((key) => key.includes('.dead.')), 'the sweep');
    assert.deepEqual(await pagesOf(cluster), before);
  });

  test('is never handed to a node whose lease is of version 1', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {} } });
    const [a] = cluster.nodes;
    await a.call('avatar.spawn', { avatar, model: 'demo' });
    const put = (key, json) => cluster.nats.request(`$KV.anima-cluster.${key}`, JSON.stringify({ id: 'abc', ...json }));
    await put('models.old', { models: { demo: '0' } });
    await put('lease.old', { beat: 1, lease: 600, capacity: 100 });
    await a.logged(/"old" has joined/);
    await assert.rejects(a.call('cluster.drain', { node: 'a' }), /node "old" runs an older Anima/);
  });
});
