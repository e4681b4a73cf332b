// A daemon whose avatar `a` is driven by the input `face`, and a tracker to send to it.
import assert from 'node:assert/strict';
import path from 'node:path';

import { STILL } from './animation.mjs';
import { startDaemon, until } from './daemon.mjs';
import { run } from './programs.mjs';
import { PACKETS, readOsc, udpSocket } from './trackers.mjs';

export const ANY_UDP_PORT = '127.0.0.1:0';

export const isNear = (values, expected, tolerance = 0.002) =>
  Object.entries(expected).every(([key, value]) => Math.abs(values[key] - value) < tolerance);

/** Makes a stopped daemon's device records those of version 1, and adds `records` by their kinds. */
export function asVersion1(state, records = {}) {
  const inserts = Object.entries(records).map(
    ([kind, { name, params }]) =>
      `INSERT INTO records (kind, name, json) VALUES ('${kind}', '${name}', '${JSON.stringify({ params })}');`,
  );
  const update = `UPDATE records SET json = json_set(json, '$.version', 1) WHERE kind LIKE 'input%' OR kind = 'output';`;
  assert.equal(run('sqlite3', [path.join(state, 'state.db')], { input: [...inserts, update].join('\n') }).stderr, '');
}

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
    /**
     * Sends this at 60 Hz from now on: a face, or a function of the frame's number, in fresh frames;
     * the same bytes; or nothing.
     */
    stream(what) {
      const packet = typeof what === 'function' ? what : (frame) => PACKETS[protocol]({ ...what, frame });
      const fresh = () => packet(frame++);
      make = what && (Buffer.isBuffer(what) ? () => what : fresh);
    },
    status: async () => (await daemon.call('input.list')).inputs[0],
  };
}

/** The datagrams of the next whole frame, which runs from OK to Apply. */
async function nextFrame({ packets }) {
  packets.length = 0;
  const starts = () => packets.flatMap((p, i) => (readOsc(p)[0][0] === '/VMC/Ext/OK' ? [i] : []));
  await until(() => starts().length >= 2);
  return packets.slice(...starts().slice(0, 2));
}

/** Adds an output for the avatar `a`, and gives a frame of it. */
export async function sendOn(t, daemon, settings) {
  const receiver = await udpSocket(t);
  const to = `127.0.0.1:${receiver.port}`;
  await daemon.call('output.add', { avatar: 'a', name: `o${receiver.port}`, to, ...settings });
  return { receiver, ...(await readFrame(receiver)) };
}

/** The next frame of VMC: its datagrams, its messages, and their values by name. */
export async function readFrame(receiver) {
  const datagrams = await nextFrame(receiver);
  const messages = datagrams.flatMap(readOsc);
  const named = messages.map(([, name, ...values]) => [name, values[1] === undefined ? values[0] : values]);
  return { datagrams, messages, named: Object.fromEntries(named) };
}
