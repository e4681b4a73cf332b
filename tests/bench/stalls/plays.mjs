// Plays, channels, seeks and misses that would cost a few avatars a whole tick.
import { setTimeout as pause } from 'node:timers/promises';

import { clip, slope, STILL } from '../../e2e/support/animation.mjs';

const LAYERS = 64;
const SECONDS = 2;

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const define = (avatar, motion) => ['motion.define', { avatar, name: 'm', motion }];
const loop = (avatar, more) => ['motion.play', { avatar, motion: 'm', loop: true, ...more }];

function marked(length, count) {
  const markers = times(count, (i) => [(length * i) / count, `m${i}`]);
  return clip(length, { ParamAngleX: slope(1, length) }, { markers });
}

/** Sends a batch whose calls may each be refused by a limit. */
const attempt = (client, calls) => client.unlessRefused(client.batch(calls));

async function addChannels(client, count, keyCount) {
  const keys = times(keyCount, (i) => ({ time: i / keyCount, value: i % 2 }));
  await client.batch([define('a0', marked(1, 0))]);
  for (let i = 0; i < count && !client.refusal; i++) {
    const params = { avatar: 'a0', motion: 'm', channel: `c${i}`, keys, threshold: 0.5 };
    await attempt(client, [['channel.define', params]]);
  }
}

export const cases = {
  'markers-redefined': {
    does: 'Loops a clip at speed 100, and then gives it 1,000 markers in 0.01 s',
    restart: true,
    async prepare(client) {
      await client.spawn(1);
      await client.batch([define('a0', marked(1, 0)), loop('a0', { speed: 100 })]);
    },
    async act(client) {
      await client.batch([define('a0', marked(0.01, 1000))]);
      await pause(SECONDS * 1000);
    },
  },

  'markers-crowd': {
    does: 'Has each of 3,000 avatars pass 900 markers and loops a tick',
    async prepare(client) {
      const names = await client.spawn(3000, STILL);
      await client.batch(names.map((avatar) => define(avatar, marked(0.02, 10))));
      return names;
    },
    async act(client, names) {
      for (let first = 0; first < names.length; first += 500)
        await client.batch(names.slice(first, first + 500).map((a) => loop(a, { speed: 100 })));
      await pause(SECONDS * 1000);
    },
  },

  edges: {
    does: 'Loops 256 watched channels of 200 keys at speed 100',
    prepare: (client) => client.spawn(1).then(() => addChannels(client, 256, 200)),
    async act(client) {
      await client.batch([loop('a0', { speed: 100 })]);
      await pause(SECONDS * 1000);
    },
  },

  seeks: {
    does: 'Batches 2,000 seeks to and fro across 10,000 edges',
    async prepare(client) {
      await client.spawn(1);
      await addChannels(client, 1, 10_000);
      await client.batch([loop('a0', { speed: 0 })]);
    },
    async act(client) {
      await attempt(client, times(2000, (i) => ['motion.seek', { avatar: 'a0', time: (i + 1) % 2 }]));
    },
  },

  'many-plays': {
    does: 'Starts 128 plays of a clip with 2,000 curves in each of 64 layers',
    async prepare(client) {
      await client.spawn(1);
      const motion = marked(1, 0);
      motion.Curves = Array(2000).fill(motion.Curves[0]);
      await client.batch([define('a0', motion)]);
    },
    async act(client) {
      for (let layer = 0; layer < LAYERS && !client.refusal; layer++)
        await attempt(client, times(128, () => loop('a0', { layer, fade_out: 1000 })));
      await pause(SECONDS * 1000);
    },
  },

  'many-small-plays': {
    does: 'The same with one curve, in one batch',
    async prepare(client) {
      await client.spawn(1);
      await client.batch([define('a0', marked(1, 0))]);
    },
    async act(client) {
      await attempt(client, times(128 * LAYERS, (i) => loop('a0', { layer: i % LAYERS, fade_out: 1000 })));
      await pause(SECONDS * 1000);
    },
  },

  'batch-of-misses': {
    does: 'Batches 10,000 param.set of a misspelt parameter',
    prepare: (client) => client.spawn(1),
    async act(client) {
      const request = { method: 'param.set', params: { avatar: 'a0', values: { ParamAngelX: 1 } } };
      await client.sendRaw(JSON.stringify(Array(10_000).fill(request)));
    },
  },
};
