// What the cluster relies on NATS for, tried on the real server.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { startNats } from './support/nats.mjs';
import { BUILD, run } from './support/programs.mjs';

test('of two writes that expect one revision, replicated servers accept exactly one', async (t) => {
  const servers = await startNats(t, { servers: 3 });
  const contend = path.join(BUILD, 'tests/e2e/support/contend');
  const { status, stdout, stderr } = run(contend, ['--cluster', servers[0].url]);
  assert.equal(status, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), { pairs: 200, accepted: 200 });
});
