// Recognising a humanoid's bones, and correcting them in a side file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { startDaemon } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { Gltf, turn, vrm, vrma } from './support/gltf.mjs';
import { bothSides, Humanoid } from './support/humanoids.mjs';
import { animad, jsonLines } from './support/programs.mjs';
import { FAMILIES, MIXAMO, skeleton, STANDING } from './support/skeletons.mjs';

const ON_ALL_FOURS = {
  ...STANDING, spine: [0, 1, 0.2], chest: [0, 1, 0.4], upperChest: [0, 1, 0.6], neck: [0, 1.1, 0.8],
  head: [0, 1.4, 0.9], Shoulder: [0.05, 1, 0.7], UpperArm: [0.1, 0.9, 0.7], LowerArm: [0.1, 0.5, 0.7], Hand: [0.1, 0.1, 0.7],
};

const bonesOf = ({ joints }) => Object.fromEntries(joints.filter((j) => j.bone).map((j) => [j.bone, j.node]));

function check(files, ...flags) {
  const { status, stdout, stderr } = animad(['check', ...flags, tempFolder(files)]);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** The description of a model, with this as its side file's `humanoid` if it is given. */
function described(file, humanoid, name = 'hero.glb') {
  const side = humanoid === undefined ? {} : { 'hero.anima.json': { version: 1, humanoid } };
  return JSON.parse(check({ [name]: file.glb(), ...side }, '--json'));
}

function assertRecognised({ file, bones }, message) {
  const model = described(file);
  assert.deepEqual(bonesOf(model), bones, message);
  assert.deepEqual(model.warnings, []);
}

for (const [family, text] of Object.entries(FAMILIES))
  test(`the bones of ${family} are recognised, whatever an exporter adds to their names`, () => {
    assertRecognised(skeleton(text));
    assertRecognised(skeleton(text, { rename: (name, node) => `${name}_0${node}` }), 'numbered');
    assertRecognised(skeleton(text, { rename: (name) => `Armature|${name}_Armature` }), 'with its armature');
    assertRecognised(skeleton(text, { rename: (name) => name.toLowerCase() }), 'in small letters');
    assertRecognised(skeleton(text, { rename: (name) => name.toUpperCase() }), 'in capitals');
  });

test("Mixamo's bones may have any prefix", () => {
  for (const prefix of ['mixamorig:', 'mixamorig12:', 'mixamorig_', 'mixamorig', 'a|b:', 'Target_', 'R2_', 'Left Hand Luke ', '人'.repeat(99)])
    assertRecognised(skeleton(MIXAMO, { rename: (name) => prefix + name }), prefix);
  assertRecognised(skeleton(MIXAMO, { rename: (name) => `${name}.001` }));
});

test('a prefix may run into the first word of each name', () => {
  for (const family of ['Mixamo', 'Unreal 5', "Rigify's metarig", 'Godot', 'KayKit', 'Daz', 'Auto-Rig Pro', 'SMPL'])
    for (const rename of [(name) => `hero${name.toLowerCase()}`, (name) => `GIRL${name.toUpperCase()}`]) {
      const rig = skeleton(FAMILIES[family], { rename });
      rig.file.node('Sword', { parent: rig.file.json.nodes[rig.bones.leftHand].name });
      assertRecognised(rig, rename(family));
    }
});

test("Rigify's ORG bones serve if there is no other skeleton", () => {
  const metarig = FAMILIES["Rigify's metarig"];
  const rename = (name) => `ORG-${name}`;
  assertRecognised(skeleton(metarig, { rename }));
  const withControls = FAMILIES['Rigify with its controls'].replaceAll('ORG-', 'MCH-').replaceAll('DEF-', 'ORG-');
  assertRecognised(skeleton(withControls), 'with controls');
  assertRecognised(skeleton(MIXAMO, { file: skeleton(metarig, { rename }).file }), 'beside another');
});

test('a joint with an unknown name is known by its neighbours', () => {
  for (const odd of ['Hips', 'Spine', 'Spine1', 'Neck', 'LeftArm', 'LeftForeArm', 'RightLeg'])
    assertRecognised(skeleton(MIXAMO, { rename: (name) => (name === odd ? 'Bone.007' : name) }), odd);
  assertRecognised(skeleton(MIXAMO.replace('Spine=', 'Offset>Spine=')), 'a group is no bone');
});

test('an animal with the same names is no humanoid, whatever its axes and units', () => {
  const armsDown = { ...STANDING, LowerArm: [0.2, 1.1, 0], Hand: [0.2, 0.8, 0], Foot: [0.1, 0.2, -0.3] };
  for (const root of [{}, { rotation: turn('x', 90), scale: [100, 100, 100] }]) {
    const [animal, person] = [ON_ALL_FOURS, armsDown].map((places) => skeleton(`Root>${MIXAMO}`, { places }));
    for (const { file } of [animal, person]) Object.assign(file.json.nodes[0], root);
    assertRecognised({ ...animal, bones: {} });
    assert.equal(described(animal.file).humanoid.verdict, 'quadruped');
    assertRecognised(person);
  }
});

test('the bind pose outranks the pose of the nodes in telling an animal', () => {
  const crawling = { hips: turn('x', 90), ...bothSides({ UpperLeg: turn('x', -90), UpperArm: turn('y', -90) }) };
  const verdict = (options) => described(new Humanoid('', { legs: 0.6, ...options }).file).humanoid.verdict;
  assert.equal(verdict({ rest: crawling }), 'quadruped');
  assert.equal(verdict({ rest: crawling, bind: {} }), 'humanoid');
  assert.equal(verdict({ bind: crawling }), 'quadruped');
});

test('without a required bone no joint gets a bone, and check says what to do', () => {
  const { file, bones } = skeleton(MIXAMO, { rename: (name) => (name === 'LeftFoot' ? 'Paw' : name) });
  assertRecognised({ file, bones: {} });
  assert.deepEqual(described(file).humanoid.missing_required, ['leftFoot']);
  assert.match(check({ 'hero.glb': file.glb() }), /not a humanoid[^]*missing required bones: leftFoot\n.*hero\.anima\.json/);
  assert.deepEqual(bonesOf(described(file, { leftFoot: 'Paw' })), bones);
  assert.match(described(file, { head: 'Head' }).warnings[0], /^hero.anima.json: humanoid is incomplete: .*required bone leftFoot/);
});

test('a hierarchy that makes no sense is no humanoid', () => {
  const flat = `Armature(${MIXAMO.replace(/[>(]/g, ',').replaceAll(')', '')})`;
  const noSpine = MIXAMO.replace('Spine=spine>Spine1=chest>Spine2=upperChest(', '').replace(/\),\s*LeftUpLeg/, ',LeftUpLeg');
  for (const text of [flat, noSpine]) assertRecognised({ file: skeleton(text).file, bones: {} });
});

test('of two characters, one is taken whole: that of the side file, with a skin, or first', () => {
  const file = new Gltf();
  const [horse, first, second] = [ON_ALL_FOURS, STANDING, STANDING].map((places) => skeleton(MIXAMO, { file, places }));
  assertRecognised(first);
  file.add('skins', { joints: Object.values(second.bones) });
  assertRecognised(second);
  assert.deepEqual(bonesOf(described(file, { head: `node/${horse.bones.head}` })), horse.bones);
});

test('a skin joint is preferred to a mesh, and no joint changes its name', () => {
  const { file, bones } = skeleton(MIXAMO.replace('Neck=neck>', 'Head,Neck=neck>').replace('HeadTop_End', 'Spine'));
  file.json.nodes[file.find('Head')].mesh = file.add('meshes', { primitives: [] });
  const model = described(file);
  assert.deepEqual(bonesOf(model), bones);
  assert.equal(model.joints.find((joint) => joint.bone === 'spine').name, `node/${bones.spine}`);
  assert.equal(model.joints.find((joint) => joint.bone === 'head').name, 'Head');
});

test('a crowd of as many nodes as a file may have gets one skeleton', () => {
  const first = skeleton(MIXAMO);
  for (const size = first.file.json.nodes.length; first.file.json.nodes.length + size <= 16384; )
    skeleton(MIXAMO, { file: first.file });
  assertRecognised(first);
});

test('check prints each bone with its joint and source, and what is missing', () => {
  const files = {
    'a.glb': skeleton(FAMILIES.KayKit).file.glb(),
    'a.anima.json': { version: 1, humanoid: { leftHand: 'hand.l' } },
    'b.vrm': vrm().glb(),
    'c.glb': skeleton(FAMILIES["Rigify's deform bones alone"]).file.glb(),
  };
  const text = check(files);
  for (const line of [/leftHand +hand\.l \(side file\)/, /rightHand +wrist\.r \(guess\)/, /hips +hips \(VRM\)/,
    /missing optional bones: upperChest, neck, jaw/, /detached from their parent bones: leftUpperLeg/])
    assert.match(text, line);
  const [a, b] = jsonLines(check(files, '--json')).map((model) => model.humanoid);
  assert.deepEqual([a.verdict, a.missing_required, a.detached], ['humanoid', [], []]);
  assert.deepEqual(a.bones.leftHand, { joint: 'hand.l', source: 'side_file' });
  assert.deepEqual([a.bones.head.source, b.bones.head.source], ['guess', 'vrm']);
});

test('the side file outranks the guess bone by bone', () => {
  const { file, bones } = skeleton(MIXAMO);
  const model = described(file, { leftEye: 'RightEye', leftToes: null, jaw: `node/${bones.leftEye}`, spine: 'Spine2' });
  const expected = { ...bones, leftEye: bones.rightEye, jaw: bones.leftEye, spine: bones.upperChest };
  for (const lost of ['leftToes', 'rightEye', 'chest', 'upperChest']) delete expected[lost];
  assert.deepEqual(bonesOf(model), expected);
  assert.deepEqual(model.warnings, []);
  assert.deepEqual(bonesOf(described(file, false)), {});
});

test('the side file can name every bone of a rig whose names say nothing', () => {
  const { file, bones } = skeleton(FAMILIES.KayKit, { rename: (name, node) => `骨${node}` });
  const map = Object.fromEntries(Object.entries(bones).map(([bone, node]) => [bone, `骨${node}`]));
  assert.deepEqual(bonesOf(described(file, map)), bones);
});

test('the side file outranks the map of a VRM or VRMA', () => {
  const wave = [{ node: 'leftHand', path: 'rotation', times: [0], values: [turn('z', 30)] }];
  for (const [name, file] of [['hero.vrm', vrm()], ['hero.vrma', vrma(wave)]]) {
    const { leftEye, ...rest } = bonesOf(described(file, undefined, name));
    assert.deepEqual(bonesOf(described(file, { jaw: 'leftEye' }, name)), { ...rest, jaw: leftEye });
    assert.deepEqual(bonesOf(described(file, false, name)), {});
  }
});

test('a fault in the side file is a warning, and costs only the part that is wrong', () => {
  const { file, bones } = skeleton(MIXAMO);
  const entries = (text) => `{"version": 1, "humanoid": {"jaw": "HeadTop_End", ${text}}}`;
  const cases = [
    ['{"version": 1,\n "humanoid": {"jaw" "x"}}', false, /skipped the file: line 2, column \d+: not valid JSON/],
    ['[]', false, /skipped the file: it must be a JSON object/],
    [' '.repeat(2 ** 20 + 1), false, /skipped the file: .*the limit is 1048576/],
    ['{"version": 2, "humanoid": false}', false, /its version is 2, and this Anima reads only version 1/],
    ['{"humanoid": {"jaw": "HeadTop_End"}}', true, /should have "version": 1/],
    ['{"version": 1, "humaniod": false}', false, /unknown member "humaniod"; did you mean "humanoid"/],
    ['{"version": 1, "humanoid": []}', false, /skipped humanoid: it must be an object/],
    [entries('"leftHnad": "LeftHand"'), true, /unknown bone "leftHnad"; did you mean "leftHand"/],
    [entries('"leftHand": "LeftHnad"'), true, /humanoid\.leftHand: unknown joint "LeftHnad"; did you mean "LeftHand"/],
    [entries('"leftHand": "node/999"'), true, /humanoid\.leftHand: unknown joint "node\/999"/],
    [entries('"leftHand": 7'), true, /humanoid\.leftHand: it must be a joint's name/],
    [entries('"neck": "HeadTop_End"'), true, /humanoid\.neck: .* already given as jaw/],
    [entries('"jaw": null'), true, /humanoid\.jaw: the bone is given twice/],
  ];
  for (const [text, hasJaw, warning] of cases) {
    const model = JSON.parse(check({ 'hero.glb': file.glb(), 'hero.anima.json': text }, '--json'));
    assert.deepEqual(bonesOf(model), hasJaw ? { ...bones, jaw: file.find('HeadTop_End') } : bones, String(warning));
    assert.equal(model.warnings.length, 1, String(model.warnings));
    assert.match(model.warnings[0], /^hero\.anima\.json: /);
    assert.match(model.warnings[0], warning);
  }
});

test('entries against the order of the hierarchy are skipped, each with a warning', () => {
  const { file, bones } = skeleton(MIXAMO);
  const model = described(file, { leftUpperArm: 'LeftForeArm', leftLowerArm: 'LeftArm', jaw: 'HeadTop_End' });
  assert.deepEqual(bonesOf(model), { ...bones, jaw: file.find('HeadTop_End') });
  assert.deepEqual(model.warnings, [
    'hero.anima.json: skipped humanoid.leftUpperArm: joint "LeftForeArm" must not lie below "LeftArm", which is given as leftLowerArm',
    'hero.anima.json: skipped humanoid.leftLowerArm: joint "LeftArm" must not lie above "LeftForeArm", which is given as leftUpperArm',
  ]);
});

test('entries that leave a humanoid without a required bone are skipped', () => {
  for (const [name, file, leftHand] of [['hero.glb', skeleton(MIXAMO).file, 'RightFoot'], ['hero.vrm', vrm(), 'head']]) {
    const model = described(file, { leftHand }, name);
    assert.deepEqual(model.humanoid, described(file, undefined, name).humanoid);
    assert.match(String(model.warnings), /skipped humanoid: it leaves no joint for the required bone/);
  }
});

test('a required bone cannot be removed', () => {
  for (const [name, file] of [['hero.glb', skeleton(MIXAMO).file], ['hero.vrm', vrm()]]) {
    const model = described(file, { head: null }, name);
    assert.deepEqual(model.humanoid, described(file, undefined, name).humanoid);
    assert.match(String(model.warnings), /skipped humanoid\.head: a humanoid must have this bone.*"humanoid": false/);
  }
});

test('a side file loads as people save it', () => {
  const glb = skeleton(MIXAMO).file.glb();
  const text = '\uFEFF{\r\n// no puppet\r\n"version": 1, "humanoid": false,\r\n}';
  for (const side of [{ 'Hero.anima.json': text }, { 'Hero.anima.json': Buffer.from(text, 'utf16le') }]) {
    const model = JSON.parse(check({ 'Hero.GLB': glb, ...side }, '--json'));
    assert.deepEqual([bonesOf(model), model.warnings], [{}, []]);
  }
});

test('a side file that belongs to no model is pointed out, and is no model itself', () => {
  const side = { version: 1 };
  const models = tempFolder({ 'Hero.glb': vrm().glb(), 'Hero.anima.json': side, 'Hero.glb.anima.json': side, 'hero.anima.json': side });
  const { status, stdout, stderr } = animad(['check', '--json', models]);
  assert.deepEqual([status, jsonLines(stdout).map((model) => model.name)], [0, ['Hero']]);
  assert.deepEqual(stderr.match(/[\w.]+(?=: passed over)/g), ['Hero.glb.anima.json', 'hero.anima.json']);
});

test('a side file that links out of the models folders is not read', () => {
  const outside = tempFolder({ 'side.json': { version: 1, humanoid: false } });
  const models = tempFolder({ 'a/hero.glb': skeleton(MIXAMO).file.glb() });
  fs.symlinkSync(path.join(outside, 'side.json'), path.join(models, 'a/hero.anima.json'));
  const model = JSON.parse(animad(['check', '--json', models]).stdout);
  assert.equal(model.humanoid.verdict, 'humanoid');
  assert.match(model.warnings[0], /outside the models folders/);
});

test('a Live2D model has a side file too, but no humanoid', () => {
  const model = JSON.parse(check({ ...tinyModel('m'), 'm/m.anima.json': { version: 1, humanoid: {} } }, '--json'));
  assert.match(String(model.warnings), /^m\.anima\.json: .*"humanoid" needs joints/);
});

test('the side file is reloaded with its model, under an avatar that lives on', async (t) => {
  const { file, bones } = skeleton(MIXAMO);
  const models = tempFolder({ 'hero.glb': file.glb() });
  const daemon = await startDaemon(t, { models });
  await daemon.call('avatar.spawn', { avatar: 'a', model: 'hero' });
  const reloaded = async () => {
    assert.deepEqual((await daemon.call('model.reload', {})).loaded, ['hero']);
    await daemon.call('avatar.get', { avatar: 'a' });
    return bonesOf(await daemon.call('model.describe', { model: 'hero' }));
  };
  writeFiles(models, { 'hero.anima.json': { version: 1, humanoid: false } });
  assert.deepEqual(await reloaded(), {});
  fs.rmSync(path.join(models, 'hero.anima.json'));
  assert.deepEqual(await reloaded(), bones);
});
