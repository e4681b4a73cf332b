// Rarer failures: a store that is lost or full, short breaks, and drains at bad moments.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { listOf, SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { linearMotion, tempFolder, tinyModel } from './support/files.mjs';
import { ANY_UDP_PORT, isNear } from './support/tracked.mjs';
import { PACKETS, udpSocket } from './support/trackers.mjs';
import { outcome } from './support/trust.mjs';

const EDGE = { relay: true };

const spawnOn = (owner, avatar, more = {}, beside = {}) =>
  owner.call('avatar.spawn', { avatar, model: 'demo', node: owner.name, ...STILL, ...more }, beside);
const status = (node) => node.call('cluster.status');
const documentOf = async (node, avatar) => (await node.call('avatar.export', { avatar })).document;
const namesAt = async (node) => (await listOf(node)).map(({ name }) => name);
const untilOk = (call) => until(async () => (await outcome(call())) === 'ok', `${call} to work`);

async function cutOff(node) {
  node.link.cut('close');
  await until(async () => !(await status(node)).connected);
}

async function wipe(nats) {
  await nats.stop();
  nats.wipe();
  await nats.start();
}

async function deleteStream(nats, name) {
  const socket = net.connect(nats.port, '127.0.0.1').setEncoding('utf8');
  let heard = '';
  socket.on('data', (text) => (heard += text));
  await once(socket, 'connect');
  socket.write(`CONNECT {}\r\nSUB reply 1\r\nPUB $JS.API.STREAM.DELETE.${name} reply 0\r\n\r\n`);
  await until(() => /"success":true/.test(heard));
  socket.destroy();
}

describe('NATS loses', { concurrency: 2 }, () => {
  test('its store: a node that is late keeps its avatars, and a dead one leaves no ghosts', async (t) => {
    const nodes = { late: {}, dead: { lease: SHORT_LEASE }, b: {}, edge: EDGE };
    const cluster = await startCluster(t, { proxied: true, nodes });
    const [late, dead, b, edge] = cluster.nodes;
    await spawnOn(late, 'kept');
    await late.call('avatar.move', { avatar: 'kept', x: 7 });
    await spawnOn(dead, 'ghost', { lasting: false });
    await cutOff(late);
    await cluster.nats.stop();
    await cluster.kill(dead);
    await wipe(cluster.nats);
    for (const node of [b, edge]) {
      await until(async () => (await status(node)).connected);
      await until(async () => !(await namesAt(node)).includes('ghost'));
    }

    const rival = outcome(spawnOn(b, 'kept'));
    late.link.mend();
    assert.notEqual(await rival, 'ok');
    assert.deepEqual(await cluster.settled(), { kept: 'late' });
    assert.equal((await documentOf(edge, 'kept')).place.x, 7);
  });

  test('a bucket, under a connection that stays up: the owner writes its avatar back', async (t) => {
    const cluster = await startCluster(t, { proxied: true, nodes: { a: {}, b: {} } });
    const [a, b] = cluster.nodes;
    await spawnOn(a, 'only');
    await deleteStream(cluster.nats, 'KV_anima-avatars');
    await cutOff(b);
    b.link.mend();
    await until(async () => (await status(b)).connected);
    await untilOk(() => a.call('avatar.move', { avatar: 'only', x: 7 }));
    await cluster.stop(a);
    assert.equal((await documentOf(b, 'only')).place.x, 7);
  });

  test("a record, past its account's limit: the avatar goes on, and the error says why", async (t) => {
    const account = '{ jetstream { max_file: 60000, max_mem: 1M }, users: [{ user: u, password: p }] }';
    const nats = { config: `accounts { small ${account} }\nno_auth_user: u` };
    const [a] = (await startCluster(t, { nats, nodes: { a: {} } })).nodes;
    await spawnOn(a, 'only');
    const at = (await a.call('server.ping')).tick + 1e6;
    const move = { method: 'avatar.move', params: { avatar: 'only', x: 1 }, at };
    const [{ error }] = await a.send(Array(1000).fill(move));
    assert.equal(error.data.code, 'not_durable');
    assert.match(error.message, /store is full/);
    await until(async () => (await a.call('server.status')).state.failures > 3);
    assert.equal((await status(a)).owned, 1);
  });

  test('its store, and a new node is there first: that one gives way', async (t) => {
    const cluster = await startCluster(t, { proxied: true, nodes: { old: {} } });
    const [old] = cluster.nodes;
    const { epoch } = await spawnOn(old, 'kept');
    await cutOff(old);
    await wipe(cluster.nats);
    const young = await cluster.start('young');
    old.link.mend();
    assert.equal(await young.exited, 1);
    assert.match(young.stderr, /restart this node/);
    cluster.nodes = [old];
    const again = await cluster.start('again');
    assert.equal((await again.call('avatar.get', { avatar: 'kept' })).epoch, epoch);
  });
});

describe('an owner that reconnects', { concurrency: 2 }, () => {
  test('gets its commands in order, though the first was sent while it was away', async (t) => {
    const cluster = await startCluster(t, { proxied: true, nodes: { a: {}, edge: EDGE } });
    const [a, edge] = cluster.nodes;
    await spawnOn(a, 'walker');
    await cutOff(a);
    await until(async () => (await cluster.nats.monitor('connz')).num_connections === 1);

    // The edge hears nothing, so it does not learn that its first message came back.
    const moves = [];
    const move = async (x) => {
      const { up } = edge.link.bytes;
      moves.push(edge.call('avatar.move', { avatar: 'walker', x }, { key: `to ${x}` }));
      await until(() => edge.link.bytes.up > up + 'avatar.move'.length * 10);
    };
    edge.link.cut('delay', 'down');
    await move(1);
    a.link.mend();
    await until(async () => (await status(a)).connected);
    await move(2);
    edge.link.mend();
    await Promise.all(moves);
    assert.equal((await documentOf(a, 'walker')).place.x, 2);
  });

  test('is sent again what it lost, long before the request would have timed out', async (t) => {
    const cluster = await startCluster(t, { proxied: true, nodes: { a: {}, edge: EDGE } });
    const [a, edge] = cluster.nodes;
    await spawnOn(a, 'sulker');
    const { forwarded } = await status(edge);
    a.link.cut('drop');
    const toggled = edge.call('expression.toggle', { avatar: 'sulker', expression: 'sad' }, { key: 'once' });
    await until(async () => (await status(edge)).forwarded > forwarded);
    a.link.mend();
    await toggled;
    assert.equal((await documentOf(a, 'sulker')).toggles.length, 1);
  });

  test('does not deny, while it is away, an avatar whose name it held last', async (t) => {
    const [a] = (await startCluster(t, { proxied: true, nodes: { a: {} } })).nodes;
    await spawnOn(a, 'gone');
    await a.call('avatar.remove', { avatar: 'gone' }, { key: 'remove' });
    await cutOff(a);
    assert.equal(await outcome(a.call('avatar.get', { avatar: 'gone' })), 'unavailable');
  });
});

describe('a drain', { concurrency: 2 }, () => {
  test('passes over a node that has just died', async (t) => {
    const cluster = await startCluster(t);
    const [a, b, c] = cluster.nodes;
    for (let i = 0; i < 6; i++) await spawnOn(a, `guest-${i}`, { lasting: false });
    await cluster.kill(b);
    await a.call('cluster.drain', { node: 'a' });
    await until(async () => (await status(c)).owned === 6);
  });

  test('takes a scheduled spawn, and a borrower of clips, to a node that has their files', async (t) => {
    const models = tempFolder(tinyModel('rare', ['A'], { Nod: linearMotion({ A: [[0, 0], [1, 1]] }) }));
    const cluster = await startCluster(t, { nodes: { a: { models }, b: {}, c: { models } } });
    const [a, b, c] = cluster.nodes;
    await spawnOn(c, 'filler');
    await spawnOn(a, 'borrower');
    await a.call('motion.play', { avatar: 'borrower', motion: 'Nod', from: 'rare', loop: true });
    await spawnOn(a, 'later', { model: 'rare' }, { at: (await a.call('server.ping')).tick + 120 });
    await cluster.stop(a);
    await until(async () => (await namesAt(b)).includes('later'));
    assert.deepEqual(await cluster.settled(), { borrower: 'c', filler: 'c', later: 'c' });

    await c.call('avatar.remove', { avatar: 'later' });
    await cluster.drain(c);
    assert.equal((await documentOf(b, 'borrower')).plays, undefined);
    await c.call('cluster.drain', { node: 'c', undo: true });
    await cluster.stop(b);
    assert.equal((await documentOf(c, 'borrower')).plays[0].from, 'rare');
  });

  test('lets a tracked face go, and its tracker has it again afterward', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {} } });
    const [a, b] = cluster.nodes;
    await spawnOn(a, 'face');
    const input = { avatar: 'face', name: 'phone', protocol: 'openseeface', listen: ANY_UDP_PORT };
    const { port } = await a.call('input.add', { ...input, smoothing: 0 });
    const socket = await udpSocket(t);
    let frame = 1000;
    const untilTurned = (ParamAngleX) =>
      until(async () => {
        socket.send(port, PACKETS.openseeface({ yaw: 20, frame: frame++ }));
        return isNear((await b.call('avatar.get', { avatar: 'face' })).params, { ParamAngleX });
      });
    await untilTurned(20);
    await cluster.drain(a);
    await untilTurned(0);
    await a.call('cluster.drain', { node: 'a', undo: true });
    await untilTurned(20);
  });
});
