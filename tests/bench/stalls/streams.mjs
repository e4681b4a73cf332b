// One renderer that asks for very much.
import { setTimeout as pause } from 'node:timers/promises';

import { clip, slope, STILL } from '../../e2e/support/animation.mjs';

const SECONDS = 3;
const calls = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** Opens streams on one WebSocket, and keeps granting credit. It reads, but parses nothing. */
async function follow(client, count, params) {
  const socket = await client.websocket();
  const streams = await Promise.all(calls(count, () => socket.call('stream.open', params)));
  socket.socket.removeAllListeners('data').resume();
  await client.repeatFor(SECONDS, async () => {
    for (const { stream } of streams)
      socket.send({ id: 1, method: 'stream.next', params: { stream, chain: true, credit: 32 } });
    await pause(500);
  });
}

const large = (format) => ({
  does: `Streams 10,000 avatars at 60 Hz, as ${format}`,
  prepare: (client) => client.spawn(10_000),
  act: (client) => follow(client, 1, { avatars: ['a*'], format }),
});

export const cases = {
  'large-json-stream': large('json'),
  'large-binary-stream': large('binary'),

  'many-streams': {
    does: 'Follows 9,000 streams over one connection, while their avatar has 200 events a tick',
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const markers = calls(200, (i) => [i / 12_000, `m${i}`]);
      const motion = clip(1 / 60, { ParamAngleX: slope(1, 1 / 60) }, { markers });
      await client.call('motion.define', { avatar, name: 'dense', motion });
      await client.call('motion.play', { avatar, motion: 'dense', loop: true });
    },
    act: (client) => follow(client, 9000, { avatars: ['a0'], format: 'binary' }),
  },

  'many-patterns': {
    does: 'Opens streams of 64 patterns that match none of 30,000 avatars',
    prepare: (client) => client.spawn(30_000, STILL),
    async act(client) {
      const avatars = calls(64, (i) => `*${i}*x`);
      await client.repeatFor(SECONDS, () => client.call('stream.open', { avatars }));
    },
  },

  'spawn-beside-streams': {
    does: 'Spawns and removes 1,000 avatars in a batch, beside 9,000 streams of its own',
    prepare: (client) =>
      client.batch(calls(9000, (i) => ['stream.open', { avatars: [`room-${i}-*`, 'passing*'] }])),
    async act(client) {
      const spawn = ['avatar.spawn', { avatar: 'passing', model: client.model }];
      await client.batch(calls(1000, () => [spawn, ['avatar.remove', { avatar: 'passing' }]]).flat());
    },
  },
};
