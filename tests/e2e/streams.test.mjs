import assert from 'node:assert/strict';
import { test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon } from './support/daemon.mjs';
import { linearMotion, tempFolder } from './support/files.mjs';
import { run } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { Requester } from './support/nng.mjs';

const STILL_DEMO = { model: 'demo', ...STILL };

async function withAvatars(t, avatars, flags) {
  const daemon = await startDaemon(t, flags);
  for (const [avatar, settings] of Object.entries(avatars))
    await daemon.call('avatar.spawn', { avatar, model: 'demo', ...settings });
  return daemon;
}

/** The simplest client there is. */
async function follow(daemon, params) {
  const { stream } = await daemon.call('stream.open', params);
  let after = 0;
  const next = async () => {
    const message = await daemon.call('stream.next', { stream, after });
    after = message.seq;
    return message;
  };
  const until = async (condition) => {
    for (;;) {
      const message = await next();
      if (condition(message)) return message;
    }
  };
  return { stream, next, until };
}

test('stock nngcat follows a stream, on a new connection each time', async (t) => {
  const daemon = await withAvatars(t, { demo: {} });
  const call = (method, params) => {
    const data = JSON.stringify({ method, params });
    const { stdout } = run('nngcat', ['--req', '--dial', daemon.control, '-A', '--data', data]);
    return JSON.parse(stdout).result;
  };
  const { stream, tick_rate: tickRate } = call('stream.open', { avatars: ['demo'], rate: 20 });
  assert.equal(tickRate, 60);
  let tick = -1;
  for (let after = 0; after < 3; after++) {
    const message = call('stream.next', { stream, after });
    assert.equal(message.seq, after + 1);
    assert.equal(message.frames[0].avatar, 'demo');
    assert.ok(message.tick > tick);
    tick = message.tick;
  }
});

test('a streamed frame is the published frame of that tick', async (t) => {
  const daemon = await withAvatars(t, { a: {} });
  const subscriber = await daemon.subscribe('frame/a ');
  const renderer = await follow(daemon, { avatars: ['*'] });
  let compared = 0;
  while (compared < 5) {
    const [frame] = (await renderer.next()).frames;
    const published = await subscriber.frame('a', frame.tick);
    if (published.tick !== frame.tick) continue;
    assert.deepEqual(frame, published);
    compared++;
  }
});

test('avatars join and leave a pattern, and a still one is left out', async (t) => {
  const daemon = await withAvatars(t, { 'npc-1': STILL_DEMO, other: STILL_DEMO });
  const renderer = await follow(daemon, { avatars: ['npc-*'] });
  const names = (message) => message.frames.map((frame) => frame.avatar);
  assert.deepEqual(names(await renderer.next()), ['npc-1']);

  await daemon.call('avatar.spawn', { avatar: 'npc-2', ...STILL_DEMO });
  const joined = await renderer.next();
  assert.deepEqual(names(joined), ['npc-2']);
  assert.equal(joined.events[0].event, 'avatar.spawned');

  await daemon.call('avatar.remove', { avatar: 'npc-1' });
  const left = await renderer.next();
  assert.deepEqual([left.gone, names(left)], [['npc-1'], []]);
  assert.equal(left.events.at(-1).event, 'avatar.removed');
});

test('the same `after` again brings what a lost reply held', async (t) => {
  const daemon = await withAvatars(t, { a: STILL_DEMO });
  const { stream, next } = await follow(daemon, { avatars: ['a'] });
  const after = (await next()).seq;
  await daemon.send([
    { method: 'param.set', params: { avatar: 'a', values: { ParamEyeLOpen: 0.25 } } },
    { method: 'motion.play', params: { avatar: 'a', motion: 'Wave', speed: 0 } },
  ]);
  const lost = await daemon.call('stream.next', { stream, after });
  const again = await daemon.call('stream.next', { stream, after });
  assert.equal(again.seq, lost.seq + 1);
  assert.equal(again.frames[0].params.ParamEyeLOpen, 0.25);
  assert.deepEqual(again.events[0], lost.events[0]);
  assert.equal(again.events[0].event, 'motion.started');
});

test('a distant renderer with pulls in flight gets each event once and in order', async (t) => {
  const daemon = await withAvatars(t, { a: STILL_DEMO });
  const proxy = await startProxy(t, daemon.control, { roundTripMs: 150, jitterMs: 20 });
  const far = await Requester.dial(proxy.url);
  t.after(() => far.close());
  const { stream } = await far.call('stream.open', { avatars: ['a'], rate: 20 });
  const motion = linearMotion({ ParamAngleX: [[0, 0], [0.07, 30]] }); // prettier-ignore
  await daemon.call('motion.define', { avatar: 'a', name: 'quick', motion });
  await daemon.call('motion.play', { avatar: 'a', motion: 'quick', loop: true });

  const pull = (after) => far.call('stream.next', { stream, after, chain: true });
  const pulls = [0, 0, 0, 0, 0].map(pull);
  const events = [];
  for (let seq = 1; pulls.length > 0; seq++) {
    const message = await pulls.shift();
    assert.deepEqual([message.seq, message.base], [seq, seq - 1]);
    events.push(...message.events);
    if (seq < 20) pulls.push(pull(seq));
  }
  assert.ok(events.length > 10);
  events.forEach((event, i) => {
    assert.equal(event.number, i + 1);
    assert.equal(event.event, i === 0 ? 'motion.started' : 'motion.looped');
    assert.ok(Math.abs(event.time - events[0].time - 0.07 * i) < 1e-4);
  });
});

test('a binary stream answers in bytes that repeat the id, and refuses in JSON', async (t) => {
  const daemon = await withAvatars(t, { a: {} });
  const client = await daemon.connect();
  const { stream } = await client.call('stream.open', { avatars: ['a'], format: 'binary' });
  const request = { id: 100, method: 'stream.next', params: { stream } };
  const bytes = await client.sendRaw(JSON.stringify(request));
  assert.deepEqual([bytes[0], bytes[1] & 0x03, bytes[2], bytes[3]], [0xa1, 0x03, 100, 1]);
  assert.ok(bytes.includes('ParamAngleX'));
  await assert.rejects(client.call('stream.next', { stream, after: 9 }), { code: 'bad_value' });
});

test('a pull ends with its connection, and with its stream', async (t) => {
  const daemon = await withAvatars(t, { a: STILL_DEMO });
  const { stream, next } = await follow(daemon, { avatars: ['a'] });
  const after = (await next()).seq;
  const waiting = async (count) => (await daemon.call('server.status')).streams.pulls === count;

  const leaver = await daemon.connect();
  leaver.post(JSON.stringify({ method: 'stream.next', params: { stream, after } }));
  await daemon.until(() => waiting(1));
  leaver.close();
  await daemon.until(() => waiting(0));

  const refused = assert.rejects(next(), { code: 'unknown_stream' });
  await daemon.call('stream.close', { stream });
  await refused;
});

test('a stream from an earlier start of the daemon is refused', async (t) => {
  const first = await withAvatars(t, { a: STILL_DEMO });
  const { stream } = await first.call('stream.open', { avatars: ['a'] });
  await first.stop();
  const second = await withAvatars(t, { a: STILL_DEMO });
  await second.call('stream.open', { avatars: ['a'] });
  await assert.rejects(second.call('stream.next', { stream }), {
    code: 'unknown_stream',
    message: /epoch/,
  });
});

test('the config file sets when an absent renderer is reset and its stream closed', async (t) => {
  const folder = tempFolder({ 'a.conf': '[streams]\nreset_after = 0.1\nclose_after = 2\n' });
  const daemon = await withAvatars(t, { a: STILL_DEMO }, { config: `${folder}/a.conf` });
  const counts = async () => (await daemon.call('server.status')).streams;
  const renderer = await follow(daemon, { avatars: ['a'] });
  await renderer.next();
  await daemon.until(async () => (await counts()).resets > 0);
  const fresh = await renderer.until((message) => message.events.length > 0);
  assert.deepEqual([fresh.base, fresh.frames.length], [0, 1]);
  assert.equal(fresh.events[0].event, 'stream.reset');

  await daemon.until(async () => (await counts()).open === 0);
  await assert.rejects(renderer.next(), { code: 'unknown_stream' });
});

test('bad calls are refused with their cause', async (t) => {
  const daemon = await withAvatars(t, { alice: STILL_DEMO });
  const { stream } = await daemon.call('stream.open', { avatars: { alice: 5 } });
  const cases = [
    ['stream.open', { avatars: ['alise'] }, 'unknown_avatar', /did you mean "alice"/],
    ['stream.open', { avatars: 'alice' }, 'bad_value', /avatars: must be an array/],
    ['stream.open', { avatars: [3] }, 'bad_value', /item 0: must be a string/],
    ['stream.open', { avatars: { alice: 0 } }, 'bad_value', /must be from 0.01/],
    ['stream.open', { avatars: [{ avatar: 'alice', rat: 1 }] }, 'unknown_field', /"rate"/],
    ['stream.open', { avatars: ['alice'], format: 'xml' }, 'bad_value', /format/],
    ['stream.open', { avatars: Array(65).fill('a*') }, 'limit', /65 patterns/],
    ['stream.set', { stream, rate: -1 }, 'bad_value', /rate/],
    ['stream.close', { stream: stream + 1 }, 'unknown_stream', /open a new one/],
  ];
  for (const [method, params, code, message] of cases)
    await assert.rejects(daemon.call(method, params), { code, message });

  const pull = { method: 'stream.next', params: { stream } };
  const replies = [await daemon.send({ ...pull, key: 'k' }), ...(await daemon.send([pull]))];
  assert.deepEqual(replies.map((reply) => reply.error.data.code), ['bad_request', 'bad_request']);
  assert.equal((await daemon.call('server.status')).streams.open, 1);
});
