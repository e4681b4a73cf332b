// Keeps a cluster busy with writers and renderers on every node, and checks what they were told.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';

import { until } from './daemon.mjs';
import { inTime } from './nng.mjs';

const PACE_MS = 15;
/** A writer then tries another node, so a node that thaws finds old requests waiting. */
const GIVE_UP_MS = 1000;
const RENDERER_RATE = 20;
const PASSING_ERRORS = ['unavailable', 'not_durable'];

const isHangUp = (error) => /connection closed|timed out/.test(error.message) || error.syscall;

/** Sends each step until it is acknowledged, always with the same keys. */
class Writer {
  acknowledged = 0;
  retries = 0;
  #cluster;
  #home;

  constructor(cluster, name, home) {
    this.#cluster = cluster;
    this.#home = home;
    this.name = name;
  }

  async advance() {
    for (let attempt = 0; !(await this.#send(this.#home + attempt)); attempt++) {
      if (this.#cluster.nodes.length === 0) return;
      this.retries++;
      await pause(PACE_MS);
    }
    this.acknowledged++;
  }

  async #send(turn) {
    const { nodes } = this.#cluster;
    const node = nodes[turn % nodes.length];
    if (!node) return false;
    const number = this.acknowledged + 1;
    const keyed = ([method, params]) => ({ method, params, key: `${this.name} ${number} ${method}` });
    const sent = node.send(this.step(number).map(keyed));
    const replies = await inTime(sent, 'a step', GIVE_UP_MS).catch((error) =>
      isHangUp(error) ? null : Promise.reject(error),
    );
    if (!replies) return false;
    const story = `step ${number} of ${this.name} through ${node.name}: ${JSON.stringify(replies)}`;
    const errors = [replies].flat().flatMap(({ error }) => error ?? []);
    for (const { data } of errors) assert.ok(PASSING_ERRORS.includes(data.code), story);
    assert.ok(errors.length > 0 || this.expects(number, replies), story);
    return errors.length === 0;
  }
}

/**
 * Step N swaps prop N-1 for prop N and flips a toggle. After a lost step, or one that is applied
 * again, a prop is missing or left over, or the toggle is the wrong way.
 */
class Dresser extends Writer {
  get avatar() {
    return this.name;
  }

  step(number) {
    const { avatar } = this;
    return [
      ['expression.toggle', { avatar, expression: 'blush' }],
      ['prop.remove', { avatar, prop: `p${number - 1}` }],
      ['prop.add', { avatar, prop: `p${number}` }],
      ['avatar.move', { avatar, x: number }],
    ];
  }

  expects(number, [toggled]) {
    return toggled.result.on === (number % 2 === 1);
  }

  isShownIn(frames) {
    return frames.get(this.avatar)?.place?.x === this.acknowledged;
  }

  checkDocument({ avatar, place, props, toggles = [] }) {
    const { acknowledged } = this;
    assert.deepEqual(
      { avatar, x: place?.x, props: props.map(({ prop }) => prop), toggles: toggles.length },
      { avatar, x: acknowledged, props: [`p${acknowledged}`], toggles: acknowledged % 2 },
    );
  }
}

/** Step N swaps avatar N-1 for avatar N, on whichever node the cluster picks. */
class Spawner extends Writer {
  get avatar() {
    return `${this.name}-${this.acknowledged}`;
  }

  step(number) {
    return [
      ['avatar.spawn', { avatar: `${this.name}-${number}`, model: 'demo', seed: number }],
      ['avatar.remove', { avatar: `${this.name}-${number - 1}` }],
    ];
  }

  expects(number, [spawned]) {
    return spawned.result.avatar === `${this.name}-${number}`;
  }

  isShownIn(frames) {
    return [...frames.keys()].filter((name) => name.startsWith(this.name)).join() === this.avatar;
  }

  checkDocument({ seed }) {
    assert.equal(seed, String(this.acknowledged));
  }
}

async function documentOf(node, avatar) {
  const exported = () =>
    node.call('avatar.export', { avatar }).catch((error) => {
      if (error.code !== 'unavailable') throw error;
    });
  return (await until(exported)).document;
}

/** Pulls one stream of every avatar for as long as its node lives. */
class Renderer {
  /** Each avatar's newest frame. */
  frames = new Map();

  async run(node) {
    const client = await node.connect();
    const { stream } = await client.call('stream.open', { avatars: ['*'], rate: RENDERER_RATE });
    for (let after = 0; ; ) {
      const { seq, base, gone = [], frames } = await client.call('stream.next', { stream, after });
      after = seq;
      if (base === 0) this.frames.clear();
      for (const avatar of gone) this.frames.delete(avatar);
      for (const frame of frames) {
        const before = this.frames.get(frame.avatar)?.revision ?? 0;
        assert.ok(frame.revision >= before, `${node.name} went back to an old ${frame.avatar}`);
        this.frames.set(frame.avatar, frame);
      }
    }
  }
}

class Load {
  writers = [];
  #cluster;
  #renderers = new Map();
  #writing = [];
  #paused = true;
  #failure;

  constructor(cluster) {
    this.#cluster = cluster;
  }

  #fail(error) {
    this.#failure ??= error;
  }

  /** As `until`, but it ends with the first wrong answer that a client gets. */
  async until(condition, what) {
    await until(async () => this.#failure ?? (await condition()), what).catch((e) => this.#fail(e));
    if (!this.#failure) return;
    throw new Error(`${this.#failure.message}\n${this.#cluster.logs()}`, { cause: this.#failure });
  }

  /** The renderer on a node, which is started if the node is new. */
  rendererOn(node) {
    if (!this.#renderers.has(node)) {
      const renderer = new Renderer();
      this.#renderers.set(node, renderer);
      renderer.run(node).catch((error) => this.#cluster.nodes.includes(node) && this.#fail(error));
    }
    return this.#renderers.get(node);
  }

  resume() {
    this.#paused = false;
    this.#writing = this.writers.map((writer) => this.#write(writer).catch((e) => this.#fail(e)));
  }

  async #write(writer) {
    while (!this.#paused && this.#cluster.nodes.length > 0) {
      await writer.advance();
      await pause(PACE_MS);
    }
  }

  /** Waits until every writer has had a new step acknowledged. */
  progress() {
    const goals = this.writers.map((writer) => writer.acknowledged + 2);
    const reached = () => this.writers.every((writer, i) => writer.acknowledged >= goals[i]);
    return this.until(reached, 'every writer to get on');
  }

  /** One owner for each avatar, every step there once, and every renderer showing the last. */
  async check() {
    const { nodes } = this.#cluster;
    await this.progress();
    this.#paused = true;
    await inTime(Promise.all(this.#writing), 'the last steps');
    const owners = await this.#cluster.settled();
    assert.deepEqual(Object.keys(owners).sort(), this.writers.map(({ avatar }) => avatar).sort());
    for (const node of nodes) {
      const { frames } = this.rendererOn(node);
      for (const writer of this.writers) {
        const what = `the renderer on ${node.name} to show the last step of ${writer.avatar}`;
        await this.until(() => writer.isShownIn(frames), what);
        writer.checkDocument(await documentOf(node, writer.avatar));
      }
    }
    this.resume();
    await this.progress();
    return owners;
  }
}

/** Gives each node a spawner, and a dresser for an avatar of each node, until the cluster ends. */
export async function startLoad(cluster) {
  const load = new Load(cluster);
  for (const owner of cluster.nodes) {
    for (const [home, node] of cluster.nodes.entries()) {
      const avatar = `w-${owner.name}-${node.name}`;
      await node.call('avatar.spawn', { avatar, model: 'demo', node: owner.name });
      await node.call('prop.add', { avatar, prop: 'p0' });
      load.writers.push(new Dresser(cluster, avatar, home));
    }
  }
  for (const [home, node] of cluster.nodes.entries()) {
    const spawner = new Spawner(cluster, `s-${node.name}`, home);
    await node.call('avatar.spawn', { avatar: spawner.avatar, model: 'demo' });
    load.writers.push(spawner);
  }
  load.resume();
  await load.check();
  return load;
}
