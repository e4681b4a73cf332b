// Props on joints that are scaled at rest.
import { test } from 'node:test';

import { assertNear, NO_FADE, perform } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, writeFiles } from './support/files.mjs';
import { Gltf, turn } from './support/gltf.mjs';

/** The hand is at the origin. `Grow` holds on, and takes the hand's own scale from 1 to 3. */
function arm(scale, hand) {
  return new Gltf()
    .node('armature', { scale })
    .node('hand', { parent: 'armature', extras: { grip: 0 }, ...hand })
    .clip('Grow', [
      { node: 'hand', path: 'scale', times: [0, 1], values: [1, 3].map((n) => [n, n, n]) },
      { node: 'hand', path: 'extras/grip', times: [0, 1], values: [1, 1] },
    ])
    .glb();
}

const CUP = { prop: 'cup', joint: 'hand', t: [0.1, 0.2, 0.3] };
const GROW = { motion: 'Grow', ...NO_FADE, end: 'hold' };
const cupsOn = (file, ...steps) =>
  perform(tempFolder({ 'm.glb': file }), [[0, 'prop.add', CUP], ...steps], { ticks: 31 }).frames.map(
    ({ props }) => props.cup,
  );

test("a prop's offset is in metres, whatever its joint's scale at rest", () => {
  for (const scale of [[100, 100, 100], [0.01, 0.01, 0.01], [2, 3, 4], [-5, 5, 5]])
    assertNear(cupsOn(arm(scale))[0], { t: CUP.t, r: [0, 0, 0, 1], s: [1, 1, 1] });
  const [sheared] = cupsOn(arm([1, 4, 1], { rotation: turn('z', 30) }));
  assertNear([Math.hypot(...sheared.t), ...sheared.s], [Math.hypot(...CUP.t), 1, 1, 1]);
});

test('a clip that scales the joint scales the prop, also from nothing at rest', () => {
  for (const hand of [{}, { scale: [0, 0, 0] }]) {
    const cups = cupsOn(arm([100, 100, 100], hand), [0, 'motion.play', GROW]);
    assertNear(cups[30], { t: [0.2, 0.4, 0.6], s: [2, 2, 2] });
  }
});

test('a reload that changes the scale leaves held props as they were', async (t) => {
  const models = tempFolder({ 'm.glb': arm([100, 100, 100]) });
  const daemon = await startDaemon(t, { models });
  const call = (method, params) => daemon.call(method, { avatar: 'a', ...params });
  await call('avatar.spawn', { model: 'm' });
  await call('prop.add', CUP);
  await call('prop.add', { ...CUP, prop: 'box', channel: 'grip' });
  await call('motion.play', { ...GROW, speed: 0 });
  await until(async () => (await call('avatar.get')).attachments.every(({ held }) => held));
  writeFiles(models, { 'm.glb': arm([2, 2, 2]) });
  await daemon.call('model.reload', { model: 'm' });
  await until(async () => {
    const { joints, props } = (await call('avatar.get')).frame;
    for (const prop of [props.cup, props.box]) assertNear(prop, { t: CUP.t, s: [1, 1, 1] });
    return joints.hand.s[0] === 2;
  });
});
