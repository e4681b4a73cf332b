// Memory stays flat while tokens, avatars, streams and connections come and go, on one daemon and
// on a cluster at the same time. CHURN_SECONDS sets the length.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';

import { fewKeys, startGuardedNodes, untilDeserted, visit } from '../e2e/support/churn.mjs';
import { startGuarded } from '../e2e/support/trust.mjs';

const SECONDS = Number(process.env.CHURN_SECONDS ?? 1200);
const VISITORS = 8;
const MOST_GROWTH_BYTES = 2 << 20;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

/** Visits the daemons in turn. No round of visits starts within `roundMs` of the one before. */
async function assertFlat(t, daemons, roundMs = 0) {
  const end = performance.now() + SECONDS * 1000;
  const sizes = daemons.map(() => []);
  let visits = 0;
  while (performance.now() < end) {
    const round = Array.from({ length: VISITORS }, () => visit(daemons[visits % daemons.length], visits++));
    await Promise.all([...round, roundMs && pause(roundMs)]);
    for (const [i, daemon] of daemons.entries()) sizes[i].push((await daemon.admin('server.status')).resident_bytes);
  }
  for (const daemon of daemons) await untilDeserted(daemon);
  assert.equal((await daemons[0].admin('token.list')).tokens.length, daemons.length);

  const quarters = sizes.map((all) =>
    [0, 1, 2, 3].map((i) => median(all.slice((i * all.length) >> 2, ((i + 1) * all.length) >> 2))),
  );
  t.diagnostic(`${visits} visits; kB in each quarter: ${quarters.map((each) => each.map((n) => n >> 10)).join('; ')}`);
  for (const each of quarters) assert.ok(each[3] - each[1] <= MOST_GROWTH_BYTES);
}

describe(`memory is flat over ${SECONDS} s of churn`, { concurrency: 2 }, () => {
  test('on one daemon', async (t) => assertFlat(t, [await startGuarded(t, { config: fewKeys() })]));

  // A node keeps recent events and names, so its level follows the rate of visits, which is held steady.
  test('on each node of a cluster', async (t) => assertFlat(t, (await startGuardedNodes(t)).nodes, 100));
});
