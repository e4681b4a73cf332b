// What can befall a cluster under load. Each fault lasts until it has had its effect, and is mended.
import assert from 'node:assert/strict';

import { untilReplicating } from './nats.mjs';
import { outcome } from './trust.mjs';

/** Waits until the others own everything, and every writer is served again. */
async function carryOnWithout(victim, cluster, load) {
  const owners = await cluster.settled(cluster.nodes.filter((node) => node !== victim));
  assert.ok(!Object.values(owners).includes(victim.name));
  await load.progress();
}

const cutOff = (how, direction) => async (cluster, load, victim) => {
  victim.link.cut(how, direction);
  await carryOnWithout(victim, cluster, load);
  victim.link.mend();
};

/** Each takes a proxied cluster with short leases, its load, and the node to suffer. */
export const FAULTS = {
  async 'a node is killed'(cluster, load, victim) {
    await cluster.kill(victim);
    await load.check();
    await cluster.start(victim.name);
  },
  async 'a node is killed while it drains'(cluster, load, victim) {
    await outcome(victim.call('cluster.drain', { node: victim.name }));
    await cluster.kill(victim);
    await load.check();
    await cluster.start(victim.name);
  },
  async 'a node is frozen past its lease, and thaws'(cluster, load, victim) {
    victim.signal('SIGSTOP');
    await carryOnWithout(victim, cluster, load).finally(() => victim.signal('SIGCONT'));
  },
  async 'NATS is killed, and restarts'(cluster, load) {
    await Promise.all(cluster.servers.map((server) => server.stop()));
    for (const node of cluster.nodes)
      await load.until(async () => !(await node.call('cluster.status')).connected, 'the outage');
    await Promise.all(cluster.servers.map((server) => server.start()));
  },
  'a node is cut off, and its connection closes': cutOff('close'),
  'a node is cut off in silence': cutOff('drop'),
  'a node is cut off, and what it wrote arrives late': cutOff('delay'),
  'a node can write but hears nothing': async (cluster, load, victim) => {
    victim.link.cut('drop', 'down');
    await load.until(async () => !(await victim.call('cluster.status')).connected, 'the outage');
    victim.link.mend();
  },
};

/** With three replicas, the cluster must carry on while any one NATS server is away. */
export async function loseServer(cluster, load, server) {
  await server.stop();
  await load.check();
  await server.start();
  await untilReplicating(cluster.servers);
}
