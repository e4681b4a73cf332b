// A node of a cluster, while avatars and requests come to it from another node and go there.
import path from 'node:path';

import { startCluster } from '../../e2e/support/cluster.mjs';
import { until } from '../../e2e/support/daemon.mjs';
import { Requester } from '../../e2e/support/nng.mjs';
import { MODELS } from '../support.mjs';
import { largeMotion } from './support/motions.mjs';

const CROWD = 10_000;
const MOTIONS = 6;
const LEASE = 5;

/** A case on the node `here`, beside a node `other`. That takes no avatar until the bystander has one. */
function onCluster(does, prepare, act) {
  let cluster;
  return {
    does,
    async flags() {
      const models = MODELS[0].file ? path.dirname(MODELS[0].file) : null;
      cluster = await startCluster(null, { nodes: { other: { lease: LEASE, models } } });
      const [other] = cluster.nodes;
      await other.call('cluster.drain', { node: 'other' });
      process.env.OTHER_NODE = JSON.stringify({ pid: other.pid, control: other.control }); // for the client's process
      return { cluster: cluster.url, node: 'here', lease: LEASE };
    },
    async after() {
      await cluster.kill(cluster.nodes[0]);
      await cluster.close();
    },
    async prepare(client) {
      await client.call('cluster.drain', { node: 'other', undo: true });
      await until(async () => (await client.call('cluster.status')).nodes.every(({ draining }) => !draining));
      await prepare(client);
      return JSON.parse(process.env.OTHER_NODE);
    },
    act,
  };
}

const crowdOn = (node) => (client) => client.spawn(CROWD, { node });

const largeOn = (node) => async (client) => {
  const [avatar] = await client.spawn(1, { node });
  const motion = largeMotion(3.9e6);
  for (let i = 0; i < MOTIONS && !client.refusal; i++)
    await client.unlessRefused(client.call('motion.define', { avatar, name: `m${i}`, motion }));
};

/** Gives how long it took until this node owned that many avatars, the bystander's included. */
async function untilOwned(client, count) {
  const began = performance.now();
  await until(async () => (await client.call('cluster.status')).owned === count);
  return `${((performance.now() - began) / 1000).toFixed(1)} s`;
}

const drain = (node, left) => async (client) => {
  await client.call('cluster.drain', { node });
  return untilOwned(client, left);
};

const kill = (left) => (client, other) => {
  process.kill(other.pid, 'SIGKILL');
  return untilOwned(client, left);
};

const forEach = (method, paramsOf) => Array.from({ length: CROWD }, (_, id) => ({ id, method, params: paramsOf(id) }));

async function moveAll(client) {
  await client.batch(forEach('avatar.move', (i) => ({ avatar: `a${i}`, x: 1 })).map(({ method, params }) => [method, params]));
}

const getThroughOther = (avatarOf) => async (client, other) => {
  const connection = await Requester.dial(other.control);
  await connection.sendRaw(JSON.stringify(forEach('avatar.get', (i) => ({ avatar: avatarOf(i) }))));
};

const nothing = () => {};

export const cases = {
  'drain-crowd-out': onCluster('Drains 10,000 avatars from this node', crowdOn('here'), drain('here', 0)),
  'drain-crowd-in': onCluster('Drains 10,000 avatars to this node', crowdOn('other'), drain('other', CROWD + 1)),
  'take-over-crowd': onCluster('A node with 10,000 avatars dies', crowdOn('other'), kill(CROWD + 1)),
  'drain-large-out': onCluster('Drains an avatar with the most motions from this node', largeOn('here'), drain('here', 0)),
  'drain-large-in': onCluster('Drains it to this node', largeOn('other'), drain('other', 2)),
  'take-over-large': onCluster('Its node dies', largeOn('other'), kill(2)),
  'forward-batch': onCluster('Batches 10,000 moves for another node', crowdOn('other'), moveAll),
  'forward-large': onCluster('Defines 4 MB motions on another node', nothing, largeOn('other')),
  'routed-queries': onCluster(
    'Batches 10,000 avatar.get through another node',
    crowdOn('here'),
    getThroughOther((i) => `a${i}`),
  ),
  'routed-to-one': onCluster(
    'Batches 10,000 avatar.get of one avatar through another node',
    (client) => client.spawn(1, { node: 'here' }),
    getThroughOther(() => 'a0'),
  ),
  'spawn-on-cluster': onCluster('Spawns 10,000 avatars, 1,000 at a time', nothing, (client) => client.spawn(CROWD).then(nothing)),
};
