// The JavaScript client against a real daemon.
import { connect } from '../../../clients/js/src/index.js';
import { startDaemon } from './daemon.mjs';

/** A daemon that serves HTTP, at its `url`. */
export async function startWebDaemon(t, flags = {}) {
  const daemon = await startDaemon(t, { http: '127.0.0.1:0', ...flags });
  daemon.url = `http://127.0.0.1:${/:(\d+)/.exec(daemon.addresses.http)[1]}`;
  return daemon;
}

/** A client that is closed when `t` ends. */
export function clientOf(t, url, options) {
  const anima = connect(url, options);
  t.after(() => anima.close());
  return anima;
}

/** A list that grows with all that `emitter` gives under a name. */
export function collect(emitter, name) {
  const heard = [];
  emitter.on(name, (value) => heard.push(value));
  return heard;
}

/** One binary message, pulled over HTTP. */
export async function pullBytes(daemon, params) {
  const reply = await fetch(`${daemon.url}/rpc`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ method: 'stream.next', params }),
  });
  return new Uint8Array(await reply.arrayBuffer());
}

/** Spawns `demo` and `arm`, which between them move every kind of value. It needs the arm model. */
export async function spawnBusyPair(daemon) {
  const calls = [
    ['avatar.spawn', { avatar: 'demo', model: 'demo' }],
    ['motion.play', { avatar: 'demo', motion: 'Wave', loop: true }],
    ['avatar.move', { avatar: 'demo', x: 900, y: -7, scale: 3, rotation: 170, duration: 60 }],
    ['avatar.spawn', { avatar: 'arm', model: 'arm' }],
    ['motion.play', { avatar: 'arm', motion: 'Carry', loop: true, speed: 4 }],
    ['channel.watch', { avatar: 'arm', channel: 'grip' }],
    ['prop.add', { avatar: 'arm', prop: 'box', joint: 'hand', channel: 'grip', t: [0, 0.1, 0.5] }],
    [
      'channel.define',
      {
        avatar: 'demo',
        motion: 'Wave',
        channel: 'glow',
        keys: [
          { time: 0, value: -2 },
          { time: 2, value: 5 },
        ],
      },
    ],
  ];
  for (const [method, params] of calls) await daemon.call(method, params);
}
