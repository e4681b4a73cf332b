// The clock, and the frames that it publishes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { startDaemon, until } from './support/daemon.mjs';
import { command, linearMotion, simulate, tempFolder, tinyModel } from './support/simulate.mjs';

const configWith = (text) => path.join(tempFolder({ c: text }), 'c');
const spawn = (avatar, model = 'demo') => ({ id: 1, method: 'avatar.spawn', params: { avatar, model } });

/** The frames are those of a run with no clock, in which `a` is spawned at this tick. */
function assertAsSimulated(frames, tick) {
  const ticks = frames.at(-1).tick + 1;
  const expected = simulate([command(tick, 'avatar.spawn', spawn('a').params)], { ticks }).frames;
  for (const frame of frames) assert.deepEqual(frame.params, expected[frame.tick - tick].params);
}

for (const timer of ['on', 'off']) {
  test(`with precise_timer ${timer}, ticks keep up and are never early`, async (t) => {
    const config = configWith(`[clock]\nprecise_timer = ${timer}\ncatch_up = 60`);
    const daemon = await startDaemon(t, { config, rate: 240 });
    await daemon.send(spawn('a'));
    const status = await until(async () => {
      const now = await daemon.call('server.status');
      assert.ok(now.tick <= now.uptime * 240 + 1, `tick ${now.tick} at ${now.uptime} s`);
      return now.ticks.run > 60 && now.tick >= now.uptime * 240 && now;
    });
    for (const { mean, p50, p99, max } of [status.tick_cost, status.tick_lateness])
      assert.ok(p50 > 0 && p50 <= p99 && p99 <= max && mean <= max);
    assert.ok(status.load > 0 && status.resident_bytes > 0);
  });
}

test('with no avatar the loop never wakes, yet ticks follow the time', async (t) => {
  const daemon = await startDaemon(t, { rate: 1000 });
  await daemon.send(spawn('a'));
  await daemon.call('avatar.remove', { avatar: 'a' });
  const switches = () => /^voluntary.*/m.exec(fs.readFileSync(`/proc/${daemon.pid}/status`))[0];
  let last, since;
  await until(() => {
    if (switches() !== last) [last, since] = [switches(), performance.now()];
    return performance.now() - since > 300;
  });
  const before = await daemon.call('server.status');
  const after = await daemon.call('server.status');
  assert.ok(after.tick >= before.uptime * 1000 && after.tick <= after.uptime * 1000 + 1);
  assert.ok(after.ticks.run <= after.tick - 250);
});

test('a short stall is made up for, and only its newest frame is sent', async (t) => {
  const daemon = await startDaemon(t, { config: configWith('[clock]\ncatch_up = 60') });
  const subscriber = await daemon.subscribe();
  const { tick } = (await daemon.send(spawn('a'))).result;
  await daemon.suspend(400);
  const last = await subscriber.frame('a', (await daemon.call('server.status')).tick + 25);
  const { ticks } = await daemon.call('server.status');
  assert.ok(ticks.missed >= 22 && ticks.lost === 0, JSON.stringify(ticks));
  assert.ok(subscriber.frames.filter((f) => f.tick <= last.tick).length < last.tick - tick - 10);
  assertAsSimulated(subscriber.frames, tick);
});

test('after a long stall it goes on calmly from where it stopped, and counts the loss', async (t) => {
  const daemon = await startDaemon(t, { config: configWith('[clock]\ncatch_up = 0.1') });
  const subscriber = await daemon.subscribe();
  const { tick } = (await daemon.send(spawn('a'))).result;
  await subscriber.frame('a', tick + 5);
  await daemon.suspend(500);
  await daemon.logged(/warning: fell \d+\.\d+ s behind the clock/);
  const status = await daemon.call('server.status');
  assert.ok(status.ticks.lost >= 28 && status.tick + status.ticks.lost <= status.uptime * 60 + 1);
  await subscriber.frame('a', status.tick + 5);
  assertAsSimulated(subscriber.frames, tick);
});

test('with more work than time, commands are answered and the log says so once', async (t) => {
  const daemon = await startDaemon(t, { rate: 1000 });
  const status = () => daemon.call('server.status');
  const afterTicks = async (count) => {
    const { tick } = await status();
    await until(async () => (await status()).tick > tick + count);
    return status();
  };
  let count = 0;
  const before = await until(async () => {
    await daemon.send(Array.from({ length: 1000 }, () => spawn(`a${count++}`)));
    const now = await afterTicks(20);
    return now.load > 2.5 && now;
  });
  await daemon.logged(/warning: more work than time/);
  const log = daemon.stderr;
  assert.ok((await afterTicks(40)).ticks.missed > before.ticks.missed);
  assert.equal(daemon.stderr, log);
});

test('ticks go on during a flood of commands', async (t) => {
  const daemon = await startDaemon(t, { rate: 1000 });
  await daemon.send(spawn('a'));
  const look = { id: 1, method: 'look.at', params: { avatar: 'a', x: 1, y: 0 } };
  const batch = JSON.stringify(Array(200).fill(look));
  const client = await daemon.connect();
  const replies = await Promise.all(Array.from({ length: 200 }, () => client.sendRaw(batch)));
  assert.ok(new Set(replies.map((reply) => JSON.parse(reply)[0].result.tick)).size > 5);
});

test('a late subscriber gets the values of an old one, in a fade and on a loop seam', async (t) => {
  const loop = linearMotion({ A: [[0, 2], [0.25, 8]] });
  const rise = linearMotion({ B: [[0, 10], [600, 10]] });
  const models = tempFolder(tinyModel('m', ['A', 'B'], { loop, rise }));
  const daemon = await startDaemon(t, { models });
  const old = await daemon.subscribe();
  await daemon.send(spawn('a', 'm'));
  await daemon.call('motion.play', { avatar: 'a', motion: 'loop', loop: true, fade_in: 0 });
  await daemon.call('motion.play', { avatar: 'a', motion: 'rise', layer: 2, fade_in: 100 });
  await old.event('motion.looped');

  const late = await daemon.subscribe();
  const seam = await late.event('motion.looped');
  const { tick, params } = await late.frame('a', seam.tick + 1);
  assert.ok(params.B > 0 && params.B < 10);
  await old.frame('a', tick);
  const shared = ({ frames }) => frames.filter((f) => f.tick >= late.frames[0].tick && f.tick <= tick);
  assert.deepEqual(shared(late), shared(old));
});

test('publish.avatars chooses whose frames and events go out', async (t) => {
  const daemon = await startDaemon(t, { 'publish-avatars': 'host guest-*' });
  const subscriber = await daemon.subscribe();
  await daemon.send(['hostess', 'host', 'guest', 'guest-ミク'].map((name) => spawn(name)));
  await subscriber.frame('guest-ミク');
  assert.deepEqual([...subscriber.topics], ['event/host', 'event/guest-ミク', 'frame/host', 'frame/guest-ミク']);
});

test("a crowd's whole tick reaches a subscriber", async (t) => {
  const daemon = await startDaemon(t, { rate: 2 });
  const subscriber = await daemon.subscribe();
  await daemon.send(Array.from({ length: 500 }, (_, i) => spawn(`a${i}`)));
  const { tick } = await subscriber.frame('a499');
  assert.equal(subscriber.frames.filter((frame) => frame.tick === tick).length, 500);
  assert.equal(subscriber.events.filter(({ event }) => event === 'avatar.spawned').length, 500);
});
