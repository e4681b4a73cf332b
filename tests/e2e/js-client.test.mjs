// The JavaScript client's calls and streams, over real sockets.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import test from 'node:test';

import { connect } from '../../clients/js/src/index.js';
import { STILL } from './support/animation.mjs';
import { until } from './support/daemon.mjs';
import { tempFolder, writeFiles } from './support/files.mjs';
import { clientOf, collect, spawnBusyPair, startWebDaemon } from './support/js-client.mjs';
import { ROOT } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';

const { WebSocket, WebSocketServer } = createRequire(`${ROOT}/clients/js/`)('ws');
const MODELS = { models: `${ROOT}/config/examples` };

const spawn = (daemon, avatar, more) =>
  daemon.call('avatar.spawn', { avatar, model: 'demo', ...more });
const turn = (daemon, angle) =>
  daemon.call('param.set', { avatar: 'a', values: { ParamAngleX: angle } });
const shows = (stream, angle) => until(() => stream.poses.get('a')?.params.ParamAngleX === angle);

/**
 * Stands between a client and the daemon. `alter` may change each binary message, or drop it, and
 * `alterText` each other one.
 */
async function startRelay(t, daemon, alter = (data) => data, alterText = (text) => text) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  const requests = [];
  server.on('connection', (near) => {
    const far = new WebSocket(`${daemon.url.replace('http', 'ws')}/ws`).on('error', () => {});
    const opened = once(far, 'open');
    near.on('close', () => far.terminate());
    near.on('message', (data) => {
      requests.push(JSON.parse(data));
      opened.then(() => far.send(`${data}`));
    });
    far.on('message', (data, binary) => {
      const passed = binary ? alter(data) : alterText(`${data}`);
      if (passed) near.send(passed, { binary });
    });
  });
  await once(server, 'listening');
  t.after(() => server.close());
  /** Hangs up on the clients, and leaves the daemon's side open. */
  const cutClientSide = () =>
    server.clients.forEach((near) => near.removeAllListeners('close').terminate());
  return { url: `ws://127.0.0.1:${server.address().port}`, requests, cutClientSide };
}

test('calls give results and refusals, and a batch lands in one tick', async (t) => {
  const anima = clientOf(t, (await startWebDaemon(t)).url);
  const states = collect(anima, 'state');
  assert.equal(anima.state, 'connecting');
  const [spawned, played] = await anima.batch([
    { method: 'avatar.spawn', params: { avatar: 'a', model: 'demo' } },
    { method: 'motion.play', params: { avatar: 'a', motion: 'Wave' } },
  ]);
  assert.equal(played.tick, spawned.tick);
  await assert.rejects(anima.call('motion.play', { avatar: 'a', motion: 'Wav' }), {
    name: 'AnimaError',
    code: 'unknown_motion',
    message: /did you mean "Wave"/,
  });
  const at = played.tick + 100000;
  assert.equal((await anima.call('blink.now', { avatar: 'a' }, { at })).scheduled, true);
  assert.deepEqual(await anima.batch([]), []);

  const unanswered = anima.call('avatar.list');
  anima.close();
  await assert.rejects(unanswered, { code: 'closed' });
  await assert.rejects(anima.call('avatar.list'), { code: 'closed' });
  assert.deepEqual(states, ['open', 'closed']);
});

test('an address may be written in any usual way', () => {
  const wanted = {
    '127.0.0.1:9': 'ws://127.0.0.1:9/ws',
    'https://127.0.0.1:9/anima/': 'wss://127.0.0.1:9/anima/ws',
    'ws://127.0.0.1:9/ws': 'ws://127.0.0.1:9/ws',
  };
  for (const [address, url] of Object.entries(wanted)) {
    const anima = connect(address);
    anima.close(); // before it dials
    assert.equal(anima.url, url);
  }
  assert.throws(() => connect('tcp://127.0.0.1:9'), /not an HTTP or WebSocket address/);
});

test('a call whose reply is lost is sent again and applied once', async (t) => {
  const daemon = await startWebDaemon(t);
  const proxy = await startProxy(t, daemon.url);
  const anima = clientOf(t, proxy.url);
  const states = collect(anima, 'state');
  await anima.call('avatar.list');
  proxy.hold('down');
  const spawning = spawn(anima, 'a');
  await until(async () => (await daemon.call('avatar.list')).total === 1);
  proxy.cut();
  proxy.release();
  assert.equal((await spawning).avatar, 'a');
  assert.deepEqual(states, ['open', 'reconnecting', 'open']);
});

test('a call that timed out while the daemon was away is not sent later', async (t) => {
  const daemon = await startWebDaemon(t);
  const proxy = await startProxy(t, daemon.url);
  proxy.hold();
  const anima = clientOf(t, proxy.url);
  const call = anima.call('avatar.spawn', { avatar: 'a', model: 'demo' }, { timeout: 0.05 });
  await assert.rejects(call, { code: 'timeout', message: /avatar\.spawn: no answer from ws:/ });
  proxy.release();
  assert.equal((await anima.call('avatar.list')).total, 0);
});

test('the token goes beside the method in every request', async (t) => {
  const daemon = await startWebDaemon(t);
  const relay = await startRelay(t, daemon);
  const anima = clientOf(t, relay.url, { token: 'sesame' });
  anima.stream('*').on('error', () => {});
  await anima.call('avatar.list').catch(() => {});
  assert.ok(relay.requests.some(({ method }) => method === 'stream.open'));
  for (const request of relay.requests) assert.equal(request.token, 'sesame');
});

test('two clients show equal values for equal ticks', async (t) => {
  const daemon = await startWebDaemon(t, MODELS);
  await spawnBusyPair(daemon);
  const proxy = await startProxy(t, daemon.url, { roundTripMs: 60, jitterMs: 20 });
  const quick = collect(clientOf(t, daemon.url).stream('*'), 'frame');
  await until(() => quick.length > 10);
  const slow = collect(clientOf(t, proxy.url).stream('*', { rate: 20 }), 'frame');
  const twin = (pose) => quick.find((p) => p.avatar === pose.avatar && p.tick === pose.tick);
  await until(() => slow.filter(twin).length >= 30);
  for (const pose of slow.filter(twin)) assert.deepEqual(pose, twin(pose));
});

test('a poor network costs neither poses nor events', async (t) => {
  const daemon = await startWebDaemon(t, MODELS);
  await spawnBusyPair(daemon);
  const direct = clientOf(t, daemon.url).stream('arm', { rate: 20 });
  const truth = { frames: collect(direct, 'frame'), events: collect(direct, 'event') };
  await until(() => truth.frames.length > 0);
  const network = { roundTripMs: 150, jitterMs: 30, stallEveryMs: 700, stallMs: 150 };
  const proxy = await startProxy(t, daemon.url, network);
  const stream = clientOf(t, proxy.url).stream('arm', { rate: 20 });
  const [frames, events] = [collect(stream, 'frame'), collect(stream, 'event')];
  const early = [];
  stream.on('event', (event) => stream.poses.get('arm')?.tick >= event.tick || early.push(event));

  // The first stalls teach it how many pulls it needs. The direct client is the yardstick.
  await until(() => frames.length >= 90);
  const [from, to] = [frames[30].tick, frames[89].tick];
  const sent = truth.frames.filter(({ tick }) => tick >= from && tick <= to).length;
  assert.ok(60 >= 0.95 * sent, `got 60 of ${sent} poses`);

  for (const cuts of [1, 2]) {
    proxy.cut();
    const count = events.length + 6;
    await until(() => events.length >= count && proxy.connections > cuts);
  }
  const plain = (list) => list.map(({ number, ...event }) => JSON.stringify(event));
  const got = plain(events);
  await until(() => plain(truth.events).includes(got.at(-1)));
  const first = plain(truth.events).indexOf(got[0]);
  assert.deepEqual(got, plain(truth.events).slice(first, first + got.length));
  assert.deepEqual(early, []);
});

const pullsOf = (relay) => relay.requests.filter(({ method }) => method === 'stream.next');

test('one request grants credit for several messages', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a');
  const relay = await startRelay(t, daemon);
  const frames = collect(clientOf(t, relay.url).stream('a'), 'frame');
  await until(() => frames.length >= 48);
  const pulls = pullsOf(relay);
  assert.ok(pulls.length <= frames.length / 4, `${pulls.length} pulls for ${frames.length} frames`);
  assert.ok(pulls.at(-1).params.after > 0, 'a grant acknowledges what has come');
});

test('a daemon that offers no credit gets a pull for each message', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a');
  const withoutCredit = (text) =>
    JSON.stringify(JSON.parse(text), (key, value) => (key === 'credit' ? undefined : value));
  const relay = await startRelay(t, daemon, undefined, withoutCredit);
  const frames = collect(clientOf(t, relay.url).stream('a'), 'frame');
  await until(() => frames.length >= 10);
  assert.ok(pullsOf(relay).length >= frames.length);
  assert.deepEqual(pullsOf(relay).filter(({ params }) => 'credit' in params), []);
});

test('a frozen client finds few stale poses, then the newest, and every event', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a');
  const proxy = await startProxy(t, daemon.url);
  const anima = clientOf(t, proxy.url, { silence: 3600 }); // so it measures the round trip once
  const stream = anima.stream('a');
  const [frames, events] = [collect(stream, 'frame'), collect(stream, 'event')];
  await until(() => frames.length > 0);
  const now = async () => (await daemon.call('server.ping')).tick;

  proxy.hold();
  const frozen = await now();
  await until(async () => (await now()) > frozen + 70);
  const { play, tick } = await daemon.call('motion.play', { avatar: 'a', motion: 'Wave' });
  await until(async () => (await now()) > tick + 1);
  proxy.release();
  await until(() => events.some((event) => event.play === play));

  // A quarter of a second to spare, at most as much for jitter, and the round trip.
  const most = Math.ceil((0.25 + 0.25 + anima.roundTrip) * 60) + 1;
  const stale = frames.filter((pose) => pose.tick > frozen && pose.tick < tick);
  assert.ok(stale.length <= most, `${stale.length} stale poses`);
  assert.ok(stream.poses.get('a').tick >= tick);
});

test("credit stays within the daemon's limit, and outlasts a lower one", async (t) => {
  const limited = (pulls) => ({ 'a.conf': `[limits]\nstream_pulls = ${pulls}\n` });
  const folder = tempFolder(limited(8));
  const daemon = await startWebDaemon(t, { config: `${folder}/a.conf` });
  await spawn(daemon, 'a');
  const stream = clientOf(t, daemon.url).stream('a');
  const [frames, errors] = [collect(stream, 'frame'), collect(stream, 'error')];
  await until(() => frames.length >= 20);
  assert.deepEqual(errors, []);

  writeFiles(folder, limited(4));
  daemon.signal('SIGHUP');
  await until(() => errors.length > 0);
  assert.equal(errors[0].code, 'limit');
  const count = frames.length;
  await until(() => frames.length >= count + 20 && !stream.error);
});

test('a change to a still avatar that is lost with the connection arrives after all', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a', STILL);
  const proxy = await startProxy(t, daemon.url);
  const stream = clientOf(t, proxy.url).stream('a');
  await shows(stream, 0);
  proxy.hold('down');
  await turn(daemon, 12);
  await until(() => proxy.waiting('down') > 0);
  proxy.cut();
  proxy.release();
  await shows(stream, 12);
});

test('credit that is left on a dead connection takes no messages from the new one', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a', STILL);
  const relay = await startRelay(t, daemon);
  const stream = clientOf(t, relay.url).stream('a');
  const errors = collect(stream, 'error');
  await shows(stream, 0);
  relay.cutClientSide();
  await until(() => pullsOf(relay).some(({ params }) => !params.chain));
  for (const angle of [1, 2, 3]) {
    await turn(daemon, angle);
    await shows(stream, angle);
  }
  assert.deepEqual(errors, []);
});

test('a connection that goes silent is replaced', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a', STILL);
  const proxy = await startProxy(t, daemon.url);
  const anima = clientOf(t, proxy.url, { silence: 0.4 });
  const stream = anima.stream('a');
  await shows(stream, 0);
  proxy.hold();
  await turn(daemon, 12);
  await until(() => anima.state === 'reconnecting');
  proxy.release();
  await shows(stream, 12);
});

test('a stream outlasts a restart, and keeps its picture meanwhile', async (t) => {
  const old = await startWebDaemon(t);
  for (const avatar of ['a', 'b']) await spawn(old, avatar, STILL);
  await turn(old, 5);
  const proxy = await startProxy(t, old.url);
  const anima = clientOf(t, proxy.url);
  const stream = anima.stream(['a', 'b']);
  const [events, errors] = [collect(stream, 'event'), collect(stream, 'error')];
  await shows(stream, 5);
  const fresh = await startWebDaemon(t, { rate: 30 });
  await spawn(fresh, 'a', STILL);
  await turn(fresh, -7);

  proxy.hold('up');
  await old.stop('SIGKILL');
  await until(() => anima.state === 'reconnecting');
  assert.equal(stream.update().get('a').params.ParamAngleX, 5);
  proxy.target = fresh.url;
  proxy.release();
  await shows(stream, -7);
  assert.deepEqual([...stream.poses.keys()], ['a']);
  assert.equal(stream.tickRate, 30);
  assert.equal(events.filter(({ event }) => event === 'stream.reset').length, 1);
  assert.deepEqual(errors, []);
});

test('a truncated message gives an error and a fresh start, never a wrong pose', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a', STILL);
  let damage = 0;
  const relay = await startRelay(t, daemon, (data) => (damage-- > 0 ? data.subarray(0, -1) : data));
  const stream = clientOf(t, relay.url).stream('a');
  const [frames, errors] = [collect(stream, 'frame'), collect(stream, 'error')];
  await shows(stream, 0);
  damage = 1;
  await turn(daemon, 12);
  await shows(stream, 12);
  assert.match(errors.map((error) => error.code + error.message).join(), /^damaged.*ends early/);
  assert.deepEqual(new Set(frames.map((pose) => pose.params.ParamAngleX)), new Set([0, 12]));
  assert.equal(stream.error, undefined);
  assert.equal((await daemon.call('server.status')).streams.open, 1);
});

test('a message that goes missing is made good', async (t) => {
  const daemon = await startWebDaemon(t);
  await spawn(daemon, 'a', STILL);
  let losses = 0;
  const relay = await startRelay(t, daemon, (data) => (losses-- > 0 ? null : data));
  const stream = clientOf(t, relay.url).stream('a');
  const events = collect(stream, 'event');
  await shows(stream, 0);
  losses = 1;
  const { play } = await daemon.call('motion.play', { avatar: 'a', motion: 'Wave' });
  await until(() => events.some((event) => event.play === play));
  assert.equal(events.find((event) => event.play === play).event, 'motion.started');
});

test('an unknown avatar is reported, and shown once it exists', async (t) => {
  const daemon = await startWebDaemon(t);
  const stream = clientOf(t, daemon.url).stream('a');
  const errors = collect(stream, 'error');
  await until(() => errors.length > 0);
  assert.equal(stream.error.code, 'unknown_avatar');
  await spawn(daemon, 'a', STILL);
  await shows(stream, 0);
  assert.equal(errors.length, 1);
});

test('a new choice of avatars is taken or refused whole, and survives a cut', async (t) => {
  const daemon = await startWebDaemon(t);
  for (const avatar of ['a', 'b']) await spawn(daemon, avatar);
  const proxy = await startProxy(t, daemon.url);
  const anima = clientOf(t, proxy.url);
  const stream = anima.stream('a');
  const holds = (names) => until(() => [...stream.poses.keys()].sort().join() === names, names);
  await holds('a');
  await stream.set({ a: 5, b: 60 });
  await holds('a,b');
  await assert.rejects(stream.set('nobody'), { code: 'unknown_avatar' });
  proxy.hold('up');
  const setting = stream.set('b');
  proxy.cut();
  proxy.release();
  await setting;
  await holds('b');

  anima.close();
  await until(async () => (await daemon.call('server.status')).streams.open === 0);
});
