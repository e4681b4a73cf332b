// Starts a cluster for a test: real NATS servers and real daemons, all on loopback.
import assert from 'node:assert/strict';
import path from 'node:path';

import { startDaemon, until } from './daemon.mjs';
import { tempFolder } from './files.mjs';
import { startNats } from './nats.mjs';
import { startProxy } from './proxy.mjs';

/** Seconds. No node loses this lease by accident, however busy the machine is. */
export const STEADY_LEASE = 30;
/** For nodes that a test kills. It may lapse by accident, and the node's avatars then move. */
export const SHORT_LEASE = 1;

/** The network between one node and NATS. */
class Link {
  #proxies;
  #how;

  constructor(proxies) {
    this.#proxies = proxies;
  }

  get url() {
    return this.#proxies.map((proxy) => proxy.url).join(',');
  }

  /** Bytes passed on so far: `up` to NATS, `down` to the node. */
  get bytes() {
    const sum = (way) => this.#proxies.reduce((total, proxy) => total + proxy.bytes[way], 0);
    return { up: sum('up'), down: sum('down') };
  }

  /**
   * 'close' ends its connections and any new ones. 'drop' and 'delay' go silent: what is sent is
   * then lost, or arrives when the link is mended. Those two may take one `direction`.
   */
  cut(how = 'drop', direction = undefined) {
    assert.ok(['close', 'drop', 'delay'].includes(how), how);
    this.#how = how;
    for (const proxy of this.#proxies) {
      if (how === 'close') proxy.refuse();
      else proxy.hold(direction);
    }
  }

  mend() {
    for (const proxy of this.#proxies) {
      if (this.#how === 'drop') proxy.cut(); // TCP never resumes after a gap
      proxy.release();
    }
    this.#how = undefined;
  }
}

class Cluster {
  /** The daemons that have been started and not yet stopped. Each has a `name`. */
  nodes = [];
  /** The NATS servers: see nats.mjs. */
  servers = [];
  #cleanUps = [];
  #flags;
  #proxied;

  constructor(flags, proxied) {
    this.#flags = flags;
    this.#proxied = proxied;
  }

  get nats() {
    return this.servers[0];
  }

  get url() {
    return this.servers.map((server) => server.url).join(',');
  }

  /** As a test's `after`, for what must outlast the daemons. */
  after(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  node(name) {
    return this.nodes.find((node) => node.name === name);
  }

  async #link() {
    return new Link(await Promise.all(this.servers.map(({ url }) => startProxy(this, url))));
  }

  /** Starts one more node, or one that has stopped. `flags` and `options` are as for startDaemon. */
  async start(name, flags = {}, options = {}) {
    const link = this.#proxied ? await this.#link() : undefined;
    const joining = { cluster: link?.url ?? this.url, node: name, lease: STEADY_LEASE };
    const node = await startDaemon(null, { ...joining, ...this.#flags, ...flags }, options);
    this.nodes.push(Object.assign(node, { name, link }));
    return node;
  }

  /** With SIGTERM, the node first hands its avatars over. */
  stop(node, signal = 'SIGTERM') {
    this.nodes = this.nodes.filter((other) => other !== node);
    return node.stop(signal);
  }

  kill(node) {
    return this.stop(node, 'SIGKILL');
  }

  /** The node that `asked` lists as the avatar's owner, if that is running. */
  async ownerOf(avatar, asked = this.nodes[0]) {
    return this.node((await listOf(asked)).find((entry) => entry.name === avatar)?.node);
  }

  /** Drains a node, and waits until it has nothing. */
  async drain(node) {
    await node.call('cluster.drain', { node: node.name });
    await until(async () => (await node.call('cluster.status')).owned === 0, 'the drain');
    await this.settled();
  }

  /**
   * Waits until `nodes` know of each other and of no more, give the same list, and each really has
   * as many avatars as that list gives it. Gives each avatar's owner, as {avatar: node name}.
   */
  async settled(nodes = this.nodes) {
    let disagreement;
    const agreed = () =>
      agreedOwners(nodes).catch((error) => {
        if (!(error instanceof assert.AssertionError) && error.code !== 'unavailable') throw error;
        disagreement = error;
      });
    try {
      return await until(agreed, 'the nodes to agree');
    } catch (error) {
      throw new Error(`${error.message}: ${disagreement?.message}\n${this.logs()}`, {
        cause: error,
      });
    }
  }

  /** The end of each node's log, for a failure's message. */
  logs() {
    return this.nodes.map(({ name, stderr }) => `--- ${name}\n${stderr.slice(-2000)}`).join('');
  }

  async close() {
    for (const node of this.nodes) node.link?.mend();
    const stops = await Promise.allSettled(this.nodes.map((node) => this.stop(node)));
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
    for (const { reason } of stops) if (reason) throw reason;
  }
}

/** The path of a config file with this text, and with `files` beside it. */
export function configWith(text, files = {}) {
  return path.join(tempFolder({ ...files, 'animad.conf': `${text}\n` }), 'animad.conf');
}

/** Every entry of a node's avatar.list. */
export async function listOf(node) {
  return (await node.call('avatar.list', { limit: 100_000 })).avatars;
}

async function agreedOwners(nodes) {
  const names = nodes.map((node) => node.name).sort();
  let first;
  for (const node of nodes) {
    const status = await node.call('cluster.status');
    const list = await listOf(node);
    const owners = list.map((entry) => [entry.name, entry.node, entry.revision]).sort();
    const own = list.filter((entry) => entry.node === node.name).length;
    assert.ok(status.connected, `${node.name} is not connected`);
    assert.deepEqual(status.nodes.map(({ name }) => name).sort(), names);
    assert.equal(status.owned, own, `${node.name} has ${status.owned} avatars and lists ${own}`);
    assert.deepEqual(owners, (first ??= owners));
  }
  return Object.fromEntries(first);
}

/**
 * Starts a cluster, and stops it when the test `t` ends; with null for `t`, call `close` yourself.
 *
 * - `nodes`: each node's own flags, by name. `flags` are for them all.
 * - `nats`: as for startNats.
 * - `proxied`: gives each node a `link` to NATS, which can be cut.
 *
 *     const cluster = await startCluster(t, { nodes: { a: {}, edge: { relay: true } } });
 *     const [a, edge] = cluster.nodes;
 */
export async function startCluster(t, options = {}) {
  const { nodes = { a: {}, b: {}, c: {} }, flags = {}, nats, proxied = false } = options;
  const cluster = new Cluster(flags, proxied);
  try {
    cluster.servers = await startNats(cluster, nats);
    for (const [name, own] of Object.entries(nodes)) await cluster.start(name, own);
  } catch (error) {
    await cluster.close();
    throw error;
  }
  t?.after(() => cluster.close());
  return cluster;
}
