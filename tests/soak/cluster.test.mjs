// Random faults, one after another, in one cluster under load. SEED and FAULTS vary the run.
import { test } from 'node:test';

import { configWith, SHORT_LEASE, startCluster } from '../e2e/support/cluster.mjs';
import { FAULTS, loseServer } from '../e2e/support/faults.mjs';
import { startLoad } from '../e2e/support/load.mjs';
import { generator } from '../e2e/support/proxy.mjs';

const seed = Number(process.env.SEED ?? 1);
const rounds = Number(process.env.FAULTS ?? 60);

async function replace(cluster, load, node) {
  await cluster.stop(node);
  await cluster.start(node.name);
}

for (const servers of [1, 3]) {
  test(`${rounds} random faults lose nothing, with ${servers} of NATS`, async (t) => {
    const random = generator(seed);
    const pick = (list) => list[Math.floor(random() * list.length)];
    const flags = { lease: SHORT_LEASE, config: configWith(`[cluster]\nreplicas = ${servers}`) };
    const cluster = await startCluster(t, { proxied: true, flags, nats: { servers } });
    const load = await startLoad(cluster);
    const faults = { ...FAULTS, 'a node stops, and starts again': replace };
    if (servers > 1)
      faults['a NATS server is killed'] = () => loseServer(cluster, load, pick(cluster.servers));

    // The first few try each kind once.
    const names = Object.keys(faults).reverse();
    for (let round = 0; round < rounds; round++) {
      const [name, victim] = [names[round] ?? pick(names), pick(cluster.nodes)];
      try {
        await faults[name](cluster, load, victim);
        await load.check();
      } catch (cause) {
        throw new Error(`seed ${seed}, round ${round}, ${name} (${victim.name}): ${cause.message}`, {
          cause,
        });
      }
    }
    const total = (count) => load.writers.reduce((sum, writer) => sum + writer[count], 0);
    t.diagnostic(`seed ${seed}: ${total('acknowledged')} steps, ${total('retries')} sent again`);
  });
}
