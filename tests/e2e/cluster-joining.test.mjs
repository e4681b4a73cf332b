// Who may join a cluster, how it reaches NATS, and which node gets a new avatar.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { describe, test } from 'node:test';

import { configWith, listOf, startCluster } from './support/cluster.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { animad } from './support/programs.mjs';
import { outcome } from './support/trust.mjs';

const PATIENT = 'join_timeout = 60'; // so a refusal must come before it
const SECRET = 'hunter2-4f9c';
const WRONG = 'wrong-77ab';

const spawn = (node, avatar, more) => node.call('avatar.spawn', { avatar, model: 'demo', ...more });

/** What a node says as it gives up. */
async function refusal(cluster, name, flags) {
  const error = await cluster.start(name, flags).then(() => assert.fail(`${name} joined`), (e) => e);
  assert.match(error.message, /^animad ended with [12] before it was ready/);
  return error.message;
}

function countByNode(owners) {
  const counts = {};
  for (const node of Object.values(owners)) counts[node] = (counts[node] ?? 0) + 1;
  return counts;
}

describe('placement', { concurrency: 2 }, () => {
  test('avatars go to nodes with room, never to a relay, until all are full', async (t) => {
    const nodes = { small: { capacity: 2 }, large: { capacity: 6 }, edge: { relay: true } };
    const cluster = await startCluster(t, { nodes });
    const edge = cluster.node('edge');
    assert.notEqual(await outcome(spawn(edge, 'misplaced', { node: 'edge' })), 'ok');
    assert.notEqual(await outcome(spawn(edge, 'misplaced', { node: 'nowhere' })), 'ok');
    const spawns = Array.from({ length: 10 }, (_, i) => outcome(spawn(cluster.nodes[i % 3], `a${i}`)));
    assert.deepEqual((await Promise.all(spawns)).sort(), ['limit', 'limit', ...Array(8).fill('ok')]);
    const owners = await cluster.settled();
    assert.deepEqual(countByNode(owners), { small: 2, large: 6 });
    await assert.rejects(edge.call('cluster.drain', { node: 'small' }), /room|nowhere/);

    await edge.call('avatar.remove', { avatar: Object.keys(owners).find((a) => owners[a] === 'small') });
    await spawn(edge, 'last');
    assert.equal((await cluster.settled()).last, 'small');
  });

  test('equal nodes fill evenly, but only with the models that they have', async (t) => {
    const models = tempFolder(tinyModel('rare'));
    const cluster = await startCluster(t, { nodes: { a: {}, b: {}, c: { models } } });
    const [a] = cluster.nodes;
    for (let i = 0; i < 6; i++) await spawn(a, `a${i}`);
    assert.deepEqual(countByNode(await cluster.settled()), { a: 2, b: 2, c: 2 });
    for (const avatar of ['r0', 'r1']) await spawn(a, avatar, { model: 'rare' });
    assert.deepEqual(countByNode(await cluster.settled()), { a: 2, b: 2, c: 4 });
    await a.call('param.set', { avatar: 'r0', values: { A: 3 } });
    assert.equal(await outcome(spawn(a, 'lost', { model: 'absent' })), 'unknown_model');
    assert.notEqual(await outcome(spawn(a, 'lost', { model: 'rare', node: 'b' })), 'ok');
  });

  test('copies of a model that differ are reported until a reload mends them', async (t) => {
    const [same, other] = [tinyModel('m', ['A']), tinyModel('m', ['A', 'B'])];
    const folders = [same, same, other].map((files) => ({ models: tempFolder(files) }));
    const cluster = await startCluster(t, { nodes: { a: folders[0], b: folders[1], c: folders[2] } });
    const differing = async (node) => (await node.call('cluster.status')).differing;
    for (const node of cluster.nodes) {
      await until(async () => (await differing(node)).length > 0);
      const [{ model, copies }, ...more] = await differing(node);
      assert.deepEqual([model, more], ['m', []]);
      assert.deepEqual(copies.map(({ nodes }) => nodes.sort()).sort(), [['a', 'b'], ['c']]);
    }
    writeFiles(folders[2].models, same);
    await cluster.node('c').call('model.reload', { model: 'm' });
    for (const node of cluster.nodes) await until(async () => (await differing(node)).length === 0);
  });

  test('an avatar that every config file declares is made once', async (t) => {
    const cluster = await startCluster(t, { nodes: {}, flags: { config: configWith('[avatar demo]') } });
    await Promise.all(['a', 'b', 'c'].map((name) => cluster.start(name)));
    assert.deepEqual(Object.keys(await cluster.settled()), ['demo']);
  });
});

describe('joining', { concurrency: 3 }, () => {
  test('a name in use, another rate and --record are refused, and disturb nobody', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: { lease: 5 } } });
    const [a] = cluster.nodes;
    await spawn(a, 'kept');
    assert.match(await refusal(cluster, 'a', { lease: 5 }), /"a"/);
    assert.match(await refusal(cluster, 'b', { rate: 30 }), /30.*60|60.*30/);
    assert.match(await refusal(cluster, 'b', { record: `${tempFolder()}/show` }), /record/);
    assert.deepEqual(await cluster.settled(), { kept: 'a' });
  });

  test('clusters of different names share a NATS server and nothing else', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: {} } });
    const other = await cluster.start('a', { config: configWith('[cluster]\nname = other') });
    await spawn(cluster.nodes[0], 'x');
    assert.deepEqual(await listOf(other), []);
    await spawn(other, 'x');
  });

  test('a node waits for NATS to start, and says so if it never does', async (t) => {
    const cluster = await startCluster(t, { nodes: {}, proxied: true });
    await cluster.nats.stop();
    const config = configWith('[cluster]\njoin_timeout = 1');
    const joined = cluster.start('patient', { config: configWith(`[cluster]\n${PATIENT}`) });
    // Not with 2, after which systemd would not try again.
    assert.match(await refusal(cluster, 'hasty', { config }), /ended with 1 .*nats:.*gave up/s);
    await cluster.nats.start();
    await spawn(await joined, 'x');
  });

  test('outside a cluster, its methods say so', async (t) => {
    const single = await startDaemon(t);
    assert.equal(await outcome(single.call('cluster.status')), 'unavailable');
    assert.equal(await outcome(single.call('cluster.drain', { node: 'a' })), 'unavailable');
  });
});

describe('credentials', { concurrency: 3 }, () => {
  const settings = (text, secret) => ({
    'log-level': 'debug',
    config: configWith(`[cluster]\n${PATIENT}\n${text}`, { secret: `${secret}\n` }),
  });
  const withPassword = `authorization { user: anima, password: "${SECRET}" }`;
  const ways = {
    'a password': [withPassword, () => 'user = anima\npassword_file = secret'],
    'a token': [`authorization { token: "${SECRET}" }`, () => 'token_file = secret'],
    'a password in the address': [withPassword, (url, secret) => `url = ${url.replace('//', `//anima:${secret}@`)}`],
  };

  for (const [name, [config, lines]] of Object.entries(ways)) {
    test(`${name} must be right, and is never shown`, async (t) => {
      const cluster = await startCluster(t, { nodes: {}, nats: { config } });
      const flags = (secret) => {
        const text = lines(cluster.url, secret);
        const url = text.startsWith('url') ? '' : `url = ${cluster.url}\n`;
        return { ...settings(`${url}node = a\n${text}`, secret), cluster: null };
      };
      const refused = await refusal(cluster, 'a', flags(WRONG));
      assert.match(refused, /authoriz|authentic|credentials/i);
      assert.ok(!refused.includes(WRONG), refused);

      const right = flags(SECRET);
      const node = await cluster.start('a', right);
      await spawn(node, 'x');
      await cluster.nats.restart();
      await until(async () => (await outcome(node.call('avatar.move', { avatar: 'x', x: 1 }))) === 'ok');
      const checked = animad(['--config', right.config, '--check-config']);
      assert.equal(checked.status, 0, checked.stderr);
      const statuses = [await node.call('cluster.status'), await node.call('server.status')];
      const shown = JSON.stringify([checked, statuses, node.stdout, node.stderr]);
      assert.ok(!shown.includes(SECRET), shown);
    });
  }

  test('TLS checks the server and its name, and can show a certificate', async (t) => {
    const folder = tempFolder();
    const file = (name) => path.join(folder, name);
    const certify = (name, more = '') => {
      const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
        -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`;
      execFileSync('openssl', command.trim().split(/\s+/), { cwd: folder, stdio: 'pipe' });
    };
    const signed = '-CA authority.pem -CAkey authority.key';
    certify('authority');
    certify('stranger');
    certify('node', signed);
    certify('server', `-addext subjectAltName=DNS:localhost ${signed}`);
    const config = `tls { cert_file: "${file('server.pem')}", key_file: "${file('server.key')}",
      ca_file: "${file('authority.pem')}", verify: true, timeout: 30 }`;
    const cluster = await startCluster(t, { nodes: {}, nats: { config } });
    const flags = (authority, own, { host = 'localhost', timeout = PATIENT } = {}) => ({
      cluster: cluster.url.replace('127.0.0.1', host),
      config: configWith(`[cluster]\n${timeout}\ntls = on\ntls_ca = ${file(`${authority}.pem`)}
tls_certificate = ${file(`${own}.pem`)}\ntls_key = ${file(`${own}.key`)}`),
    });
    // This refusal looks like any lost connection, so it is told only when the time is up.
    let seconds = 0;
    const distrusted = async () => {
      const timeout = `join_timeout = ${(seconds += 2)}`;
      const told = await refusal(cluster, 'distrusted', flags('authority', 'stranger', { timeout }));
      return !told.includes('did not answer in time') && told;
    };
    const refusals = await Promise.all([
      refusal(cluster, 'distrustful', flags('stranger', 'node')),
      until(distrusted),
      refusal(cluster, 'misnamed', flags('authority', 'node', { host: '127.0.0.1' })),
    ]);
    assert.deepEqual(refusals.filter((message) => !/TLS|SSL|certificate/.test(message)), []);
    await spawn(await cluster.start('a', flags('authority', 'node')), 'x');
  });

  test('a node that asks for TLS does not join without it', async (t) => {
    const cluster = await startCluster(t, { nodes: {} });
    const config = configWith(`[cluster]\n${PATIENT}\ntls = on`);
    assert.match(await refusal(cluster, 'a', { config }), /TLS|SSL|secure/i);
  });
});
