// Every method, with every kind of token, over every listener.
import assert from 'node:assert/strict';
import { Agent } from 'node:http';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon } from './support/daemon.mjs';
import { request } from './support/http.mjs';
import { bearer, outcome, OUTSIDE, startGuarded, WAYS } from './support/trust.mjs';

const ROLES = ['view', 'control', 'admin'];

// Nothing runs with this field, so its refusal shows that the call got past the check of tokens.
const PROBE = { no_such_field: 1 };
const PASSED = 'unknown_field';

const spoil = (token) => token.slice(0, -1) + (token.endsWith('0') ? '1' : '0');

for (const [way, connect] of Object.entries(WAYS)) {
  test(`each method is allowed or refused as the table says, over ${way}`, async (t) => {
    const daemon = await startGuarded(t);
    const { methods } = await daemon.admin('rpc.discover');
    const revoked = await daemon.mint({ role: 'admin' });
    const strangers = [undefined, spoil(daemon.adminToken), revoked];
    const callers = await Promise.all(strangers.map((token) => connect(t, daemon, token)));
    await callers[2]('token.list');
    await daemon.admin('token.revoke', { token: revoked });
    for (const call of callers)
      for (const { name } of methods)
        assert.equal(await outcome(call(name, PROBE)), 'unauthorized', name);

    for (const [rank, role] of ROLES.entries()) {
      const call = await connect(t, daemon, await daemon.mint({ role }));
      for (const { name, 'x-role': needed } of methods) {
        const expected = rank >= ROLES.indexOf(needed) ? PASSED : 'forbidden';
        assert.equal(await outcome(call(name, PROBE)), expected, `${role} calling ${name}`);
      }
      assert.equal((await call('avatar.list')).total, 0);
    }
  });
}

test('only queries are open to viewers, and no controller makes or ends anything', async (t) => {
  const { methods } = await (await startDaemon(t)).call('rpc.discover');
  for (const { name, 'x-role': role } of methods) {
    if (role === 'view')
      assert.match(name, /^stream\.|\.(list|get|describe|explain|export|status|ping|discover)$/);
    if (/^token\.|^avatar\.(spawn|remove)$|\.reload$/.test(name)) assert.equal(role, 'admin', name);
  }
});

test('no method takes an avatar that the token is not for', async (t) => {
  const daemon = await startGuarded(t);
  await daemon.admin('avatar.spawn', { avatar: 'theirs', model: 'demo' });
  const token = await daemon.mint({ role: 'admin', avatars: ['mine-*'] });
  const attempt = (name, params) => outcome(daemon.call(name, params, { token }));
  for (const { name, params, 'x-role': role } of (await daemon.admin('rpc.discover')).methods) {
    if (params.some((param) => param.name === 'avatar')) {
      assert.equal(await attempt(name, { avatar: 'theirs' }), 'forbidden', name);
      assert.equal(await attempt(name, { avatar: 'nobody' }), 'forbidden', name);
      assert.equal(await attempt(name, { avatar: 'mine-1', ...PROBE }), PASSED, name);
    } else if (role !== 'view') {
      assert.equal(await attempt(name, {}), 'forbidden', name);
      assert.equal(await attempt(name, { avatar: 'mine-1' }), 'forbidden', name);
    }
  }
  const twice = `{"method":"avatar.remove","token":"${token}","params":{"avatar":"mine-1","avatar":"theirs"}}`;
  assert.ok(JSON.parse(await (await daemon.connect()).sendRaw(twice)).error);
  assert.equal((await daemon.admin('avatar.list')).total, 1);
});

test('on loopback no token is needed, but one that is given is checked', async (t) => {
  const daemon = await startDaemon(t, { http: ANY_HTTP_PORT });
  const { token } = await daemon.call('token.create', { role: 'view' });
  const cases = [
    [undefined, 'ok'],
    [token, 'forbidden'],
    [spoil(token), 'unauthorized'],
    [`${token}0`, 'unauthorized'],
    [token.slice(0, -1), 'unauthorized'],
    [token.repeat(50), 'unauthorized'],
    ['', 'unauthorized'],
  ];
  for (const [way, connect] of Object.entries(WAYS))
    for (const [given, expected] of cases) {
      const call = await connect(t, daemon, given);
      assert.equal(await outcome(call('token.list')), expected, `${way}, ${given}`);
    }
  const body = { method: 'avatar.list', token };
  const { json } = await request(daemon, '/rpc', { body, headers: bearer('wrong') });
  assert.equal(json.error.data.code, 'unauthorized');
});

test('any other address demands a token, and goes by any name', async (t) => {
  const flags = { 'require-token': null, control: `tcp://${OUTSIDE}:0`, http: `${OUTSIDE}:0` };
  const daemon = await startGuarded(t, flags);
  for (const connect of Object.values(WAYS)) {
    assert.equal(await outcome((await connect(t, daemon))('avatar.list')), 'unauthorized');
    await (await connect(t, daemon, daemon.adminToken))('avatar.list');
  }
  await daemon.logged(/has no TLS/);
  const headers = { host: 'studio.lan' };
  assert.equal((await request(daemon, '/healthz', { headers })).status, 200);
  headers.origin = 'http://other.example';
  assert.equal((await request(daemon, '/healthz', { headers })).status, 403);
});

test('each request of a batch, and of a kept connection, needs its own token', async (t) => {
  const daemon = await startGuarded(t);
  const list = { method: 'avatar.list', id: 1 };
  const replies = await daemon.send([{ ...list, token: daemon.adminToken }, list]);
  assert.deepEqual([replies[0].result.total, replies[1].error.data.code], [0, 'unauthorized']);

  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  await request(daemon, '/rpc', { body: list, agent, headers: bearer(daemon.adminToken) });
  const { json, reused } = await request(daemon, '/rpc', { body: list, agent });
  assert.deepEqual([reused, json.error.data.code], [true, 'unauthorized']);
});

test("files and metrics go only to a token that is for them", async (t) => {
  const daemon = await startGuarded(t);
  await daemon.admin('avatar.spawn', { avatar: 'demo', model: 'demo' });
  const cases = [
    [undefined, 401],
    ['wrong', 401],
    [await daemon.mint({ role: 'view', avatars: ['other'] }), 403],
    [await daemon.mint({ role: 'view', files: false }), 403],
    [await daemon.mint({ role: 'view', avatars: ['de*'] }), 200],
  ];
  for (const [token, expected] of cases)
    for (const file of ['/files/demo/', '/files/demo/demo.model3.json']) {
      assert.equal((await request(daemon, file, { headers: bearer(token) })).status, expected);
      if (token) assert.equal((await request(daemon, `${file}?token=${token}`)).status, expected);
    }
  const metrics = async ([token]) => (await request(daemon, '/metrics', { headers: bearer(token) })).status;
  const forAll = [await daemon.mint({ role: 'view' })];
  assert.deepEqual(await Promise.all([cases[0], cases[4], forAll].map(metrics)), [401, 403, 200]);
  for (const page of ['/', '/view/demo', '/client/index.js', '/healthz'])
    assert.equal((await request(daemon, page)).status, 200);
});
