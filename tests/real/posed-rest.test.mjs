// Other people's rigs, saved with their nodes in a frame of one of their own clips.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { NO_FADE } from '../e2e/support/animation.mjs';
import { distance } from '../e2e/support/limbs.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { command, simulate, tempFolder } from '../e2e/support/simulate.mjs';

const HUMANOIDS = path.resolve(ROOT, process.env.SHARED ?? '../shared', 'humanoids');

/** The files of a copy of a GLB whose nodes hold the middle keys of a clip. */
function reposed(file, clip) {
  const glb = fs.readFileSync(path.join(HUMANOIDS, file));
  const end = 20 + glb.readUInt32LE(12);
  const [json, bytes] = [JSON.parse(glb.subarray(20, end).toString()), glb.subarray(end + 8)];
  const { channels, samplers } = json.animations.find(({ name }) => name === clip);
  for (const { sampler, target } of channels) {
    const { type, bufferView, byteOffset = 0, count } = json.accessors[samplers[sampler].output];
    const length = type === 'VEC4' ? 4 : 3;
    const start = (json.bufferViews[bufferView].byteOffset ?? 0) + byteOffset + 4 * length * Math.floor(count / 2);
    json.nodes[target.node][target.path] = Array.from({ length }, (_, i) => bytes.readFloatLE(start + 4 * i));
  }
  json.buffers[0].uri = 'posed.bin';
  return { 'posed.gltf': json, 'posed.bin': bytes };
}

for (const [rig, walk, other, otherWalk, clips] of /** @type {const} */ ([
  ['mannequiny', 'walk', 'Mage', 'Walking_A', ['fight_kick', 'dash']],
  ['Mage', 'Walking_A', 'mannequiny', 'walk', ['Running_Strafe_Left', 'Lie_Pose', 'Sit_Floor_Pose']],
]))
  for (const clip of clips)
    test(`${rig} retargets as before when it rests in ${clip}`, () => {
      const play = (avatar, model, from, motion) => [
        command(0, 'avatar.spawn', { avatar, model }),
        command(0, 'motion.play', { avatar, from, motion, time: 0.3, ...NO_FADE }),
      ];
      const script = [rig, 'posed'].flatMap((model) => [...play(`to-${model}`, model, other, otherWalk), ...play(`from-${model}`, other, model, walk)]);
      const describe = [rig, other].map((model) => command(0, 'model.describe', { model }));
      const models = [HUMANOIDS, tempFolder(reposed(`${rig}.glb`, clip))];
      const { framesOf, replies } = simulate([...describe, ...script], { models, ticks: 1 });
      ['to', 'from'].forEach((way, i) => {
        const [wanted, shown] = [rig, 'posed'].map((model) => framesOf(`${way}-${model}`)[0].joints);
        for (const { name } of replies[i].result.joints.filter(({ bone }) => /hips|head|Foot|Hand$/.test(bone)))
          assert.ok(distance(shown[name].t, wanted[name].t) < 0.01, `${way}: ${name} is at ${shown[name].t}, not ${wanted[name].t}`);
      });
    });

test('Mage stands as before when it rests lying down', () => {
  const script = ['Mage', 'posed'].map((model) => command(0, 'avatar.spawn', { avatar: model, model, seed: 1 }));
  const { framesOf } = simulate(script, { models: [HUMANOIDS, tempFolder(reposed('Mage.glb', 'Lie_Pose'))], ticks: 1 });
  const [wanted, shown] = ['Mage', 'posed'].map((avatar) => framesOf(avatar)[0].joints);
  for (const name of ['head', 'foot.l', 'foot.r', 'wrist.l']) assert.ok(distance(shown[name].t, wanted[name].t) < 0.01, name);
});
