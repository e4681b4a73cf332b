// What control connections can make the daemon hold, and wait for, with TLS and without.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { prepareHandshakes, selfSigned } from './support/certificate.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { SANITIZER } from './support/programs.mjs';
import { startGuarded } from './support/trust.mjs';

const { certificate, key } = selfSigned('localhost');
const TRANSPORTS = {
  TCP: {},
  TLS: { control: 'tls+tcp://127.0.0.1:0', 'tls-certificate': certificate, 'tls-key': key },
};

const limited = (limits) => ({ config: path.join(tempFolder({ c: `[limits]\n${limits}` }), 'c') });

/** Announces a message of `size` bytes, and sends `sent` of them. */
function begin(client, size, sent) {
  const bytes = Buffer.alloc(8 + sent, 0x80);
  bytes.writeBigUInt64BE(BigInt(size));
  client.socket.write(bytes);
}

const connectMany = (daemon, length) => Promise.all(Array.from({ length }, () => daemon.connect()));

async function sendLong(daemon, client, size) {
  const request = JSON.stringify({ method: 'avatar.list', token: daemon.adminToken });
  return JSON.parse(await client.sendRaw(request.padEnd(size)));
}

test('a length alone takes no memory, even where long messages have been before', async (t) => {
  const daemon = await startGuarded(t);
  const status = () => daemon.admin('server.status');
  assert.ok((await sendLong(daemon, await daemon.connect(), 4e6)).result);
  const before = await status();
  for (let wave = 0; wave < 3; wave++) {
    const strangers = await connectMany(daemon, 40);
    for (const client of strangers) {
      begin(client, 3e6, 0);
      await (await daemon.connect()).send({ method: 'server.ping' }); // pins the heap around it
    }
    const { resident_bytes: resident, connections } = await status();
    assert.ok(SANITIZER || resident - before.resident_bytes < 20e6, `it holds ${resident} bytes`);
    for (const client of strangers) client.close();
    await until(async () => (await status()).connections.control === connections.control - 40);
  }
});

test('a request does not wait behind a crowd of TLS handshakes', async (t) => {
  const daemon = await startDaemon(t, TRANSPORTS.TLS);
  const { sockets, hello } = await prepareHandshakes(daemon.control, 300);
  const client = await daemon.connect(); // and so the others have been accepted
  const answered = () => sockets.filter((socket) => socket.bytesRead > 0).length;
  hello();
  await client.call('server.ping');
  assert.ok(answered() < sockets.length * 0.75, `it waited for ${answered()}`);
  await until(() => answered() > 20);
  for (const socket of sockets) socket.destroy();
  await (await daemon.connect()).call('server.ping'); // those that left have kept no turn
});

test('a crowd that leaves at once is all closed, each after its last command', async (t) => {
  const daemon = await startDaemon(t);
  const crowd = await connectMany(daemon, 300);
  for (const [i, client] of crowd.entries()) {
    const params = { avatar: `a${i}`, model: 'demo' };
    client.post(JSON.stringify({ method: 'avatar.spawn', params: { ...params, avatar: `b${i}` } }));
    client.post(JSON.stringify({ method: 'avatar.spawn', params: { ...params, until_disconnect: true } }));
    client.socket.end();
  }
  await until(async () => {
    const { avatars, connections } = await daemon.call('server.status');
    return avatars === crowd.length && connections.control === 1;
  });
});

test('when it is full, a stranger gives way, and then a token that is past its share', async (t) => {
  const daemon = await startGuarded(t, limited('connections = 5'));
  const token = await daemon.mint({ role: 'view', share: 40 });
  const join = async (as) => {
    const client = await daemon.connect();
    await client.call('server.ping', {}, { token: as });
    return client;
  };
  const stranger = await daemon.connect();
  const greedy = [await join(token), await join(token), await join(token)];
  await join(daemon.adminToken);
  await until(() => stranger.socket.destroyed);
  await join(daemon.adminToken);
  await until(() => greedy[2].socket.destroyed);
  await until(async () => (await daemon.admin('token.list', { uses: true })).tokens[1].uses.connections === 2);
  await assert.rejects(join(daemon.adminToken));
  for (const client of greedy.slice(0, 2)) await client.call('server.ping', {}, { token });
});

for (const [name, flags] of Object.entries(TRANSPORTS)) {
  test(`over ${name}, unfinished messages share a budget and have a deadline`, async (t) => {
    const limits = limited('unfinished_anonymous_bytes = 8e6\nunfinished_seconds = 1');
    const daemon = await startGuarded(t, { ...flags, ...limits });
    const strangers = await connectMany(daemon, 40);
    const resident = async () => (await daemon.admin('server.status')).resident_bytes;
    const before = await resident();
    let peak = before;
    for (const client of strangers) begin(client, 3e6, 3e6 - 1);
    await until(async () => {
      peak = Math.max(peak, await resident());
      return strangers.every(({ socket }) => socket.destroyed);
    });
    assert.match(daemon.stderr, /closing a control connection: .*limits\.unfinished_/);
    // They sent 120 MB. A sanitizer has an allocator of its own.
    if (!SANITIZER) assert.ok(peak - before < 20e6, `it grew by ${peak - before} bytes`);
  });

  test(`over ${name}, a long first message gets in beside stalled ones`, async (t) => {
    const limits = limited('unfinished_anonymous_bytes = 8e6');
    const daemon = await startGuarded(t, { ...flags, ...limits });
    const [stalled, honest] = await connectMany(daemon, 2);
    begin(stalled, 4e6, 4e6 - 1);
    await until(() => stalled.socket.writableLength === 0);
    const replies = await Promise.all([3e6, 100, 3e6].map((size) => sendLong(daemon, honest, size)));
    for (const { result } of replies) assert.deepEqual(result.avatars, []);
    assert.match((await sendLong(daemon, honest, 9e6)).error.message, /limit of 4194304 bytes/);
  });

  test(`over ${name}, a flood is read no faster than it is served, and in order`, async (t) => {
    const daemon = await startDaemon(t, { ...flags, ...limited('in_flight = 1024') });
    const client = await daemon.connect();
    // A connection past the limit would be closed, and a command out of its order refused.
    const spawnAndRemove = () => [
      client.call('avatar.spawn', { avatar: 'a', model: 'demo' }),
      client.call('avatar.remove', { avatar: 'a' }),
    ];
    await assert.doesNotReject(Promise.all(Array.from({ length: 2000 }, spawnAndRemove).flat()));
  });

  test(`over ${name}, replies that nobody reads have a total`, async (t) => {
    const daemon = await startDaemon(t, { ...flags, ...limited('unsent_total_bytes = 2e6') });
    const [reader, pacer, ...idlers] = await connectMany(daemon, 5);
    const batch = JSON.stringify(Array(10).fill({ method: 'rpc.discover' }));
    for (const { socket } of idlers) socket.pause();
    await until(async () => {
      for (const idler of idlers) idler.post(batch);
      // While the idlers' socket buffers still fill, a reply to this one may be the stalest.
      await pacer.call('rpc.discover').catch(() => {});
      return daemon.stderr.includes('limits.unsent_total_bytes');
    });
    assert.doesNotMatch(daemon.stderr, /limits\.unsent_bytes/);
    assert.ok((await reader.call('rpc.discover')).methods);
  });
}
