// A humanoid whose nodes rest in some pose stands, faces and retargets as its skin was bound.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';

import { assertNear, NO_FADE, STILL } from './support/animation.mjs';
import { turn } from './support/gltf.mjs';
import { bothSides, Humanoid, posed, times } from './support/humanoids.mjs';
import { distance } from './support/limbs.mjs';
import { ANIMAD } from './support/programs.mjs';
import { command, simulate, tempFolder } from './support/simulate.mjs';

const ARMS_DOWN = bothSides({ UpperArm: turn('z', -70) });
const STRIDE = { ...ARMS_DOWN, leftUpperLeg: turn('x', -35), leftLowerLeg: turn('x', 30), rightUpperLeg: turn('x', 20) };
const STEP = { move: [0.1, 0, 0.4], hips: turn('y', 20), leftUpperArm: turn('y', -50), leftUpperLeg: turn('x', -60), leftLowerLeg: turn('x', 70) };
const RESTS = {
  turned: { ...STRIDE, hips: turn('y', 55) },
  reversed: { ...STRIDE, hips: turn('y', 170) },
  away: { ...STRIDE, move: [0.3, -0.05, 2] },
  leaping: { ...STRIDE, move: [0, 0.8, 0.5] },
  sitting: { ...ARMS_DOWN, move: [0, -0.45, -0.3], ...bothSides({ UpperLeg: turn('x', -90), LowerLeg: turn('x', 90) }) },
  swimming: { ...ARMS_DOWN, hips: turn('x', 90) },
  lying: { ...ARMS_DOWN, hips: turn('x', -90), move: [0, -0.95, 0] },
};

/** Changes the inverse bind matrices, which are the last that a new `Humanoid` has stored. */
function rebind(rig, change) {
  const bytes = rig.file.chunks.at(-1);
  for (let at = 0; at < bytes.length; at += 64) {
    const columns = [0, 1, 2, 3].map((column) => [0, 1, 2].map((row) => bytes.readFloatLE(at + 16 * column + 4 * row)));
    change(columns).forEach((column, i) => column.forEach((n, row) => bytes.writeFloatLE(n, at + 16 * i + 4 * row)));
  }
  return rig;
}

/** Binds in a space whose units are `size` long, and whose origin is `up` above the old one. */
const resized = (size, up) => ([x, y, z, t]) => [...[x, y, z].map((axis) => axis.map((n) => n * size)), t.map((n, i) => n + up * y[i])];

/** The space that the skin is bound in, for each way to rig the same body. */
const SPACES = {
  model: (name, rest) => new Humanoid(name, { rest, bind: {}, axes: 1 }),
  armature: (name, rest) => new Humanoid(name, { rest, bind: {}, axes: 2, armature: { rotation: turn('y', 30), scale: [0.01, 0.01, 0.01], units: 100 } }),
  // Exporters scale an armature in centimetres, and still bind in metres.
  metres: (name, rest) => rebind(new Humanoid(name, { rest, bind: {}, axes: 3, armature: { scale: [0.01, 0.01, 0.01], units: 100 } }), resized(100, 0)),
  mesh(name, rest) {
    const rig = rebind(new Humanoid(name, { rest, bind: {}, axes: 4 }), (columns) => {
      const [x, y, z, t] = resized(2, 0)(columns);
      return [x, z.map((n) => -n), y, t];
    });
    rig.file.node('body', { rotation: turn('x', -90), scale: [2, 2, 2] });
    rig.file.json.nodes.at(-1).skin = 0;
    return rig;
  },
  // Quantising leaves a space that no node has. The root joint of the skin still shows it.
  quantised(name, rest) {
    const rig = new Humanoid(name, { rest, axes: 5 });
    const { placed } = Humanoid.prototype;
    rig.placed = (pose) => ({ ...placed.call(rig, pose), root: { t: [0, 0, 0], r: turn('y', 0) } });
    rig.joints.root = { name: 'root', own: turn('y', 0) };
    rig.addSkin({});
    delete rig.placed;
    delete rig.joints.root;
    return rebind(rig, resized(0.8, 0.9));
  },
};

const rigs = { plain: new Humanoid('plain:') };
for (const [space, make] of Object.entries(SPACES))
  for (const [pose, rest] of Object.entries(RESTS)) rigs[`${space}-${pose}`] = make(`${space}-${pose}:`, rest);
rigs.askew = new Humanoid('askew:', { rest: RESTS.turned, bind: {}, armature: { rotation: times(turn('y', 180), turn('x', 90)), scale: [0.5, 0.5, 0.5] } });
rigs.slid = new Humanoid('slid:', { rest: STRIDE, bind: {} });
rigs.slid.file.json.nodes[rigs.slid.file.find('slid:LeftUpLeg')].translation = [0.1, 0.02, 0.1];
rigs.sunk = new Humanoid('sunk:');
rigs.sunk.file.json.nodes[0].translation = [0, -2, 0];
const models = tempFolder(Object.fromEntries(Object.entries(rigs).map(([name, rig]) => [`${name}.glb`, rig.clip('step', [STEP]).file.glb()])));

const stepping = Object.fromEntries(Object.entries(posed(STEP)).map(([bone, { t }]) => [bone, t]));
const borrow = (avatar, model, from) => [
  command(0, 'avatar.spawn', { avatar, model, ...STILL }),
  command(0, 'motion.play', { avatar, from, motion: 'step', end: 'hold', ...NO_FADE }),
];

function assertBones(shown, wanted, what) {
  for (const [bone, at] of Object.entries(wanted)) assert.ok(distance(shown[bone], at) < 1e-3, `${what}: ${bone} is at ${shown[bone]}, not ${at}`);
}

for (const space of Object.keys(SPACES))
  test(`a posed rest changes nothing, with a skin bound in the space "${space}"`, () => {
    const names = Object.keys(RESTS).map((pose) => `${space}-${pose}`);
    const script = names.flatMap((name) => [...borrow(`to-${name}`, name, 'plain'), ...borrow(`from-${name}`, 'plain', name), command(0, 'avatar.spawn', { avatar: name, model: name })]);
    const { framesOf } = simulate(script, { models, ticks: 1 });
    for (const name of names) {
      assertBones(rigs[name].read(framesOf(`to-${name}`)[0]), stepping, `on ${name}`);
      assertBones(rigs.plain.read(framesOf(`from-${name}`)[0]), stepping, `from ${name}`);
      const standing = rigs[name].read(framesOf(name)[0]);
      for (const bone of ['leftToes', 'rightToes']) assertNear(standing[bone], posed({})[bone].t, 0.005);
    }
  });

test('a joint that the rest has slid is retargeted from where it was bound', () => {
  const { framesOf } = simulate([...borrow('to', 'slid', 'plain'), ...borrow('from', 'plain', 'slid')], { models, ticks: 1 });
  assertBones(rigs.slid.read(framesOf('to')[0]), stepping, 'on slid');
  assertBones(rigs.plain.read(framesOf('from')[0]), stepping, 'from slid');
});

test('check says how a humanoid stands', () => {
  const check = (name, ...flags) => spawnSync(ANIMAD, ['check', ...flags, path.join(models, `${name}.glb`)], { encoding: 'utf8' }).stdout;
  assert.match(check('model-swimming'), /^ {2}facing: \+Z\n {2}up: \+Y\n {2}floor: 0 m$/m);
  assert.match(check('armature-turned'), /^ {2}facing: 0.5, 0, 0.866$/m);
  assert.match(check('askew'), /^ {2}facing: -Y\n {2}up: -Z$/m);
  assert.match(check('sunk', '--json'), /"facing":\[0,0,1\],"up":\[0,1,0\],"floor":-(2|1\.9\d*|2\.0\d*)\}/);
});
