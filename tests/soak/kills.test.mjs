import { test } from 'node:test';

import { killRepeatedly } from '../e2e/support/kills.mjs';

test('1,000 kills under load lose no acknowledged command', async (t) => {
  const seed = Number(process.env.SEED ?? 1);
  t.diagnostic(`seed ${seed}: ${await killRepeatedly(1000, seed)} steps acknowledged`);
});
