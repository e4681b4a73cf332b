// The check of `make lint` that includes run one way, tried on small trees.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { tempFolder } from './support/files.mjs';
import { ROOT, run } from './support/programs.mjs';

const TREE = {
  '.ci/layers.txt': '# lowest first\nbase/**\nworld\nstreams world/\napp\n',
  'base/list.h': '',
  'base/maths/trig.h': '#include "base/list.h"\n',
  'world/internal.h': '',
  'world/world.h': '#include <stdio.h>\n#include "base/maths/trig.h"\n',
  'world/world.c': '#include "world/internal.h"\n',
  'app/app.h': '#include "world/world.h"\n',
};

function check(changes) {
  const tree = { ...TREE, ...changes };
  const sources = Object.keys(tree).filter((file) => /\.[ch]$/.test(file));
  return run(process.execPath, [`${ROOT}/.ci/check-includes.mjs`, ...sources], { cwd: tempFolder(tree) });
}

test('includes that run one way pass', () => {
  assert.deepEqual(check({}), { status: 0, stdout: '', stderr: '' });
});

for (const [fault, changes, message] of [
  ['an include of a higher folder', { 'world/a.c': '\n#include "app/app.h"' }, /world\/a.c:2: app\/app.h is not above/],
  ['the same in angle brackets', { 'world/a.c': '#include <app/app.h>' }, /app\/app.h is not above/],
  ['the same by a relative path', { 'world/a.c': '#include "../app/app.h"' }, /app\/app.h is not above/],
  ["another folder's private header", { 'app/a.c': '#include "world/internal.h"' }, /internal.h is private/],
  ['a private header in a public one', { 'world/world.h': '#include "internal.h"' }, /app.h:1: .* is private/],
  ['a barred folder', { 'streams/a.c': '#include "world/world.h"' }, /streams may not use world\/world.h/],
  ['a folder with no place', { 'app/new/a.c': '' }, /app\/new\/a.c: its folder is not in/],
]) {
  test(`${fault} is refused`, () => {
    const { status, stderr } = check(changes);
    assert.equal(status, 1);
    assert.match(stderr, message);
  });
}
