// Lasting changes: small ones to a large avatar, and many at once.
import { STILL } from '../../e2e/support/animation.mjs';
import { largeMotion } from './support/motions.mjs';

const SECONDS = 3;

const set = (avatar, i) => ['param.set', { avatar, values: { ParamAngleY: i % 30 } }];

async function repeatSets(client) {
  return `${await client.repeatFor(SECONDS, (i) => client.call(...set('a0', i)))} calls in ${SECONDS} s`;
}

/** Spawns a0, with that many motions of 4 MB or as many as it may have. */
async function spawnLarge(client, motions) {
  const [avatar] = await client.spawn(1);
  const motion = largeMotion();
  for (let i = 0; i < motions && !client.refusal; i++)
    await client.unlessRefused(client.call('motion.define', { avatar, name: `m${i}`, motion }));
}

const smallChanges = (does, motions) => ({
  does,
  restart: true,
  prepare: (client) => spawnLarge(client, motions),
  act: repeatSets,
});

const besideLargest = (does, method, params) => ({
  does,
  lasting: true,
  prepare: (client) => spawnLarge(client, 30),
  async act(client) {
    await client.call(method, params(client));
  },
});

export const cases = {
  'set-beside-4-mb': smallChanges('Repeats param.set on an avatar with a 4 MB defined motion', 1),
  'set-beside-120-mb': smallChanges('The same with 30 such motions', 30),

  'export-large': besideLargest('Exports an avatar with the most motions', 'avatar.export', () => ({ avatar: 'a0' })),
  'remove-large': besideLargest('Removes it', 'avatar.remove', () => ({ avatar: 'a0' })),
  'reload-large': besideLargest('Reloads its model', 'model.reload', ({ model }) => ({ model })),

  'set-beside-channels': {
    does: 'The same with 100 channels of 10,000 keys, and 256 saved copies',
    restart: true,
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const keys = Array.from({ length: 10_000 }, (_, i) => ({ time: i / 1000, value: i % 7 }));
      for (let i = 0; i < 100; i++)
        await client.call('channel.define', { avatar, channel: `c${i}`, motion: 'Idle', keys });
      await client.batch(Array.from({ length: 256 }, (_, i) => ['store.save', { avatar, name: `c${i}` }]));
    },
    act: repeatSets,
  },

  'set-beside-kept': {
    does: 'The same with as many kept items as an import may bring',
    restart: true,
    async prepare(client) {
      const list = (length, item) => Array.from({ length }, (_, i) => item(`unknown${i}`));
      const toggles = list(256, (expression) => ({ expression }));
      const plays = list(256, (motion) => ({ motion, loop: true }));
      const kept = list(3584, (id) => ({ store: { values: { [id]: 1 } } }));
      const document = { format: 'anima-avatar', version: 1, model: client.model, toggles, plays, kept };
      await client.call('avatar.import', { avatar: 'a0', document });
    },
    act: repeatSets,
  },

  'save-crowd': {
    does: 'Changes and then removes 30,000 stored avatars at once',
    lasting: true,
    prepare: (client) => client.spawn(30_000, STILL),
    async act(client, names) {
      const remove = (avatar) => ['avatar.remove', { avatar }];
      for (const command of [set, remove]) {
        const batches = [0, 1, 2].map((i) => names.slice(i * 10_000, (i + 1) * 10_000).map(command));
        await Promise.all(batches.map((batch) => client.batch(batch)));
      }
    },
  },

  'outrun-store': {
    does: 'Changes 10,000 stored avatars again and again, and waits for no reply',
    lasting: true,
    prepare: (client) => client.spawn(10_000, STILL),
    async act(client, names) {
      const texts = [0, 1, 2, 3].map((part) => {
        const calls = names.slice(part * 2500, (part + 1) * 2500).map(set);
        return JSON.stringify(calls.map(([method, params]) => ({ method, params, token: client.token })));
      });
      await Promise.all(Array.from({ length: 400 }, (_, i) => client.sendRaw(texts[i % 4])));
    },
  },
};
