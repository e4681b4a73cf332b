// The real daemon on its clock: a crowd, a quiet life, a flood of commands, and command to frame.
import { setTimeout as pause } from 'node:timers/promises';

import { cpuSeconds, residentKb, spread, wakeUps, withDaemon } from './support.mjs';

const RATE = 60;
const ms = (seconds) => `${(seconds * 1000).toFixed(2)} ms`;
const scatter = (i) => ((i * 7919) % 2001) / 1000 - 1;

async function sendAll(daemon, commands) {
  for (let i = 0; i < commands.length; i += 500) {
    const refused = (await daemon.send(commands.slice(i, i + 500))).find(({ error }) => error);
    if (refused) throw new Error(refused.error.message);
  }
}

/** Runs `work`, and says how the ticks fared meanwhile. */
async function ticksDuring(daemon, work) {
  const before = await daemon.call('server.status');
  const result = await work();
  const after = await daemon.call('server.status');
  const grown = (count) => after.ticks[count] - before.ticks[count];
  const missed = (100 * (grown('missed') + grown('lost'))) / (grown('run') + grown('lost'));
  const { p50, p99 } = after.tick_lateness;
  const text = `${missed.toFixed(2)}% of ticks missed, lateness p50 ${ms(p50)}, p99 ${ms(p99)}`;
  return { result, text: `${text}, a tick takes ${ms(after.tick_cost.p50)}` };
}

/** The crowd of tests/support/crowd.h, made and kept busy by commands. */
async function crowd(daemon, model, count, seconds) {
  const { motions, expressions } = await daemon.call('model.describe', { model });
  const turn = (i, salt) => {
    const avatar = `a${i}`;
    const motion = motions[(i + salt) % motions.length].name;
    return [
      { method: 'motion.play', params: { avatar, motion, loop: true, time: 5 + 5 * scatter(i) } },
      { method: 'look.at', params: { avatar, x: scatter(i + salt), y: scatter(3 * i + salt) } },
    ];
  };
  const arrive = (_, i) => {
    const [avatar, expression] = [`a${i}`, expressions[i % expressions.length]?.name];
    return [
      { method: 'avatar.spawn', params: { avatar, model, idle: false } },
      { method: 'lipsync.set', params: { avatar, level: Math.abs(scatter(i)) } },
      ...(expression ? [{ method: 'expression.set', params: { avatar, expression } }] : []),
      ...turn(i, 0),
    ];
  };
  await sendAll(daemon, Array.from({ length: count }, arrive).flat());
  await pause(3000); // the fades of arrival

  const { text } = await ticksDuring(daemon, async () => {
    const began = performance.now();
    for (let turns = 0, elapsed; (elapsed = (performance.now() - began) / 1000) < seconds; ) {
      const due = [];
      for (; turns < (elapsed * count) / 10; turns++) due.push(...turn((turns * 7919) % count, 1));
      await Promise.all([sendAll(daemon, due), pause(20)]);
    }
  });
  console.log(`${count} ${model} avatars at ${RATE} Hz: ${text}`);
}

async function quietLife(daemon, model) {
  const seconds = 10;
  await pause(500); // start-up's last wake-ups
  const asleep = wakeUps(daemon.pid);
  await pause(seconds * 500);
  console.log(`No avatar: ${wakeUps(daemon.pid) - asleep} wake-ups in ${seconds / 2} s`);

  await daemon.call('avatar.spawn', { avatar: 'a', model });
  const subscriber = await daemon.subscribe('frame/a ');
  const offsets = [];
  for (let tick = 0; offsets.length < 20 * RATE; tick++) {
    ({ tick } = await subscriber.frame('a', tick));
    offsets.push(performance.now() - (tick * 1000) / RATE);
  }
  subscriber.close();
  const drift = Math.min(...offsets.slice(-RATE)) - Math.min(...offsets.slice(0, RATE));
  console.log(`Drift against the monotonic clock over 20 s: ${drift.toFixed(2)} ms`);

  const { result: cpu, text } = await ticksDuring(daemon, async () => {
    const before = cpuSeconds(daemon.pid);
    await pause(seconds * 1000);
    return cpuSeconds(daemon.pid) - before;
  });
  console.log(
    `One avatar, no renderer: ${((100 * cpu) / seconds).toFixed(2)}% of a core (target 0.5), ` +
      `${(residentKb(daemon.pid) / 1024).toFixed(1)} MB resident (target 15); ${text}`,
  );
}

async function commandToFrame(daemon, model) {
  await daemon.call('avatar.spawn', { avatar: 'a', model });
  const subscriber = await daemon.subscribe('frame/a ');
  const times = [];
  for (let x = 0; x < 300; x++) {
    await pause((x * 7) % 17);
    const sent = performance.now();
    await subscriber.frame('a', (await daemon.call('avatar.move', { avatar: 'a', x })).tick);
    times.push(performance.now() - sent);
  }
  console.log(`Command to published frame: ${spread(times)}`);
}

async function drives(daemon, model) {
  const [avatars, batch, seconds] = [200, 100, 5];
  const ids = (await daemon.call('model.describe', { model })).params.slice(0, 52);
  const spawn = (_, i) => ({ method: 'avatar.spawn', params: { avatar: `a${i}`, model } });
  await sendAll(daemon, Array.from({ length: avatars }, spawn));
  const drive = (i) => {
    const values = Object.fromEntries(ids.map(({ id }, k) => [id, +scatter(i + k).toFixed(3)]));
    return { method: 'param.drive', params: { avatar: `a${i}`, values } };
  };
  const flood = async (first) => {
    const client = await daemon.connect();
    const body = JSON.stringify(Array.from({ length: batch }, (_, i) => drive(first + i)));
    let calls = 0;
    for (const end = performance.now() + seconds * 1000; performance.now() < end; calls += batch)
      if ((await client.sendRaw(body)).includes('"error"')) throw new Error('a drive was refused');
    return calls;
  };
  const { result, text } = await ticksDuring(daemon, () => Promise.all([0, 100, 0, 100].map(flood)));
  const perSecond = result.reduce((a, b) => a + b) / seconds;
  console.log(`param.drive of ${ids.length} values: ${perSecond} a second (target 100000); ${text}`);
}

export async function run() {
  await withDaemon(quietLife, { http: '127.0.0.1:0' });
  await withDaemon(commandToFrame);
  await withDaemon(drives);
  for (const count of (process.env.AVATARS ?? '5000 30000').split(' '))
    await withDaemon((daemon, model) => crowd(daemon, model, Number(count), 20));
}
