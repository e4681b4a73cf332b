// Lasting state: how fast a crowd comes back, and how many commands a second are made durable.
import { startDaemon } from '../e2e/support/daemon.mjs';
import { tempFolder } from '../e2e/support/files.mjs';

const AVATARS = 10_000;
const BATCH = 250;
const CLIENTS = 64;
const SECONDS = 5;

function dress(avatar) {
  return [
    ['avatar.spawn', { model: 'demo' }],
    ['param.set', { values: { ParamAngleZ: 5, ParamCheek: 1 } }],
    ['expression.add', { expression: 'blush' }],
    ['motion.play', { motion: 'Nod', loop: true, layer: 1 }],
  ].map(([method, params]) => ({ method, params: { avatar, ...params } }));
}

async function populate(daemon, count) {
  for (let first = 0; first < count; first += BATCH) {
    const names = Array.from({ length: Math.min(BATCH, count - first) }, (_, i) => `a${first + i}`);
    await daemon.send(names.flatMap(dress));
  }
}

async function measureRestart() {
  const flags = { state: tempFolder(), publish: 'off' };
  const first = await startDaemon(null, flags);
  await populate(first, AVATARS).finally(() => first.stop('SIGKILL'));
  const began = performance.now();
  const daemon = await startDaemon(null, flags);
  const seconds = (performance.now() - began) / 1000;
  const { avatars } = await daemon.call('server.status').finally(() => daemon.stop());
  console.log(`${avatars} stored avatars back after a kill in ${seconds.toFixed(2)} s (target 2)`);
}

async function sendUntil(client, avatar, end) {
  let sent = 0;
  for (; performance.now() < end; sent++) {
    const values = { ParamAngleX: sent % 30 };
    await client.call('param.set', { avatar, values }, { key: `${avatar}-${sent}` });
  }
  return sent;
}

async function measureCommands() {
  const daemon = await startDaemon(null, { state: tempFolder(), publish: 'off' });
  try {
    await populate(daemon, CLIENTS);
    const clients = await Promise.all(Array.from({ length: CLIENTS }, () => daemon.connect()));
    const end = performance.now() + SECONDS * 1000;
    const counts = await Promise.all(clients.map((client, i) => sendUntil(client, `a${i}`, end)));
    const total = counts.reduce((sum, count) => sum + count);
    const { state, ticks, tick_lateness: lateness } = await daemon.call('server.status');
    console.log(
      `${Math.round(total / SECONDS)} lasting commands a second with keys, from ${CLIENTS} clients ` +
        `(target 5000); ${(total / state.commits).toFixed(0)} to a commit`,
    );
    console.log(
      `ticks meanwhile: ${ticks.missed} of ${ticks.run} missed, ` +
        `${(lateness.p99 * 1000).toFixed(2)} ms late at the 99th percentile`,
    );
  } finally {
    await daemon.stop();
  }
}

export async function run() {
  await measureRestart();
  await measureCommands();
}
