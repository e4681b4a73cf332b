// The camera's aim, which needs three.js and no browser.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { findHead, findSubject } from '../../clients/renderers/framing.js';
import {
  BoxGeometry,
  Group,
  Mesh,
} from '../../clients/renderers/node_modules/three/build/three.module.js';

it('finds a head that shares its name with its mesh', () => {
  const nodes = [{ name: 'Head' }, { name: 'Head_end' }, { name: 'Head' }, {}];
  const joints = [3, 2, 0, 1].map((node) => ({ name: node === 1 ? 'Head_end' : 'node', node }));
  assert.equal(findHead(joints, nodes).node, 2);
});

it('keeps all of a rigid head in a picture of the face', () => {
  const head = new Group().add(new Mesh(new BoxGeometry(2, 1, 1))).translateY(2);
  const root = new Group().add(head, new Mesh(new BoxGeometry(1, 3, 1)));
  const { middle, reach } = findSubject(root, head, 'face');
  assert.equal(reach.x, 1);
  assert.ok(middle.y + reach.y > 2.49);
  assert.ok(middle.y - reach.y < 1.5 && middle.y - reach.y > 1);
});
