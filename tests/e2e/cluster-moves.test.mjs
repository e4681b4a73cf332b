// Avatars that change owner: takeovers, drains, outages and restarts. Only a node that is about to
// be killed has a short lease.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { configWith, listOf, SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { linearMotion, tempFolder, tinyModel } from './support/files.mjs';
import { outfit, poseOf } from './support/outfit.mjs';
import { ANY_UDP_PORT, isNear } from './support/tracked.mjs';
import { PACKETS, udpSocket } from './support/trackers.mjs';
import { outcome } from './support/trust.mjs';

const RATE = 60;
const DOOMED = { lease: 3 };

const spawnOn = (owner, avatar, more = {}, through = owner) =>
  through.call('avatar.spawn', { avatar, model: 'demo', node: owner.name, ...STILL, ...more });
const entryOf = async (node, avatar) => (await listOf(node)).find(({ name }) => name === avatar);
const toggle = (avatar, key) => ({ method: 'expression.toggle', params: { avatar, expression: 'sad' }, key });
const untilOk = (call) => until(async () => (await outcome(call())) === 'ok', `${call} to work`);

/** Without the phase of default states, which moves on. */
async function lasting(node, avatar) {
  const { document } = await node.call('avatar.export', { avatar });
  return { ...document, default_states: document.default_states?.map(({ idle }) => idle) };
}

async function dressOn(node, avatar) {
  await spawnOn(node, avatar);
  for (const { error } of await node.send(outfit(avatar).slice(1))) assert.equal(error, undefined);
}

/** Starts a saw-tooth, and gives a check that the avatar is still in step with it. */
async function startLoop(node, avatar) {
  const [seconds, height] = [0.77, 30];
  const motion = linearMotion({ ParamAngleX: [[0, 0], [seconds, height]] });
  await node.call('motion.define', { avatar, name: 'saw', motion });
  const play = { avatar, motion: 'saw', loop: true, fade_in: 0 };
  const { tick: start } = await node.call('motion.play', play);
  return async function assertInPhase(asked) {
    const first = (await asked.call('server.ping')).tick;
    const { tick, params } = await until(async () => {
      const state = await asked.call('avatar.get', { avatar });
      return state.tick > first + 1 && state;
    });
    const turns = (tick - start) / RATE / seconds - params.ParamAngleX / height;
    const ticksOff = Math.abs(turns - Math.round(turns)) * seconds * RATE;
    assert.ok(ticksOff < 0.01, `${ticksOff} ticks out of phase`);
  };
}

/** Sends keyed requests, and gives a check that sending them again only repeats the answers. */
async function sendKeyed(node, owner) {
  await spawnOn(owner, 'keyed');
  await spawnOn(owner, 'removed');
  const requests = [
    toggle('keyed', 'toggle'),
    { method: 'avatar.spawn', params: { avatar: 'spawned', model: 'demo', node: owner.name }, key: 'spawn' },
    { method: 'avatar.remove', params: { avatar: 'removed' }, key: 'remove' },
  ];
  const first = [];
  for (const request of requests) first.push(await node.send(request));
  assert.deepEqual(first.flatMap(({ error }) => error ?? []), []);
  return async function assertOnce(asked) {
    for (const [i, request] of requests.entries()) assert.deepEqual(await asked.send(request), first[i]);
    assert.equal((await lasting(asked, 'keyed')).toggles.length, 1);
  };
}

describe('when a node dies', { concurrency: 5 }, () => {
  test('another takes its avatars, with their settings, loops, keys and schedule', async (t) => {
    const nats = { config: 'max_payload: 16384' };
    const cluster = await startCluster(t, { nats, nodes: { b: {}, edge: { relay: true }, a: DOOMED } });
    const [b, edge, a] = cluster.nodes;
    await dressOn(a, 'dressed');
    const long = linearMotion({ ParamAngleY: Array.from({ length: 9000 }, (_, i) => [i, (i * i) % 29]) });
    await edge.call('motion.define', { avatar: 'dressed', name: 'long', motion: long });
    await spawnOn(a, 'looping');
    const assertInPhase = await startLoop(edge, 'looping');
    await assertInPhase(edge);
    const assertOnce = await sendKeyed(edge, a);
    const document = await lasting(edge, 'dressed');
    const { revision } = await entryOf(b, 'dressed');
    const events = await b.subscribe('event/');
    const at = (await edge.call('server.ping')).tick + 3600 * RATE;
    await edge.call('avatar.move', { avatar: 'looping', x: 5 }, { at });

    await cluster.kill(a);
    assert.deepEqual(await lasting(edge, 'dressed'), document, 'a request waits for the takeover');
    const owners = await cluster.settled();
    assert.deepEqual(owners, { dressed: 'b', looping: 'b', keyed: 'b', spawned: 'b' });
    assert.ok((await entryOf(b, 'dressed')).revision > revision);
    await events.event('avatar.adopted', { avatar: 'dressed', node: 'b' });
    assert.deepEqual(events.events.filter(({ event }) => /avatar\.(spawned|removed)/.test(event)), []);
    await assertInPhase(edge);
    await assertOnce(edge);
    assert.equal((await b.call('server.status')).scheduled, 1);
  });

  test('what its clients held until they disconnect ends, on every node', async (t) => {
    const cluster = await startCluster(t, { nodes: { b: {}, a: DOOMED } });
    const [b, a] = cluster.nodes;
    await spawnOn(b, 'held');
    await spawnOn(b, 'guest', { until_disconnect: true }, a);
    await spawnOn(a, 'local-guest', { until_disconnect: true });
    const drive = { avatar: 'held', values: { ParamAngleX: 9 }, fade: 0, until_disconnect: true };
    const angle = async () => (await b.call('avatar.get', { avatar: 'held' })).params.ParamAngleX;
    await a.call('param.drive', drive);
    await until(async () => (await angle()) === 9);
    await cluster.kill(a);
    await until(async () => (await angle()) === 0 && (await listOf(b)).length === 1);
    assert.deepEqual(await cluster.settled(), { held: 'b' });
  });

  test('an avatar that nobody can take waits, whole, for a node with its model', async (t) => {
    const models = tempFolder(tinyModel('rare'));
    const cluster = await startCluster(t, { nodes: { b: {}, a: { ...DOOMED, models } } });
    const [b, a] = cluster.nodes;
    await spawnOn(a, 'r', { model: 'rare' });
    await b.call('param.set', { avatar: 'r', values: { A: 7 } });
    await cluster.kill(a);
    assert.deepEqual(await cluster.settled(), { r: null });
    assert.equal((await b.call('cluster.status')).orphans, 1);
    assert.equal(await outcome(spawnOn(b, 'r')), 'exists');
    await cluster.start('c', { models });
    await until(async () => (await entryOf(b, 'r'))?.node === 'c');
    assert.deepEqual((await lasting(b, 'r')).store.values, { A: 7 });
  });

  test('the others take no more than they have room for, until room is made', async (t) => {
    const cluster = await startCluster(t, { nodes: { b: { capacity: 2 }, a: DOOMED } });
    const [b, a] = cluster.nodes;
    for (const avatar of ['x', 'y', 'z']) await spawnOn(a, avatar);
    await cluster.kill(a);
    await until(async () => (await b.call('cluster.status')).owned === 2);
    const owners = await cluster.settled();
    assert.deepEqual(Object.values(owners).sort(), ['b', 'b', null]);
    await b.call('avatar.remove', { avatar: Object.keys(owners).find((name) => owners[name]) });
    await until(async () => (await b.call('cluster.status')).orphans === 0);
    assert.deepEqual(Object.values(await cluster.settled()), ['b', 'b']);
  });

  test('if it was only cut off, its late write is refused and it gives the avatar up', async (t) => {
    const cluster = await startCluster(t, { proxied: true, nodes: { b: {}, a: DOOMED } });
    const [b, a] = cluster.nodes;
    await spawnOn(a, 'x');
    a.link.cut('delay');
    const stale = outcome(a.call('avatar.move', { avatar: 'x', x: 1, y: 1 }));
    await until(async () => (await entryOf(b, 'x')).node === 'b');
    await b.call('avatar.move', { avatar: 'x', x: 2 });
    assert.equal(await stale, 'not_durable');
    a.link.mend();
    assert.deepEqual(await cluster.settled(), { x: 'b' });
    assert.equal((await a.call('cluster.status')).lost, 1);

    await cluster.stop(b);
    await until(async () => (await entryOf(a, 'x')).node === 'a');
    const { x, y = 0 } = (await lasting(a, 'x')).place;
    assert.deepEqual([x, y], [2, 0]);
  });
});

/** Starts the same busy life for each avatar on its node, at one tick. */
async function startTwins(homes) {
  const life = [
    ['motion.play', { motion: 'Wave', layer: 1, speed: 0.05, fade_in: 30 }],
    ['avatar.move', { x: 9, duration: 60, easing: 'ease-in-out' }],
    ['param.drive', { values: { ParamAngleZ: 20 }, smoothing: 20 }],
    ['expression.set', { expression: 'smile', fade: 40 }],
    ['speech.play', { levels: Array.from({ length: 600 }, (_, i) => (i % 7) / 7), interval: 0.1 }],
  ];
  for (let margin = RATE / 2; ; margin *= 2) {
    const at = (await homes[0][1].call('server.ping')).tick + margin;
    const replies = await Promise.all(
      homes.map(([name, node]) => {
        const calls = [['avatar.spawn', { model: 'demo', seed: 7, node: node.name }], ...life];
        const avatar = `${name}${margin}`;
        return node.send(calls.map(([method, params]) => ({ method, params: { avatar, ...params }, at })));
      }),
    );
    const late = replies.flat().find(({ error }) => error)?.error;
    if (!late) return [at, ...homes.map(([name]) => `${name}${margin}`)];
    assert.ok(margin < 10 * RATE, late.message);
  }
}

describe('a drain', { concurrency: 3 }, () => {
  for (const [how, move] of Object.entries({
    'cluster.drain': (cluster, node) => cluster.drain(node),
    SIGTERM: (cluster, node) => cluster.stop(node),
  })) {
    test(`by ${how} leaves an avatar just like a twin that never moved`, async (t) => {
      const flags = { config: configWith('[clock]\ncatch_up = 60') };
      const cluster = await startCluster(t, { flags, nodes: { b: {}, a: {} } });
      const [b, a] = cluster.nodes;
      const [start, moved, twin] = await startTwins([['moved', a], ['twin', b]]);
      await until(async () => (await a.call('server.ping')).tick > start + 20);
      const assertOnce = await sendKeyed(b, a);
      const seen = await b.subscribe();
      await move(cluster, a);

      const { tick, reason } = await seen.event('avatar.adopted', { avatar: moved });
      assert.equal(reason, 'handed');
      await seen.frame(moved, tick + RATE / 2);
      const twins = new Map(seen.frames.filter((f) => f.avatar === twin).map((f) => [f.tick, f]));
      const frames = seen.frames.filter((f) => f.avatar === moved && twins.has(f.tick));
      assert.ok(frames.some((frame) => frame.tick > tick));
      for (const frame of frames) assert.deepEqual(poseOf(frame), poseOf(twins.get(frame.tick)));
      await assertOnce(b);
    });
  }

  test('keeps the order of commands on their way, and the node empty until it is undone', async (t) => {
    const cluster = await startCluster(t);
    const [a, b, c] = cluster.nodes;
    await spawnOn(a, 'busy');
    await spawnOn(a, 'fleeting', { lasting: false });
    const guest = await c.connect();
    await spawnOn(a, 'guest', { until_disconnect: true }, guest);
    let drained = false;
    const draining = cluster.drain(a).finally(() => (drained = true));
    do {
      const replies = await Promise.all(Array.from({ length: 20 }, () => b.send(toggle('busy'))));
      const states = replies.map(({ result, error }) => result?.on ?? error);
      assert.deepEqual(states, states.map((_, i) => i % 2 === 0));
    } while (!drained);
    await draining;
    await a.call('avatar.spawn', { avatar: 'new', model: 'demo' });
    const owners = await cluster.settled();
    assert.deepEqual(Object.keys(owners), ['busy', 'fleeting', 'guest', 'new']);
    assert.ok(!Object.values(owners).includes('a'));

    guest.close();
    await until(async () => !(await entryOf(a, 'guest')));
    await b.call('cluster.drain', { node: 'a', undo: true });
    await untilOk(() => spawnOn(a, 'back', {}, b));
  });

  test("a tracker's avatar moves to the node that has its port", async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {} } });
    const [a, b] = cluster.nodes;
    await spawnOn(a, 'face');
    const input = { avatar: 'face', name: 'phone', protocol: 'openseeface', listen: ANY_UDP_PORT };
    const { port } = await b.call('input.add', { ...input, smoothing: 0 });
    const socket = await udpSocket(t);
    let frame = 1000;
    await until(async () => {
      socket.send(port, PACKETS.openseeface({ yaw: 20, frame: frame++ }));
      return isNear((await a.call('avatar.get', { avatar: 'face' })).params, { ParamAngleX: 20 });
    });
    assert.deepEqual(await cluster.settled(), { face: 'b' });
  });
});

describe('NATS', { concurrency: 3 }, () => {
  test('while it is away, owners animate and say what cannot be done; then all resumes', async (t) => {
    const cluster = await startCluster(t, { flags: { lease: SHORT_LEASE }, nodes: { a: {}, b: {} } });
    await spawnOn(cluster.nodes[0], 'own', { breath: true });
    await cluster.settled();
    await cluster.nats.stop();
    const a = await cluster.ownerOf('own');
    const b = cluster.nodes.find((node) => node !== a);
    for (const node of [a, b]) await until(async () => !(await node.call('cluster.status')).connected);

    const { stream, tick } = await a.call('stream.open', { avatars: ['own'], rate: 10 });
    await a.call('param.drive', { avatar: 'own', values: { ParamCheek: 1 }, fade: 0 });
    let after = 0;
    await until(async () => {
      const { seq, frames: [frame] } = await a.call('stream.next', { stream, after });
      after = seq;
      return frame?.tick > tick + 2 * SHORT_LEASE * RATE && frame.params.ParamCheek === 1;
    }, 'frames from well past the lease');
    const move = (node) => node.call('avatar.move', { avatar: 'own', x: 4 });
    await assert.rejects(move(a), { code: 'not_durable', message: /NATS/ });
    await assert.rejects(move(b), { code: 'unavailable', message: /NATS/ });
    await assert.rejects(spawnOn(b, 'new'), { message: /NATS/ });

    await cluster.nats.start();
    await untilOk(() => move(b));
    assert.deepEqual(Object.keys(await cluster.settled()), ['own']);
    assert.equal((await lasting(a, 'own')).place.x, 4);
  });

  test('if it comes back empty, the owners store their avatars and tokens again', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {} } });
    const [a, b] = cluster.nodes;
    await dressOn(a, 'x');
    await spawnOn(b, 'y');
    const { token } = await a.call('token.create', { role: 'view' });
    await cluster.nats.stop();
    cluster.nats.wipe();
    await cluster.nats.start();
    await untilOk(() => b.call('avatar.move', { avatar: 'x', x: 8 }));
    await untilOk(() => a.call('avatar.move', { avatar: 'y', x: 9 }));
    assert.deepEqual(Object.keys(await cluster.settled()), ['x', 'y']);
    const document = await lasting(a, 'x');

    const c = await cluster.start('c');
    assert.equal(await outcome(c.call('server.ping', {}, { token })), 'ok');
    await Promise.all([a, b].map((node) => cluster.stop(node)));
    await until(async () => (await c.call('cluster.status')).owned === 2);
    assert.deepEqual(await lasting(c, 'x'), document);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`after ${signal} to it and every node, all comes back`, async (t) => {
      const cluster = await startCluster(t, { flags: signal === 'SIGKILL' ? DOOMED : {}, nodes: { a: {}, b: {} } });
      const [a, b] = cluster.nodes;
      await dressOn(a, 'dressed');
      await spawnOn(b, 'looping');
      const assertInPhase = await startLoop(a, 'looping');
      const assertOnce = await sendKeyed(b, a);
      const { token } = await b.call('token.create', { role: 'view' });
      const document = await lasting(b, 'dressed');
      await Promise.all([a, b].map((node) => cluster.stop(node, signal)));
      await cluster.nats.restart(signal);

      const again = await cluster.start('a', { lease: 30 });
      await until(async () => (await again.call('cluster.status')).owned === 4);
      assert.deepEqual(await lasting(again, 'dressed'), document);
      await assertInPhase(again);
      await assertOnce(again);
      assert.equal(await outcome(again.call('server.ping', {}, { token })), 'ok');
    });
  }
});
