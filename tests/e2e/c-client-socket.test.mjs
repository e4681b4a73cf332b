// libanima-client and animactl against peers that send their replies in pieces, or break the rules.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import tls from 'node:tls';

import { selfSigned } from './support/certificate.mjs';
import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { ANIMACTL, BUILD } from './support/programs.mjs';
import { start } from './support/running.mjs';

const GREETING = Buffer.from('0053500000310000', 'hex');
const { certificate, key } = selfSigned('localhost');
const IDENTITY = { cert: fs.readFileSync(certificate), key: fs.readFileSync(key) };

function sizeOf(bytes) {
  const size = Buffer.alloc(8);
  size.writeBigUInt64BE(BigInt(bytes));
  return size;
}

/** Calls `serve(socket)` for each connection. Gives the environment in which a client finds it. */
async function startPeer(t, scheme, serve) {
  const folder = tempFolder();
  const welcome = (socket) => serve(socket.setNoDelay().on('error', () => {}).resume());
  const secure = scheme === 'tls+tcp';
  const server = secure ? tls.createServer(IDENTITY, welcome) : net.createServer(welcome);
  const place = scheme === 'ipc' ? [path.join(folder, 'socket')] : [0, '127.0.0.1'];
  await once(server.listen(...place), 'listening');
  t.after(() => server.close());
  const host = secure ? 'localhost' : '127.0.0.1';
  return {
    ANIMA_URL: `${scheme}://${scheme === 'ipc' ? place[0] : `${host}:${server.address().port}`}`,
    ANIMA_CA: certificate,
  };
}

async function replyWithoutEnd(socket) {
  socket.write(Buffer.concat([GREETING, sizeOf(1 << 20)]));
  for (; socket.writable; await nextTurn()) for (let i = 0; i < 16; i++) socket.write('x');
}

/** Answers the first request, a byte at a time. `mark` is what comes before a message's size. */
function replyInBytes(socket, mark, result) {
  let heard = Buffer.alloc(0);
  const idAt = GREETING.length + mark.length + 8;
  socket.write(GREETING);
  socket.on('data', async function hear(bytes) {
    heard = Buffer.concat([heard, bytes]);
    if (heard.length < idAt + 4) return;
    socket.off('data', hear);
    const body = Buffer.from(JSON.stringify({ result }));
    const id = heard.subarray(idAt, idAt + 4);
    for (const byte of Buffer.concat([mark, sizeOf(id.length + body.length), id, body])) {
      socket.write(Buffer.of(byte));
      await nextTurn();
    }
  });
}

async function ping(t, env, ...options) {
  const animactl = start(t, ANIMACTL, ['call', 'server.ping', '--json', ...options], { env });
  await animactl.status();
  return JSON.parse(animactl.lines.join('') || animactl.stderr);
}

for (const scheme of ['tcp', 'tls+tcp']) {
  test(`closing in the middle of a reply over ${scheme} never hangs`, async (t) => {
    let begun = 0;
    const env = await startPeer(t, scheme, (socket) => (begun++, replyWithoutEnd(socket)));
    const patience = scheme === 'tcp' ? 0.01 : 0.05;
    const quitter = start(t, path.join(BUILD, 'tests/e2e/support/quitter'), [patience], { env });
    for (let seen = 0; seen < 2 / patience; seen = begun) await until(() => begun > seen);
    quitter.process.stdin.end();
    assert.equal(await quitter.status(), 0, quitter.stderr);
  });
}

test('animactl gives up on a reply that never ends', async (t) => {
  const env = await startPeer(t, 'tcp', replyWithoutEnd);
  for (let i = 0; i < 10; i++)
    assert.match((await ping(t, env, '--timeout', '0.05')).code, /timeout|unreachable/);
});

for (const [scheme, mark] of Object.entries({ tcp: Buffer.of(), ipc: Buffer.of(1) })) {
  test(`a reply over ${scheme} may come a byte at a time`, async (t) => {
    const env = await startPeer(t, scheme, (socket) => replyInBytes(socket, mark, { tick: 7 }));
    assert.deepEqual(await ping(t, env), { tick: 7 });
  });
}

test('a peer that breaks the framing is dropped and dialled again', async (t) => {
  const faults = [
    Buffer.from('0053500000200000', 'hex'), // a publisher's greeting
    Buffer.concat([GREETING, sizeOf(3), Buffer.alloc(4)]),
    Buffer.concat([GREETING, sizeOf(2 ** 40), Buffer.alloc(4)]),
  ];
  const env = await startPeer(t, 'tcp', (socket) =>
    faults.length ? socket.write(faults.shift()) : replyInBytes(socket, Buffer.of(), { tick: 7 }),
  );
  assert.deepEqual(await ping(t, env), { tick: 7 });
});
