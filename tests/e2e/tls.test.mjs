import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

import { tempFolder } from './support/files.mjs';
import { ANIMACTL, animad, isolatedEnv, ROOT, run } from './support/programs.mjs';
import { bearer, outcome, startGuarded } from './support/trust.mjs';

const folder = tempFolder();
const file = (name) => path.join(folder, name);

function certify(name, more = '') {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
    -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`;
  execFileSync('openssl', command.trim().split(/\s+/), { cwd: folder, stdio: 'pipe' });
}
certify('authority');
certify('stranger');
certify('localhost', '-addext subjectAltName=DNS:localhost -CA authority.pem -CAkey authority.key');

const FLAGS = {
  control: 'tls+tcp://127.0.0.1:0',
  https: true,
  'tls-certificate': file('localhost.pem'),
  'tls-key': file('localhost.key'),
};

const byName = (url) => url.replace('127.0.0.1', 'localhost');

/** Gives what it printed, on either stream. */
async function animactl(daemon, url, ...words) {
  const env = { ...isolatedEnv(), ANIMA_TOKEN: daemon.adminToken, ANIMA_URL: url };
  const ended = await promisify(execFile)(ANIMACTL, [...words, '--json'], { env }).catch((e) => e);
  return JSON.parse(ended.stdout || ended.stderr);
}

async function post(daemon, body, options) {
  const headers = bearer(daemon.adminToken);
  const all = { method: 'POST', agent: false, servername: 'localhost', headers, ...options };
  const sent = https.request(`${daemon.http}rpc`, all).end(JSON.stringify(body));
  const [response] = await once(sent, 'response');
  let text = '';
  for await (const piece of response) text += piece;
  return JSON.parse(text);
}

test('NNG over TLS serves a client that trusts it, and only by its name', async (t) => {
  const daemon = await startGuarded(t, FLAGS);
  const [url, ca] = [byName(daemon.control), ['--ca', file('authority.pem')]];
  const silent = net.connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  t.after(() => silent.destroy());
  const refusals = await Promise.all([
    animactl(daemon, url, 'spawn', 'a', 'demo', '--ca', file('stranger.pem')),
    animactl(daemon, url, 'spawn', 'b', 'demo'),
    animactl(daemon, daemon.control, 'spawn', 'c', 'demo', ...ca),
    animactl(daemon, url.replace('tls+', ''), 'spawn', 'd', 'demo'),
    animactl(daemon, url, 'spawn', 'e', 'demo', '--ca', file('none.pem')),
  ]);
  const expected = ['untrusted', 'untrusted', 'untrusted', 'unreachable', 'bad_value'];
  assert.deepEqual(refusals.map(({ code }) => code), expected);

  await animactl(daemon, url, 'spawn', 'demo', 'demo', ...ca);
  assert.equal((await animactl(daemon, url, 'list', ...ca)).total, 1);
  assert.equal((await animactl(daemon, url, 'watch', '--count', '1', ...ca)).avatar, 'demo');
});

test('https and wss serve a client that trusts them, and only by their name', async (t) => {
  const daemon = await startGuarded(t, FLAGS);
  const [ca, stranger] = ['authority.pem', 'stranger.pem'].map((n) => fs.readFileSync(file(n)));
  const spawn = { method: 'avatar.spawn', params: { avatar: 'demo', model: 'demo' } };
  assert.match(await outcome(post(daemon, spawn, { ca: stranger })), /VERIFY|ISSUER/);
  assert.match(await outcome(post(daemon, spawn, { ca, servername: 'other' })), /ALTNAME/);
  await assert.rejects(fetch(daemon.http.replace('https', 'http')));
  assert.equal((await post(daemon, spawn, { ca })).result.avatar, 'demo');
  const many = Array(5000).fill({ method: 'model.list', id: 1 });
  assert.equal((await post(daemon, many, { ca })).length, many.length);

  const script = `
    import { connect } from '${pathToFileURL(path.join(ROOT, 'clients/js/src/index.js'))}';
    const anima = connect('${byName(daemon.http)}', { token: process.env.ANIMA_TOKEN });
    console.log((await anima.call('avatar.get', { avatar: 'demo' })).frame.avatar);
    anima.close();`;
  const env = { NODE_EXTRA_CA_CERTS: file('authority.pem'), ANIMA_TOKEN: daemon.adminToken };
  const { stdout, stderr } = run(process.execPath, ['--input-type=module', '-e', script], { env });
  assert.equal(stdout, 'demo\n', stderr);
});

test('a certificate or key that cannot be used stops the start, with its name', () => {
  const overNng = ['--control', FLAGS.control, '--http', 'off'];
  const overHttp = ['--control', 'off', '--http', '127.0.0.1:0', '--https'];
  const pair = (a, b) => ['--tls-certificate', file(a), '--tls-key', file(b)];
  const cases = [
    [[], /TLS needs --tls-certificate/],
    [pair('none.pem', 'localhost.key'), /cannot read .*none\.pem/],
    [pair('localhost.pem', 'none.key'), /cannot read .*none\.key/],
    [pair('localhost.key', 'localhost.pem'), /cannot use the certificate/],
    [pair('localhost.pem', 'stranger.key'), /cannot use the certificate/],
  ];
  for (const listener of [overNng, overHttp])
    for (const [flags, words] of cases) {
      const args = [...listener, ...flags, '--publish', 'off', '--state', 'off'];
      const { status, stderr } = animad(args);
      assert.match(stderr, words);
      assert.equal(status, 1);
    }
});
