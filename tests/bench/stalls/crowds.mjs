// One act that touches very many avatars or events.
import { setTimeout as pause } from 'node:timers/promises';

import { clip, slope, STILL } from '../../e2e/support/animation.mjs';
import { until } from '../../e2e/support/daemon.mjs';
import { Subscriber } from '../../e2e/support/nng.mjs';

const CROWD = 30_000;

export const cases = {
  markers: {
    does: 'Loops a 0.01 s clip with 1,000 markers at speed 100',
    restart: true,
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const markers = Array.from({ length: 1000 }, (_, i) => [i / 100_000, `m${i}`]);
      const motion = clip(0.01, { ParamAngleX: slope(1, 0.01) }, { markers });
      await client.call('motion.define', { avatar, name: 'dense', motion });
    },
    async act(client) {
      const params = { avatar: 'a0', motion: 'dense', loop: true, speed: 100 };
      await client.unlessRefused(client.call('motion.play', params));
      await pause(2000);
    },
  },

  'idle-subscriber': {
    does: 'Connects to the publish socket beside 5,000 avatars, and never reads',
    prepare: (client) => client.spawn(5000),
    async act(client) {
      (await Subscriber.dial(client.addresses.publish, 'nothing')).socket.pause();
      await pause(3000);
    },
  },

  'grow-crowd': {
    does: 'Spawns 140,000 still avatars, 1,000 at a time',
    act: (client) => client.spawn(140_000, STILL).then(() => {}),
  },

  'reload-crowd': {
    does: 'Reloads the model of 30,000 avatars',
    prepare: (client) => client.spawn(CROWD, STILL),
    async act(client) {
      await client.call('model.reload', { model: client.model });
    },
  },

  'drop-crowd': {
    does: 'Disconnects, which removes its 30,000 avatars',
    async prepare(client) {
      const { avatars } = await client.call('server.status');
      await client.spawn(CROWD, { ...STILL, until_disconnect: true });
      return avatars;
    },
    async act(client, others) {
      await client.disconnect();
      await until(async () => (await client.call('server.status')).avatars === others);
    },
  },
};
