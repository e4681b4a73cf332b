// The control socket.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { inTime } from './support/nng.mjs';
import { run } from './support/programs.mjs';

const STILL_DEMO = { model: 'demo', ...STILL };

async function startWithAvatar(t, flags) {
  const daemon = await startDaemon(t, flags);
  await daemon.call('avatar.spawn', { avatar: 'a', ...STILL_DEMO });
  return daemon;
}

function set(values, beside = {}) {
  return { method: 'param.set', params: { avatar: 'a', values }, ...beside };
}

test('stock nngcat plays a motion and watches frames', async (t) => {
  const daemon = await startWithAvatar(t);
  const play = '{"method":"motion.play","params":{"avatar":"a","motion":"Wave"}}';
  const reply = run('nngcat', ['--req', '--dial', daemon.control, '--raw', '--data', play]);
  const { started, tick } = JSON.parse(reply.stdout).result;
  assert.equal(started, true);

  const watch = ['--subscribe', 'frame/a ', '--count', '1', '--raw'];
  const { stdout } = run('nngcat', ['--sub', '--dial', daemon.publish, ...watch]);
  assert.ok(stdout.startsWith('frame/a {'));
  const frame = JSON.parse(stdout.slice('frame/a '.length));
  assert.ok(frame.tick >= tick && 'ParamAngleX' in frame.params);
});

test("a reply's tick is the first frame with the change, and a batch lands in one", async (t) => {
  const daemon = await startWithAvatar(t);
  const subscriber = await daemon.subscribe();
  await subscriber.frame('a');
  const replies = await daemon.send([
    set({ ParamAngleX: 5 }, { id: 1 }),
    set({ ParamAngleY: 7 }, { id: 2 }),
  ]);
  const { tick } = replies[0].result;
  assert.equal(replies[1].result.tick, tick);
  await subscriber.frame('a', tick);
  for (const { params, ...frame } of subscriber.frames)
    assert.deepEqual([params.ParamAngleX, params.ParamAngleY], frame.tick < tick ? [0, 0] : [5, 7]);
});

test('`at` holds a command for its tick, even in a world that was asleep', async (t) => {
  const daemon = await startDaemon(t);
  const subscriber = await daemon.subscribe();
  const spawn = { method: 'avatar.spawn', params: { avatar: 'a', ...STILL_DEMO } };
  let at;
  await until(async () => {
    at = (await daemon.call('server.status')).tick + 15;
    return (await daemon.send({ ...spawn, at })).result;
  });
  assert.equal((await subscriber.event('avatar.spawned')).tick, at);
});

test('a request with a key is applied once, even when resent on a new connection', async (t) => {
  const daemon = await startWithAvatar(t);
  const play = (client, key) => client.call('motion.play', { avatar: 'a', motion: 'Wave' }, { key });
  const first = await play(await daemon.connect(), 'k');
  assert.deepEqual(await play(await daemon.connect(), 'k'), first);
  assert.notEqual((await play(daemon, 'other')).play, first.play);
});

test('thousands of requests in flight are all answered, and apply in order', async (t) => {
  const daemon = await startWithAvatar(t);
  const client = await daemon.connect();
  const sent = [];
  client.socket.pause();
  for (let i = 0; i < 1500; i++) {
    sent.push(client.call('avatar.spawn', { avatar: 'b', ...STILL_DEMO }));
    sent.push(client.call('avatar.remove', { avatar: 'b' }));
  }
  client.socket.resume();
  const ticks = (await Promise.all(sent)).map((result) => result.tick);
  assert.ok(ticks.every((tick, i) => i === 0 || tick >= ticks[i - 1]));
});

test('replies wait for a client that reads late', async (t) => {
  const daemon = await startDaemon(t);
  const client = await daemon.connect();
  client.socket.pause();
  const sent = Array.from({ length: 300 }, () => client.call('rpc.discover'));
  client.post('{"method":"avatar.spawn","params":{"avatar":"last","model":"demo"}}');
  await until(async () => (await daemon.call('avatar.list')).avatars.length === 1);
  client.socket.resume();
  for (const { methods } of await Promise.all(sent)) assert.ok(methods.length > 0);
});

test('a client that never reads is closed, and others are served meanwhile', async (t) => {
  const config = path.join(tempFolder({ c: '[limits]\nunsent_bytes = 2e6' }), 'c');
  const daemon = await startWithAvatar(t, { config });
  const client = await daemon.connect();
  client.socket.pause();
  await until(async () => {
    for (let i = 0; i < 10; i++) client.post('{"method":"rpc.discover"}');
    await daemon.call('avatar.get', { avatar: 'a' });
    return daemon.stderr.includes('past limits.unsent_bytes');
  });
  await until(async () => (await daemon.call('server.status')).connections.control === 1);
});

test('a command counts even if its sender hangs up at once', async (t) => {
  const daemon = await startDaemon(t);
  for (let i = 0; i < 20; i++) {
    const client = await daemon.connect();
    client.post(JSON.stringify({ method: 'avatar.spawn', params: { avatar: `a${i}`, ...STILL_DEMO } }));
    client.socket.end();
  }
  await until(async () => (await daemon.call('avatar.list')).avatars.length === 20);
});

test('until_disconnect lets go when that connection closes, and no sooner', async (t) => {
  const daemon = await startWithAvatar(t);
  const subscriber = await daemon.subscribe();
  const [owner, other] = [await daemon.connect(), await daemon.connect()];
  const held = { avatar: 'a', source: 's', values: { ParamCheek: 1 }, fade: 0 };
  await owner.call('param.drive', { ...held, until_disconnect: true });
  await owner.call('avatar.spawn', { avatar: 'guest', ...STILL_DEMO, until_disconnect: true });
  await other.call('avatar.list');
  other.close();
  await until(async () => (await daemon.call('server.status')).connections.control === 2);
  const { tick } = await daemon.call('avatar.get', { avatar: 'guest' });
  assert.equal((await subscriber.frame('a', tick + 2)).params.ParamCheek, 1);

  owner.close();
  const removed = await subscriber.event('avatar.removed', { avatar: 'guest' });
  await subscriber.until((m) => m.tick >= removed.tick && m.params?.ParamCheek === 0);
});

test('malformed messages get errors, and the connection goes on', async (t) => {
  const client = await (await startDaemon(t)).connect();
  for (const body of ['', '{', '\0', '[]', '7', '{"method":7}', Buffer.from([0xff, 0xfe, 0x80])])
    assert.match(JSON.parse(await client.sendRaw(body)).error.data.code, /^bad_/);
  assert.deepEqual((await client.call('avatar.list')).avatars, []);
});

test('an oversized message gets an error that names the limit', async (t) => {
  const config = path.join(tempFolder({ c: '[limits]\nmessage_bytes = 2000' }), 'c');
  const client = await (await startDaemon(t, { config })).connect();
  const padded = async (size) =>
    JSON.parse(await client.sendRaw('{"method":"avatar.list"}'.padEnd(size)));
  for (const size of [2001, 5_000_000]) {
    const { error } = await padded(size);
    assert.equal(error.data.code, 'limit');
    assert.match(error.message, /limit of 2000 bytes/);
  }
  assert.ok((await padded(2000)).result);

  client.socket.write(Buffer.from([0, 0, 0, 1, 0, 0, 0, 0]));
  await inTime(client.closed, 'a message of 4 GiB to be cut off');
});

test('the listeners outlive strangers that hang up or speak something else', async (t) => {
  const daemon = await startDaemon(t);
  for (const url of [daemon.control, daemon.publish]) {
    for (const words of ['', 'GET / HTTP/1.1\r\n\r\n']) {
      const socket = net.connect(new URL(url).port, '127.0.0.1').on('error', () => {});
      await once(socket, 'connect');
      socket.end(words, () => socket.destroy());
    }
  }
  await daemon.subscribe();
  assert.deepEqual((await daemon.call('server.status')).connections.publish, 1);
});

test('a ping is answered with the tick and the epoch alone', async (t) => {
  const daemon = await startDaemon(t);
  const before = await daemon.call('server.status');
  const { tick, ...rest } = await daemon.call('server.ping');
  assert.ok(tick >= before.tick);
  assert.deepEqual(rest, { epoch: before.epoch });
});

test("NNG's threads wait for their turn only while there are many connections", async (t) => {
  const [POLICY_FIELD, SCHED_OTHER, SCHED_BATCH] = [38, '0', '3'];
  const daemon = await startDaemon(t);
  const policyOf = (thread) => {
    const stat = fs.readFileSync(`/proc/${daemon.pid}/task/${thread}/stat`, 'utf8');
    return stat.split(') ')[1].split(' ')[POLICY_FIELD];
  };
  if (policyOf(daemon.pid) !== SCHED_OTHER) return t.skip('the tests run under another policy');
  const anyWaitsAfterPings = async () => {
    await Promise.all(Array.from({ length: 50 }, () => daemon.call('server.ping')));
    return fs.readdirSync(`/proc/${daemon.pid}/task`).some((id) => policyOf(id) === SCHED_BATCH);
  };
  assert.equal(await anyWaitsAfterPings(), false);
  const crowd = await Promise.all(Array.from({ length: 128 }, () => daemon.connect()));
  await until(anyWaitsAfterPings);
  assert.equal(policyOf(daemon.pid), SCHED_OTHER);
  for (const client of crowd) client.close();
  await until(async () => !(await anyWaitsAfterPings()));
});
