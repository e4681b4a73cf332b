// Faults under load. A lease that lapses by accident is one more fault, which must do no harm either.
import { describe, test } from 'node:test';

import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { FAULTS } from './support/faults.mjs';
import { startLoad } from './support/load.mjs';

describe('one owner each, no step lost or doubled, and frames again', { concurrency: 2 }, () => {
  for (const [name, fault] of Object.entries(FAULTS)) {
    test(name, async (t) => {
      const cluster = await startCluster(t, { proxied: true, flags: { lease: SHORT_LEASE } });
      const load = await startLoad(cluster);
      await fault(cluster, load, await cluster.ownerOf(load.writers[0].avatar) ?? cluster.nodes[0]);
      await load.check();
    });
  }
});
