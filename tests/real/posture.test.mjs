// Additive plays and the relaxed pose, on other people's rigs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, NO_FADE, perform } from '../e2e/support/animation.mjs';
import { degreesBetween } from '../e2e/support/humanoids.mjs';
import { minus } from '../e2e/support/limbs.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { command, simulate } from '../e2e/support/simulate.mjs';

const shared = (file) => path.resolve(ROOT, process.env.SHARED ?? '../shared', file);
const table = (name) => JSON.parse(fs.readFileSync(shared(`humanoids/${name}.json`), 'utf8'));
const models = [shared('humanoids'), shared('gltf/RobotExpressive.glb')];
const ALIVE = { idle: true, breath: true };
const HELD = { speed: 0, end: 'hold', ...NO_FADE };

for (const entry of table('additive').cases)
  test(`${entry.model}: ${entry.weight} of ${entry.additive} added to ${entry.base}`, () => {
    const { base_index, base_time, additive_index, additive_time, weight } = entry;
    const steps = [
      [0, 'motion.play', { motion: `Animation/${base_index}`, time: base_time, ...HELD }],
      [0, 'motion.play', { motion: `Animation/${additive_index}`, time: additive_time, weight, additive: true, ...HELD }],
    ];
    const spawn = { model: path.parse(entry.model).name, ...ALIVE };
    assertNear(perform(models, steps, { spawn, ticks: 1 }).frames[0].joints, entry.joints);
  });

for (const file of Object.keys(table('retarget').files))
  test(`${file} stands with its arms down and its legs straight`, () => {
    const model = path.parse(file).name;
    const script = [command(0, 'avatar.spawn', { avatar: 'a', model }), command(0, 'model.describe', { model })];
    const { frames, replies } = simulate(script, { models, ticks: 1 });
    const at = (bone) => frames[0].joints[replies[1].result.joints.find((joint) => joint.bone === bone).name].t;
    const slant = (from, to) => degreesBetween(minus(at(to), at(from)), [0, -1, 0]);
    for (const side of ['left', 'right']) {
      assert.ok(slant(`${side}UpperArm`, `${side}Hand`) < 30);
      assert.ok(slant(`${side}UpperLeg`, `${side}Foot`) < 12);
    }
  });

test('with the defaults, a Mixamo clip puts the hand of a VRM where its maker did', () => {
  const steps = [[0, 'motion.play', { motion: 'Animation/0', from: 'raise', end: 'hold' }]];
  const { frames } = perform(shared('reports/mixamo-clip-on-vrm'), steps, { spawn: { model: 'figure', ...ALIVE }, ticks: 120 });
  assertNear(frames.at(-1).joints.J_leftHand.t, [0.15, 1.9, 0]);
});
