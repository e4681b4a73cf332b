import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import test from 'node:test';

import { ANY_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { rawClient, request, requestText, startSite, untilConnections } from './support/http.mjs';
import { animad, ROOT, run } from './support/programs.mjs';
import { WebSocketClient } from './support/websocket.mjs';

const LIST = '{"method":"avatar.list"}';
const OFF = ['--control', ANY_PORT, '--publish', 'off', '--state', 'off'];
const rpc = (daemon, method, params, options) =>
  request(daemon, '/rpc', { body: { method, params }, ...options });

/** A pull that nothing will answer for a long time. */
async function idlePull(daemon) {
  const { stream } = await daemon.call('stream.open', { avatars: ['late'], wait: true });
  await daemon.call('stream.next', { stream });
  return { method: 'stream.next', params: { stream, after: 1 } };
}

test('the ready line gives the real port, and the next says to open it', async (t) => {
  const daemon = await startSite(t);
  assert.match(daemon.http, /^http:\/\/127\.0\.0\.1:[1-9]\d*\/$/);
  await until(() => daemon.stdout.includes(`Open ${daemon.http} in a browser`));
  assert.deepEqual((await request(daemon, '/healthz')).json, { status: 'ok' });

  const taken = animad([...OFF, '--http', new URL(daemon.http).host]);
  assert.equal(taken.status, 1);
  assert.match(taken.stderr, /http: cannot listen on 127\.0\.0\.1:\d+: address already in use/);
});

test('curl works plainly, in chunks, with Expect, and when it offers HTTP/2', async (t) => {
  const daemon = await startSite(t);
  const input = LIST + ' '.repeat(2 << 20);
  for (const flags of [[], ['-H', 'Transfer-Encoding: chunked'], ['--http2'], ['--http1.0']]) {
    const args = ['-sSv', '--noproxy', '*', ...flags, '--data-binary', '@-', `${daemon.http}rpc`];
    const { status, stdout, stderr } = run('curl', args, { input });
    assert.equal(status, 0, stderr);
    assert.equal(JSON.parse(stdout).result.avatars.length, 1);
    if (flags.length === 0) assert.match(stderr, /< HTTP\/1.1 100 Continue/);
  }
});

test('one connection serves many requests, and holds its avatars until it closes', async (t) => {
  const daemon = await startSite(t);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const guest = { avatar: 'guest', model: 'demo', until_disconnect: true };
  await rpc(daemon, 'avatar.spawn', guest, { agent });
  for (let i = 0; i < 50; i++) {
    const { json, reused } = await rpc(daemon, 'avatar.list', {}, { agent });
    assert.deepEqual([json.result.avatars.length, reused], [2, true]);
    assert.ok((await request(daemon, '/client/index.js', { agent })).reused);
    assert.ok((await request(daemon, '/rpc', { agent, body: '' })).json.error);
  }
  agent.destroy();
  await until(async () => (await daemon.call('avatar.list')).avatars.length === 1);
});

test('a binary stream answers in bytes, and its errors in JSON', async (t) => {
  const daemon = await startSite(t);
  const { stream } = await daemon.call('stream.open', { avatars: ['demo'], format: 'binary' });
  const { headers, body } = await rpc(daemon, 'stream.next', { stream });
  assert.deepEqual([headers['content-type'], body[0]], ['application/octet-stream', 0xa1]);
  const { json } = await rpc(daemon, 'stream.next', { stream, after: 99 });
  assert.equal(json.error.data.code, 'bad_value');
});

test('silent and slow clients time out, while a pull is held for longer', async (t) => {
  const daemon = await startSite(t, '[http]\ntimeout = 1\n[streams]\nheartbeat = 600');
  const held = [];
  for (const headers of [{}, { 'transfer-encoding': 'chunked' }])
    held.push(request(daemon, '/rpc', { body: await idlePull(daemon), headers }));
  const starts = ['', 'GET / HTTP/1.1\r\nX: ', requestText('POST /rpc', ['Content-Length: 9999'])];
  const slow = await Promise.all([...starts, ...starts].map((text) => rawClient(daemon, text)));
  const drip = setInterval(() => slow.slice(4).forEach(({ socket }) => socket.write('x')), 100);
  t.after(() => clearInterval(drip));
  const idle = await rawClient(daemon, requestText('GET /healthz'));
  for (const client of slow) assert.equal(await client.closed(), '');
  assert.match(await idle.closed(), /^HTTP\/1.1 200/);
  await daemon.call('avatar.spawn', { avatar: 'late', model: 'demo' });
  for (const { json } of await Promise.all(held)) assert.equal(json.result.seq, 2);
});

test('a client that leaves is let go, and one that pipelines gets the first answer', async (t) => {
  const daemon = await startSite(t, '[streams]\nheartbeat = 300');
  const pull = requestText('POST /rpc', [], JSON.stringify(await idlePull(daemon)));
  const leaver = await rawClient(daemon, pull);
  await untilConnections(daemon, 1);
  leaver.socket.destroy();
  await untilConnections(daemon, 0);

  const kinds = [
    requestText('POST /rpc', [], LIST),
    requestText('POST /rpc', [], ''),
    requestText('GET /healthz'),
  ];
  for (const first of kinds) {
    for (const second of kinds) {
      const heard = await (await rawClient(daemon, first + second + second)).closed();
      assert.deepEqual(heard.match(/HTTP\/1.1 \d+/g), ['HTTP/1.1 200']);
    }
  }
});

test('a client that shuts down its sending half still gets its response', async (t) => {
  const daemon = await startSite(t);
  const kinds = [requestText('POST /rpc', [], LIST), requestText('GET /healthz'), requestText('GET /metrics')];
  for (const text of kinds) {
    const client = await rawClient(daemon);
    daemon.signal('SIGSTOP'); // so that the request and the end arrive together
    await new Promise((resolve) => client.socket.end(text, resolve));
    daemon.signal('SIGCONT');
    assert.match(await client.closed(), /^HTTP\/1.1 200/);
  }
});

test('pages come with their types, tags and policy', async (t) => {
  const daemon = await startSite(t);
  const pages = [
    ['/', 'web/index.html', 'text/html'],
    ['/?avatar=demo', 'web/index.html', 'text/html'],
    ['/view/any%20one,else', 'web/view.html', 'text/html'],
    ['/view.css', 'web/view.css', 'text/css'],
    ['/client/index.js', 'js/src/index.js', 'text/javascript'],
  ];
  for (const [target, file, type] of pages) {
    const { headers, body } = await request(daemon, target);
    assert.deepEqual(body, fs.readFileSync(path.join(ROOT, 'clients', file)));
    assert.equal(headers['content-type'], `${type}; charset=utf-8`);
    assert.equal(headers['x-content-type-options'], 'nosniff');
    assert.match(headers['content-security-policy'], /^default-src 'self';/);
    const ifNot = (tag) => request(daemon, target, { headers: { 'if-none-match': tag } });
    assert.equal((await ifNot(`"other", W/${headers.etag}`)).status, 304);
    assert.equal((await ifNot('"other"')).status, 200);
    const head = await rawClient(daemon, requestText(`HEAD ${target}`, ['Connection: close']));
    assert.match(await head.closed(), new RegExp(`Content-Length: ${body.length}\r\n\r\n$`));
  }
});

test('refusals are JSON that names the cause', async (t) => {
  const daemon = await startSite(t, '[limits]\nmessage_bytes = 1024');
  const chunked = { 'transfer-encoding': 'chunked' };
  const cases = [
    ['/nothing%FF', {}, 404, 'not_found', /nothing at \/nothing\uFFFD/],
    ['/client/../../Makefile', {}, 404, 'not_found', /nothing at/],
    ['/rpc', {}, 405, 'bad_request', /only POST/],
    ['/healthz', { body: LIST }, 405, 'bad_request', /only GET, HEAD/],
    ['/rpc', { method: 'PUT', body: LIST }, 405, 'bad_request', /only POST/],
    ['/ws', {}, 426, 'bad_request', /is a WebSocket/],
    ['/rpc', { body: LIST.padEnd(1025) }, 413, 'limit', /1024 bytes/],
    ['/rpc', { body: LIST.padEnd(4 << 20) }, 413, 'limit', /1024 bytes/],
    ['/rpc', { body: LIST.padEnd(1025), headers: chunked }, 413, 'limit', /1024 bytes/],
  ];
  for (const [target, options, status, code, message] of cases) {
    const { json, ...response } = await request(daemon, target, options);
    assert.deepEqual([response.status, json.error.data.code], [status, code], target);
    assert.match(json.error.message, message);
  }
  for (const headers of [{}, chunked])
    assert.ok((await request(daemon, '/rpc', { body: LIST.padEnd(1024), headers })).json.result);
});

test('malformed requests are refused and harm nobody', async (t) => {
  const daemon = await startSite(t, '[http]\ntimeout = 1');
  const chunked = 'Transfer-Encoding: chunked';
  const cases = [
    [requestText('POST /rpc', ['Content-Length: -1']), /^HTTP\/1.1 400/],
    [requestText('POST /rpc', ['Content-Length: 2', 'Content-Length: 3']), /^HTTP\/1.1 400/],
    [requestText('POST /rpc', [chunked], '0\r\n\r\n'), /^HTTP\/1.1 400/],
    [`${requestText('POST /rpc', [chunked])}zz\r\n`, /^HTTP\/1.1 400/],
    [requestText('POST /rpc'), /bad_json/],
    [requestText('GET /', [`Cookie: ${'x'.repeat(20000)}`]), /^$/],
    [requestText('GET /ws', ['Upgrade: other']), /^HTTP\/1.. 403/],
    [requestText('CONNECT localhost'), /^$/],
    ['\x16\x03\x01 not HTTP\r\n\r\n', /^HTTP\/1.. 403/],
  ];
  const heard = cases.map(async ([text]) => (await rawClient(daemon, text)).closed());
  for (const [i, [, expected]] of cases.entries()) assert.match(await heard[i], expected);
  const cookie = 'x'.repeat(12000);
  assert.equal((await request(daemon, '/healthz', { headers: { cookie } })).status, 200);
});

test('a foreign Host or Origin is refused everywhere, and changes nothing', async (t) => {
  const daemon = await startSite(t);
  const { port } = new URL(daemon.http);
  const hosts = ['evil.test', 'localhost.evil.test', '127.0.0.1.evil.test', 'localhost@evil.test'];
  const origins = [
    ...hosts.map((host) => `http://${host}:${port}`),
    ...['null', 'file://', 'http://localhost', 'http://127.0.0.1:1', `https://127.0.0.1:${port}`],
    ...[`http://127.0.0.1:${port}.evil.test`, `http://${'a'.repeat(600)}.test`],
  ];
  const foreign = [
    ...hosts.map((host) => ({ host: `${host}:${port}` })),
    { host: `evil.test:${port}`, origin: `http://evil.test:${port}` },
    ...origins.map((origin) => ({ origin })),
  ];
  for (const headers of foreign) {
    const refused = await rpc(daemon, 'avatar.remove', { avatar: 'demo' }, { headers });
    assert.deepEqual([refused.status, refused.json.error.data.code], [403, 'forbidden']);
    assert.equal(refused.headers['access-control-allow-origin'], undefined);
    for (const method of ['GET', 'OPTIONS'])
      assert.equal((await request(daemon, '/files/demo/', { method, headers })).status, 403);
    await assert.rejects(WebSocketClient.dial(`${daemon.http}ws`, headers), { status: 403 });
  }
  for (const host of [`localhost:${port}`, `LOCALHOST:${port}`, `[::1]:${port}`, '127.0.0.1:9']) {
    const headers = { host, origin: `http://${host}` };
    assert.ok((await rpc(daemon, 'avatar.get', { avatar: 'demo' }, { headers })).json.result);
  }
});

test('settings allow more hosts and origins, with preflight', async (t) => {
  const daemon = await startSite(t, '[http]\nhosts = studio.test\norigins = http://localhost:*');
  const origin = 'http://localhost:5173';
  const asked = await request(daemon, '/rpc', { method: 'OPTIONS', headers: { origin } });
  assert.deepEqual([asked.status, asked.headers['access-control-allow-origin']], [204, origin]);
  assert.match(asked.headers['access-control-allow-methods'], /POST/);
  assert.match(asked.headers['access-control-allow-headers'], /Content-Type/);
  const called = await rpc(daemon, 'avatar.list', {}, { headers: { origin } });
  assert.equal(called.headers['access-control-allow-origin'], origin);
  const status = async (headers) => (await request(daemon, '/healthz', { headers })).status;
  assert.equal(await status({ host: 'studio.test:80' }), 200);
  assert.equal(await status({ host: 'studio.test.evil.test' }), 403);
  assert.equal(await status({ origin: 'http://localhost.evil.test:5173' }), 403);

  for (const line of ['origins = http://a.test/', 'origins = a.test', 'hosts = a.test:80']) {
    const config = path.join(tempFolder({ conf: `[http]\n${line}` }), 'conf');
    assert.match(animad(['--config', config, '--check-config']).stderr, /"\S+" is not an? /);
  }
});

test('past the limit, connections are turned away until one closes', async (t) => {
  const daemon = await startSite(t, '[limits]\nconnections = 2');
  const [first] = [await rawClient(daemon), await rawClient(daemon)];
  await untilConnections(daemon, 2);
  assert.match(await (await rawClient(daemon)).closed(), /^HTTP\/1.1 503[^]*limits\.connections/);
  first.socket.destroy();
  await untilConnections(daemon, 1);
  assert.equal((await request(daemon, '/healthz')).status, 200);
});

test('at shutdown a held pull is answered and every connection closed', async (t) => {
  const daemon = await startSite(t);
  const pull = JSON.stringify(await idlePull(daemon));
  const held = await rawClient(daemon, requestText('POST /rpc', [], pull));
  const half = await rawClient(daemon, `${requestText('POST /rpc', ['Content-Length: 9'])}{`);
  const socket = await WebSocketClient.dial(`${daemon.http}ws`);
  socket.send({ ...JSON.parse(pull), id: 1 });
  await socket.call('avatar.list');
  await daemon.stop();
  assert.match(await held.closed(), /"error"/);
  assert.equal(await half.closed(), '');
  assert.ok((await socket.next()).error);
  assert.equal(await socket.closed, 1001);
});

test('with no avatar and no connection, the loop waits with no timeout', async (t) => {
  const daemon = await startDaemon(t, { http: '127.0.0.1:0' });
  await request(daemon, '/healthz');
  // The fourth argument of the call that the loop's thread is in: epoll's timeout.
  const timeout = () => fs.readFileSync(`/proc/${daemon.pid}/syscall`, 'utf8').split(' ')[4];
  await until(() => /^0x(f{8}){1,2}$/.test(timeout()), 'an endless wait');
});
