// Credit, and streams whose pulls are answered on the I/O threads.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Decoder, peekId } from '../../clients/js/src/decoder.js';
import { configWith } from './support/cluster.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { Requester } from './support/nng.mjs';
import { outcome, startGuarded } from './support/trust.mjs';
import { WebSocketClient } from './support/websocket.mjs';

const THREADS = 3;
const FLAGS = { http: ANY_HTTP_PORT, 'stream-threads': THREADS };
const DEMO = { avatar: 'demo', model: 'demo' };

async function dial(t, daemon) {
  const socket = await WebSocketClient.dial(`${daemon.http}ws`);
  t.after(() => socket.close());
  return socket;
}

async function startWithDemo(t, flags) {
  const daemon = await startDaemon(t, { ...FLAGS, ...flags });
  await daemon.call('avatar.spawn', DEMO);
  return daemon;
}

const grant = (socket, id, params) => socket.send({ id, method: 'stream.next', params });

async function take(socket, count) {
  const messages = [];
  while (messages.length < count) messages.push(await socket.next());
  return messages;
}

const streamCounts = async (daemon) => (await daemon.call('server.status')).streams;

test('credit brings that many messages, each with the id of its request', async (t) => {
  const daemon = await startWithDemo(t);
  const socket = await dial(t, daemon);
  const { stream, credit } = await socket.call('stream.open', { avatars: ['demo'] });
  assert.equal(credit, 64);
  grant(socket, 'first', { stream, credit: 3 });
  grant(socket, 7, { stream, credit: 2, chain: true });
  const messages = await take(socket, 5);
  assert.deepEqual(
    messages.map(({ id, result }) => [id, result.seq, result.base]),
    [['first', 1, 0], ['first', 2, 1], ['first', 3, 2], [7, 4, 3], [7, 5, 4]],
  );
  await until(async () => (await streamCounts(daemon)).messages === 5);
  assert.equal((await streamCounts(daemon)).pulls, 0);
  assert.equal((await socket.call('stream.next', { stream, after: 5 })).seq, 6);
});

test('credit is refused past the limit, and where a request has only one answer', async (t) => {
  const daemon = await startWithDemo(t);
  const opened = await daemon.call('stream.open', { avatars: ['demo'] });
  assert.equal(opened.credit, undefined);
  const { stream } = opened;
  await daemon.call('stream.next', { stream });
  await assert.rejects(daemon.call('stream.next', { stream, after: 1, credit: 2 }), /WebSocket/);
  const socket = await dial(t, daemon);
  for (const [credit, word] of [[1, 'ok'], [65, 'limit'], [0, 'bad_value'], [1.5, 'bad_value']])
    assert.equal(await outcome(socket.call('stream.next', { stream, after: 1, credit })), word);
});

test('a stream goes on over a connection of any thread, and loses no event', async (t) => {
  const daemon = await startWithDemo(t);
  const { stream } = await daemon.call('stream.open', { avatars: ['demo'], format: 'binary' });
  const decoder = new Decoder();
  const [played, started] = [[], []];
  for (let round = 0; round < 2 * THREADS; round++) {
    played.push((await daemon.call('motion.play', { avatar: 'demo', motion: 'Wave' })).play);
    const socket = await dial(t, daemon);
    for (let id = 1; id <= 2 || !started.includes(played.at(-1)); id++) {
      assert.ok(id < 20, `play ${played.at(-1)} never started`);
      grant(socket, id, { stream, after: decoder.newest, credit: 3 });
      for (const bytes of await take(socket, 3)) {
        assert.equal(peekId(bytes), id);
        for (const { event, idle, play } of decoder.decode(bytes).events)
          if (event === 'motion.started' && !idle) started.push(play);
      }
    }
    socket.close();
  }
  assert.deepEqual(started, played);
});

test('no credit is spent on a socket that is full, whichever thread has it', async (t) => {
  const daemon = await startDaemon(t, FLAGS);
  const avatars = Array.from({ length: 400 }, (_, i) => `${i}`.padEnd(250, '.'));
  await daemon.send(avatars.map((avatar) => ({ method: 'avatar.spawn', params: { ...DEMO, avatar } })));
  const credit = 64; // of some 400 kB each, which is more than a socket holds
  const renderers = [];
  while (renderers.length < THREADS) renderers.push(await dial(t, daemon));
  for (const [i, renderer] of renderers.entries()) {
    const { stream } = await daemon.call('stream.open', { avatars: ['*'] });
    renderer.socket.pause();
    grant(renderer, 1, { stream, credit });
    let last = { messages: i * credit, tick: Infinity };
    await until(async () => {
      const { streams: { messages }, tick } = await daemon.call('server.status');
      if (messages > last.messages) last = { messages, tick };
      return tick > last.tick + 20;
    }, 'the messages to stop');
    assert.ok(last.messages < (i + 1) * credit, 'all the credit was spent');
    renderer.socket.removeAllListeners('data').resume();
    await until(async () => (await streamCounts(daemon)).messages === (i + 1) * credit);
  }
});

test('a renderer that reconnects takes back the credit of its dead connection', async (t) => {
  const daemon = await startDaemon(t, FLAGS);
  const [dead, fresh] = [await dial(t, daemon), await dial(t, daemon)];
  const { stream } = await dead.call('stream.open', { avatars: ['*'] });
  grant(dead, 1, { stream, credit: 10 });
  await dead.next();
  grant(fresh, 1, { stream, after: 1, credit: 10 });
  assert.equal((await dead.next()).error.data.code, 'limit');
  await daemon.call('avatar.spawn', DEMO);
  assert.equal((await fresh.next()).result.frames[0].avatar, 'demo');
});

test('each pull is checked against its token, however many came before it', async (t) => {
  const daemon = await startGuarded(t, FLAGS);
  await daemon.admin('avatar.spawn', DEMO);
  const viewer = { role: 'view', avatars: ['*'] };
  const [token, other] = [await daemon.mint(viewer), await daemon.mint(viewer)];
  for (const client of [await dial(t, daemon), await Requester.dial(daemon.control)]) {
    t.after(() => client.close());
    const open = (as) => client.call('stream.open', { avatars: ['*'] }, { token: as });
    const pull = ({ stream }, as) => outcome(client.call('stream.next', { stream }, { token: as }));
    const revoked = await daemon.mint(viewer);
    const [own, others, last] = [await open(token), await open(other), await open(revoked)];
    for (let round = 0; round < 2; round++) {
      assert.equal(await pull(own, token), 'ok');
      assert.equal(await pull(own, token), 'ok');
      assert.equal(await pull(others, token), 'unknown_stream');
      assert.equal(await pull(own, other), 'unknown_stream');
      assert.equal(await pull(own, undefined), 'unauthorized');
      assert.equal(await pull(own, `${token}0`), 'unauthorized');
    }
    assert.equal(await pull(last, revoked), 'ok');
    await daemon.admin('token.revoke', { token: revoked });
    assert.equal(await pull(last, revoked), 'unauthorized');
  }
});

test('a pull that follows stream.set unanswered gets the new avatars', async (t) => {
  const daemon = await startWithDemo(t);
  await daemon.call('avatar.spawn', { avatar: 'other', model: 'demo' });
  const socket = await dial(t, daemon);
  const { stream } = await socket.call('stream.open', { avatars: ['demo'] });
  let { seq: after } = await socket.call('stream.next', { stream });
  for (const avatar of ['other', 'demo', 'other', 'demo']) {
    const set = socket.call('stream.set', { stream, avatars: [avatar] });
    const { frames, seq } = await socket.call('stream.next', { stream, after });
    await set;
    assert.deepEqual(frames.map((frame) => frame.avatar), [avatar]);
    after = seq;
  }
});

test('waves of renderers that leave without closing their streams are all let in', async (t) => {
  const daemon = await startWithDemo(t, { config: configWith('[limits]\nstreams = 10') });
  const steady = await dial(t, daemon);
  const { stream } = await steady.call('stream.open', { avatars: ['demo'], rate: 1 });
  grant(steady, 1, { stream, credit: 64 });
  for (let wave = 0; wave < 3; wave++) {
    const renderers = await Promise.all(Array.from({ length: 9 }, () => dial(t, daemon)));
    await Promise.all(renderers.map((socket) => socket.call('stream.open', { avatars: ['*'] })));
    for (const socket of renderers) socket.close();
    await until(async () => (await daemon.call('server.status')).connections.http === 1);
  }
  await steady.call('stream.set', { stream });
});

test('a token has a share of the streams, and of the avatars in them', async (t) => {
  const config = configWith('[limits]\nstreams = 4\nstreamed_avatars = 8');
  const daemon = await startGuarded(t, { ...FLAGS, config });
  const token = await daemon.mint({ role: 'view', avatars: ['*'], share: 50 });
  const open = (avatars) => daemon.call('stream.open', { avatars, wait: true }, { token });
  await assert.rejects(open([...'abcde']), { code: 'limit', message: /share/ });
  for (const avatars of [[...'abc'], ['d']]) {
    const { stream } = await open(avatars);
    await daemon.call('stream.next', { stream }, { token });
    daemon.call('stream.next', { stream, after: 1 }, { token }).catch(() => {});
  }
  await assert.rejects(open([]), { code: 'limit', message: /share/ });
  await daemon.admin('stream.open', { avatars: [...'abcd'], wait: true });
});
