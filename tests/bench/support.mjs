// What the benchmarks share: the chosen models, and measures of a process.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

import { startDaemon } from '../e2e/support/daemon.mjs';
import { BUILD } from '../e2e/support/programs.mjs';

const MODEL_FILE = /\.(model3\.json|gltf|glb|vrm)$/i;

function modelAt(given) {
  const inFolder = () => fs.readdirSync(given).find((file) => MODEL_FILE.test(file));
  const file = fs.statSync(given).isDirectory() ? path.join(given, inFolder() ?? '') : given;
  if (!MODEL_FILE.test(file)) throw new Error(`MODEL: no model at ${given}`);
  return { name: path.basename(file).replace(MODEL_FILE, ''), file: path.resolve(file) };
}

/** MODEL holds files or folders, with colons between them. The demo has no file. */
export const MODELS = process.env.MODEL
  ? process.env.MODEL.split(':').map(modelAt)
  : [{ name: 'demo' }];

/** Calls measure(daemon, name) with a daemon that has the first model. */
export async function withDaemon(measure, flags = {}) {
  const [{ name, file }] = MODELS;
  const daemon = await startDaemon(null, { models: file && path.dirname(file), ...flags });
  try {
    return await measure(daemon, name);
  } finally {
    await daemon.stop();
  }
}

/** The name=value pairs in some text, as numbers. */
export function figuresIn(text) {
  return Object.fromEntries([...text.matchAll(/(\w+)=(\S+)/g)].map(([, k, v]) => [k, Number(v)]));
}

/** Runs a program that prints such pairs, and gives them. */
export async function figuresFrom(program, ...args) {
  return figuresIn((await promisify(execFile)(program, args.map(String))).stdout);
}

/** What `animad check` says of a model's file. */
export async function describe(file) {
  const { stdout } = await promisify(execFile)(path.join(BUILD, 'animad'), ['check', '--json', file], {
    maxBuffer: Infinity,
  });
  return JSON.parse(stdout);
}

/** The size of the crowds that are compared with each other. */
export const COMPARED_AVATARS = 2000;

/** The figures of one run of tests/bench/crowd.c. */
export function crowdFigures({ file }, avatars, ticks, { kind = 'plain', lender, threads = 1, lanes = 0 } = {}) {
  const options = ['-k', kind, ...(lender ? ['-f', lender.file] : [])];
  const program = path.join(BUILD, 'tests/bench/crowd');
  return figuresFrom(program, ...options, file ?? 'demo', avatars, ticks, threads, lanes);
}

/**
 * The first of the programs in PEER that can read a model, or undefined. One that cannot must exit
 * with a status other than 0; one that crashes or cannot be started is an error.
 */
export async function peerFor({ name, file }) {
  for (const peer of file && process.env.PEER ? process.env.PEER.split(':') : []) {
    try {
      await figuresFrom(peer, file, 1, 1);
      return peer;
    } catch (error) {
      if (typeof error.code !== 'number') throw error;
    }
  }
  if (file && process.env.PEER) console.log(`No peer reads ${name}`);
  return undefined;
}

/** Runs the contestants in turn, several times, and gives each one's median run. */
export async function inTurn(contestants, rounds = 3) {
  const runs = contestants.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [i, contestant] of contestants.entries()) runs[i].push(await contestant());
  return runs.map((own) => {
    const median = percentile(own.map((one) => one.ns_per_avatar_tick), 0.5);
    return { ...own.find((one) => one.ns_per_avatar_tick === median), ns: median };
  });
}

export const times = (more, less) => `${(more / less).toFixed(2)} times`;

export const whole = (number) => Math.round(number).toLocaleString('en');

export function percentile(values, share) {
  return [...values].sort((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export function spread(milliseconds) {
  const at = (share) => percentile(milliseconds, share).toFixed(1);
  return `p50 ${at(0.5)} ms, p99 ${at(0.99)} ms`;
}

function sumOverThreads(pid, file, pattern) {
  const read = (thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/${file}`, 'utf8');
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  return threads.reduce((sum, thread) => sum + Number(pattern.exec(read(thread))[1]), 0);
}

export function cpuSeconds(pid) {
  return sumOverThreads(pid, 'schedstat', /^(\d+)/) / 1e9;
}

export function wakeUps(pid) {
  return sumOverThreads(pid, 'status', /^voluntary_ctxt_switches:\s*(\d+)/m);
}

/** `field` may be VmHWM, for the peak. */
export function residentKb(pid, field = 'VmRSS') {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1]);
}

/** Makes VmHWM start again from what is resident. */
export function resetPeakMemory(pid) {
  fs.writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** What the process has sent to storage. */
export function bytesWritten(pid) {
  return Number(/^write_bytes: (\d+)/m.exec(fs.readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
}

/**
 * A line of a table, by default its heading. `columns` maps each title to a width, which is
 * negative to align left.
 */
export function tableRow(columns, cells = Object.keys(columns)) {
  const pad = (width, i) => (width < 0 ? cells[i].padEnd(-width) : cells[i].padStart(width));
  return Object.values(columns).map(pad).join('  ').trimEnd();
}
