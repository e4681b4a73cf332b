// Streams: bytes a second, command to frame, and stalled renderers.
import { setTimeout as pause } from 'node:timers/promises';

import { STILL } from '../e2e/support/animation.mjs';
import { commandToFrame, spawnCrowd, TICK_RATE } from './load.mjs';
import { residentKb, spread, withDaemon } from './support.mjs';

const NNG_FRAMING_BYTES = 12;

/** What VMC takes for one frame: an OSC bundle with a message for each value, then an Apply. */
function vmcBytes({ params, parts, joints = {} }) {
  const padded = (text) => (Buffer.byteLength(text) + 4) & ~3;
  const message = (address, name, floats) =>
    4 + padded(address) + padded(`,s${'f'.repeat(floats)}`) + padded(name) + 4 * floats;
  const sizes = [
    ...Object.keys({ ...params, ...parts }).map((id) => message('/VMC/Ext/Blend/Val', id, 1)),
    ...Object.keys(joints).map((name) => message('/VMC/Ext/Bone/Pos', name, 7)),
  ];
  const bundleAndApply = 16 + 4 + padded('/VMC/Ext/Blend/Apply') + padded(',');
  return sizes.reduce((sum, size) => sum + size, bundleAndApply);
}

function countNumbers(value) {
  if (typeof value !== 'object') return 1;
  return Object.values(value).reduce((sum, item) => sum + countNumbers(item), 0);
}

/** Bytes a second of a binary stream, after its first message. */
async function streamedBytes(daemon, avatar, rate, seconds) {
  const client = await daemon.connect();
  const { stream } = await client.call('stream.open', { avatars: [avatar], rate, format: 'binary' });
  const pull = (after) =>
    client.sendRaw(JSON.stringify({ method: 'stream.next', params: { stream, after } }));
  await pull(0);
  const end = pause(seconds * 1000);
  let bytes = 0;
  for (let after = 1, message; (message = await Promise.race([pull(after), end])); after++)
    bytes += message.length + NNG_FRAMING_BYTES;
  return bytes / seconds;
}

async function bandwidth(daemon, model) {
  const [rate, seconds] = [20, 12];
  await daemon.call('avatar.spawn', { avatar: 'busy', model });
  // A skeleton has no idle of its own, so it walks if it can.
  const { motions } = await daemon.call('model.describe', { model });
  const walk = motions.find(({ name }) => /^walk(ing)?$/i.test(name))?.name;
  if (walk) await daemon.call('motion.play', { avatar: 'busy', motion: walk, loop: true });
  await daemon.call('avatar.spawn', { avatar: 'still', model, ...STILL });
  await pause(1000); // fades in
  const [busy, still] = await Promise.all(
    ['busy', 'still'].map((avatar) => streamedBytes(daemon, avatar, rate, seconds)),
  );
  const { stream } = await daemon.call('stream.open', { avatars: ['busy'] });
  const [frame] = (await daemon.call('stream.next', { stream })).frames;
  const { params, parts, opacity, joints = {} } = frame;
  const floats = 4 * countNumbers({ params, parts, opacity, joints }) * rate;
  return { busy, still, floats, vmc: vmcBytes(frame) * rate };
}

/** A renderer that sends its pulls and stops reading. `wake` counts its stale messages. */
async function stalledRenderer(daemon, pullsInFlight) {
  const client = await daemon.connect();
  const { stream } = await client.call('stream.open', { avatars: ['a*'] });
  const pull = (after) => client.call('stream.next', { stream, after, chain: true });
  client.socket.pause();
  const pulls = Array.from({ length: pullsInFlight }, () => pull(0));
  return async function wake(tick) {
    client.socket.resume();
    let stale = 0;
    for (let message; (message = await pulls.shift()).tick < tick; stale++)
      pulls.push(pull(message.seq));
    await Promise.all(pulls);
    return stale;
  };
}

async function stalls(daemon, model) {
  const pullsInFlight = 4;
  await spawnCrowd(daemon, model, 4);
  const latencies = async (avatar) =>
    commandToFrame({ controller: daemon, renderer: await daemon.connect(), avatar, model });
  const alone = await latencies('first');
  const wakers = [];
  for (let i = 0; i < 100; i++) wakers.push(await stalledRenderer(daemon, pullsInFlight));
  await pause(1000); // their pulls are answered
  const before = residentKb(daemon.pid);
  const crowded = await latencies('second');
  const growth = residentKb(daemon.pid) - before;
  const { tick } = await daemon.call('server.status'); // the next to be computed
  const stale = await Promise.all(wakers.map((wake) => wake(tick - 1)));
  return { alone, crowded, growth, stale: Math.max(...stale), pullsInFlight };
}

export async function run() {
  const bytes = await withDaemon(bandwidth);
  console.log(
    `Bytes a second to a renderer at 20 Hz, with NNG's headers: busy ${bytes.busy.toFixed(0)} ` +
      `(target 1200), still ${bytes.still.toFixed(0)}; ` +
      `whole floats ${bytes.floats}, VMC ${bytes.vmc}`,
  );

  const { alone, crowded, growth, stale, pullsInFlight } = await withDaemon(stalls);
  console.log(`Command to frame: ${spread(alone)} (target ${(1000 / TICK_RATE + 2).toFixed(1)} ms)`);
  console.log(
    `Beside 100 stalled renderers: ${spread(crowded)}; memory grew ${growth} kB; ` +
      `at most ${stale} stale messages on waking, with ${pullsInFlight} pulls in flight`,
  );
}
