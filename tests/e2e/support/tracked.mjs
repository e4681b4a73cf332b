// A daemon whose avatar `a` is driven by the input `face`, and a tracker to send to it.
import { startDaemon, until } from './daemon.mjs';
import { PACKETS, udpSocket } from './trackers.mjs';

export const STILL = { idle: false, blink: false, breath: false, physics: false };
export const ANY_UDP_PORT = '127.0.0.1:0';

export const isNear = (values, expected, tolerance = 0.002) =>
  Object.entries(expected).every(([key, value]) => Math.abs(values[key] - value) < tolerance);

/** Options: `flags` for the daemon, `spawn` for the avatar, and the rest for the input. */
export async function startTracked(t, protocol, { flags, spawn, ...input } = {}) {
  const daemon = await startDaemon(t, flags);
  const subscriber = await daemon.subscribe();
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL, ...spawn });
  const settings = { avatar: 'a', name: 'face', protocol, listen: ANY_UDP_PORT, smoothing: 0 };
  const { port } = await daemon.call('input.add', { ...settings, ...input });
  let [frame, make] = [1000, null];
  const timer = setInterval(() => make && send(make()), 1000 / 60).unref();
  t.after(() => clearInterval(timer));
  const socket = await udpSocket(t);
  const send = (packet) => socket.send(port, packet);
  const state = () => daemon.call('avatar.get', { avatar: 'a' });

  async function shows(expected) {
    let params;
    await until(async () => isNear(({ params } = await state()).params, expected)).catch(() => {
      throw new Error(`expected ${JSON.stringify(expected)} in ${JSON.stringify(params)}`);
    });
  }
  return {
    daemon,
    subscriber,
    port,
    send,
    state,
    /** Waits until the avatar has these values. */
    shows,
    /** Sends this at 60 Hz from now on: a face, in fresh frames; the same bytes; or nothing. */
    stream(what) {
      const fresh = () => PACKETS[protocol]({ ...what, frame: frame++ });
      make = what && (Buffer.isBuffer(what) ? () => what : fresh);
    },
    status: async () => (await daemon.call('input.list')).inputs[0],
  };
}
