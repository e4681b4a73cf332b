// Small models in flat colours, so that a test can tell which part is where.
import fs from 'node:fs';
import path from 'node:path';

import { turn, vrm } from '../e2e/support/gltf.mjs';
import { ROOT } from '../e2e/support/programs.mjs';

const RED_PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP4z8DwHwAFAAH/VscvDQAAAABJRU5ErkJggg==',
  'base64',
);

const corners = ([left, right, low, high], z) =>
  [left, low, z, right, low, z, right, high, z, left, low, z, right, high, z, left, high, z];

function positions(file, numbers) {
  const index = file.accessor(numbers, 3);
  const axes = [0, 1, 2].map((axis) => numbers.filter((_, i) => i % 3 === axis));
  file.json.accessors[index].min = axes.map((axis) => Math.min(...axis));
  file.json.accessors[index].max = axes.map((axis) => Math.max(...axis));
  return index;
}

/** Gives the node a rectangle, and returns its primitive. */
function paint(file, node, colour, edges, z = 0) {
  const material = file.add('materials', {
    pbrMetallicRoughness: { baseColorFactor: [...colour, 1] },
    extensions: { KHR_materials_unlit: {} },
  });
  const primitive = { attributes: { POSITION: positions(file, corners(edges, z)) }, material };
  const owner = file.json.nodes[file.find(node)];
  owner.mesh ??= file.add('meshes', {});
  file.json.meshes[owner.mesh].primitives = [primitive];
  return primitive;
}

/**
 * A VRM with a blue body, a white head, a red mouth and a yellow left arm. `aa` opens the mouth,
 * `angry` turns the head green and halves `aa`, and the clip `Raise` lifts the arm in 100 s.
 */
export function doll(texture = 'mouth.png') {
  const file = vrm({
    preset: { aa: { binds: { open: 1 } }, angry: { overrideMouth: 'blend' } },
  }).use('KHR_materials_unlit');
  const settings = file.json.extensions.VRMC_vrm;
  settings.meta = { name: 'doll', authors: ['Anima'], licenseUrl: 'https://vrm.dev/licenses/1.0/' };

  paint(file, 'hips', [0, 0, 1], [-0.2, 0.2, -1, 0.6]);
  paint(file, 'leftUpperArm', [1, 1, 0], [0, 0.5, -0.05, 0.05]);
  const { material } = paint(file, 'head', [1, 1, 1], [-0.15, 0.15, 0, 0.3]);
  const green = { material, type: 'color', targetValue: [0, 1, 0, 1] };
  settings.expressions.preset.angry.materialColorBinds = [green];

  const mouth = paint(file, 'face', [1, 1, 1], [-0.06, 0.06, 1.7, 1.73], 0.01);
  mouth.targets = [{ POSITION: positions(file, corners([0, 0, -0.08, 0], 0)) }];
  mouth.attributes.TEXCOORD_0 = file.accessor(Array(12).fill(0.5), 2);
  const index = file.add('textures', { source: file.add('images', { uri: texture }) });
  file.json.materials[mouth.material].pbrMetallicRoughness.baseColorTexture = { index };

  file.node('hair', { parent: 'head' }).node('tip', { parent: 'hair', translation: [0.2, 0, 0] });
  const joints = ['hair', 'tip'].map((name) => ({
    node: file.find(name),
    stiffness: 0,
    gravityPower: 1,
    gravityDir: [0, -1, 0],
  }));
  file.use('VRMC_springBone', { specVersion: '1.0', springs: [{ joints }] });
  const values = [turn('z', 0), turn('z', 90)];
  return file.clip('Raise', [{ node: 'leftUpperArm', path: 'rotation', times: [0, 100], values }]);
}

/** A model that the daemon can animate, and whose meshes cannot be read. */
function torn() {
  const file = doll();
  file.json.meshes[1].primitives[0].attributes.POSITION = 999;
  return file;
}

export const FIGURES = {
  'doll.vrm': doll().glb(),
  'mouth.png': RED_PIXEL,
  'bare.vrm': doll('lost.png').glb(),
  'torn.vrm': torn().glb(),
  'flat/flat.model3.json': {
    Version: 3,
    FileReferences: { Moc: 'flat.moc3', Textures: ['skin #1.png'] },
  },
  'flat/flat.moc3': fs.readFileSync(path.join(ROOT, 'tests/fuzz/seeds/moc3/two-parameters.moc3')),
  'flat/skin #1.png': RED_PIXEL,
};
