// A real daemon reports its stalls, and its log causes none. tests/unit/stalls.c has the rules.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { configWith } from './support/cluster.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { ANIMACTL, run } from './support/programs.mjs';
import { startGuarded } from './support/trust.mjs';

const SPAWN = ['avatar.spawn', { avatar: 'a', model: 'demo' }];

test('a stopped process shows in the log, the status, the metrics and animactl', async (t) => {
  const daemon = await startDaemon(t, { http: ANY_HTTP_PORT });
  await daemon.call(...SPAWN);
  await until(async () => (await daemon.call('server.status')).ticks.run > 0);
  await daemon.suspend(400);
  const { stalls, tick_gap } = await until(async () => {
    const status = await daemon.call('server.status');
    return status.stalls.longest_gap >= 0.4 && status;
  });
  assert.match(stalls.cause, /^the process did not run/);
  assert.ok(stalls.count >= 1);
  assert.equal(tick_gap.max, stalls.longest_gap);
  await daemon.logged(/warning: no tick for \d+ ms.*: the process did not run for \d+ ms/);

  const metrics = await (await fetch(`${daemon.http}metrics`)).text();
  assert.match(metrics, /^anima_stalls_total [1-9]/m);
  assert.ok(/^anima_tick_longest_gap_seconds (.*)/m.exec(metrics)[1] >= 0.4);
  assert.match(metrics, /^anima_longest_stall_info\{cause="the process did not run[^"]*"\} 1$/m);
  const { stdout } = run(ANIMACTL, ['--url', daemon.control, 'status']);
  assert.match(stdout, /cause.*the process did not run/);
});

test('the time in which a daemon sleeps is no gap', async (t) => {
  const daemon = await startDaemon(t);
  await daemon.suspend(300);
  const asleep = await daemon.call('server.status');
  assert.deepEqual(asleep.stalls, { count: 0, longest_gap: 0 });
  await daemon.call(...SPAWN);
  const awake = await until(async () => {
    const status = await daemon.call('server.status');
    return status.ticks.run > 0 && status;
  });
  assert.ok(awake.stalls.longest_gap <= awake.uptime - asleep.uptime);
});

test('a stall names the batch that caused it, and its token by id alone', async (t) => {
  const config = configWith(
    '[limits]\nbatch = 1000000\nmessage_bytes = 200000000\ntick_work = 100000000',
  );
  const daemon = await startGuarded(t, { config });
  const { token, id } = await daemon.admin('token.create', { role: 'admin' });
  await daemon.admin(...SPAWN);
  const params = { avatar: 'a', document: { format: 'anima-avatar', version: 1, model: 'demo' } };
  const line = new RegExp(`a batch of avatar.import \\(\\d+ times\\), token ${id}, connection \\d`);
  let count = 1000; // it grows until this machine takes long enough over it
  await until(async () => {
    count = Math.min(2 * count, 64000);
    await daemon.send(Array(count).fill({ method: 'avatar.import', params, token }));
    return line.test(daemon.stderr);
  });
  assert.ok(!daemon.stderr.includes(token));
});

test('a log that nobody reads holds nothing up, and counts the lines that it drops', async (t) => {
  const daemon = await startDaemon(t, { state: tempFolder() });
  const avatar = 'a'.repeat(250);
  daemon.process.stderr.pause();
  // Each stored command that fails logs a line with the avatar's name: 2 MB in all.
  const status = () => daemon.call('server.status');
  let doomed = 0;
  await until(async () => {
    const { tick } = await daemon.call('avatar.spawn', { avatar, model: 'demo' });
    const move = { method: 'avatar.move', params: { avatar, x: 1 }, at: tick + 60 };
    const remove = { method: 'avatar.remove', params: { avatar } };
    const replies = await daemon.send([...Array(500).fill(move), remove]);
    doomed += replies.filter(({ result }) => result?.tick > replies.at(-1).result.tick).length;
    return doomed >= 6000;
  });
  await until(async () => (await status()).scheduled === 0);
  daemon.process.stderr.resume();
  await daemon.logged(/warning: \d+ lines were dropped/);
});
