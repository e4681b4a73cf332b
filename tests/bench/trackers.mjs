// Trackers: from a packet to its frame, and the cost of many performers.
import { setTimeout as pause } from 'node:timers/promises';

import { ANY_PORT } from '../e2e/support/daemon.mjs';
import { PACKETS, SHAPES, udpSocket } from '../e2e/support/trackers.mjs';
import { cpuSeconds, percentile, withDaemon } from './support.mjs';

const RATE = 60;
const [PROBES, PERFORMERS, SECONDS] = [300, 200, 5];

async function withTracker(measure) {
  const socket = await udpSocket(null);
  return withDaemon((daemon) => measure(daemon, socket), { publish: ANY_PORT }).finally(() =>
    socket.socket.close(),
  );
}

async function addPerformer(daemon, avatar, protocol, settings) {
  await daemon.call('avatar.spawn', { avatar, model: 'demo' });
  const input = { avatar, name: avatar, protocol, listen: '127.0.0.1:0', ...settings };
  return (await daemon.call('input.add', input)).port;
}

async function packetToFrame(daemon, socket) {
  const port = await addPerformer(daemon, 'a', 'vts-phone', { smoothing: 0 });
  const subscriber = await daemon.subscribe('frame/a ');
  const times = [];
  for (let frame = 0; frame <= PROBES; frame++) {
    const yaw = (frame % 20) + 1;
    const packet = PACKETS['vts-phone']({ yaw, frame });
    await pause(frame % 17); // so that packets fall all over the tick
    subscriber.messages.length = 0;
    const sent = performance.now();
    socket.send(port, packet);
    await subscriber.until(({ params }) => Math.abs(params.ParamAngleX - yaw) < 0.001);
    if (frame > 0) times.push(performance.now() - sent); // the first fades in
  }
  return times;
}

/** Every shape moves in every frame. */
async function manyPerformers(daemon, socket, protocol) {
  const ports = [];
  for (let i = 0; i < PERFORMERS; i++) ports.push(await addPerformer(daemon, `a${i}`, protocol));
  const [started, cpuBefore] = [performance.now(), cpuSeconds(daemon.pid)];
  for (let frame = 0; frame < SECONDS * RATE; frame++) {
    const face = SHAPES.map((name, i) => [name, 0.3 + 0.3 * Math.sin(frame / 9 + i)]);
    const yaw = 20 * Math.sin(frame / 20);
    const packet = PACKETS[protocol]({ ...Object.fromEntries(face), yaw, frame });
    for (const port of ports) socket.send(port, packet);
    await pause(Math.max(0, started + ((frame + 1) * 1000) / RATE - performance.now()));
  }
  const seconds = (performance.now() - started) / 1000;
  const cores = (cpuSeconds(daemon.pid) - cpuBefore) / seconds;
  const { inputs } = await daemon.call('input.list');
  return { cores, rate: inputs.reduce((sum, { packets }) => sum + packets, 0) / PERFORMERS / seconds };
}

export async function run({ log = console.log } = {}) {
  const times = await withTracker(packetToFrame);
  log(
    `Packet to frame, with smoothing off: p50 ${percentile(times, 0.5).toFixed(1)} ms, ` +
      `p99 ${percentile(times, 0.99).toFixed(1)} ms (target ${(1000 / RATE + 2).toFixed(1)} ms)`,
  );
  for (const protocol of Object.keys(PACKETS)) {
    const { cores, rate } = await withTracker((...parts) => manyPerformers(...parts, protocol));
    log(
      `${PERFORMERS} ${protocol} performers, each heard at ${rate.toFixed(1)} Hz: ` +
        `${cores.toFixed(2)} of a core (target 0.25)`,
    );
  }
}
