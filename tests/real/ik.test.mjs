// IK and props on other people's rigs.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, NO_FADE, perform } from '../e2e/support/animation.mjs';
import { assertBendsNaturally, assertReaches, distance } from '../e2e/support/limbs.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { command, simulate } from '../e2e/support/simulate.mjs';

const SHARED = path.resolve(ROOT, process.env.SHARED ?? '../shared');
const models = path.join(SHARED, 'humanoids');

for (const [model, facing, play] of [
  ['Godette_vrm_v4', -1],
  ['human_male', 1],
  ['Mage', 1, { motion: 'Running_A' }],
  ['mannequiny', 1, { motion: 'run' }],
  ['AnimationLibrary_Godot_Standard', 1, { motion: 'Walk_Loop' }],
])
  test(`the limbs of ${model} reach their targets, and bend the natural way`, (t) => {
    const { replies } = simulate([command(0, 'model.describe', { model })], { models, ticks: 1 });
    const jointOf = (bone) => replies[0].result.joints.find((joint) => joint.bone === bone).name;
    const steps = play ? [[0, 'motion.play', { ...play, ...NO_FADE, loop: true }]] : [];
    t.diagnostic(`worst miss: ${assertReaches(models, model, { jointOf, steps })} m`);
    assertBendsNaturally(models, model, { jointOf, facing });
  });

test("a prop on RobotExpressive's scaled palm is offset in metres", () => {
  const steps = [[0, 'prop.add', { prop: 'cup', joint: 'Palm2.R', t: [0, 0.1, 0] }]];
  const options = { spawn: { model: 'RobotExpressive' }, ticks: 1 };
  const [{ joints, props }] = perform(path.join(SHARED, 'gltf'), steps, options).frames;
  assert.ok(joints['Palm2.R'].s[0] > 30);
  assertNear([distance(props.cup.t, joints['Palm2.R'].t), ...props.cup.s], [0.1, 1, 1, 1]);
});
