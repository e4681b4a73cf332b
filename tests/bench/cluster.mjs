// A cluster on one machine: takeovers, drains, the relay hop, commands, and what a large one needs.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { startCluster } from '../e2e/support/cluster.mjs';
import { ANY_HTTP_PORT, until } from '../e2e/support/daemon.mjs';
import { withRenderers } from './load.mjs';
import { cpuSeconds, MODELS, percentile, residentKb, whole } from './support.mjs';

const [{ name: MODEL, file: MODEL_FILE }] = MODELS;
const BATCH = 250;
const CLIENTS = 64;
const SECONDS = 3;
const EACH_WATCHES = 4;
const OWNER_AND_RELAY = { owner: {}, relay: { relay: true, http: ANY_HTTP_PORT } };

const secondsSince = (began) => (performance.now() - began) / 1000;
const spread = (ms) =>
  `p50 ${percentile(ms, 0.5).toFixed(2)} ms, p99 ${percentile(ms, 0.99).toFixed(2)} ms`;

/** Calls measure(cluster, ...nodes). The nodes have the default lease. */
async function withCluster(nodes, measure) {
  const flags = { lease: null, publish: 'off', models: MODEL_FILE && path.dirname(MODEL_FILE) };
  const cluster = await startCluster(null, { nodes, flags });
  try {
    return await measure(cluster, ...cluster.nodes);
  } finally {
    await Promise.all(cluster.nodes.map((node) => cluster.kill(node)));
    await cluster.close();
  }
}

/** Gives a node the avatars a<from> to a<to - 1>. */
async function populate(node, to, from = 0) {
  for (let first = from; first < to; first += BATCH) {
    const spawns = Array.from({ length: Math.min(BATCH, to - first) }, (_, i) => ({
      method: 'avatar.spawn',
      params: { avatar: `a${first + i}`, model: MODEL, node: node.name },
    }));
    const refused = (await node.send(spawns)).find(({ error }) => error);
    if (refused) throw new Error(refused.error.message);
  }
}

async function* framesOf(node, avatar) {
  const client = await node.connect();
  const { stream } = await client.call('stream.open', { avatars: [avatar] });
  for (let after = 0; ; ) {
    const { seq, frames } = await client.call('stream.next', { stream, after });
    after = seq;
    yield* frames;
  }
}

function untilOwned(nodes, count) {
  return until(async () => {
    await pause(10); // asking is work for them too
    const statuses = await Promise.all(nodes.map((node) => node.call('cluster.status')));
    return statuses.reduce((sum, { owned }) => sum + owned, 0) === count;
  }, `${count} avatars to arrive`);
}

/** Seconds from kill -9 to the newest avatar's next frame and command, and until all are back. */
async function takeover(cluster, count, waitMs) {
  const [victim, ...survivors] = cluster.nodes;
  await populate(victim, count);
  const avatar = `a${count - 1}`;
  const frames = framesOf(survivors[0], avatar);
  const { revision } = (await frames.next()).value;
  const shown = (async () => {
    for await (const frame of frames) if (frame.revision > revision) return;
  })();
  await pause(waitMs);
  const began = performance.now();
  await cluster.kill(victim);
  const accepted = survivors[1].call('avatar.move', { avatar, x: 1 }, { key: 'first' });
  const events = [shown, accepted, untilOwned(survivors, count)];
  return Promise.all(events.map((event) => event.then(() => secondsSince(began))));
}

async function measureMoves(count) {
  const nodes = { a: {}, b: {}, c: {} };
  const runs = [];
  // The waits put the kills at different points between two renewals of the lease.
  for (const waitMs of [1000, 1170, 1340])
    runs.push(await withCluster(nodes, (cluster) => takeover(cluster, count, waitMs)));
  const [frame, command, all] = [0, 1, 2].map((i) =>
    Math.max(...runs.map((seconds) => seconds[i])).toFixed(2),
  );
  console.log(
    `Takeover of ${whole(count)} avatars, worst of ${runs.length}: a frame after ${frame} s, ` +
      `a command after ${command} s, all back after ${all} s (target 3)`,
  );
  await withCluster(nodes, async (cluster, drained, ...survivors) => {
    await populate(drained, count);
    const began = performance.now();
    await drained.call('cluster.drain', { node: drained.name });
    await untilOwned(survivors, count);
    console.log(`Drain of ${whole(count)} avatars: ${secondsSince(began).toFixed(3)} s`);
  });
}

/** When each tick's frame reached a renderer on this node. */
async function arrivals(node, count) {
  const times = new Map();
  for await (const { tick } of framesOf(node, 'a0'))
    if (times.set(tick, performance.now()).size === count) return times;
}

async function measureHop(cluster, owner, relay) {
  await populate(owner, 1);
  const [near, far] = await Promise.all([owner, relay].map((node) => arrivals(node, 600)));
  const ticks = [...far.keys()].slice(1).filter((tick) => near.has(tick));
  const added = ticks.map((tick) => far.get(tick) - near.get(tick));
  console.log(`A relay hop adds ${spread(added)}, over ${ticks.length} frames (target p50 2 ms)`);
}

async function roundTrips(node, send) {
  const times = [];
  for (let i = 0; i < 1000; i++) {
    const began = performance.now();
    await send(node, 'a0', `${node.name}-${i}`);
    times.push(performance.now() - began);
  }
  return times;
}

async function commandRate(node, send) {
  const clients = await Promise.all(Array.from({ length: CLIENTS }, () => node.connect()));
  const began = performance.now();
  let sent = 0;
  const sending = clients.map(async (client, i) => {
    while (secondsSince(began) < SECONDS) await send(client, `a${i}`, `${node.name}+${sent++}`);
  });
  await Promise.all(sending);
  return sent / secondsSince(began);
}

async function measureCommands(cluster, owner, relay) {
  await populate(owner, CLIENTS);
  let x = 0;
  const kinds = {
    'Live commands': (client, avatar) => client.call('blink.now', { avatar }),
    'Lasting commands with keys': (client, avatar, key) =>
      client.call('avatar.move', { avatar, x: x++ }, { key }),
  };
  for (const [kind, send] of Object.entries(kinds)) {
    for (const [way, node] of Object.entries({ 'at the owner': owner, forwarded: relay })) {
      const [times, rate] = [await roundTrips(node, send), await commandRate(node, send)];
      console.log(`${kind}, ${way}: ${spread(times)}; ${whole(rate)} a second from ${CLIENTS} clients`);
    }
  }
}

/** The cores that each process uses, and the bytes a second that the owner sends. */
async function usage({ nats, nodes: [owner, relay] }) {
  const sample = async () => ({
    bytes: (await owner.call('cluster.status')).bytes_out,
    owner: cpuSeconds(owner.pid),
    nats: cpuSeconds(nats.pid),
    relay: cpuSeconds(relay.pid),
  });
  const [before, began] = [await sample(), performance.now()];
  await pause(SECONDS * 1000);
  return difference(await sample(), before, secondsSince(began));
}

function difference(more, less, divisor) {
  return Object.fromEntries(Object.keys(more).map((key) => [key, (more[key] - less[key]) / divisor]));
}

/** The same while viewers on the relay watch the first `avatars`, with the `rate` that they get. */
function usageWithViewers(cluster, renderers, avatars) {
  const { port } = new URL(cluster.node('relay').http);
  const load = { mode: 'credit', port, renderers, avatars, each: EACH_WATCHES };
  return withRenderers(load, async (figures) => ({
    ...(await usage(cluster)),
    rate: (await figures()).rate,
  }));
}

async function measureViewers(cluster, owner) {
  const avatars = 200;
  await populate(owner, avatars);
  for (const viewers of [avatars / EACH_WATCHES, 200, 1000]) {
    const used = await usageWithViewers(cluster, viewers, avatars);
    console.log(
      `${whole(viewers)} viewers of ${avatars} avatars on a relay, at ${used.rate.toFixed(1)} Hz: ` +
        `the owner takes ${used.owner.toFixed(3)} cores and sends ${whole(used.bytes / 1000)} kB/s; ` +
        `the relay takes ${used.relay.toFixed(3)}`,
    );
  }
}

/** Cores and bytes a second for one avatar, one viewer and one relayed avatar. */
async function runningCosts(cluster, owner) {
  const [avatars, viewers] = [5000, 250];
  const watched = viewers * EACH_WATCHES;
  const empty = await usage(cluster);
  await populate(owner, avatars);
  const unwatched = await usage(cluster);
  const shared = await usageWithViewers(cluster, viewers, EACH_WATCHES);
  const distinct = await usageWithViewers(cluster, viewers, watched);
  return {
    avatar: difference(unwatched, empty, avatars).owner,
    viewer: difference(shared, unwatched, viewers).relay,
    relayed: difference(distinct, shared, watched - EACH_WATCHES),
    rate: Math.min(shared.rate, distinct.rate),
  };
}

/** Bytes for one more avatar. */
async function standingCosts({ nats }, owner, relay) {
  const [few, many] = [2000, 20_000];
  const sample = async () => ({
    owned: residentKb(owner.pid) * 1024,
    listed: residentKb(relay.pid) * 1024,
    nats: residentKb(nats.pid) * 1024,
    stored: (await nats.monitor('jsz')).storage,
  });
  await populate(owner, few);
  const before = await sample();
  await populate(owner, many, few);
  return difference(await sample(), before, many - few);
}

function printCalculation({ avatar, viewer, relayed, rate }, bytes) {
  const [avatars, viewers, busy] = [1_000_000, 100_000, 0.5];
  const micro = (cores) => `${(cores * 1e6).toFixed(0)} µs`;
  const giga = (count) => `${(count / 1e9).toFixed(2)} GB`;
  const cores = (used) => Math.ceil(used / busy);
  const crossing = viewers * EACH_WATCHES;
  const owners = cores(avatars * avatar + crossing * relayed.owner);
  const relays = cores(viewers * viewer + crossing * relayed.relay);
  console.log(`
Measured for one ${MODEL} at 60 Hz (viewers got ${rate.toFixed(1)}), in CPU time and bytes a second:
  an avatar: ${micro(avatar)} on its owner
  a viewer of ${EACH_WATCHES} avatars: ${micro(viewer)} on its relay
  an avatar crossing to a relay: ${micro(relayed.owner)} on the owner, ${micro(relayed.nats)} in NATS, \
${micro(relayed.relay)} on the relay, and ${whole(relayed.bytes)} B
  memory: ${whole(bytes.owned)} B on the owner, ${whole(bytes.listed)} B on each other node, \
${whole(bytes.nats)} B in NATS; ${whole(bytes.stored)} B in JetStream's store

A calculation, not a measurement: ${whole(avatars)} avatars and ${whole(viewers)} viewers, \
no two of whom share an avatar, on cores kept ${busy * 100}% busy:
  owners: ${owners} nodes of one core, each with ${giga(avatars * bytes.listed + (avatars / owners) * bytes.owned)}
  relays: ${relays} nodes of one core, each with ${giga(avatars * bytes.listed)} for the list
  NATS: ${cores(crossing * relayed.nats)} cores, ${((crossing * relayed.bytes * 8) / 1e9).toFixed(1)} Gbit/s in \
and as much out, and for each replica ${giga(avatars * bytes.nats)} of memory and ${giga(avatars * bytes.stored)} of disk`);
}

export async function run() {
  for (const count of [10, 10_000]) await measureMoves(count);
  for (const measure of [measureHop, measureCommands, measureViewers])
    await withCluster(OWNER_AND_RELAY, measure);
  printCalculation(
    await withCluster(OWNER_AND_RELAY, runningCosts),
    await withCluster(OWNER_AND_RELAY, standingCosts),
  );
}
