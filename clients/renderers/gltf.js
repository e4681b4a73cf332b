// Draws glTF and VRM models with three.js.
import { VRMLoaderPlugin, VRMUtils } from '@pixiv/three-vrm';
import {
  BoxGeometry,
  DirectionalLight,
  HemisphereLight,
  LoadingManager,
  Mesh,
  MeshStandardMaterial,
  PerspectiveCamera,
  Scene,
  WebGLRenderer,
} from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

import { bindThree, placeCamera } from '../js/src/three.js';
import { addDecoders, DECODERS } from './decoders.js';
import { aim, findHead, findSubject } from './framing.js';
import { onSurface } from './surface.js';

/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { ModelFiles } from '../web/picture/files.js' */
/** @import { Model } from '../web/types.js' */

const FIELD_OF_VIEW = 20;
const PROP_SIDE = 0.2;

/**
 * @param {Model} model
 * @param {ModelFiles} files
 * @param {WebGLRenderer} [renderer]
 * @returns {Promise<GLTF>}
 */
async function parse(model, files, renderer) {
  const bytes = await (await files.get(files.main)).arrayBuffer();
  const manager = new LoadingManager();
  manager.setURLModifier((url) => (url.startsWith(DECODERS) ? url : files.address(url)));
  const loader = new GLTFLoader(manager);
  if (model.format === 'vrm') loader.register((parser) => new VRMLoaderPlugin(parser));
  const stopDecoders = addDecoders(loader, renderer);

  /** @type {string[]} */
  const failed = [];
  const gltf = await new Promise((resolve, reject) => {
    manager.onError = (url) => {
      if (!url.startsWith(DECODERS)) failed.push(url);
      else reject(Object.assign(new Error('a decoder did not load'), { passing: true }));
    };
    // What Draco's worker reports is no Error.
    loader.parse(bytes, '', resolve, (error) =>
      reject(error instanceof Error ? error : new Error('a compressed mesh is damaged')),
    );
  }).finally(stopDecoders);
  // The loader itself carries on without a texture.
  if (failed.length > 0) throw files.failure(failed[0]);
  return gltf;
}

/**
 * Loads a model and binds it, which needs no WebGL unless it has KTX2 textures.
 * @param {Model} model
 * @param {ModelFiles} files
 * @param {WebGLRenderer} [renderer]
 */
export async function open(model, files, renderer) {
  const gltf = await parse(model, files, renderer);
  if (gltf.userData.vrm) {
    VRMUtils.removeUnnecessaryVertices(gltf.scene);
    VRMUtils.combineSkeletons(gltf.scene);
  }
  if (model.t_pose) gltf.scene.quaternion.fromArray(model.t_pose.upright);
  gltf.scene.traverse((object) => (object.frustumCulled = false)); // bounds know only the rest pose

  const box = new Mesh(
    new BoxGeometry(PROP_SIDE, PROP_SIDE, PROP_SIDE),
    new MeshStandardMaterial({ color: 0xe8a33d }),
  );
  return { gltf, binding: await bindThree(gltf, model, { makeProp: () => box.clone() }) };
}

/** Together they give a surface that faces the viewer about its own colour. */
function lights() {
  const key = new DirectionalLight(0xffffff, 0.65 * Math.PI);
  key.position.set(0.5, 0.8, 1.5);
  return [key, new HemisphereLight(0xffffff, 0xb0b0b8, 0.45 * Math.PI)];
}

/**
 * @param {Model} model
 * @param {ModelFiles} files
 * @param {string | null} frame
 */
export function load(model, files, frame) {
  return onSurface(async (surface) => {
    const renderer = new WebGLRenderer({ canvas: surface.canvas, context: surface.gl });
    const { gltf, binding } = await open(model, files, renderer);
    const joint = findHead(model.joints, gltf.parser.json.nodes);
    const head = joint && (await gltf.parser.getDependency('node', joint.node));
    const subject = findSubject(gltf.scene, head, frame ?? (joint?.bone ? 'bust' : 'body'));
    const scene = new Scene().add(gltf.scene, ...lights());
    const camera = new PerspectiveCamera(FIELD_OF_VIEW);
    renderer.setClearColor(0, 0);
    let drawnAt = performance.now();

    return {
      draw(pose, place) {
        if (surface.measure()) {
          renderer.setSize(surface.width, surface.height, false);
          aim(camera, subject, surface.width / surface.height);
        }
        const now = performance.now();
        binding.apply(pose, (now - drawnAt) / 1000);
        drawnAt = now;
        placeCamera(camera, place);
        renderer.render(scene, camera);
      },
      dispose() {
        VRMUtils.deepDispose(scene);
        renderer.dispose();
      },
    };
  });
}
