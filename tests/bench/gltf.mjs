// Joints in a crowd, and the loading of a large VRM under a running daemon.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { startDaemon } from '../e2e/support/daemon.mjs';
import { tempFolder, writeFiles } from '../e2e/support/files.mjs';
import { vrm } from '../e2e/support/gltf.mjs';
import { BUILD, ROOT } from '../e2e/support/programs.mjs';
import { figuresFrom, MODELS, residentKb } from './support.mjs';

async function jointCrowd() {
  const avatars = 2000;
  const file =
    MODELS.find((model) => /\.(gltf|glb)$/i.test(model.file ?? ''))?.file ??
    path.join(ROOT, 'config/examples/arm/arm.gltf');
  const figures = await figuresFrom(path.join(BUILD, 'tests/bench/crowd'), file, avatars, 240);
  const tickMs = (figures.ns_per_avatar_tick * avatars) / 1e6;
  console.log(
    `${avatars} of ${path.basename(file)}, always cross-fading two clips: ` +
      `${figures.ns_per_avatar_tick} ns an avatar-tick, ${tickMs.toFixed(1)} ms of a 16.7 ms tick`,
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
  await jointCrowd();
  await largeVrm();
}
