// Requests that take long to read or to answer.
import { randomUUID } from 'node:crypto';

import { STILL } from '../../e2e/support/animation.mjs';
import { resultOf } from '../../e2e/support/nng.mjs';
import { largeMotion } from './support/motions.mjs';

/** Sends 300 commands at once to avatars that were just removed. */
function missingAvatars(does, role, method) {
  return {
    does,
    async prepare(client) {
      const names = await client.spawn(Array.from({ length: 3300 }, () => randomUUID()), STILL);
      const removed = names.slice(-300);
      await client.batch(removed.map((avatar) => ['avatar.remove', { avatar }]));
      return { removed, token: (await client.call('token.create', { role })).token };
    },
    async act(client, { removed, token }) {
      const send = (avatar) =>
        client.call(method, { avatar }, { token }).catch((error) => {
          if (error.code !== 'unknown_avatar') throw error;
        });
      await Promise.all(removed.map(send));
    },
  };
}

export const cases = {
  'missing-avatars': missingAvatars(
    'Sends 300 commands to removed avatars, among 3,000 with UUID names',
    'control',
    'motion.stop',
  ),

  'missing-avatars-view': missingAvatars('The same with a view token', 'view', 'avatar.get'),

  'batch-of-gets': {
    does: 'Batches 10,000 avatar.get',
    prepare: (client) => client.spawn(1),
    async act(client) {
      await client.batch(Array(10_000).fill(['avatar.get', { avatar: 'a0' }]));
    },
  },

  'large-motion': {
    does: 'Defines a 4 MB motion',
    lasting: true,
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const params = { avatar, name: 'large', motion: largeMotion() };
      return JSON.stringify({ method: 'motion.define', params });
    },
    async act(client, request) {
      resultOf(JSON.parse(await client.sendRaw(request)));
    },
  },
};
