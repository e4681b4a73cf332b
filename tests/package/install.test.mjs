import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { tempFolder } from '../e2e/support/files.mjs';
import { make, must } from './support.mjs';

const prefix = tempFolder();
const installed = (name) => path.join(prefix, name);
make(['install', `PREFIX=${prefix}`]);

test('systemd finds nothing wrong with either unit', () => {
  const env = { MANPATH: installed('share/man'), XDG_RUNTIME_DIR: tempFolder() };
  const verify = (...args) => must('systemd-analyze', ['verify', ...args], { env });
  assert.equal(verify(installed('lib/systemd/system/animad.service')), '');
  assert.equal(verify('--user', installed('share/systemd/user/animad.service')), '');
});

test("the system unit's exposure is 2.0 or less", (t) => {
  const unit = installed('lib/systemd/system/animad.service');
  const report = must('systemd-analyze', ['security', '--offline=true', unit]);
  const exposure = Number(/Overall exposure level .*: ([\d.]+)/.exec(report)[1]);
  t.diagnostic(`exposure ${exposure}`);
  assert.ok(exposure <= 2, report);
});

function manual(page) {
  const text = must('man', ['--warnings', '-l', installed(`share/man/${page}`)], {
    env: { MANWIDTH: '400' },
  });
  assert.doesNotMatch(text, /warning:|@[A-Z_]+@/);
  return text;
}

test('the man pages have every flag, command and key that the programs show', () => {
  for (const [page, program, args, pattern] of [
    ['man1/animad.1', 'animad', ['--help'], /--[a-z-]+/g],
    ['man1/animactl.1', 'animactl', ['--help'], /(?<=^ {2})[a-z-]+ [A-Z]*/gm],
    ['man5/animad.conf.5', 'animad', ['--check-config'], /^\[\w+\]|^\w+(?= =)/gm],
  ]) {
    const text = manual(page);
    const names = must(installed(`bin/${program}`), args).match(pattern);
    assert.deepEqual(names.filter((name) => !text.includes(name.trim())), [], page);
  }
});

/** What bash offers at the end of this line. */
function offers(line) {
  const words = line.split(' ');
  const script = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    "_$1" "$1" "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo -n "\${COMPREPLY[*]}"`;
  const file = installed(`share/bash-completion/completions/${words[0]}`);
  return must('bash', ['-c', script, file, ...words]);
}

test('bash completes commands, their own flags, and choices', () => {
  const expected = {
    'animad si': 'simulate',
    'animad --check': '--check-config',
    'animad --tic': '',
    'animad simulate --tic': '--ticks',
    'animad --log-level w': 'warning',
    'animad --config s': '',
    'animactl --json pla': 'play',
    'animactl play demo --fade': '--fade-in --fade-out',
    'animactl stop demo --fade': '--fade-out',
    'animactl stop demo --js': '--json',
  };
  for (const [line, words] of Object.entries(expected)) assert.equal(offers(line), words, line);
});

test('an edited config outlives a new install, and is all that uninstall leaves', () => {
  const root = tempFolder();
  const where = [`DESTDIR=${root}/with space`, 'PREFIX=/usr'];
  const config = `${root}/with space/etc/anima/animad.conf`;
  make(['install', ...where]);
  fs.writeFileSync(config, '[clock]\nrate = 30\n');
  make(['install', ...where]);
  make(['uninstall', ...where]);
  assert.equal(must('find', [root, '!', '-type', 'd']), `${config}\n`);
  assert.match(fs.readFileSync(config, 'utf8'), /rate = 30/);
});
