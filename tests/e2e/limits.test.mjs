// Each limit lets its value through, and refuses one more.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { linearMotion, tempFolder } from './support/files.mjs';
import { Requester, resultOf, Subscriber } from './support/nng.mjs';
import { ROOT } from './support/programs.mjs';
import { outcome, WAYS } from './support/trust.mjs';

const avatar = 'demo';
const FAR = 1e9;
const CLIP = linearMotion({ ParamAngleX: [[0, 0], [1, 1]] });
const STEP = [{ time: 0, value: 0 }, { time: 0.5, value: 1 }];

const settingsText = (limits) =>
  `[avatar demo]\nidle = off\n[limits]\n${Object.entries(limits).map((pair) => pair.join(' = ')).join('\n')}`;

async function startLimited(t, limits, flags = {}) {
  const config = path.join(tempFolder({ 'animad.conf': settingsText(limits) }), 'animad.conf');
  const models = path.join(ROOT, 'config/examples');
  return Object.assign(await startDaemon(t, { config, models, ...flags }), { config });
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const spawn = (daemon, name) => daemon.call('avatar.spawn', { avatar: name, model: 'demo' });
const open = (daemon, avatars) => daemon.call('stream.open', { avatars, wait: true });
const sendText = async (daemon, text) =>
  resultOf(JSON.parse(await (await daemon.connect()).sendRaw(text)));

/** Limits on how many there are: each function makes the nth, counted from 1. */
const COUNTS = {
  avatars: (d, n) => (n === 1 ? d.call('avatar.get', { avatar }) : spawn(d, `a${n}`)),
  streams: (d) => open(d, [avatar]),
  streamed_avatars: (d) => open(d, [avatar]),
  scheduled: (d) => d.call('blink.now', { avatar }, { at: FAR }),
  tokens: (d) => d.call('token.create', { role: 'view' }),
  plays: (d) => d.call('motion.play', { avatar, motion: 'Wave', loop: true, fade_out: 1000 }),
  definitions: (d, n) => d.call('motion.define', { avatar, name: `m${n}`, motion: CLIP }),
  drives: (d, n) => d.call('param.drive', { avatar, source: `s${n}`, values: { ParamAngleX: 1 } }),
  copies: (d, n) => d.call('store.save', { avatar, name: `c${n}` }),
  expressions: (d, n) =>
    d.call('expression.add', { avatar, expression: ['sad', 'smile', 'wink', 'blush', 'angry'][n - 1] }),
  channels: (d, n) =>
    d.call('channel.define', { avatar, motion: 'Nod', channel: `c${n}`, keys: STEP }),
  async props(d, n) {
    if (n === 1) await d.call('avatar.spawn', { avatar: 'arm', model: 'arm' });
    return d.call('prop.add', { avatar: 'arm', prop: `p${n}` });
  },
};

/** Limits on how large one thing is: the value to set, and a function that makes one of size n. */
const SIZES = {
  message_bytes: [2000, (d, n) => sendText(d, '{"method":"avatar.list"}'.padEnd(n))],
  nesting: [
    16,
    (d, n) => {
      const Extra = JSON.parse('['.repeat(n - 3) + ']'.repeat(n - 3));
      return d.call('motion.define', { avatar, name: 'deep', motion: { ...CLIP, Extra } });
    },
  ],
  batch: [5, async (d, n) => resultOf(await d.send(times(n, () => ({ method: 'avatar.list' }))))],
  name_bytes: [64, (d, n) => spawn(d, 'a'.repeat(n))],
  stream_avatars: [3, (d, n) => open(d, times(n, (i) => `a${i}`))],
  stream_patterns: [3, (d, n) => open(d, times(n, (i) => `a${i}*`))],
  waiting: [
    3,
    async (d, n) => {
      const explain = { method: 'avatar.explain', params: { avatar, param: 'ParamAngleX' } };
      (await d.send(times(n, () => explain))).map(resultOf);
    },
  ],
};

for (const [key, make] of Object.entries(COUNTS)) {
  test(`limits.${key} allows so many and no more`, async (t) => {
    const daemon = await startLimited(t, { [key]: 3 });
    for (const n of [1, 2, 3]) await make(daemon, n);
    assert.equal(await outcome(make(daemon, 4)), 'limit');
  });
}

for (const [key, [value, make]] of Object.entries(SIZES)) {
  test(`limits.${key} allows that size and no more`, async (t) => {
    const daemon = await startLimited(t, { [key]: value });
    assert.equal(await outcome(make(daemon, value + 1)), 'limit');
    await make(daemon, value);
  });
}

test('limits.scheduled_bytes and limits.reply_bytes refuse what is past them', async (t) => {
  const daemon = await startLimited(t, { scheduled_bytes: 1024, reply_bytes: 1024 });
  const params = { avatar, name: '' };
  params.name = 'n'.repeat(256 - JSON.stringify(params).length);
  for (let i = 0; i < 4; i++) await daemon.call('store.save', params, { at: FAR });
  assert.equal(await outcome(daemon.call('blink.now', { avatar }, { at: FAR })), 'limit');
  const [first, second] = await daemon.send(times(2, () => ({ method: 'rpc.discover' })));
  assert.deepEqual([Boolean(first.result), second.error.data.code], [true, 'limit']);
});

test('past limits.keys the oldest key is forgotten', async (t) => {
  const daemon = await startLimited(t, { keys: 2 });
  const play = async (key) => (await daemon.call('motion.play', { avatar, motion: 'Nod' }, { key })).play;
  const first = await play('a');
  await play('b');
  assert.equal(await play('a'), first);
  await play('c');
  assert.notEqual(await play('a'), first);
});

test('past limits.stream_pulls the oldest pull is refused', async (t) => {
  const daemon = await startLimited(t, { stream_pulls: 2 });
  const { stream } = await open(daemon, ['nobody']);
  const { seq } = await daemon.call('stream.next', { stream });
  const pulls = times(3, () => outcome(daemon.call('stream.next', { stream, after: seq })));
  await daemon.call('stream.close', { stream });
  assert.deepEqual(await Promise.all(pulls), ['limit', 'unknown_stream', 'unknown_stream']);
});

test('limits.connections turns one more away, until another closes', async (t) => {
  const daemon = await startLimited(t, { connections: 2 });
  const counts = async () => (await daemon.call('server.status')).connections;
  await counts();
  for (const [name, dial] of [
    ['control', () => Requester.dial(daemon.control)],
    ['publish', () => Subscriber.dial(daemon.publish)],
  ]) {
    const held = [];
    while ((await counts())[name] < 2) {
      const before = (await counts())[name];
      held.push(await dial());
      await until(async () => (await counts())[name] > before);
    }
    await dial().then((extra) => until(() => extra.socket.destroyed), () => {});
    held.pop().close();
    await until(async () => (await counts())[name] === 1);
    await dial();
    await until(async () => (await counts())[name] === 2);
  }
});

const passed = (replies) => replies.filter((reply) => reply.result).length;
const burst = (count, token) => times(count, () => ({ method: 'avatar.list', token, id: 1 }));

test('limits.request_rate is for each connection, comes back, and spares pulls', async (t) => {
  const daemon = await startLimited(t, { request_rate: 20 });
  const { stream } = await open(daemon, [avatar]);
  const client = await daemon.connect();
  const replies = await client.send(burst(21));
  assert.deepEqual([passed(replies), replies[20].error.data.code], [20, 'limit']);
  for (let i = 0, after = 0; i < 30; i++) {
    await client.send(burst(20));
    after = (await client.call('stream.next', { stream, after })).seq;
  }
  assert.equal(passed(await (await daemon.connect()).send(burst(21))), 20);
  await until(async () => (await outcome(client.call('avatar.list'))) === 'ok');
});

test("a token's rate is shared by its connections, on every listener", async (t) => {
  const daemon = await startLimited(t, { request_rate: 1 }, { http: ANY_HTTP_PORT, rate: 1 });
  const { token } = await daemon.call('token.create', { role: 'view' });
  const calls = await Promise.all(Object.values(WAYS).map((way) => way(t, daemon, token)));
  const ticks = [];
  for (const call of calls)
    await call('avatar.list').then(({ tick }) => ticks.push(tick), (e) => assert.equal(e.code, 'limit'));
  assert.ok(ticks.length > 0);
  assert.equal(new Set(ticks).size, ticks.length, 'one passes in each tick of a second');
});

test('a reload applies the limits again, and takes nothing away', async (t) => {
  const daemon = await startLimited(t, { avatars: 2, streams: 1, batch: 2, connections: 1 });
  await spawn(daemon, 'second');
  await open(daemon, [avatar]);
  fs.writeFileSync(daemon.config, settingsText({ avatars: 1, streams: 2, batch: 3, connections: 2 }));
  daemon.signal('SIGHUP');
  await until(async () => Array.isArray(await daemon.send(burst(3))));
  await open(daemon, [avatar]);
  await (await daemon.connect()).call('avatar.remove', { avatar: 'second' });
  assert.equal(await outcome(spawn(daemon, 'second')), 'limit');
});
