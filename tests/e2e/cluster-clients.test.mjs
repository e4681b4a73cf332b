// What a user sees of a cluster through animactl, HTTP and the libraries.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';

import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel } from './support/files.mjs';
import { clientOf, collect } from './support/js-client.mjs';
import { ANIMACTL, BUILD } from './support/programs.mjs';
import { startReplier } from './support/replier.mjs';
import { start } from './support/running.mjs';

const flags = { http: ANY_HTTP_PORT };

async function animactl(t, node, line, input = '') {
  const program = start(t, ANIMACTL, ['--url', node.control, ...line.split(' ')]);
  program.process.stdin.end(input);
  const status = await program.status();
  return { status, stdout: program.lines.join('\n'), stderr: program.stderr };
}

async function ok(...args) {
  const { status, stdout, stderr } = await animactl(...args);
  assert.deepEqual([status, stderr], [0, ''], args[2]);
  return stdout;
}

async function scrape(node) {
  const text = await (await fetch(`${node.http}metrics`)).text();
  const samples = [...text.matchAll(/^anima_cluster_(\S+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

/** A models folder with one model, `tiny`. */
const modelsWith = (...ids) => tempFolder(tinyModel('tiny', ids));

describe('a cluster, to its users', { concurrency: 2 }, () => {
  it('animactl lists, places and drains from a relay', async (t) => {
    const nodes = { a: {}, b: {}, edge: { relay: true } };
    const cluster = await startCluster(t, { nodes, flags });
    const [a, , edge] = cluster.nodes;
    for (const avatar of ['one', 'two']) await ok(t, edge, `spawn ${avatar} demo --node b`);
    assert.match(await ok(t, edge, 'list'), /^NAME +MODEL +NODE.*\none +demo +b .*\ntwo +demo +b /);
    assert.match(await ok(t, edge, 'nodes'), /\na +ready +0 .*\nb +ready +2 .*\nedge +relay [^\n]*$/);

    assert.match(await ok(t, edge, 'drain b'), /b is empty$/);
    assert.deepEqual(await cluster.settled(), { one: 'a', two: 'a' });
    assert.match(await ok(t, edge, 'nodes'), /\nb +drained +0 /);
    assert.equal((await scrape(a)).adopted_total, 2);
    assert.equal((await animactl(t, edge, 'drain a')).status, 1);
    await ok(t, edge, 'drain b --undo');
    await until(async () => /\nb +ready/.test(await ok(t, edge, 'nodes')));
  });

  it('a drain that stops says why', async (t) => {
    const b = { name: 'b', avatars: 2, draining: true };
    const endings = [
      [{ nodes: [b] }, /b still has 2 avatars: no other node has both room and the model/],
      [{ nodes: [b], connected: false }, /NATS cannot be reached/],
      [{ nodes: [{ ...b, draining: false }] }, /the drain was undone/],
      [{ nodes: [], orphans: 2 }, /b has left the cluster, which has 2 orphans/],
    ];
    const stall = async ([ending, words]) => {
      const replies = [{ avatars: 2 }, { nodes: [b] }];
      const control = await startReplier(t, () => replies.shift() ?? { connected: true, ...ending });
      const { status, stdout, stderr } = await animactl(t, { control }, 'drain b --timeout 3');
      assert.deepEqual([status, stdout], [1, 'b has 2 avatars to move']);
      assert.match(stderr, words);
    };
    await Promise.all(endings.map(stall));
  });

  it('a node tells of models that it lacks or that differ, of orphans and of NATS', async (t) => {
    const nodes = {
      a: { models: modelsWith('X'), lease: SHORT_LEASE },
      b: { models: modelsWith('X', 'Y'), relay: true },
      edge: { relay: true },
    };
    const cluster = await startCluster(t, { nodes, flags });
    const [a, b, edge] = cluster.nodes;
    await ok(t, edge, 'spawn one tiny');
    assert.match(await ok(t, edge, 'models'), /\ntiny[ -]+a, b +yes/);
    assert.match(await ok(t, edge, 'describe tiny'), /\bX\b/);
    assert.match(await ok(t, edge, 'nodes'), /model "tiny" differ:\n {2}\w+ on [ab]\n {2}\w+ on [ab]/);
    assert.equal((await fetch(`${b.http}files/one/tiny.model3.json`)).status, 200);
    const lacking = await fetch(`${edge.http}files/one/`);
    assert.equal(lacking.status, 404);
    assert.match((await lacking.json()).error.message, /no copy of the model "tiny"/);
    const { connected, nodes: count, differing_models: differing } = await scrape(edge);
    assert.deepEqual([connected, count, differing], [1, 3, 1]);

    await cluster.kill(a);
    await until(async () => (await scrape(edge)).orphans === 1, 'an orphan');
    assert.match(await ok(t, edge, 'nodes'), /warning: 1 avatar is waiting for a node/);
    assert.match(await ok(t, edge, 'list'), /\none +tiny +- /);
    await cluster.nats.stop();
    await until(async () => (await scrape(edge)).connected === 0, 'NATS to be missed');
    assert.match(await ok(t, edge, 'nodes'), /warning: edge cannot reach NATS/);
  });

  it('one pipe moves a daemon in, past an avatar whose model no node has', async (t) => {
    const lone = await startDaemon(t, { models: modelsWith('X') });
    const cluster = await startCluster(t, { nodes: { a: {}, edge: { relay: true } } });
    const edge = cluster.node('edge');
    for (const line of ['one demo', 'odd tiny', 'two demo']) await ok(t, lone, `spawn ${line}`);
    await lone.call('avatar.spawn', { avatar: 'passing', model: 'demo', lasting: false });
    await ok(t, lone, 'save two outfit');
    const all = await ok(t, lone, 'export *');

    const damaged = await animactl(t, edge, 'import -', `${all}\n{"format":`);
    assert.match(damaged.stderr, /document 4: /);
    assert.deepEqual([damaged.status, await cluster.settled()], [2, {}]);
    const { status, stdout, stderr } = await animactl(t, edge, 'import -', all);
    assert.deepEqual([status, stdout], [1, 'imported 2 avatars']);
    assert.match(stderr, /odd: .*tiny.*\n.*1 of 3 avatars were not imported/);
    assert.deepEqual(await cluster.settled(), { one: 'a', two: 'a' });
    await ok(t, edge, 'restore two outfit');
  });

  it('renderers of a node that dies receive its avatar again from another', async (t) => {
    const cluster = await startCluster(t, { nodes: { a: { lease: SHORT_LEASE } }, flags });
    const [a] = cluster.nodes;
    await a.call('avatar.spawn', { avatar: 'one', model: 'demo', idle: false, breath: false });
    await a.call('param.set', { avatar: 'one', values: { ParamAngleX: 5 } });
    const b = await cluster.start('b');
    const program = path.join(BUILD, 'tests/e2e/support/scenes');
    const args = [`${a.control},${b.control}`, 'one', 20, 'ParamAngleX'];
    const viewer = start(t, program, args, { parse: JSON.parse });
    const anima = clientOf(t, [a.http, b.http], { timeout: 60 });
    const stream = anima.stream('one');
    const faults = collect(stream, 'error');
    async function bothShow(angle) {
      await viewer.nextLine(({ values }) => Math.abs(values.one - angle) < 0.1);
      await until(() => Math.abs(stream.poses.get('one')?.params.ParamAngleX - angle) < 0.1);
    }
    await bothShow(5);

    await cluster.kill(a);
    await anima.call('param.set', { avatar: 'one', values: { ParamAngleX: -9 } });
    await bothShow(-9);
    assert.deepEqual(faults, []);
  });
});
