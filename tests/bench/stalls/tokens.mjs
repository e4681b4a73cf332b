// Work that could grow with all the tokens, or with a token's patterns.
const TOKENS = 9990;
const CROWD = 100_000;

const patterns = (shape) => Array.from({ length: 256 }, (_, i) => shape.replace('#', i));

async function mint(client, count, params) {
  const made = [];
  while (made.length < count)
    made.push(...(await client.batch(Array(90).fill(['token.create', params]))));
  return made;
}

/** A viewer with 256 patterns, none of which matches, asks about a crowd. */
const viewerOfCrowd = (shape) => ({
  does: `Lists 100,000 avatars with a token for 256 patterns such as ${shape.replace('#', 7)}`,
  async prepare(client) {
    await client.spawn(CROWD, { idle: false, blink: false, breath: false, physics: false });
    return client.call('token.create', { role: 'view', avatars: patterns(shape) });
  },
  async act(client, { token }) {
    for (const method of ['server.status', 'avatar.list', 'model.list'])
      await client.call(method, {}, { token });
  },
});

export const cases = {
  'list-tokens': {
    does: 'Lists 10,000 tokens that have 256 patterns each',
    prepare: (client) => mint(client, TOKENS, { role: 'view', avatars: patterns('room#-*') }),
    async act(client) {
      await client.call('token.list');
    },
  },

  'revoke-tokens': {
    does: 'Revokes 10,000 tokens in one batch',
    prepare: (client) => mint(client, TOKENS, { role: 'view' }),
    async act(client, tokens) {
      await client.batch(tokens.reverse().map(({ id }) => ['token.revoke', { id }]));
    },
  },

  'prefix-patterns': viewerOfCrowd('room#-*'),
  'suffix-patterns': viewerOfCrowd('*-room#'),
};
