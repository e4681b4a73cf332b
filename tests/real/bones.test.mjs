// The bones of other people's rigs, against the maps that come with them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { tempFolder } from '../e2e/support/files.mjs';
import { animad, ROOT } from '../e2e/support/programs.mjs';

const SHARED = path.resolve(ROOT, process.env.SHARED ?? '../shared');

function described(file) {
  const { status, stdout, stderr } = animad(['check', '--json', path.resolve(SHARED, file)]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

const bonesOf = ({ joints }) => Object.fromEntries(joints.filter((j) => j.bone).map((j) => [j.bone, j]));

const { files } = JSON.parse(fs.readFileSync(path.join(SHARED, 'humanoids/retarget.json'), 'utf8'));
for (const name of Object.keys(files).filter((file) => /\.(glb|gltf)$/.test(file)))
  test(`${name} has the limbs that retarget.json gives it`, () => {
    const folder = ['humanoids', 'gltf'].find((one) => fs.existsSync(path.join(SHARED, one, name)));
    const bones = bonesOf(described(path.join(folder, name)));
    for (const [bone, joint] of Object.entries(files[name].bones)) assert.equal(bones[bone]?.name, joint, bone);
  });

test("without its VRM data, Godette's body gets the bones that her maker chose", () => {
  const file = 'humanoids/Godette_vrm_v4.vrm';
  const bytes = fs.readFileSync(path.join(SHARED, file));
  const { asset, nodes } = JSON.parse(bytes.subarray(20, 20 + bytes.readUInt32LE(12)).toString());
  const plain = { asset, nodes: nodes.map((node) => ({ ...node, mesh: undefined, skin: undefined })) };
  const guessed = bonesOf(described(tempFolder({ 'plain.gltf': plain })));
  for (const [bone, { node }] of Object.entries(bonesOf(described(file))))
    if (!/Index|Middle|Ring|Little/.test(bone)) assert.equal(guessed[bone]?.node, node, bone);
});

test('a fox is no humanoid, nor is a robot with no hands and loose feet', () => {
  const [fox, robot] = ['gltf/Fox.glb', 'gltf/RobotExpressive.glb'].map(described);
  for (const model of [fox, robot]) assert.deepEqual([bonesOf(model), model.warnings], [{}, []]);
  assert.deepEqual(robot.humanoid.missing_required, ['leftFoot', 'leftHand', 'rightFoot', 'rightHand']);
});
