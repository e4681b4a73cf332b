// Joints in a crowd, humanoids that borrow a clip, and the loading of a large VRM under a running daemon.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { startDaemon } from '../e2e/support/daemon.mjs';
import { tempFolder, writeFiles } from '../e2e/support/files.mjs';
import { vrm } from '../e2e/support/gltf.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { COMPARED_AVATARS, crowdFigures, describe, figuresFrom, inTurn, MODELS, peerFor, residentKb, times } from './support.mjs';

const [TICKS, ROUNDS] = [240, 5];
const ARM = { name: 'arm', file: path.join(ROOT, 'config/examples/arm/arm.gltf') };

const ours = (model, options) => () => crowdFigures(model, COMPARED_AVATARS, TICKS, options);

/** The chosen models that have joints and clips. */
async function animatedModels() {
  const models = [];
  for (const model of MODELS.filter(({ file }) => file)) {
    const { joints = [], motions } = await describe(model.file);
    const humanoid = joints.some(({ bone }) => bone === 'hips');
    if (joints.length > 0 && motions.length > 0) models.push({ ...model, humanoid });
  }
  return models.length > 0 ? models : [ARM];
}

/** A peer only samples and blends, while the plain crowd of a humanoid also looks and breathes. */
async function crossFading(model) {
  const peer = await peerFor(model);
  const peers = peer ? [() => figuresFrom(peer, model.file, COMPARED_AVATARS, TICKS)] : [];
  const [fading, plain, other] = await inTurn([ours(model, { kind: 'fading' }), ours(model), ...peers], ROUNDS);
  const tickMs = (fading.ns * COMPARED_AVATARS) / 1e6;
  console.log(
    `${COMPARED_AVATARS} of ${model.name}, always cross-fading two clips: ${fading.ns} ns an avatar-tick, ` +
      `${tickMs.toFixed(1)} ms of a 16.7 ms tick; with every other stage on, ${plain.ns} ns`,
  );
  if (!other) return;
  console.log(
    `  the peer: ${other.ns} ns; Anima is ${times(other.ns, fading.ns)} as fast (target 2), ` +
      `and with every other stage on, ${times(other.ns, plain.ns)}`,
  );
}

async function retargeted(model, lender) {
  const contestants = [ours(model, { kind: 'looping' }), ours(model, { kind: 'alive', lender })];
  const [own, borrowed] = await inTurn(contestants, ROUNDS);
  console.log(
    `${COMPARED_AVATARS} of ${model.name}, looping its own walk: ${own.ns} ns an avatar-tick\n` +
      `  with ${lender.name}'s walk, look, breath and idle: ${borrowed.ns} ns, ` +
      `${times(borrowed.ns, own.ns)} as long (target 1.5)`,
  );
}

async function largeVrm() {
  const folder = tempFolder();
  const daemon = await startDaemon(null, { models: folder });
  try {
    const model = vrm({ preset: { blink: {}, aa: {}, happy: {} } });
    model.image(100 << 20);
    writeFiles(folder, { 'large.vrm': model.glb() });
    await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
    await pause(500);
    const [before, peak] = [await daemon.call('server.status'), residentKb(daemon.pid, 'VmHWM')];
    const began = performance.now();
    await daemon.call('model.reload');
    const took = performance.now() - began;
    await daemon.call('avatar.spawn', { avatar: 'b', model: 'large' });
    await pause(100);
    const { ticks } = await daemon.call('server.status');
    console.log(
      `A 100 MB VRM loads in ${took.toFixed(1)} ms; the peak of memory grows ` +
        `${residentKb(daemon.pid, 'VmHWM') - peak} kB; ${ticks.missed - before.ticks.missed} ticks missed`,
    );
  } finally {
    await daemon.stop();
  }
}

export async function run() {
  const models = await animatedModels();
  for (const model of models) await crossFading(model);
  const humanoids = models.filter(({ humanoid }) => humanoid);
  if (humanoids.length < 2) console.log('To time retargeting, put two humanoids with clips in MODEL');
  else for (const [i, model] of humanoids.entries()) await retargeted(model, humanoids.at(i - 1));
  await largeVrm();
}
