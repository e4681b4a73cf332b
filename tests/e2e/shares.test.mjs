// Tokens' shares of the limits, in a real daemon. tests/unit/shares.c has the rules themselves.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { configWith } from './support/cluster.mjs';
import { startGuarded } from './support/trust.mjs';

const LIMITS = '[limits]\navatars = 8\nscheduled = 8\nscheduled_bytes = 16000\n';

/** What each token uses, but for its connections, which end with the daemon. */
async function usesOf(daemon) {
  const { tokens } = await daemon.admin('token.list', { uses: true });
  return tokens.map(({ uses }) => ({ ...uses, connections: undefined }));
}

test('shares and what counts against them outlive a restart', async (t) => {
  const flags = { config: configWith(LIMITS) };
  const first = await startGuarded(t, flags);
  const minter = await first.mint({ role: 'admin', share: 25 });
  const { token } = await first.call('token.create', { role: 'admin' }, { token: minter });
  const spawn = (daemon, avatar, by) =>
    daemon.call('avatar.spawn', { avatar, model: 'demo' }, { token: by });
  await spawn(first, 'one', minter);
  const { tick } = await spawn(first, 'two', token);
  await first.call('avatar.move', { avatar: 'one', x: 1 }, { token, at: tick + 1e6, key: 'k' });
  await first.call('avatar.move', { avatar: 'two', x: 1 }, { token: first.adminToken });
  const before = await usesOf(first);
  const { avatars, scheduled, keys, tokens } = before[1];
  assert.deepEqual([avatars, scheduled, keys, tokens], [2, 1, 1, 2]);
  await first.stop();

  const second = await startGuarded(t, { ...flags, state: first.state });
  assert.deepEqual(await usesOf(second), before);
  await assert.rejects(spawn(second, 'three', token), /share of 2 avatars, which is 25% of/);
  await spawn(second, 'three', second.adminToken);
});

test('decoded audio that waits for its tick leaves room for the audio of others', async (t) => {
  const daemon = await startGuarded(t, { config: configWith(LIMITS.replace('d = 8', 'd = 99')) });
  const { tick } = await daemon.admin('avatar.spawn', { avatar: 'one', model: 'demo' });
  const audio = Buffer.alloc(32, 1).toString('base64');
  const speak = (token) =>
    daemon.call(
      'speech.play',
      { avatar: 'one', audio, sample_rate: 8000, more: true },
      { token, at: tick + 1e6 },
    );
  const greedy = await daemon.mint({ role: 'control' });
  await assert.rejects(async () => {
    for (;;) await speak(greedy);
  }, /share of 8000 bytes of decoded audio/);
  await speak(await daemon.mint({ role: 'control' }));
});
