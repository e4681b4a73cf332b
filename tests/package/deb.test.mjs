// The package is unpacked into a temporary folder, and never installed.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_HTTP_PORT, startDaemon, until } from '../e2e/support/daemon.mjs';
import { tempFolder } from '../e2e/support/files.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { make, must } from './support.mjs';

const maintainer = { DEBFULLNAME: 'Package Test', DEBEMAIL: 'test@anima.example' };
const deb = path.resolve(ROOT, make(['deb', `DEB_DIR=${tempFolder()}`], maintainer).trim().split('\n').at(-1));
const root = tempFolder();
must('dpkg-deb', ['--extract', deb, root]);
const libdir = path.dirname(must('find', [root, '-name', 'libanima-client.so']).trim());

function compile(source, library, cwd) {
  const env = { PKG_CONFIG_PATH: `${libdir}/pkgconfig` };
  const moved = [`--define-variable=libdir=${libdir}`, `--define-variable=includedir=${root}/usr/include`];
  const flags = must('pkg-config', [...moved, '--cflags', '--libs', library], { env });
  must('cc', [source, ...flags.trim().split(/\s+/), '-o', 'program'], { cwd });
  return path.join(cwd, 'program');
}

test('lintian finds no error', () => {
  must('lintian', ['--fail-on', 'error', deb]);
});

test('it brings the NATS library, but leaves the server to those who want a cluster', () => {
  const field = (name) => must('dpkg-deb', ['--field', deb, name]);
  assert.match(field('Depends'), /libnats/);
  assert.doesNotMatch(field('Depends') + field('Recommends'), /nats-server/);
  assert.match(field('Suggests'), /nats-server/);
});

test('the packaged daemon runs the demo for a renderer built against the package', async (t) => {
  const cwd = tempFolder();
  const daemon = await startDaemon(
    t,
    { config: `${root}/etc/anima/animad.conf`, http: ANY_HTTP_PORT, state: tempFolder() },
    { program: `${root}/usr/bin/animad`, cwd },
  );
  assert.match(await (await fetch(daemon.http)).text(), /<html/);

  const env = { ANIMA_URL: daemon.control, LD_LIBRARY_PATH: libdir };
  const program = compile(`${root}/usr/share/doc/anima/examples/renderer.c`, 'anima-client', cwd);
  const renderer = spawn(program, [], { env, cwd });
  t.after(() => renderer.kill());
  const exited = once(renderer, 'exit');
  let drawn = '';
  renderer.stdout.on('data', (text) => (drawn += text));
  await until(() => new Set(drawn.match(/-?\d+\.\d\d\n/g)).size > 2, 'the head to move');
  must(`${root}/usr/bin/animactl`, ['remove', 'demo'], { env, cwd });
  assert.deepEqual(await exited, [0, null]);
});

test('a program links the packaged libanima and loads the demo', () => {
  const cwd = tempFolder({
    'load.c': `#include <core/anima.h>
      #include <stdio.h>
      int main(void) {
          anima_model *model;
          anima_error err;
          return anima_import_demo(&model, &err) != ANIMA_OK || puts(model->name) < 0;
      }`,
  });
  assert.equal(must(compile('load.c', 'anima', cwd), []), 'demo\n');
});
