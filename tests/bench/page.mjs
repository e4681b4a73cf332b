// A page's cost for each frame, and its memory over PAGE_SECONDS. MODEL may name a glTF or VRM.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { FIGURES } from '../browser/figures.mjs';
import { RENDERERS, SMALL } from '../browser/rendering.mjs';
import { tempFolder } from '../e2e/support/files.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { MODELS, percentile } from './support.mjs';

const SECONDS = Number(process.env.PAGE_SECONDS ?? 600);
const SAMPLES = 10;
const TARGET_MS = 0.2;

/** Runs in the page: records real messages, then gives each round's milliseconds for a frame. */
async function timeFrames(model) {
  const { connect, Decoder, Pose } = await import('/client/index.js');
  const { ModelFiles } = await import('/picture/files.js');
  const { open } = await import('/renderers/gltf.js');
  const { binding } = await open(model, await ModelFiles.of('a'));

  const recorded = [];
  const { decode } = Decoder.prototype;
  const client = connect();
  await new Promise((resolve) => {
    Decoder.prototype.decode = function (bytes) {
      if (recorded.push(bytes.slice(0)) === 100) resolve();
      return decode.call(this, bytes);
    };
    client.stream(['a']);
  });
  client.close();
  Decoder.prototype.decode = decode;

  return Array.from({ length: 30 }, () => {
    const [decoder, began] = [new Decoder(), performance.now()];
    let [pose, frames] = [undefined, 0];
    for (const message of recorded)
      for (const { layout, tick, values } of decoder.decode(message).frames ?? []) {
        pose ??= new Pose(layout.description);
        binding.apply(pose.assign(tick, values));
        frames++;
      }
    return (performance.now() - began) / frames;
  });
}

async function watchHeap(page) {
  const tools = await page.context().newCDPSession(page);
  const sizes = [];
  for (let i = 0; i < SAMPLES; i++) {
    await pause((SECONDS * 1000) / SAMPLES);
    await tools.send('HeapProfiler.collectGarbage');
    sizes.push(Math.round((await tools.send('Runtime.getHeapUsage')).usedSize / 1024));
  }
  console.log(`The view's heap in kB, after collection, over ${SECONDS} s: ${sizes.join(' ')}`);
}

export async function run() {
  execFileSync('make', ['-s', 'browser-tools'], { cwd: ROOT, stdio: 'inherit' });
  const { launch, startSite } = await import('../browser/support.mjs');
  const { name = 'doll', file } = MODELS.find((m) => /\.(gltf|glb|vrm)$/i.test(m.file ?? '')) ?? {};
  const models = file ? path.dirname(file) : tempFolder(FIGURES);
  const daemon = await startSite({ a: { model: name } }, { models, renderers: RENDERERS });
  let browser;
  try {
    const model = await daemon.call('model.describe', { model: name });
    const motion = model.motions[0]?.name;
    if (motion) await daemon.call('motion.play', { avatar: 'a', motion, loop: true });
    browser = await launch();
    const page = await browser.newPage(SMALL);
    await page.goto(`${daemon.origin}/view/nobody`);
    const rounds = await page.evaluate(timeFrames, model);
    console.log(
      `Decoding and applying a frame of ${name} (${model.joints.length} joints, ` +
        `${model.shapes.length} shapes): ${percentile(rounds, 0.5).toFixed(3)} ms; ` +
        `the target is ${TARGET_MS} ms`,
    );
    await page.goto(`${daemon.origin}/view/a`);
    await watchHeap(page);
  } finally {
    await browser?.close();
    await daemon.stop();
  }
}
