// What each release stored opens whole. The fixtures and the expected values are that release's
// own: see tests/release/capture.mjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { isDeepStrictEqual } from 'node:util';

import { KEYED, PLUGIN, snapshot } from '../release/fixtures.mjs';
import { folderOf, RELEASES } from '../release/releases.mjs';
import { SHORT_LEASE, startCluster } from './support/cluster.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { dial, named } from './support/plugins.mjs';
import { ANIMACTL, run } from './support/programs.mjs';
import { simulate } from './support/simulate.mjs';

/** `now` without the members that `then` lacks, since a release may add some. */
function withoutNew(now, then) {
  if (!now || !then || typeof now !== 'object') return now;
  if (Array.isArray(now)) return now.map((item, i) => withoutNew(item, then[i]));
  return Object.fromEntries(Object.keys(then).map((key) => [key, withoutNew(now[key], then[key])]));
}

const assertHolds = (now, then) => assert.deepEqual(withoutNew(now, then), then);

/** What a model lacked is still in `kept`, or has come into use. */
function assertAvatars(now, then) {
  const itemsOf = (parts) =>
    parts.flatMap(Object.entries).flatMap(([member, items]) => [items].flat().map((item) => ({ [member]: item })));
  assert.deepEqual(Object.keys(now).sort(), Object.keys(then).sort());
  for (const [name, { pose, document: { kept = [], ...document } }] of Object.entries(then)) {
    assertHolds(now[name], { pose, document });
    const items = itemsOf([now[name].document, ...(now[name].document.kept ?? [])]);
    const lost = itemsOf(kept).filter((old) => !items.some((item) => isDeepStrictEqual(withoutNew(item, old), old)));
    assert.deepEqual(lost, []);
  }
}

async function assertRestored(daemon, { token, avatars, inputs, outputs }) {
  const now = await snapshot(daemon);
  assertAvatars(now.avatars, avatars);
  assertHolds(now, { inputs, outputs });
  const seen = await daemon.call('avatar.list', {}, { token });
  assert.deepEqual(seen.avatars.map(({ name }) => name), ['cat']);
  await assert.rejects(daemon.call('blink.now', { avatar: 'dressed' }, { key: KEYED.key }), { code: 'key_reused' });
}

for (const commit of RELEASES) {
  const folder = `${folderOf(commit)}/stored`;
  const models = `${folder}/models`;
  const { renamed } = JSON.parse(fs.readFileSync(`${folderOf(commit)}/exceptions.json`));
  const expected = (name) =>
    JSON.parse(fs.readFileSync(`${folder}/${name}.json`, 'utf8').replace(/(?<=")node\/\d+(?=")/g, (old) => renamed[old] ?? old));

  describe(`what release ${commit} stored`, () => {
    it('its state folder opens with every avatar, key, token, device and plugin, twice over', async (t) => {
      const [state, then] = [tempFolder(), expected('state')];
      fs.cpSync(`${folder}/state`, state, { recursive: true });
      for (let start = 0; start < 2; start++) {
        const daemon = await startDaemon(t, { models, state, vts: ANY_HTTP_PORT });
        await assertRestored(daemon, then);
        const socket = await dial(t, daemon);
        const asking = socket.ask('Authentication', { ...named(PLUGIN), authenticationToken: then.pluginToken });
        assert.equal((await asking).authenticated, true);
        await daemon.stop();
      }
    });

    it('its export gives the same avatars', async (t) => {
      const daemon = await startDaemon(t, { models });
      const { status, stderr } = run(ANIMACTL, ['--url', daemon.control, 'import', `${folder}/export.jsonl`]);
      assert.equal(status, 0, stderr);
      assertAvatars((await snapshot(daemon)).avatars, expected('state').avatars);
    });

    it('its recording gives the frames and events of the live run', () => {
      const { frames, events } = expected('show');
      const ticks = Math.max(...[...frames, ...events].map(({ tick }) => tick)) + 1;
      const again = simulate(fs.readFileSync(`${folder}/show.jsonl`, 'utf8'), { ticks, models });
      const repeated = frames.map(({ avatar, tick }) => again.framesOf(avatar).find((frame) => frame.tick === tick));
      assertHolds(repeated, frames);
      assertHolds(again.events, events);
    });

    it("its cluster's records give every avatar, key and token", async (t) => {
      const then = expected('nats');
      const cluster = await startCluster(t, { nodes: {}, flags: { models } });
      await cluster.nats.stop();
      cluster.nats.wipe();
      fs.cpSync(`${folder}/nats`, cluster.nats.store, { recursive: true });
      await cluster.nats.start();
      const node = await cluster.start('a');
      await until(async () => (await node.call('cluster.status')).owned === Object.keys(then.avatars).length);
      await assertRestored(node, then);

      // A released node that starts now finds the newer version, and exits.
      await until(async () => JSON.parse(await cluster.nats.value('anima-cluster', 'timeline')).version === 2);
      // A handover writes each record again. The last node has only what NATS then holds.
      await cluster.start('b', { lease: SHORT_LEASE });
      await cluster.stop(node);
      for (const name of Object.keys(then.avatars))
        assert.equal((await cluster.nats.value('anima-avatars', `avatar.${name}`))[0], 2);
      await cluster.kill(cluster.node('b'));
      const last = await cluster.start('a');
      await until(async () => (await last.call('cluster.status')).owned === Object.keys(then.avatars).length);
      await assertRestored(last, then);
    });
  });
}
