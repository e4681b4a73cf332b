// A program that runs beside a test, which can read its output as it comes.
import { spawn } from 'node:child_process';

import { until } from './daemon.mjs';
import { inTime } from './nng.mjs';
import { isolatedEnv } from './programs.mjs';

class Running {
  /** Whole lines of stdout so far, each through `parse`. */
  lines = [];
  stderr = '';
  #partial = '';
  #exited;

  constructor(program, args, { env, parse = (line) => line }) {
    this.process = spawn(program, args, { env: { ...isolatedEnv(), ...env } });
    this.#exited = new Promise((resolve) =>
      this.process.once('close', (status, signal) => resolve(signal ?? status)),
    );
    this.process.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.process.stdout.setEncoding('utf8').on('data', (text) => {
      const lines = (this.#partial + text).split('\n');
      this.#partial = lines.pop();
      this.lines.push(...lines.map((line) => parse(line)));
    });
  }

  /** The first line, past or to come, that meets the condition. */
  line(condition) {
    return until(() => this.lines.find(condition), `a line with ${condition}`);
  }

  /** The first such line from now on. */
  nextLine(condition) {
    const past = this.lines.length;
    return until(() => this.lines.slice(past).find(condition), `a new line with ${condition}`);
  }

  /** Waits for its end, and gives its exit status or signal. */
  status() {
    return inTime(this.#exited, `${this.process.spawnfile} to end`);
  }
}

/** Starts a program, which is killed if it outlasts the test. Options: `env` and `parse`. */
export function start(t, program, args, options = {}) {
  const running = new Running(program, args, options);
  t.after(() => running.process.kill('SIGKILL'));
  return running;
}
