// Memory stays flat while tokens, avatars, streams and connections come and go.
// CHURN_SECONDS sets the length.
import assert from 'node:assert/strict';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import { until } from '../e2e/support/daemon.mjs';
import { linearMotion, tempFolder } from '../e2e/support/files.mjs';
import { request } from '../e2e/support/http.mjs';
import { Requester, Subscriber } from '../e2e/support/nng.mjs';
import { bearer, outcome, startGuarded } from '../e2e/support/trust.mjs';
import { WebSocketClient } from '../e2e/support/websocket.mjs';

const SECONDS = Number(process.env.CHURN_SECONDS ?? 1200);
const VISITORS = 8;
const MOST_GROWTH_BYTES = 2 << 20;
const CLIP = linearMotion({ ParamAngleX: [[0, 0], [1, 1]] });

/** One guest's whole stay, which ends without tidying up. */
async function visit(daemon, n) {
  const avatar = `guest-${n}`;
  const token = await daemon.mint({ role: 'admin', avatars: [avatar] });
  const client = await (n % 2 ? Requester.dial(daemon.control) : WebSocketClient.dial(`${daemon.http}ws`));
  const call = (method, params, beside) => client.call(method, params, { token, ...beside });
  const passing = n % 4 < 2;
  const { tick } = await call('avatar.spawn', { avatar, model: 'demo', until_disconnect: passing });
  await call('motion.define', { avatar, name: 'own', motion: CLIP }, { key: `k${n}` });
  await call('motion.play', { avatar, motion: 'own', loop: true });
  await call('param.drive', { avatar, values: { ParamAngleY: 1 }, until_disconnect: true });
  await call('blink.now', { avatar }, { at: tick + 300 });
  const { stream } = await call('stream.open', { avatars: ['*'] });
  await call('stream.next', { stream });
  assert.equal(await outcome(call('avatar.get', { avatar: 'other' })), 'forbidden');
  const file = await request(daemon, `/files/${avatar}/demo.model3.json`, { headers: bearer(token) });
  assert.equal(file.status, 200);
  (await Subscriber.dial(daemon.publish)).close();
  net.connect(new URL(daemon.http).port, '127.0.0.1').on('error', () => {}).end('GET / HT').resume();
  if (!passing) await call('avatar.remove', { avatar });
  client.close();
  await daemon.admin('token.revoke', { token });
}

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

test(`memory is flat over ${SECONDS} s of churn`, async (t) => {
  // Remembered keys rightly grow up to their limit, so it is set where the warm-up reaches it.
  const config = path.join(tempFolder({ c: '[limits]\nkeys = 100' }), 'c');
  const daemon = await startGuarded(t, { config });
  const status = () => daemon.admin('server.status');
  const end = performance.now() + SECONDS * 1000;
  const sizes = [];
  let visits = 0;
  while (performance.now() < end) {
    await Promise.all(Array.from({ length: VISITORS }, () => visit(daemon, visits++)));
    sizes.push((await status()).resident_bytes);
  }
  await until(async () => {
    const { avatars, scheduled, streams, connections } = await status();
    return avatars + scheduled + streams.open + connections.publish + connections.http === 0;
  });
  assert.equal((await daemon.admin('token.list')).tokens.length, 1);

  const quarter = (i) => median(sizes.slice((i * sizes.length) >> 2, ((i + 1) * sizes.length) >> 2));
  t.diagnostic(`${visits} visits; kB in each quarter: ${[0, 1, 2, 3].map((i) => quarter(i) >> 10)}`);
  assert.ok(quarter(3) - quarter(1) <= MOST_GROWTH_BYTES);
});
