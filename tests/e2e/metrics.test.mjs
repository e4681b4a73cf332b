import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';

async function scrape(daemon) {
  const response = await fetch(`${daemon.http}metrics`);
  assert.match(response.headers.get('content-type'), /^text\/plain; version=0\.0\.4/);
  const samples = (await response.text()).matchAll(/^anima_(\S+) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

test('metrics follow what the daemon does', async (t) => {
  const daemon = await startDaemon(t, { http: ANY_HTTP_PORT, rate: 120 });
  const before = await scrape(daemon);
  assert.deepEqual([before.avatars, before.ticks_total, before.tick_rate_hertz], [0, 0, 120]);

  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
  await daemon.call('stream.open', { avatars: ['a'] });
  await assert.rejects(daemon.call('avatar.get', { avatar: 'nobody' }));
  await until(async () => (await scrape(daemon)).ticks_total > 1);
  const after = await scrape(daemon);
  assert.deepEqual([after.avatars, after.streams, after.requests_refused_total], [1, 1, 1]);
  assert.equal(after['connections{listener="control"}'], 1);
  assert.ok(after['tick_cost_seconds{stat="max"}'] > 0);
});

test('where tokens are required, metrics take one that sees every avatar', async (t) => {
  const state = tempFolder();
  const daemon = await startDaemon(t, { http: ANY_HTTP_PORT, state, 'require-token': true });
  const admin = fs.readFileSync(path.join(state, 'admin.token'), 'utf8').trim();
  const statusWith = async (headers) => (await fetch(`${daemon.http}metrics`, { headers })).status;
  async function viewerOf(avatars) {
    const { token } = await daemon.call('token.create', { role: 'view', avatars }, { token: admin });
    return { authorization: `Bearer ${token}` };
  }
  assert.equal(await statusWith({}), 401);
  assert.equal(await statusWith(await viewerOf(['host'])), 403);
  assert.equal(await statusWith(await viewerOf(['*'])), 200);
});
