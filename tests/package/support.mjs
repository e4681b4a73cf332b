// Runs other people's programs, and make, for the tests of what gets installed.
import assert from 'node:assert/strict';

import { ROOT, run } from '../e2e/support/programs.mjs';

const SLOW_MS = 600_000;

/** Gives what the program prints on both outputs, and fails unless it exits with 0. */
export function must(program, args, options) {
  const { status, stdout, stderr } = run(program, args, { timeout: SLOW_MS, ...options });
  assert.equal(status, 0, `${program} ${args.join(' ')}:\n${stdout}${stderr}`);
  return stdout + stderr;
}

export function make(args, env) {
  return must('make', ['-s', `BUILD=${process.env.ANIMA_BUILD ?? 'build'}`, ...args], { cwd: ROOT, env });
}
