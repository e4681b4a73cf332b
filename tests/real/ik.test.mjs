// IK and props on other people's rigs.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, NO_FADE, perform } from '../e2e/support/animation.mjs';
import { assertBendsNaturally, assertMixesSmoothly, assertReaches, distance } from '../e2e/support/limbs.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { command, simulate } from '../e2e/support/simulate.mjs';

const SHARED = path.resolve(ROOT, process.env.SHARED ?? '../shared');
const models = path.join(SHARED, 'humanoids');

/** Gives a function from a bone to the name of its joint. */
function jointsOf(model) {
  const { replies } = simulate([command(0, 'model.describe', { model })], { models, ticks: 1 });
  return (bone) => replies[0].result.joints.find((joint) => joint.bone === bone).name;
}

for (const [model, facing, play] of [
  ['Godette_vrm_v4', -1],
  ['human_male', 1],
  ['Mage', 1, { motion: 'Running_A' }],
  ['mannequiny', 1, { motion: 'run' }],
  ['AnimationLibrary_Godot_Standard', 1, { motion: 'Walk_Loop' }],
])
  test(`the limbs of ${model} reach their targets, and bend the natural way`, (t) => {
    const jointOf = jointsOf(model);
    const steps = play ? [[0, 'motion.play', { ...play, ...NO_FADE, loop: true }]] : [];
    t.diagnostic(`worst miss: ${assertReaches(models, model, { jointOf, steps })} m`);
    assertBendsNaturally(models, model, { jointOf, facing });
  });

for (const [model, facing, motion, from] of [
  ['Godette_vrm_v4', -1, 'walk', 'mannequiny'],
  ['human_male', 1, 'walk', 'mannequiny'],
  ['mannequiny', 1, 'walk'],
  ['AnimationLibrary_Godot_Standard', 1, 'Walk_Loop'],
])
  test(`the limbs of ${model} never snap at a partial weight while it walks`, (t) => {
    const steps = [[0, 'motion.play', { motion, from, ...NO_FADE, loop: true }]];
    const worst = assertMixesSmoothly(models, model, { jointOf: jointsOf(model), facing, steps });
    t.diagnostic(`widest extra turn in a frame: ${worst}°`);
  });

test("a prop on RobotExpressive's scaled palm is offset in metres", () => {
  const steps = [[0, 'prop.add', { prop: 'cup', joint: 'Palm2.R', t: [0, 0.1, 0] }]];
  const options = { spawn: { model: 'RobotExpressive' }, ticks: 1 };
  const [{ joints, props }] = perform(path.join(SHARED, 'gltf'), steps, options).frames;
  assert.ok(joints['Palm2.R'].s[0] > 30);
  assertNear([distance(props.cup.t, joints['Palm2.R'].t), ...props.cup.s], [0.1, 1, 1, 1]);
});
