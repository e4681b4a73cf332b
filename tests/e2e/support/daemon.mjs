// Starts the real daemon for a test, on ports that the system picks.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';

import { tempFolder } from './files.mjs';
import { inTime, PATIENCE_MS, Requester, Subscriber } from './nng.mjs';
import { ANIMAD, isolatedEnv } from './programs.mjs';

export const ANY_PORT = 'tcp://127.0.0.1:0';
export const ANY_HTTP_PORT = '127.0.0.1:0';

const DEFAULT_FLAGS = { control: ANY_PORT, publish: ANY_PORT, http: 'off', state: 'off' };
/** Tests use two I/O threads, whatever the machine, so that connections and streams cross them. */
const TEST_FLAGS = process.env.NODE_TEST_CONTEXT ? { 'stream-threads': 2 } : {};
const POLL_MS = 5;

/** Asks until `condition`, which may be async, gives something true, and returns that. */
export async function until(condition, what = String(condition)) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await pause(POLL_MS);
  }
}

/** {models: ['a', 'b'], 'require-token': true, http: null} as arguments; null leaves one out. */
export function toArguments(flags) {
  return Object.entries(flags).flatMap(([name, values]) =>
    [values ?? []].flat().flatMap((v) => (v === true ? [`--${name}`] : [`--${name}`, String(v)])),
  );
}

class Daemon {
  stdout = '';
  stderr = '';
  /** From the ready line, such as {control: 'tcp://127.0.0.1:40001', publish: …}. */
  addresses = {};
  #clients = [];
  #requester;
  #stopped;

  constructor(args, { env, home = tempFolder(), cwd, program = ANIMAD }) {
    this.home = home;
    this.env = { ...isolatedEnv(home), ...env };
    this.process = spawn(program, args, { env: this.env, cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    this.pid = this.process.pid;
    this.exited = new Promise((resolve) => {
      this.process.once('error', (error) => resolve(error.message));
      this.process.once('close', (status, signal) => resolve(signal ?? status));
    });
    for (const name of ['stdout', 'stderr'])
      this.process[name].setEncoding('utf8').on('data', (text) => (this[name] += text));
  }

  get control() {
    return this.addresses.control;
  }

  get publish() {
    return this.addresses.publish;
  }

  /** Such as 'http://127.0.0.1:40002/', if it was started with {http: ANY_HTTP_PORT}. */
  get http() {
    return this.addresses.http;
  }

  async ready() {
    const line = new Promise((resolve) =>
      this.process.stdout.on('data', () => {
        const found = /^ready (.*)\n/m.exec(this.stdout);
        if (found) resolve(found[1].split(' ').map((pair) => pair.split('=')));
      }),
    );
    const got = await inTime(Promise.race([line, this.exited]), 'the ready line');
    assert.ok(Array.isArray(got), `animad ended with ${got} before it was ready:\n${this.stderr}`);
    this.addresses = Object.fromEntries(got);
  }

  #own(client) {
    this.#clients.push(client);
    return client;
  }

  /** A new connection to the control socket. */
  async connect() {
    return this.#own(await Requester.dial(this.control));
  }

  /** A new subscriber, which gets everything that is published after this returns. */
  async subscribe(prefix = '') {
    const count = async () => (await this.call('server.status')).connections.publish;
    const before = await count();
    const subscriber = this.#own(await Subscriber.dial(this.publish, prefix));
    await until(async () => (await count()) > before, 'the subscriber to be counted');
    return subscriber;
  }

  #shared() {
    return (this.#requester ??= this.connect());
  }

  /** Gives the result, or throws the error with its word as `code`. */
  async call(method, params, beside) {
    return (await this.#shared()).call(method, params, beside);
  }

  /** Sends a request or a batch; gives the whole reply. */
  async send(request) {
    return (await this.#shared()).send(request);
  }

  until(condition, what) {
    return until(condition, what);
  }

  /** Waits for the log to match. */
  logged(pattern) {
    return until(() => pattern.exec(this.stderr), `${pattern} in the log`);
  }

  signal(name) {
    this.process.kill(name);
  }

  /** Stops the process until some time has passed. */
  async suspend(ms) {
    this.signal('SIGSTOP');
    await until(() => /^State:\sT/m.test(fs.readFileSync(`/proc/${this.pid}/status`, 'utf8')));
    const stopped = performance.now();
    await until(() => performance.now() - stopped >= ms);
    this.signal('SIGCONT');
  }

  /** Fails unless the daemon exits with 0, so that a sanitizer's finding fails the test. */
  stop(signal = 'SIGTERM') {
    return (this.#stopped ??= this.#end(signal));
  }

  async #end(signal) {
    this.signal('SIGCONT'); // first: at exit it would undo the stop that the leak checker needs
    this.signal(signal);
    try {
      const status = await inTime(this.exited, 'animad to exit');
      const expected = signal === 'SIGKILL' ? signal : 0;
      assert.equal(status, expected, `animad ended with ${status}:\n${this.stderr}`);
    } finally {
      this.signal('SIGKILL');
      for (const client of this.#clients) client.close();
    }
  }
}

/**
 * Starts animad, and stops it when the test `t` ends; with null for `t`, call `stop` yourself.
 * `flags` are as for toArguments. `options` may hold `env`, `home`, `cwd` and `program`.
 */
export async function startDaemon(t, flags = {}, options = {}) {
  const defaults = { ...DEFAULT_FLAGS, ...(options.program ? {} : TEST_FLAGS) };
  const daemon = new Daemon(toArguments({ ...defaults, ...flags }), options);
  try {
    await daemon.ready();
  } catch (error) {
    daemon.signal('SIGKILL');
    throw error;
  }
  t?.after(() => daemon.stop());
  return daemon;
}
