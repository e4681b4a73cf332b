// Aims a camera at a model's face, bust or body.
import { Box3, MathUtils, Vector3 } from 'three';

/** @import { Object3D, PerspectiveCamera } from 'three' */

/**
 * What must be in sight: a middle, and half of the extent on each axis.
 * @typedef {{middle: Vector3, reach: Vector3}} Subject
 */

const MARGIN = 1.1;
/** The least that a head is taken to be, as a share of the model's height. */
const SMALLEST_HEAD = 0.1;
/** How far below the head's joint a picture goes, as a share of that joint's height. */
const BELOW_HEAD = { face: 0.04, bust: 0.3 };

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
  const bottom = middle.y - Math.max(middle.y - box.min.y, 0) * BELOW_HEAD[frame];
  middle.y = (top + bottom) / 2;
  return { middle, reach: new Vector3(0.8, 1, 0.5).multiplyScalar((top - bottom) / 2) };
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
