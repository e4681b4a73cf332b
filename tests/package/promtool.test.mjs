import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon } from '../e2e/support/daemon.mjs';
import { must } from './support.mjs';

test('promtool finds nothing wrong with the metrics', async (t) => {
  const daemon = await startDaemon(t, { http: ANY_HTTP_PORT });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
  const input = await (await fetch(`${daemon.http}metrics`)).text();
  assert.match(input, /^anima_avatars 1$/m);
  assert.equal(must('promtool', ['check', 'metrics'], { input }), '');
});
