// The most that one message, or one tick's scheduled commands, can ask for.
import { STILL } from '../../e2e/support/animation.mjs';
import { largeMotion } from './support/motions.mjs';

const calls = (count, call) => Array.from({ length: count }, (_, i) => call(i));
const set = (avatar) => ['param.set', { avatar, values: { ParamAngleX: 3 } }];

/** Sends [method, params] pairs as one batch, and says how many were refused. */
async function sendBatch(client, pairs, beside = {}) {
  const requests = pairs.map(([method, params]) => ({ method, params, ...beside }));
  const replies = JSON.parse(await client.sendRaw(JSON.stringify(requests)));
  return `${replies.filter(({ error }) => error).length} of ${pairs.length} refused`;
}

/** A batch of `count` calls, among 100 avatars. */
function batchOf(does, count, call) {
  return {
    does,
    async prepare(client) {
      await client.spawn(100, STILL);
      return (await client.call('avatar.export', { avatar: 'a0' })).document;
    },
    act: (client, document) => sendBatch(client, calls(count, (i) => call(`a${i % 100}`, i, client, document))),
  };
}

export const cases = {
  'batch-of-sets': batchOf('Batches 10,000 param.set', 10_000, set),

  'batch-of-spawns': batchOf('Batches 10,000 avatar.spawn', 10_000, (_, i, { model }) => [
    'avatar.spawn',
    { avatar: `b${i}`, model, ...STILL },
  ]),

  'batch-of-imports': batchOf('Batches 5,000 avatar.import', 5000, (avatar, _, __, document) => [
    'avatar.import',
    { avatar, document },
  ]),

  'gets-between-sets': batchOf('Batches 5,000 param.set, each with an avatar.get', 10_000, (avatar, i) =>
    i % 2 ? ['avatar.get', { avatar }] : set(avatar),
  ),

  'batch-of-explains': batchOf('Batches 10,000 avatar.explain', 10_000, (avatar) => [
    'avatar.explain',
    { avatar, param: 'ParamAngleX' },
  ]),

  'due-together': {
    does: 'Schedules 100,000 commands for one tick',
    prepare: (client) => client.spawn(1),
    async act(client) {
      const at = (await client.call('server.ping')).tick + 180;
      for (let i = 0; i < 20; i++) await sendBatch(client, Array(5000).fill(set('a0')), { at });
      while ((await client.call('avatar.explain', { avatar: 'a0', param: 'ParamAngleX' })).tick <= at);
    },
  },

  'large-import': {
    does: 'Schedules the import of an avatar with a 4 MB motion, with a key',
    lasting: true,
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const { document } = await client.call('avatar.export', { avatar });
      return { ...document, motions: [{ name: 'large', motion: largeMotion() }] };
    },
    async act(client, document) {
      const at = (await client.call('server.ping')).tick + 30;
      await client.call('avatar.import', { document }, { at, key: 'once' });
    },
  },

  'long-list': {
    does: 'Lists 10,000 avatars with a token of 256 patterns',
    async prepare(client) {
      await client.spawn(10_000, STILL);
      const avatars = [...calls(255, (i) => `*room-${i}*`), 'a*'];
      return (await client.call('token.create', { role: 'view', avatars })).token;
    },
    async act(client, token) {
      await client.call('avatar.list', {}, { token });
    },
  },
};
