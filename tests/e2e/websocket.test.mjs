import assert from 'node:assert/strict';
import test from 'node:test';

import { until } from './support/daemon.mjs';
import { startSite, untilConnections } from './support/http.mjs';
import { frame, OPCODES, WebSocketClient } from './support/websocket.mjs';

const dial = (daemon) => WebSocketClient.dial(`${daemon.http}ws`);

test('calls overtake a held pull, and a notification gets no answer', async (t) => {
  const daemon = await startSite(t);
  const socket = await dial(daemon);
  const { stream } = await socket.call('stream.open', { avatars: ['late'], wait: true });
  await socket.call('stream.next', { stream });
  const held = socket.call('stream.next', { stream, after: 1 });
  const lists = await Promise.all(Array.from({ length: 500 }, () => socket.call('avatar.list')));
  assert.ok(lists.every(({ avatars }) => avatars.length === 1));
  socket.send({ jsonrpc: '2.0', method: 'avatar.spawn', params: { avatar: 'late', model: 'demo' } });
  assert.equal((await held).frames[0].avatar, 'late');
  socket.send('{');
  assert.equal((await socket.next()).error.data.code, 'bad_json');
  await assert.rejects(WebSocketClient.dial(`${daemon.http}healthz`), { status: 404 });
});

test('the subprotocol anima is agreed to, and a bad handshake is told what is wrong', async (t) => {
  const daemon = await startSite(t);
  const dialWith = (headers) => WebSocketClient.dial(`${daemon.http}ws`, headers);
  const asking = (list) => ({ 'sec-websocket-protocol': list });
  for (const list of ['anima', 'json-rpc, v1.chat,anima', ['chat', 'anima']]) {
    const socket = await dialWith({ ...asking(list), connection: 'keep-alive, Upgrade' });
    assert.equal(socket.protocol, 'anima');
    assert.equal((await socket.call('avatar.list')).avatars.length, 1);
  }
  const lists = ['chat', 'ANIMA', 'anima2', '1.5, anima', `${'x'.repeat(70)}, anima`, 'x,'.repeat(200)];
  const refusals = [
    ...lists.map((list) => [asking(list), /no subprotocol, or for \\"anima/]),
    [{ 'sec-websocket-key': '' }, /Sec-WebSocket-Key/],
    [{ 'sec-websocket-key': 'x'.repeat(200) }, /Sec-WebSocket-Key/],
    [{ connection: 'keep-alive' }, /Connection: Upgrade/],
  ];
  for (const [headers, body] of refusals) await assert.rejects(dialWith(headers), { status: 400, body });
});

test('a binary stream answers with binary messages', async (t) => {
  const socket = await dial(await startSite(t));
  const { stream } = await socket.call('stream.open', { avatars: ['demo'], format: 'binary' });
  socket.send(Buffer.from(JSON.stringify({ id: 7, method: 'stream.next', params: { stream } })));
  assert.equal((await socket.next())[0], 0xa1);
});

test('fragments make one message, even cut inside a character and around a ping', async (t) => {
  const socket = await dial(await startSite(t));
  const text = Buffer.from(`{"id":"é",${' '.repeat(300_000)}"method":"avatar.list"}`);
  socket.socket.write(frame(OPCODES.text, text.subarray(0, 8), false));
  socket.socket.write(frame(OPCODES.ping, 'still there?'));
  socket.socket.write(frame(OPCODES.more, '', false));
  socket.socket.write(frame(OPCODES.more, text.subarray(8), false));
  socket.socket.write(frame(OPCODES.more, ''));
  const { id, result } = await socket.next();
  assert.deepEqual([id, result.avatars.length], ['é', 1]);
});

test('a message that is too long or not UTF-8 closes it with the reason', async (t) => {
  const daemon = await startSite(t, '[limits]\nmessage_bytes = 1024');
  const piece = ' '.repeat(600);
  const cases = [
    [[frame(OPCODES.text, ' '.repeat(1025))], 1009],
    [[frame(OPCODES.text, piece, false), frame(OPCODES.more, piece)], 1009],
    [[frame(OPCODES.text, [0x22, 0xff, 0x22])], 1007],
  ];
  for (const [frames, code] of cases) {
    const socket = await dial(daemon);
    socket.socket.write(Buffer.concat(frames));
    assert.equal(await socket.closed, code);
  }
});

test('a peer that answers no pings is dropped with its avatars, and others stay', async (t) => {
  const daemon = await startSite(t, '[http]\ntimeout = 1');
  const [alive, dead] = [await dial(daemon), await dial(daemon)];
  dead.answersPings = false;
  await dead.call('avatar.spawn', { avatar: 'guest', model: 'demo', until_disconnect: true });
  await until(async () => (await daemon.call('avatar.list')).avatars.length === 1);
  await until(() => alive.pings >= 3);
  assert.ok(await alive.call('server.status'));
});

test('a reader that stalls is not read from, and loses nothing when it wakes', async (t) => {
  const daemon = await startSite(t);
  const [stalled, other] = [await dial(daemon), await dial(daemon)];
  const count = 400; // some 20 MB of answers, far more than the sockets hold
  stalled.socket.pause();
  for (let id = 0; id < count; id++)
    stalled.send(JSON.stringify({ id, method: 'rpc.discover' }).padEnd(1000));
  const spawned = stalled.call('avatar.spawn', { avatar: 'last', model: 'demo' });
  for (let turn = 0; turn < 2 * count; turn++)
    assert.equal((await other.call('avatar.list')).avatars.length, 1);
  stalled.socket.resume();
  for (let id = 0; id < count; id++) assert.equal((await stalled.next()).id, id);
  await spawned;
});

test('a reader that stays stalled is dropped', async (t) => {
  const daemon = await startSite(t, '[http]\ntimeout = 1');
  const stalled = await dial(daemon);
  stalled.socket.pause();
  for (let id = 0; id < 400; id++) stalled.send({ id, method: 'rpc.discover' });
  await untilConnections(daemon, 0);
  stalled.close();
});
