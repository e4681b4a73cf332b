// Faults under load. A lease that lapses by accident is one more fault, which must do no harm either.
import { after, before, describe, test } from 'node:test';

import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { FAULTS } from './support/faults.mjs';
import { startLoad } from './support/load.mjs';

// Most of the time goes in waiting for leases, so the faults are shared among clusters.
const CLUSTERS = 2;

describe('one owner each, no step lost or doubled, and frames again', { concurrency: CLUSTERS }, () => {
  for (let share = 0; share < CLUSTERS; share++) {
    describe(`cluster ${share + 1}`, { concurrency: 1 }, () => {
      let cluster, load;
      before(async () => {
        cluster = await startCluster(null, { proxied: true, flags: { lease: SHORT_LEASE } });
        load = await startLoad(cluster);
      });
      after(() => cluster?.close());

      for (const [name, fault] of Object.entries(FAULTS).filter((_, i) => i % CLUSTERS === share)) {
        test(name, async () => {
          const victim = (await cluster.ownerOf(load.writers[0].avatar)) ?? cluster.nodes[0];
          await fault(cluster, load, victim);
          await load.check();
        });
      }
    });
  }
});
