// Where the built programs are, and how to run one to its end.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { tempFolder } from './files.mjs';
import { PATIENCE_MS } from './nng.mjs';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const BUILD = path.resolve(ROOT, process.env.ANIMA_BUILD ?? 'build');
export const ANIMAD = path.join(BUILD, 'animad');
export const ANIMACTL = path.join(BUILD, 'animactl');
/** The sanitizer that the programs were built with, or ''. */
export const SANITIZER = /^(address|thread)$/.exec(path.basename(BUILD))?.[0] ?? '';

// Sanitizers exit with 1 unless told otherwise, which would pass for a refusal.
const SANITIZER_STATUS = 66;

/** An environment in which a program finds nothing of the user's own. */
export function isolatedEnv(home = tempFolder()) {
  const env = {
    ...process.env,
    ANIMA_TOKEN: '',
    ANIMA_CA: '',
    HOME: home,
    XDG_CONFIG_HOME: path.join(home, '.config'),
    XDG_DATA_HOME: path.join(home, '.local/share'),
    XDG_STATE_HOME: path.join(home, '.local/state'),
  };
  for (const name of ['NOTIFY_SOCKET', 'WATCHDOG_USEC', 'WATCHDOG_PID']) delete env[name];
  for (const name of ['ASAN_OPTIONS', 'UBSAN_OPTIONS', 'TSAN_OPTIONS'])
    env[name] = `${env[name] ?? ''}:exitcode=${SANITIZER_STATUS}`;
  return env;
}

/** Gives `status`, `stdout` and `stderr`. Throws on a crash, a hang or a sanitizer's finding. */
export function run(program, args, { env, ...options } = {}) {
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, {
    encoding: 'utf8',
    input: '',
    maxBuffer: 1 << 30,
    timeout: 2 * PATIENCE_MS,
    killSignal: 'SIGKILL',
    env: { ...isolatedEnv(), ...env },
    ...options,
  });
  if (error && error.code !== 'EPIPE') throw error;
  if (signal || status === SANITIZER_STATUS)
    throw new Error(`${program} ${args.join(' ')} ended with ${signal ?? status}:\n${stderr}`);
  return { status, stdout, stderr };
}

export function animad(args, options) {
  return run(ANIMAD, args, options);
}

/** Fills a daemon's disk with 0 bytes, and gives it room again with 'unlimited'. */
export function limitFiles(daemon, bytes) {
  const { status, stderr } = run('prlimit', ['--pid', String(daemon.pid), `--fsize=${bytes}:`]);
  if (status !== 0) throw new Error(stderr);
}

/** The values in text that has one JSON value a line. */
export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
