// The edges that a seek reports, against cases from an independent player.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, clip, live2d, perform } from '../e2e/support/animation.mjs';
import { ROOT } from '../e2e/support/programs.mjs';

const FILE = path.resolve(ROOT, process.env.SHARED ?? '../shared', 'edges/cases.json');
const cases = JSON.parse(fs.readFileSync(FILE, 'utf8'));
const models = live2d();
assert.ok(cases.length > 0);

for (const { name, keys, threshold, from, to, edges } of cases) {
  test(name, () => {
    const expected = edges.map(({ time, rising }) => ({
      event: rising ? 'channel.rise' : 'channel.fall',
      clip_time: time,
    }));
    // Watched before the play or once it is in place, with a tick between the seeks or none.
    for (const [watchesFirst, tick] of [
      [true, 1],
      [false, 1],
      [false, 0],
    ]) {
      const watch = [0, 'channel.watch', { channel: 'c', threshold }];
      const place = [
        [0, 'motion.play', { motion: 'x', loop: true, speed: 0 }],
        [0, 'motion.seek', { time: from }],
      ];
      const steps = [
        [0, 'motion.define', { name: 'x', motion: clip(1, {}) }],
        [0, 'channel.define', { motion: 'x', channel: 'c', keys }],
        ...(watchesFirst ? [watch, ...place] : [...place, watch]),
        [tick, 'motion.seek', { time: to }],
      ];
      const reported = perform(models, steps, { ticks: 3 }).edges;
      assertNear(
        reported.filter((edge) => edge.tick >= tick),
        expected,
        1e-6,
      );
    }
  });
}
