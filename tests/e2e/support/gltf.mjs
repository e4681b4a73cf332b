// Builds glTF, VRM and VRMA files for tests and benchmarks.

const TYPES = ['SCALAR', 'VEC2', 'VEC3', 'VEC4'];
const FLOAT = 5126;

function padded(bytes, fill = 0) {
  return Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, fill)]);
}

function words(...numbers) {
  return Buffer.from(Uint32Array.from(numbers).buffer);
}

/** The quaternion for a turn about 'x', 'y' or 'z'. */
export function turn(axis, degrees) {
  const half = (degrees * Math.PI) / 360;
  return [...[...'xyz'].map((name) => (name === axis ? Math.sin(half) : 0)), Math.cos(half)];
}

/** A document under construction. Change `json` freely; `glb()` and `gltf()` give the file. */
export class Gltf {
  constructor() {
    this.json = { asset: { version: '2.0' }, scene: 0, scenes: [{ nodes: [] }], nodes: [] };
    this.chunks = [];
    this.size = 0;
  }

  /** Appends to one of the document's lists, and gives the index. */
  add(list, item) {
    return (this.json[list] ??= []).push(item) - 1;
  }

  /** The index of the node with this name. */
  find(name) {
    const index = this.json.nodes.findIndex((node) => node.name === name);
    if (index < 0) throw new Error(`no node is called ${name}`);
    return index;
  }

  /** Adds a node under the one named `parent`, or as a root. `shapes` gives it a mesh with these. */
  node(name, { parent, shapes, ...members } = {}) {
    const index = this.add('nodes', { name, ...members });
    if (parent) (this.json.nodes[this.find(parent)].children ??= []).push(index);
    else this.json.scenes[0].nodes.push(index);
    if (shapes) {
      const attributes = { POSITION: this.accessor([0, 0, 0, 1, 0, 0, 0, 1, 0], 3) };
      const primitives = [{ attributes, targets: shapes.map(() => attributes) }];
      const mesh = { name, primitives, extras: { targetNames: shapes } };
      this.json.nodes[index].mesh = this.add('meshes', mesh);
    }
    return this;
  }

  view(bytes) {
    const view = { buffer: 0, byteOffset: this.size, byteLength: bytes.length };
    this.chunks.push(padded(bytes));
    this.size += this.chunks.at(-1).length;
    return this.add('bufferViews', view);
  }

  accessor(numbers, width = 1) {
    const bufferView = this.view(Buffer.from(Float32Array.from(numbers).buffer));
    const count = numbers.length / width;
    return this.add('accessors', { bufferView, componentType: FLOAT, type: TYPES[width - 1], count });
  }

  /** Adds an image of this many bytes, as ballast. */
  image(bytes) {
    this.add('images', { bufferView: this.view(Buffer.alloc(bytes, 1)), mimeType: 'image/png' });
    return this;
  }

  /**
   * Adds a clip. A channel has `node` (a name), `path`, `times`, `values` (a number or a list for
   * each key) and perhaps `interpolation`. A path such as `extras/grip` makes a user channel.
   */
  clip(name, channels) {
    const animation = { name, samplers: [], channels: [] };
    for (const { node, path, times, values, interpolation } of channels) {
      const width = path === 'weights' ? 1 : (values[0].length ?? 1);
      const keys = { input: this.accessor(times), output: this.accessor(values.flat(), width) };
      const sampler = animation.samplers.push({ ...keys, interpolation }) - 1;
      animation.channels.push({ sampler, target: this.target(this.find(node), path) });
    }
    this.add('animations', animation);
    return this;
  }

  target(node, path) {
    if (!path.includes('/')) return { node, path };
    this.use('KHR_animation_pointer');
    const pointer = `/nodes/${node}/${path}`;
    return { path: 'pointer', extensions: { KHR_animation_pointer: { pointer } } };
  }

  /** Declares an extension, with its settings for the whole document if it has any. */
  use(name, settings) {
    if (!this.json.extensionsUsed?.includes(name)) this.add('extensionsUsed', name);
    if (settings) (this.json.extensions ??= {})[name] = settings;
    return this;
  }

  /** The text of a .gltf file, with its data embedded. */
  gltf() {
    const uri = `data:application/gltf-buffer;base64,${Buffer.concat(this.chunks).toString('base64')}`;
    return JSON.stringify({ ...this.json, buffers: [{ byteLength: this.size, uri }] });
  }

  /** The bytes of a .glb, .vrm or .vrma file. */
  glb() {
    const text = JSON.stringify({ ...this.json, buffers: [{ byteLength: this.size }] });
    const json = padded(Buffer.from(text), ' ');
    return Buffer.concat([
      ...[Buffer.from('glTF'), words(2, 28 + json.length + this.size)],
      ...[words(json.length), Buffer.from('JSON'), json],
      ...[words(this.size), Buffer.from('BIN\0'), ...this.chunks],
    ]);
  }
}

// Name, parent and place, facing +Z. The hips are 1 m up.
const SKELETON = [
  ['hips', undefined, [0, 1, 0]],
  ['spine', 'hips', [0, 0.2, 0]],
  ['head', 'spine', [0, 0.4, 0]],
  ...Object.entries({ left: 1, right: -1 }).flatMap(([side, x]) => [
    [`${side}Eye`, 'head', [0.03 * x, 0.1, 0.05]],
    [`${side}UpperArm`, 'spine', [0.2 * x, 0.3, 0]],
    [`${side}LowerArm`, `${side}UpperArm`, [0.25 * x, 0, 0]],
    [`${side}Hand`, `${side}LowerArm`, [0.25 * x, 0, 0]],
    [`${side}UpperLeg`, 'hips', [0.1 * x, 0, 0]],
    [`${side}LowerLeg`, `${side}UpperLeg`, [0, -0.45, 0]],
    [`${side}Foot`, `${side}LowerLeg`, [0, -0.45, 0]],
  ]),
];

/** A skeleton whose nodes are named for their bones, and its `humanBones`. */
function humanoid(scale, facing) {
  const file = new Gltf();
  for (const [name, parent, [x, y, z]] of SKELETON)
    file.node(name, { parent, translation: [x * facing, y, z * facing].map((n) => n * scale) });
  const humanBones = Object.fromEntries(SKELETON.map(([name], node) => [name, { node }]));
  return { file, humanBones };
}

/** Adds the node `face`, with every shape that some `binds` name. */
function addFace(file, expressions) {
  const shapes = [...new Set(expressions.flatMap(({ binds = {} }) => Object.keys(binds)))];
  const node = file.node('face', { shapes }).find('face');
  return (binds = {}) =>
    Object.entries(binds).map(([shape, weight]) => ({ node, index: shapes.indexOf(shape), weight }));
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/**
 * A VRM 1.0 model. `preset` and `custom` map names to expressions as the format has them, but with
 * `binds` from shape names to weights: `{ happy: { binds: { smile: 1 }, isBinary: true } }`.
 */
export function vrm({ preset = {}, custom = {}, lookAt, scale = 1 } = {}) {
  const { file, humanBones } = humanoid(scale, 1);
  const bind = addFace(file, [...Object.values(preset), ...Object.values(custom)]);
  const convert = ({ binds, ...rules }) => ({ ...rules, morphTargetBinds: bind(binds) });
  const expressions = { preset: mapValues(preset, convert), custom: mapValues(custom, convert) };
  return file.use('VRMC_vrm', { specVersion: '1.0', humanoid: { humanBones }, expressions, lookAt });
}

/** A VRM 0.x model. `groups` are its blendShapeGroups, with `binds` as above but in percent. */
export function vrm0({ groups = [], firstPerson, scale = 1 } = {}) {
  const { file, humanBones } = humanoid(scale, -1);
  const bind = addFace(file, groups);
  const blendShapeGroups = groups.map((group) => ({
    ...group,
    binds: bind(group.binds).map(({ index, weight }) => ({ mesh: 0, index, weight })),
  }));
  const bones = Object.entries(humanBones).map(([bone, { node }]) => ({ bone, node }));
  return file.use('VRM', {
    humanoid: { humanBones: bones },
    blendShapeMaster: { blendShapeGroups },
    firstPerson,
  });
}

/**
 * A VRMA file. Its channels name bones, `lookAt`, or one of `presets`, whose value is the x of a
 * translation.
 */
export function vrma(channels, { presets = [], scale = 1 } = {}) {
  const { file, humanBones } = humanoid(scale, 1);
  const added = (name) => ({ node: file.node(name).find(name) });
  const preset = Object.fromEntries(presets.map((name) => [name, added(name)]));
  const settings = { humanoid: { humanBones }, expressions: { preset }, lookAt: added('lookAt') };
  return file.use('VRMC_vrm_animation', { specVersion: '1.0', ...settings }).clip('clip', channels);
}
