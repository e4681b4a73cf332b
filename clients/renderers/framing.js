// Aims a camera at a model's face, bust or body.
import { Box3, MathUtils, Vector3 } from 'three';

/** @import { Object3D, PerspectiveCamera } from 'three' */
/** @import { Model } from '../web/types.js' */

/**
 * What must be in sight: a middle, and half of the extent on each axis.
 * @typedef {{middle: Vector3, reach: Vector3}} Subject
 */

const MARGIN = 1.1;
/** The least that a head is taken to be, as a share of the model's height. */
const SMALLEST_HEAD = 0.1;
/** How far below the head a picture goes, as a share of the head's height above the ground. */
const BELOW_HEAD = { face: 0.04, bust: 0.3 };

/**
 * Goes by the file's names, since a joint whose name is taken twice has another in the daemon.
 * @param {Model['joints']} joints Parents first, so `Head` is found before `Head_end`.
 * @param {{name?: string}[]} nodes
 */
export function findHead(joints, nodes) {
  return (
    joints.find(({ bone }) => bone === 'head') ??
    joints.find(({ node }) => /(^|[^a-z])head([^a-z]|$)/i.test(nodes[node].name ?? ''))
  );
}

/**
 * The head's joint and the rigid meshes that hang from it, which may reach well below it.
 * @param {Object3D} head
 */
function boundsOfHead(head) {
  const bounds = new Box3().expandByPoint(head.getWorldPosition(new Vector3()));
  head.traverse((part) => {
    if (part.type === 'Mesh') bounds.expandByObject(part, true);
  });
  return bounds;
}

/**
 * @param {Object3D} root At rest.
 * @param {Object3D | undefined} head
 * @param {string} frame Without a head, it is always the body.
 * @returns {Subject}
 */
export function findSubject(root, head, frame) {
  root.updateMatrixWorld(true);
  const box = new Box3().setFromObject(root, true);
  if (box.isEmpty()) throw new Error('the model has no meshes');
  const middle = box.getCenter(new Vector3());
  const reach = box.getSize(new Vector3()).multiplyScalar(0.5);
  // Only a figure can be trusted to stay upright.
  if (!head) return { middle, reach: new Vector3(1, 1, 0.5).multiplyScalar(reach.length()) };
  if (frame !== 'face' && frame !== 'bust') return { middle, reach };

  head.getWorldPosition(middle);
  const top = Math.max(box.max.y, middle.y + 2 * reach.y * SMALLEST_HEAD);
  const { min, max } = boundsOfHead(head);
  const bottom = min.y - Math.max(min.y - box.min.y, 0) * BELOW_HEAD[frame];
  middle.y = (top + bottom) / 2;
  reach.set(0.8, 1, 0.5).multiplyScalar((top - bottom) / 2);
  return { middle, reach: reach.max(max.sub(min).multiplyScalar(0.5)) };
}

/**
 * @param {PerspectiveCamera} camera
 * @param {Subject} subject
 * @param {number} aspect
 */
export function aim(camera, { middle, reach }, aspect) {
  const halfHeight = Math.max(reach.y, reach.x / aspect) * MARGIN;
  const distance = halfHeight / Math.tan(MathUtils.degToRad(camera.fov / 2)) + reach.z;
  camera.position.copy(middle).z += distance;
  camera.aspect = aspect;
  camera.near = distance / 20;
  camera.far = distance * 20;
}
