// The JavaScript examples, and the package as a user installs it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';

import { FAR_RATE, NEAR_RATE, Player } from '../../clients/examples/room/player.mjs';
import { connect } from '../../clients/js/src/index.js';
import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { collect, startWebDaemon } from './support/js-client.mjs';
import { ROOT, run } from './support/programs.mjs';

const EXAMPLES = `${ROOT}/clients/examples`;

test('the bot waves, sees the wave end, and exits', async (t) => {
  const daemon = await startWebDaemon(t);
  await daemon.call('avatar.spawn', { avatar: 'demo', model: 'demo' });
  const { status, stdout, stderr } = run(process.execPath, [`${EXAMPLES}/bot.mjs`, daemon.url]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^motion.started at[^]*motion.finished at.*\nthe head is at -?\d/);

  const refused = run(process.execPath, [`${EXAMPLES}/bot.mjs`, daemon.url, 'dema']);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /^bot: .*did you mean "demo"/);
});

test('a player gets near avatars at the high rate and far ones at the low', async (t) => {
  const daemon = await startWebDaemon(t);
  const [me, near, far] = [0, 2, 7].map((x) => new Player(connect(daemon.url), 'p', { x, y: 0 }));
  t.after(() => [me, near, far].forEach((player) => player.leave()));
  const frames = collect(me.stream, 'frame');
  // A busy machine may skip a step, but never shortens one.
  const reachesRate = (player, rate) =>
    until(() => {
      const ticks = frames.filter((pose) => pose.avatar === player.avatar).map((pose) => pose.tick);
      const steps = ticks.slice(1).map((tick, i) => tick - ticks[i]);
      return steps.length >= 4 && Math.min(...steps.slice(-4)) === 60 / rate;
    }, `a rate of ${rate}`);
  await reachesRate(near, NEAR_RATE);
  await reachesRate(far, FAR_RATE);

  far.walkTo({ x: 4, y: 0 });
  near.walkTo({ x: 7, y: 0 });
  await reachesRate(far, NEAR_RATE);
  await reachesRate(near, FAR_RATE);

  far.leave();
  await until(() => !me.stream.poses.has(far.avatar));
  assert.equal((await daemon.call('avatar.list')).total, 2);
});

test('walkers enter the room, and leave it with their process', async (t) => {
  const daemon = await startWebDaemon(t);
  const walkers = spawn(process.execPath, [`${EXAMPLES}/room/walkers.mjs`, daemon.url, '3']);
  t.after(() => walkers.kill());
  await until(async () => (await daemon.call('avatar.list')).total === 3);
  walkers.kill('SIGKILL');
  await until(async () => (await daemon.call('avatar.list')).total === 0);
});

test("the packed package installs, and runs the manual's Node program", async (t) => {
  const daemon = await startWebDaemon(t);
  await daemon.call('avatar.spawn', { avatar: 'demo', model: 'demo' });
  const manual = fs.readFileSync(`${ROOT}/docs/js-client.md`, 'utf8');
  const [, program] = /```js\n(import [^`]*'anima-client'[^]*?)```/.exec(manual);
  const cwd = tempFolder({
    'package.json': {},
    'main.mjs': program.replace('http://127.0.0.1:7772', daemon.url),
  });
  const npm = (...args) => {
    const { status, stdout, stderr } = run('npm', [...args, '--offline'], { cwd });
    assert.equal(status, 0, stderr);
    return stdout.trim().split('\n');
  };
  // With `ws` packed too, no registry is needed.
  npm('install', ...npm('pack', `${ROOT}/clients/js`, `${ROOT}/clients/js/node_modules/ws`));

  const { status, stdout, stderr } = run(process.execPath, ['main.mjs'], { cwd });
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^motion.started -?\d/m);
  assert.ok(fs.existsSync(`${cwd}/node_modules/anima-client/types/index.d.ts`));
});
