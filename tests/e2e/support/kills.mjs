// Kills a busy daemon at random moments, and checks that nothing acknowledged is lost.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';

import { startDaemon } from './daemon.mjs';
import { tempFolder } from './files.mjs';

const CLIENTS = 6;
const LONGEST_LIFE_MS = 60;

function seeded(seed) {
  let state = seed >>> 0;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** A motion that lasts N + 1 seconds, and is large enough for its avatar to be stored in parts. */
const motionFor = (number) => ({ Meta: { Duration: number + 1, Note: 'x'.repeat(10_000) }, Curves: [] });

/**
 * Step N moves an avatar to N and flips a toggle, so one that is lost or doubled shows. For a large
 * avatar it also replaces a motion, so one that is stored only in part shows too.
 */
function step({ avatar, large }, number) {
  const key = `${avatar}-${number}`;
  const define = { method: 'motion.define', params: { avatar, name: 'm', motion: motionFor(number) } };
  return [
    { method: 'avatar.move', params: { avatar, x: number } },
    { method: 'expression.toggle', params: { avatar, expression: 'blush' }, key },
    ...(large ? [define] : []),
  ];
}

async function advance(client, writer) {
  for (const reply of await client.send(step(writer, writer.acknowledged + 1)))
    assert.equal(reply.error, undefined);
  writer.acknowledged++;
}

async function checkWriter(daemon, { avatar, large, acknowledged }) {
  const { document } = await daemon.call('avatar.export', { avatar });
  const done = document.place?.x ?? 0;
  assert.ok(done === acknowledged || done === acknowledged + 1, `${done} of ${acknowledged}`);
  assert.equal(document.toggles?.length ?? 0, done % 2, `${avatar} after ${done} steps`);
  if (large && done > 0) assert.deepEqual(document.motions[0].motion, motionFor(done));
}

/** The step that was in flight is sent again after each restart. Gives the steps acknowledged. */
export async function killRepeatedly(kills, seed) {
  const random = seeded(seed);
  const state = tempFolder();
  const writers = Array.from({ length: CLIENTS }, (_, i) => ({ avatar: `a${i}`, large: i % 2 === 1, acknowledged: 0 }));
  for (let round = 0; round <= kills; round++) {
    const daemon = await startDaemon(null, { state, publish: 'off' }, { home: state });
    let load = [];
    try {
      for (const writer of writers) {
        if (round === 0) await daemon.call('avatar.spawn', { avatar: writer.avatar, model: 'demo' });
        await checkWriter(daemon, writer);
      }
      if (round === kills) break;
      const clients = await Promise.all(writers.map(() => daemon.connect()));
      await Promise.all(writers.map((writer, i) => advance(clients[i], writer)));
      load = writers.map(async (writer, i) => {
        try {
          for (;;) await advance(clients[i], writer);
        } catch (error) {
          return error;
        }
      });
      await pause(random() * LONGEST_LIFE_MS);
    } finally {
      await daemon.stop('SIGKILL');
    }
    for (const error of await Promise.all(load)) assert.match(error.message, /connection closed/);
  }
  return writers.reduce((sum, writer) => sum + writer.acknowledged, 0);
}
