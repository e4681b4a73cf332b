// A node of a cluster, while avatars and requests come to it from another node and go there.
import { startDaemon, until } from '../../e2e/support/daemon.mjs';
import { startNats } from '../../e2e/support/nats.mjs';
import { largeMotion } from './support/motions.mjs';

const CROWD = 10_000;
const MOTIONS = 6;
const LEASE = 5;

/** `prepare` and `act` also get `other`, a second node, which runs in the client's process. */
function onCluster(does, prepare, act) {
  let stopNats;
  return {
    does,
    async flags() {
      const [server] = await startNats({ after: (stop) => (stopNats = stop) });
      return { cluster: server.url, node: 'here', lease: LEASE };
    },
    after: () => stopNats?.(),
    async prepare(client) {
      const { cluster, models } = client.flags;
      const other = await startDaemon(null, { cluster, models, node: 'other', lease: LEASE });
      process.once('SIGTERM', () => other.stop('SIGKILL').finally(() => process.exit()));
      await prepare(client, other);
      return other;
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

const kill = (left) => async (client, other) => {
  await other.stop('SIGKILL');
  return untilOwned(client, left);
};

const batchOf = (method, params) => (client) =>
  client.batch(Array.from({ length: CROWD }, (_, i) => [method, { avatar: `a${i}`, ...params }])).then(() => {});

/** The other node's client sends a batch for this node's avatars. */
const batchFromOther = (method, avatarOf, params) => (client, other) =>
  other.send(Array.from({ length: CROWD }, (_, id) => ({ id, method, params: { avatar: avatarOf(id), ...params } }))).then(() => {});

const nothing = () => {};

export const cases = {
  'drain-crowd-out': onCluster('Drains 10,000 avatars from this node', crowdOn('here'), drain('here', 0)),
  'drain-crowd-in': onCluster('Drains 10,000 avatars to this node', crowdOn('other'), drain('other', CROWD + 1)),
  'take-over-crowd': onCluster('A node with 10,000 avatars dies', crowdOn('other'), kill(CROWD + 1)),
  'drain-large-out': onCluster('Drains an avatar with the most motions from this node', largeOn('here'), drain('here', 0)),
  'drain-large-in': onCluster('Drains it to this node', largeOn('other'), drain('other', 2)),
  'take-over-large': onCluster('Its node dies', largeOn('other'), kill(2)),
  'forward-batch': onCluster('Batches 10,000 moves for another node', crowdOn('other'), batchOf('avatar.move', { x: 1 })),
  'forward-large': onCluster('Defines 4 MB motions on another node', nothing, largeOn('other')),
  'routed-queries': onCluster(
    'Batches 10,000 avatar.get through another node',
    crowdOn('here'),
    batchFromOther('avatar.get', (i) => `a${i}`),
  ),
  'routed-to-one': onCluster(
    'Batches 10,000 avatar.get of one avatar through another node',
    (client) => client.spawn(1, { node: 'here' }),
    batchFromOther('avatar.get', () => 'a0'),
  ),
  'spawn-on-cluster': onCluster('Spawns 10,000 avatars, 1,000 at a time', nothing, (client) => client.spawn(CROWD).then(nothing)),
};
