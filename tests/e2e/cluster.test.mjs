// Requests in a healthy cluster: through any node, they act as they would on one daemon.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, before, describe, test } from 'node:test';

import { STILL } from './support/animation.mjs';
import { configWith, listOf, startCluster } from './support/cluster.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { linearMotion, tempFolder } from './support/files.mjs';
import { outfit } from './support/outfit.mjs';
import { adminTokenIn, outcome, WAYS } from './support/trust.mjs';

const MAX_PAYLOAD = 16384;

const spawnOn = (owner, avatar, more = {}, through = owner) =>
  through.call('avatar.spawn', { avatar, model: 'demo', node: owner.name, ...STILL, ...more });
const exported = async (node, avatar) => (await node.call('avatar.export', { avatar })).document;
const isListed = async (node, avatar) => (await listOf(node)).some(({ name }) => name === avatar);
const toggle = (avatar) => ({ method: 'expression.toggle', params: { avatar, expression: 'blush' } });

describe('a cluster', () => {
  let cluster, a, b, c;
  before(async () => {
    const nats = { config: `max_payload: ${MAX_PAYLOAD}` };
    const config = configWith('[publish]\navatars = timed-*');
    cluster = await startCluster(null, { nats, flags: { http: ANY_HTTP_PORT, config } });
    [a, b, c] = cluster.nodes;
  });
  after(() => cluster?.close());

  test('has one epoch, from which every node counts its ticks by the clock', async () => {
    const { epoch, rate } = await a.call('server.status');
    const dueNow = () => (Date.now() / 1e3 - epoch / 1e6) * rate;
    for (const node of cluster.nodes) {
      await until(async () => {
        const [due, ping] = [dueNow(), await node.call('server.ping')];
        assert.equal(ping.epoch, epoch);
        return Math.abs(ping.tick - due) < 2;
      }, `${node.name} to be on time`);
    }
  });

  test('lists a spawn or a removal on every node by the time that it is acknowledged', async () => {
    for (let i = 0; i < 9; i++) {
      const [owner, through] = [cluster.nodes[i % 3], cluster.nodes[Math.floor(i / 3)]];
      await spawnOn(owner, 'brief', {}, through);
      for (const node of cluster.nodes) assert.equal(await cluster.ownerOf('brief', node), owner);
      await through.call('avatar.remove', { avatar: 'brief' });
      for (const node of cluster.nodes) {
        assert.equal(await isListed(node, 'brief'), false);
        assert.equal(await outcome(node.call('blink.now', { avatar: 'brief' })), 'unknown_avatar');
      }
    }
  });

  test('brings commands to the owner over every transport', async (t) => {
    await spawnOn(a, 'far');
    for (const [x, way] of Object.values(WAYS).entries()) {
      const call = await way(t, b);
      await call('avatar.move', { avatar: 'far', x: x + 1 });
      assert.equal((await exported(a, 'far')).place.x, x + 1);
    }
    assert.deepEqual(await exported(c, 'far'), await exported(a, 'far'));
  });

  test("passes on the owner's errors unchanged", async () => {
    await spawnOn(a, 'strict');
    for (const request of [
      { method: 'motion.play', params: { avatar: 'strict', motion: 'Wav' } },
      { method: 'param.set', params: { avatar: 'strict', values: { Nose: 1 } } },
      { method: 'avatar.move', params: { avatar: 'strict', z: 1 } },
      { method: 'avatar.move', params: { avatar: 'strict', x: 1 }, at: 0 },
      { method: 'avatar.spawn', params: { avatar: 'strict', model: 'demo' } },
      { method: 'avatar.get', params: { avatar: 'stricd' } },
    ]) {
      const errorFrom = async (node) =>
        JSON.stringify((await node.send(request)).error).replace(/tick.*\d/, '');
      assert.equal(await errorFrom(b), await errorFrom(a));
    }
  });

  test('keeps the order of commands that are sent without waiting, from the spawn on', async () => {
    const spawned = spawnOn(a, 'ordered', {}, b);
    const toggles = Array.from({ length: 300 }, () => b.send(toggle('ordered')));
    await spawned;
    const states = (await Promise.all(toggles)).map((reply) => reply.result?.on ?? reply.error);
    assert.deepEqual(states, states.map((_, i) => i % 2 === 0));
  });

  test('answers a batch for several owners in order, each part in one tick', async () => {
    for (const node of cluster.nodes) await spawnOn(node, `batch-${node.name}`);
    const names = ['a', 'b', 'c', 'none', 'c', 'b', 'a'];
    const replies = await b.send(names.map((name, id) => ({ id, ...toggle(`batch-${name}`) })));
    assert.deepEqual(replies.map(({ id }) => id), [...names.keys()]);
    assert.deepEqual(
      replies.map(({ result, error }) => result?.on ?? error.data.code),
      [true, true, true, 'unknown_avatar', false, false, false],
    );
    for (const i of [0, 1, 2]) assert.equal(replies[i].result.tick, replies[6 - i].result.tick);
  });

  test('runs a batch that spawns an avatar and dresses it', async (t) => {
    const single = await startDaemon(t);
    await single.send(outfit('dressed'));
    const [spawn, ...rest] = outfit('dressed');
    const replies = await b.send([{ ...spawn, params: { ...spawn.params, node: 'c' } }, ...rest]);
    assert.deepEqual(replies.flatMap(({ error }) => error ?? []), []);
    const timeless = ({ default_states: states, ...others }) => ({ ...others, states: states.length });
    assert.deepEqual(timeless(await exported(a, 'dressed')), timeless(await exported(single, 'dressed')));
  });

  test('applies `at` on the same tick whoever the owner is', async () => {
    const subscribers = [];
    for (const node of cluster.nodes) {
      await spawnOn(node, `timed-${node.name}`);
      subscribers.push(await node.subscribe('event/'));
    }
    const at = await until(async () => {
      const at = (await b.call('server.ping')).tick + 45;
      const play = ({ name }) => ({ method: 'motion.play', params: { avatar: `timed-${name}`, motion: 'Nod' }, at });
      return (await b.send(cluster.nodes.map(play))).every(({ result }) => result?.scheduled) && at;
    });
    for (const [i, { name }] of cluster.nodes.entries()) {
      await subscribers[i].event('motion.started', { avatar: `timed-${name}`, tick: at });
      subscribers[i].close();
    }
  });

  test('stops a play by the id that another node passed on', async () => {
    await spawnOn(a, 'player');
    const { play } = await b.call('motion.play', { avatar: 'player', motion: 'Nod', loop: true });
    assert.equal((await c.call('motion.stop', { avatar: 'player', play })).count, 1);
  });

  test('applies a key once, though every node gets it at once', async () => {
    await spawnOn(a, 'keyed');
    const request = { ...toggle('keyed'), key: 'once' };
    const replies = await Promise.all([b, c, a, b].map((node) => node.send(request)));
    assert.equal(replies[0].result.on, true);
    for (const reply of replies) assert.deepEqual(reply, replies[0]);
    assert.equal((await exported(c, 'keyed')).toggles.length, 1);
    const other = c.call('avatar.move', { avatar: 'keyed', x: 1 }, { key: 'once' });
    assert.equal(await outcome(other), 'key_reused');
  });

  for (const [method, params] of [
    ['avatar.spawn', { avatar: 'again', model: 'demo' }],
    ['avatar.remove', { avatar: 'again' }],
  ]) {
    test(`gives the first result to ${method} with the same key, on any node`, async () => {
      const first = await a.call(method, params, { key: method });
      for (const node of [b, c, a])
        assert.deepEqual(await node.call(method, params, { key: method }), first);
    });
  }

  test('lets one of several spawns of one name win', async () => {
    for (let round = 0; round < 10; round++) {
      const avatar = `race-${round}`;
      const outcomes = await Promise.all(cluster.nodes.map((node) => outcome(spawnOn(node, avatar))));
      assert.deepEqual([...outcomes].sort(), ['exists', 'exists', 'ok']);
      assert.equal((await cluster.settled())[avatar], cluster.nodes[outcomes.indexOf('ok')].name);
    }
  });

  test('ends what is `until_disconnect` when its connection to another node closes', async () => {
    await spawnOn(a, 'held');
    const [client, bystander] = [await b.connect(), await c.connect()];
    await spawnOn(a, 'guest', { until_disconnect: true }, client);
    await spawnOn(a, 'stayer', { until_disconnect: true }, bystander);
    const drive = { avatar: 'held', values: { ParamAngleX: 9 }, fade: 0, until_disconnect: true };
    const angle = async () => (await a.call('avatar.get', { avatar: 'held' })).params.ParamAngleX;
    await client.call('param.drive', drive);
    await until(async () => (await angle()) === 9);
    client.close();
    await until(async () => (await angle()) === 0 && !(await isListed(c, 'guest')));
    assert.ok(await isListed(b, 'stayer'));
  });

  test("carries commands, replies and documents larger than NATS's messages", async () => {
    await spawnOn(a, 'large');
    const keys = Array.from({ length: 20_000 }, (_, i) => [i / 64, randomBytes(1)[0] / 16]);
    const motion = linearMotion({ ParamAngleX: keys });
    assert.ok(JSON.stringify(motion).length > 10 * MAX_PAYLOAD);
    await b.call('motion.define', { avatar: 'large', name: 'long', motion });
    const document = await exported(c, 'large');
    assert.deepEqual(document.motions[0].motion, motion);
    await b.call('avatar.import', { avatar: 'large-copy', document });
    assert.deepEqual((await exported(c, 'large-copy')).motions, document.motions);
  });

  test('takes any name that one daemon does, and keeps them apart', async () => {
    const names = ['.', '..', 'a.b', 'a_b', 'A.B', '>', 'a.>', '$KV', '=', '%41', '"\\', 'é', '初音🎤'];
    names.push('n'.repeat(256), `${'n'.repeat(255)}m`, '音'.repeat(85));
    for (const [i, avatar] of names.entries()) {
      await spawnOn(a, avatar, {}, b);
      await c.call('avatar.move', { avatar, x: i + 1 });
    }
    const owners = await cluster.settled();
    for (const [i, avatar] of names.entries())
      assert.deepEqual([owners[avatar], (await exported(b, avatar)).place.x], ['a', i + 1]);
  });

  test("imports a single daemon's avatar, and replaces one that another node owns", async (t) => {
    const single = await startDaemon(t);
    await single.send(outfit('migrant'));
    const { default_states: _, ...document } = await exported(single, 'migrant');
    await spawnOn(a, 'resident');
    for (const avatar of ['migrant', 'resident']) {
      assert.deepEqual((await b.call('avatar.import', { avatar, document })).missing, []);
      assert.deepEqual(await exported(c, avatar), { ...document, avatar });
    }
    await b.call('avatar.import', { document: { ...document, avatar: 'by-document' } });
    assert.ok((await cluster.settled())['by-document']);
  });
});

describe('tokens in a cluster', () => {
  let cluster, a, b, admin;
  const states = { a: tempFolder(), b: tempFolder() };
  const as = (token, node, method, params, more) =>
    outcome(node.call(method, params, { token, ...more }));
  before(async () => {
    const nodes = { a: { state: states.a }, b: { state: states.b } };
    cluster = await startCluster(null, { nodes, flags: { 'require-token': true } });
    [a, b] = cluster.nodes;
    admin = (node, method, params) => node.call(method, params, { token: adminTokenIn(states.a) });
    for (const avatar of ['mine', 'theirs'])
      await admin(a, 'avatar.spawn', { avatar, model: 'demo', node: 'a' });
  });
  after(() => cluster?.close());

  test("each node's admin token works on the others", async () => {
    assert.equal(await as(adminTokenIn(states.a), b, 'token.list'), 'ok');
    assert.equal(await as(adminTokenIn(states.b), a, 'token.list'), 'ok');
  });

  test('a token works on every node at once, within its role and its avatars', async () => {
    const { token } = await admin(a, 'token.create', { role: 'control', avatars: ['mine'] });
    assert.equal(await as(token, b, 'blink.now', { avatar: 'mine' }), 'ok');
    assert.equal(await as(token, b, 'blink.now', { avatar: 'theirs' }), 'forbidden');
    assert.equal(await as(token, b, 'avatar.remove', { avatar: 'mine' }), 'forbidden');
    assert.equal(await as(token, b, 'cluster.drain', { node: 'a' }), 'forbidden');
    assert.equal(await as(undefined, b, 'blink.now', { avatar: 'mine' }), 'unauthorized');
  });

  test('a revocation ends the token and its streams on every node at once', async () => {
    const { token, id } = await admin(b, 'token.create', { role: 'view' });
    await b.call('stream.open', { avatars: ['mine'] }, { token });
    await admin(a, 'token.revoke', { id });
    for (const node of [b, a]) assert.equal(await as(token, node, 'server.ping'), 'unauthorized');
    assert.equal((await admin(b, 'server.status')).streams.open, 0);
  });

  test('what a revoked token scheduled through another node never runs', async () => {
    let x = 0;
    await until(async () => {
      const { token, id, tick } = await admin(b, 'token.create', { role: 'control' });
      const at = tick + 30 * ++x;
      if ((await as(token, b, 'avatar.move', { avatar: 'mine', x }, { at })) !== 'ok') return false;
      await admin(b, 'token.revoke', { id });
      return (await admin(a, 'server.ping')).tick < at;
    }, 'a revocation in time');
    await until(async () => (await admin(a, 'server.status')).scheduled === 0);
    assert.notEqual((await admin(a, 'avatar.get', { avatar: 'mine' })).place?.x, x);
  });

  test('a node that joins later knows which tokens hold', async () => {
    const kept = await admin(a, 'token.create', { role: 'view' });
    const revoked = await admin(b, 'token.create', { role: 'view' });
    await admin(a, 'token.revoke', { id: revoked.id });
    const late = await cluster.start('late', { state: tempFolder() });
    assert.equal(await as(kept.token, late, 'avatar.get', { avatar: 'mine' }), 'ok');
    assert.equal(await as(revoked.token, late, 'server.ping'), 'unauthorized');
  });
});
