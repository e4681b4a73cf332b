// A cluster whose nodes reach NATS over TLS. libnats reads and writes a connection on different
// threads, so CI runs this under ThreadSanitizer too.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { selfSigned } from './support/certificate.mjs';
import { configWith, startCluster } from './support/cluster.mjs';
import { until } from './support/daemon.mjs';
import { outcome } from './support/trust.mjs';

const BREAKS = 5;
const CALLERS = 16;

async function startTlsCluster(t) {
  const { certificate, key } = selfSigned('nats', '-addext subjectAltName=IP:127.0.0.1,DNS:127.0.0.1');
  return startCluster(t, {
    proxied: true,
    nodes: { owner: {}, edge: { relay: true } },
    nats: { config: `tls { cert_file: "${certificate}", key_file: "${key}", timeout: 30 }` },
    flags: { config: configWith(`[cluster]\ntls_ca = ${certificate}`) },
  });
}

test('requests cross TLS in both directions at once, and again after each break', async (t) => {
  const cluster = await startTlsCluster(t);
  const [owner, edge] = cluster.nodes;
  await owner.call('avatar.spawn', { avatar: 'x', model: 'demo' });
  const isConnected = async () => (await edge.call('cluster.status')).connected;

  let answered = 0;
  let calling = true;
  const keepCalling = async () => {
    while (calling)
      if ((await outcome(edge.call('avatar.get', { avatar: 'x' }))) === 'ok') answered++;
  };
  const callers = Array.from({ length: CALLERS }, keepCalling);
  try {
    for (let round = 0; round < BREAKS; round++) {
      const wanted = answered + 10 * CALLERS;
      await until(() => answered >= wanted, 'forwarded requests to be answered');
      edge.link.cut('close');
      await until(async () => !(await isConnected()));
      edge.link.mend();
      await until(isConnected);
    }
  } finally {
    calling = false;
    await Promise.all(callers);
  }

  await until(async () => (await outcome(edge.call('avatar.move', { avatar: 'x', x: 7 }))) === 'ok');
  await until(async () => (await owner.call('avatar.get', { avatar: 'x' })).place.x === 7);
  assert.deepEqual(await cluster.settled(), { x: 'owner' });
});
