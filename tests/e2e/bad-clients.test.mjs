// Clients that stall or flood, while ticks go on and others are answered.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';

import { requestText } from './support/http.mjs';
import { startGuarded, WAYS } from './support/trust.mjs';
import { frame, OPCODES, WebSocketClient } from './support/websocket.mjs';

const FRAMES = 4;
const GREETING = Buffer.from([0, 0x53, 0x50, 0, 0, 0x30, 0, 0]);
const BATCH = JSON.stringify(Array(100).fill({ method: 'avatar.list', id: 1 }));

/** Sees new frames through each listener. */
async function assertUndisturbed(t, daemon) {
  await daemon.admin('avatar.spawn', { avatar: 'demo', model: 'demo' });
  for (const way of [WAYS.NNG, WAYS.HTTP, WAYS.WebSocket]) {
    const call = await way(t, daemon, daemon.adminToken);
    const { stream } = await call('stream.open', { avatars: ['demo'] });
    for (let i = 0, last = { seq: 0, tick: -1 }; i < FRAMES; i++) {
      const next = await call('stream.next', { stream, after: last.seq });
      assert.ok(next.tick > last.tick);
      last = next;
    }
  }
}

async function say(t, url, bytes) {
  const socket = net.connect({ port: new URL(url).port, host: '127.0.0.1', allowHalfOpen: true });
  t.after(() => socket.destroy());
  await once(socket.on('error', () => {}), 'connect');
  socket.write(bytes);
  return socket;
}

/** Calls `send` whenever the socket has room, until the test ends. Gives a count of the calls. */
function flood(t, socket, send) {
  const sent = { count: 0 };
  const timer = setInterval(() => {
    for (let i = 0; i < 5 && socket.writable && !socket.writableNeedDrain; i++, sent.count++) send();
  }, 1);
  t.after(() => clearInterval(timer));
  return sent;
}

test('half-open and slow clients hold up nobody', async (t) => {
  const daemon = await startGuarded(t);
  const longMessage = Buffer.concat([GREETING, Buffer.from([0, 0, 0, 0, 0, 0x10, 0, 0, 0x80])]);
  const longBody = requestText('POST /rpc', ['Content-Length: 100000']);
  const stalls = [
    [daemon.control, ''],
    [daemon.control, GREETING.subarray(0, 3)],
    [daemon.control, longMessage],
    [daemon.publish, ''],
    [daemon.http, ''],
    [daemon.http, 'POST /rpc HTTP/1.1\r\nHo'],
    [daemon.http, longBody],
  ];
  for (let i = 0; i < 20; i++) {
    for (const [url, bytes] of stalls) {
      const socket = await say(t, url, bytes);
      if (i === 0) socket.end();
    }
  }
  for (const socket of [await say(t, daemon.control, longMessage), await say(t, daemon.http, longBody)])
    flood(t, socket, () => socket.write(' '));
  await assertUndisturbed(t, daemon);
});

test('clients that flood, with a token or none, reading or not, hold up nobody', async (t) => {
  const daemon = await startGuarded(t);
  const token = await daemon.mint({ role: 'view' });
  const allowed = BATCH.replaceAll('"id"', `"token":"${token}","id"`);
  const floods = [];
  for (const text of [BATCH, allowed]) {
    const requester = await daemon.connect();
    const page = await WebSocketClient.dial(`${daemon.http}ws`);
    t.after(() => page.close());
    const message = frame(OPCODES.text, text);
    for (const { socket } of [requester, page]) {
      socket.removeAllListeners('data');
      if (text === BATCH) socket.pause();
    }
    floods.push(flood(t, requester.socket, () => requester.post(text)));
    floods.push(flood(t, page.socket, () => page.socket.write(message)));
  }
  await assertUndisturbed(t, daemon);
  for (const { count } of floods) assert.ok(count > 10);
});
