// What HTTP and WebSocket connections can make the daemon hold, and who gives way to whom.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { rawClient, request, requestText } from './support/http.mjs';
import { SANITIZER } from './support/programs.mjs';
import { startGuarded } from './support/trust.mjs';
import { frame, OPCODES, WebSocketClient } from './support/websocket.mjs';

const LONG = 3e6;
const TRY_AGAIN_LATER = 1013;
const UNFINISHED_FRAME = frame(OPCODES.text, ' '.repeat(LONG)).subarray(0, -1);
const UNFINISHED_POST = Buffer.from(requestText('POST /rpc', [], ' '.repeat(LONG)).slice(0, -1));

function startLimited(t, limits, flags = {}) {
  const config = path.join(tempFolder({ c: `[avatar demo]\n[limits]\n${limits}` }), 'c');
  return startGuarded(t, { config, 'stream-threads': 2, ...flags });
}

const many = (length, make) => Promise.all(Array.from({ length }, make));

async function dial(t, daemon, url = `${daemon.http}ws`) {
  const client = await WebSocketClient.dial(url);
  t.after(() => client.close());
  return client;
}

async function stall(t, daemon, url) {
  const client = await dial(t, daemon, url);
  client.socket.write(UNFINISHED_FRAME);
  return client;
}

const listing = (token, size) => JSON.stringify({ id: 1, method: 'avatar.list', token }).padEnd(size);
const status = (daemon) => daemon.admin('server.status');

test('unfinished messages and bodies share a budget, and have a deadline', async (t) => {
  const limits = 'unfinished_anonymous_bytes = 12e6\nunfinished_seconds = 1';
  const daemon = await startLimited(t, limits, { vts: '127.0.0.1:0' });
  const before = (await status(daemon)).resident_bytes;
  const sockets = await many(30, (_, i) => stall(t, daemon, i % 2 ? daemon.addresses.vts : undefined));
  const posts = await many(15, () => rawClient(daemon, UNFINISHED_POST));
  let peak = before;
  await until(async () => {
    peak = Math.max(peak, (await status(daemon)).resident_bytes);
    return posts.every(({ heard }) => heard.endsWith('}\n'));
  });
  for (const { heard, socket } of posts) {
    assert.match(heard, /^HTTP\/1.1 503 [^]*limits\.unfinished_.*"code":"limit"/);
    socket.destroy();
  }
  for (const client of sockets) assert.equal(await client.closed, TRY_AGAIN_LATER);
  // They sent 135 MB. A sanitizer has an allocator of its own.
  if (!SANITIZER) assert.ok(peak - before < 40e6, `it grew by ${peak - before} bytes`);
});

test('long first messages wait their turn, and stalled ones give way to them', async (t) => {
  const daemon = await startLimited(t, 'unfinished_anonymous_bytes = 18e6\nunfinished_seconds = 600');
  const stalled = await many(3, () => stall(t, daemon));
  await until(() => stalled.every(({ socket }) => socket.writableLength === 0));
  const body = listing(daemon.adminToken, LONG);
  const halves = [
    frame(OPCODES.text, body.slice(0, 1000), false),
    frame(OPCODES.more, body.slice(1000)),
  ];
  const ways = [
    async () => (await request(daemon, '/rpc', { body })).json,
    async () => {
      const headers = { 'transfer-encoding': 'chunked' };
      return (await request(daemon, '/rpc', { body, headers })).json;
    },
    async () => {
      const client = await dial(t, daemon);
      for (const half of halves) client.socket.write(half);
      return client.next();
    },
  ];
  for (const { result } of await many(12, (_, i) => ways[i % ways.length]()))
    assert.equal(result.avatars.length, 1);
  assert.equal(await Promise.race(stalled.map(({ closed }) => closed)), TRY_AGAIN_LATER);
});

test("a token's unfinished messages are its own, and others' do not hold it up", async (t) => {
  const daemon = await startLimited(t, 'unfinished_anonymous_bytes = 2e6\nunfinished_seconds = 600');
  const token = await daemon.mint({ role: 'view', name: 'slow' });
  const uses = async () =>
    (await daemon.admin('token.list', { uses: true })).tokens.find(({ name }) => name === 'slow').uses;
  const [stranger, known] = [await stall(t, daemon), await dial(t, daemon)];
  await known.call('avatar.list', {}, { token });
  const bytes = frame(OPCODES.text, listing(token, LONG));
  known.socket.write(bytes.subarray(0, -1));
  await until(async () => (await uses()).unfinished_bytes >= LONG);
  known.socket.write(bytes.subarray(-1));
  assert.ok((await known.next()).result);
  await until(async () => !(await uses()).unfinished_bytes);
  assert.equal((await uses()).connections, 1);
  assert.ok(!stranger.socket.destroyed);
});

test('unfinished heads have a total, which holds up no whole request', async (t) => {
  const room = 16; // heads of 16 kB, in a quarter of the limit
  const daemon = await startLimited(t, 'unfinished_anonymous_bytes = 1048576\nunfinished_seconds = 1');
  const slow = await many(3 * room, () => rawClient(daemon, 'GET /healthz HTTP/1.1\r\nHost: '));
  assert.equal((await request(daemon, '/healthz')).status, 200);
  for (const client of slow) assert.equal(await client.closed(), '');
});

test('unread replies have a total, and those who read get theirs', async (t) => {
  const daemon = await startLimited(t, 'unsent_total_bytes = 24e6');
  const token = daemon.adminToken;
  const batch = JSON.stringify(Array(100).fill({ id: 1, method: 'rpc.discover', token }));
  const { body } = await request(daemon, '/rpc', { body: batch });
  const stalled = await many(10, async (_, i) => {
    const client = i % 2 ? await dial(t, daemon) : await rawClient(daemon);
    t.after(() => client.socket.destroy());
    client.socket.pause();
    client.socket.write(i % 2 ? frame(OPCODES.text, batch) : requestText('POST /rpc', [], batch));
    return client;
  });
  const fit = Math.floor(24e6 / body.length);
  assert.ok(fit < stalled.length / 2, `a reply has only ${body.length} bytes`);
  await until(async () => (await status(daemon)).connections.http <= fit);
  const reader = await dial(t, daemon);
  reader.send(batch);
  reader.socket.write(frame(OPCODES.ping, 'amid the reply'));
  const methodsOf = (replies) => replies.map(({ result }) => result.methods.length);
  assert.deepEqual(methodsOf(await reader.next()), methodsOf(JSON.parse(body)));
  assert.equal((await request(daemon, '/rpc', { body: batch })).json.length, 100);
});

test('at the limit of connections, strangers give way, then a token past its share', async (t) => {
  const daemon = await startLimited(t, 'connections = 4', { 'stream-threads': 1 });
  const [greedy, modest] = await many(2, () => daemon.mint({ role: 'view' }));
  const join = async (token) => {
    const client = await dial(t, daemon);
    await client.call('avatar.list', {}, { token });
    return client;
  };
  const held = [await join(greedy), await join(greedy), await join(greedy)];
  const stranger = await dial(t, daemon);
  await join(modest);
  await stranger.closed;
  await join(modest);
  await held.pop().closed;
  await assert.rejects(join(modest), (error) => error.status === 503 || error.code === 'ECONNRESET');
  for (const client of held) assert.ok(await client.call('avatar.list', {}, { token: greedy }));
});

test('floods on many sockets keep no other from being served, in order', async (t) => {
  const daemon = await startLimited(t, '', { 'stream-threads': 1, vts: '127.0.0.1:0' });
  const pings = Buffer.alloc(60_000, frame(OPCODES.ping, ''));
  const flooders = await many(40, () => dial(t, daemon));
  for (const { socket } of flooders) {
    const pour = (error) => error || socket.write(pings, () => setImmediate(pour, socket.destroyed));
    pour();
  }
  const client = await dial(t, daemon);
  const ids = Array.from({ length: 1000 }, (_, id) => id);
  for (const id of ids) client.send({ id, method: 'server.ping', token: daemon.adminToken });
  for (const id of ids) assert.equal((await client.next()).id, id);
  for (const flooder of flooders) flooder.close();
});

test('several threads each serve, ping, time out and close their connections', async (t) => {
  const daemon = await startLimited(t, '[http]\ntimeout = 1', { 'stream-threads': 3 });
  const silent = await rawClient(daemon);
  const clients = await many(150, () => dial(t, daemon));
  const token = daemon.adminToken;
  for (const client of clients) assert.ok(await client.call('server.ping', {}, { token }));
  assert.equal(await silent.closed(), '');
  await until(() => clients.every(({ pings }) => pings > 0));
  await daemon.stop();
  for (const client of clients) assert.equal(await client.closed, 1001);
});
