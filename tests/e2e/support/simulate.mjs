// Runs a script of commands through `animad simulate`.
import assert from 'node:assert/strict';

import { toArguments } from './daemon.mjs';
import { animad, jsonLines } from './programs.mjs';

export { linearMotion, tempFolder, tinyModel, writeFiles } from './files.mjs';

/** One line of a script. `beside` holds members such as `at` and `key`. */
export function command(tick, method, params = {}, beside = {}) {
  return { tick, method, params, ...beside };
}

/**
 * Gives `status`, `stdout` and `stderr`, whatever the outcome. `script` is a list of commands, or
 * text. The options are `env` and flags: `ticks`, `rate`, `models`, `threads`, `format`.
 */
export function trySimulate(script, { env, ...flags } = {}) {
  const input = Array.isArray(script) ? script.map((c) => JSON.stringify(c)).join('\n') : script;
  const args = toArguments({ ticks: 60, format: 'jsonl', ...flags });
  return animad(['simulate', ...args, '-'], { input, env });
}

/** Fails unless every command is accepted. Gives what was printed, whole and by kind. */
export function simulate(script, options) {
  const { status, stdout, stderr } = trySimulate(script, options);
  assert.equal(status, 0, stderr);
  const lines = jsonLines(stdout);
  const ofType = (type) => lines.filter((line) => line.type === type);
  const frames = ofType('frame');
  const framesOf = (avatar) => frames.filter((frame) => frame.avatar === avatar);
  return {
    lines,
    frames,
    events: ofType('event'),
    replies: ofType('reply'),
    stdout,
    stderr,
    framesOf,
    /** One parameter's value in each frame of an avatar: by default, the first one. */
    values: (id, avatar = frames[0].avatar) => framesOf(avatar).map((frame) => frame.params[id]),
  };
}
