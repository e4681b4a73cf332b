// Streams and PUB on one node, of avatars on another. tests/unit/relays.c has the finer cases.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { clientOf, collect, spawnBusyPair } from './support/js-client.mjs';
import { ROOT } from './support/programs.mjs';

const MODELS = { models: `${ROOT}/config/examples` };
const RELAY = { relay: true, http: '127.0.0.1:0' };

const spawn = (node, avatar, more) =>
  node.call('avatar.spawn', { avatar, model: 'demo', node: node.name, ...more });
const relayed = async (node) => (await node.call('cluster.status')).relay;

/** A JSON stream that keeps all that it is sent. */
async function watch(node, params) {
  const connection = await node.connect();
  const { stream } = await connection.call('stream.open', params);
  const seen = { frames: [], events: [], gone: [] };
  let after = 0;
  const next = async () => {
    const message = await connection.call('stream.next', { stream, after });
    after = message.seq;
    for (const kind of Object.keys(seen)) seen[kind].push(...(message[kind] ?? []));
    return message;
  };
  const pullUntil = async (condition) => {
    while (!condition()) await next();
  };
  const hear = (event, count = 1) =>
    pullUntil(() => seen.events.filter((heard) => heard.event === event).length >= count);
  const close = () => connection.call('stream.close', { stream });
  return { ...seen, next, until: pullUntil, hear, close };
}

describe('across nodes', { concurrency: 3 }, () => {
  test("a relay that lacks the model gives the owner's very frames and events", async (t) => {
    const { nodes } = await startCluster(t, { nodes: { a: MODELS, edge: RELAY } });
    const [a, edge] = nodes;
    await spawnBusyPair(a);
    const truth = await a.subscribe();
    await truth.frame('arm');
    const published = await edge.subscribe();
    const renderer = await watch(edge, { avatars: ['*'] });
    const first = await renderer.next();
    assert.deepEqual(
      first.frames.map((frame) => frame.avatar),
      ['demo', 'arm'],
    );
    await renderer.hear('channel.rise');
    await published.event('channel.rise');

    const frames = [...renderer.frames, ...published.frames];
    for (const frame of frames) {
      assert.ok(frame.revision > 0);
      const original = await truth.frame(frame.avatar, frame.tick);
      if (original.tick === frame.tick) assert.deepEqual(frame, original);
    }
    assert.ok(frames.some(({ tick }) => truth.frames.some((frame) => frame.tick === tick)));
    for (const { number, ...event } of renderer.events)
      assert.deepEqual(event, await truth.event(event.event, event), `event ${number}`);

    const anima = clientOf(t, `http://127.0.0.1:${/:(\d+)/.exec(edge.addresses.http)[1]}`);
    const stream = anima.stream(['arm']);
    const poses = collect(stream, 'frame');
    await until(() => poses.length > 5);
    assert.deepEqual(Object.keys(poses.at(-1).props), ['box']);
  });

  test('an avatar crosses once for all who watch, and only while they do', async (t) => {
    const { nodes } = await startCluster(t, { nodes: { a: {}, edge: RELAY } });
    const [a, edge] = nodes;
    await spawn(a, 'seen');
    await spawn(a, 'unseen');
    assert.equal((await relayed(a)).letters_sent, 0);
    const renderers = [];
    for (let i = 0; i < 8; i++) renderers.push(await watch(edge, { avatars: ['seen'], rate: 20 }));
    await Promise.all(renderers.map((renderer) => renderer.next()));
    const before = await a.call('cluster.status');
    await Promise.all(renderers.map((one) => one.until(() => one.frames.length > 10)));
    const after = await a.call('cluster.status');
    assert.equal(after.relay.exported, 1);
    const restarts = (await relayed(edge)).restarts;
    assert.ok(
      after.relay.poses_sent - before.relay.poses_sent <=
        (after.tick - before.tick) / 3 + 2 + restarts,
    );

    await Promise.all(renderers.map((renderer) => renderer.close()));
    await until(async () => (await relayed(a)).exported === 0);
    const subscriber = await edge.subscribe();
    await subscriber.frame('unseen');
    assert.equal((await relayed(a)).exported, 2);
    subscriber.close();
    await until(async () => (await relayed(a)).exported === 0);
  });

  test('a stream hears all that follows its opening, through any node', async (t) => {
    const { nodes } = await startCluster(t);
    const [a, b, c] = nodes;
    await assert.rejects(b.call('stream.open', { avatars: ['nobody'] }), {
      code: 'unknown_avatar',
    });
    for (const [i, through] of [a, b, c].entries()) {
      await spawn(a, `old${i}`, STILL);
      const renderer = await watch(b, { avatars: [`old${i}`, `new${i}*`] });
      await through.call('motion.play', { avatar: `old${i}`, motion: 'Wave' });
      await through.call('avatar.spawn', { avatar: `new${i}`, model: 'demo', node: 'c', ...STILL });
      await through.call('avatar.remove', { avatar: `new${i}` });
      await renderer.hear('avatar.removed');
      await renderer.hear('motion.started');
      const of = (avatar) => renderer.events.filter((event) => event.avatar === avatar);
      assert.equal(of(`old${i}`)[0].event, 'motion.started');
      assert.deepEqual(
        of(`new${i}`).map(({ event }) => event),
        ['avatar.spawned', 'avatar.removed'],
      );
    }
  });

  test('a token sees only its own avatars of other nodes', async (t) => {
    const { nodes } = await startCluster(t, { nodes: { a: {}, edge: RELAY } });
    const [a, edge] = nodes;
    await spawn(a, 'mine');
    await spawn(a, 'theirs');
    const { token } = await a.call('token.create', { role: 'view', avatars: ['mi*'] });
    const call = (method, params) => edge.call(method, params, { token });
    await assert.rejects(call('stream.open', { avatars: ['theirs'] }), { code: 'forbidden' });
    const { stream } = await call('stream.open', { avatars: ['*'] });
    let message = { seq: 0, frames: [] };
    while (message.frames.length === 0)
      message = await call('stream.next', { stream, after: message.seq });
    assert.deepEqual(
      message.frames.map((frame) => frame.avatar),
      ['mine'],
    );
    assert.equal((await relayed(a)).exported, 1);
  });

  test('drains leave no trace in a stream but avatar.adopted', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, b: {}, edge: RELAY } });
    const [a, b, edge] = cluster.nodes;
    await spawn(a, 'x', STILL);
    const renderers = await Promise.all([a, b, edge].map((n) => watch(n, { avatars: ['x'] })));
    await a.call('motion.play', { avatar: 'x', motion: 'Wave', loop: true, speed: 20 });
    const moves = 4;
    const pulling = Promise.all(renderers.map((one) => one.hear('avatar.adopted', moves)));
    for (let i = 0; i < moves; i++) {
      const from = [a, b][i % 2];
      await cluster.drain(from);
      await from.call('cluster.drain', { node: from.name, undo: true });
      await until(async () => {
        const { nodes } = await [b, a][i % 2].call('cluster.status');
        return nodes.every((node) => !node.draining);
      });
    }
    await pulling;
    const last = renderers[0].events.findLast(({ event }) => event === 'avatar.adopted');
    const told = ({ events }) => events.filter(({ number }) => number <= last.number);
    for (const renderer of renderers) {
      await renderer.until(() => renderer.frames.at(-1)?.revision === last.revision);
      assert.deepEqual(told(renderer), told(renderers[0]));
      assert.deepEqual(renderer.gone, []);
      renderer.frames.slice(1).forEach((frame, i) => {
        assert.ok(frame.tick > renderer.frames[i].tick);
        assert.ok(frame.revision >= renderer.frames[i].revision);
      });
    }
  });

  test('after a death, a lasting avatar goes on and any other is removed', async (t) => {
    const cluster = await startCluster(t, {
      nodes: { a: { lease: SHORT_LEASE }, b: {}, edge: RELAY },
    });
    const [a, , edge] = cluster.nodes;
    await spawn(a, 'lasting');
    await spawn(a, 'passing', { lasting: false });
    const renderer = await watch(edge, { avatars: ['*'] });
    await renderer.until(() => renderer.frames.length > 5);
    const { revision } = renderer.frames.find((frame) => frame.avatar === 'lasting');
    await cluster.kill(a);
    await renderer.hear('avatar.adopted');
    await renderer.hear('avatar.removed');
    await renderer.until(() => renderer.frames.at(-1).revision > revision + 1);
    assert.equal(renderer.frames.at(-1).avatar, 'lasting');
    assert.deepEqual(renderer.gone, ['passing']);
  });

  test('events that happen while a relay is cut off come afterwards, once', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {}, edge: RELAY }, proxied: true });
    const [a, edge] = cluster.nodes;
    await spawn(a, 'x', STILL);
    const renderer = await watch(edge, { avatars: ['x'] });
    await renderer.next();
    edge.link.cut('drop');
    const plays = [];
    for (let i = 0; i < 3; i++)
      plays.push((await a.call('motion.play', { avatar: 'x', motion: 'Wave' })).play);
    await until(async () => (await relayed(edge)).restarts > 0);
    edge.link.mend();
    await renderer.hear('motion.finished');
    const started = renderer.events.filter(({ event }) => event === 'motion.started');
    assert.deepEqual(
      started.map(({ play }) => play),
      plays,
    );
  });
});
