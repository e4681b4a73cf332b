// Guests that come and go with their tokens, avatars, keys, streams and connections.
import assert from 'node:assert/strict';
import net from 'node:net';

import { configWith, startCluster } from './cluster.mjs';
import { ANY_HTTP_PORT, until } from './daemon.mjs';
import { linearMotion, tempFolder } from './files.mjs';
import { request } from './http.mjs';
import { Requester, Subscriber } from './nng.mjs';
import { bearer, outcome, withAdmin } from './trust.mjs';
import { WebSocketClient } from './websocket.mjs';

const CLIP = linearMotion({ ParamAngleX: [[0, 0], [1, 1]] });

/** Remembered keys rightly grow up to their limit, so it is set where a warm-up reaches it. */
export const fewKeys = () => configWith('[limits]\nkeys = 100');

/** Two nodes and a relay, each as from startGuarded. `options` has startDaemon's, by name. */
export async function startGuardedNodes(t, options = {}) {
  const flags = { 'require-token': true, http: ANY_HTTP_PORT, lease: 5 };
  const cluster = await startCluster(t, { nodes: {}, flags });
  for (const [name, own] of Object.entries({ a: {}, b: {}, edge: { relay: true } })) {
    const state = tempFolder();
    withAdmin(await cluster.start(name, { ...own, state }, options[name]), state);
  }
  return cluster;
}

/** One guest's whole stay, which ends without tidying up. */
export async function visit(daemon, n) {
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

/** Waits until the daemon has nothing of its guests. */
export async function untilDeserted(daemon) {
  await until(async () => {
    const { avatars, scheduled, streams, connections } = await daemon.admin('server.status');
    return avatars + scheduled + streams.open + connections.publish + connections.http === 0;
  });
}
