// Whatever one client does within the limits, another's 60 Hz stream never pauses for over 50 ms.
//
// Each file in stalls/ exports `cases`, an object of cases by name. CASE="a b" picks by the name of
// a case or of its file. A case gets a daemon of its own, and has these members:
//
//   does      What the client does, in a few words.
//   prepare   async (client): sets the scene, unmeasured. Optional.
//   act       async (client, prepared): does its worst. It may return a remark to print.
//   flags     More flags for the daemon, or a function that gives them. Optional.
//   after     Stops what `flags` started. Optional.
//   config    The text of a config file. Optional.
//   lasting   If true, the daemon stores its state.
//   restart   If true, it stores its state, and a second row measures it after a restart.
//
// `prepare` and `act` run in a process of low priority; stalls/support/client.mjs has `client`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { ANY_HTTP_PORT, startDaemon } from '../e2e/support/daemon.mjs';
import { tempFolder } from '../e2e/support/files.mjs';
import { bytesWritten, MODELS, resetPeakMemory, residentKb, tableRow } from './support.mjs';

const TARGET_MS = 50;
/** The daemon may log a stall a second late, and one from `prepare` must not be counted. */
const SETTLE_MS = 1200;
/** Work that a reply leaves for later is measured too. */
const AFTERMATH_MS = 700;
const AFTER_RESTART_MS = 2000;
const FOLDER = new URL('stalls/', import.meta.url);
const COLUMNS = {
  Case: -24,
  'WS pause': 8,
  'NNG pause': 9,
  'Frames/s': 8,
  Command: 8,
  Peak: 8,
  Written: 8,
  [`${TARGET_MS} ms`]: -6,
  'One client': 0,
};

async function chosenCases() {
  const all = [];
  for (const file of fs.readdirSync(FOLDER).filter((name) => name.endsWith('.mjs'))) {
    const url = new URL(file, FOLDER).href;
    for (const [name, members] of Object.entries((await import(url)).cases))
      all.push({ ...members, name, url, group: path.basename(file, '.mjs') });
  }
  all.sort((a, b) => (b.name === 'quiet') - (a.name === 'quiet'));
  const wanted = process.env.CASE?.match(/\S+/g) ?? all.map(({ name }) => name);
  const matches = (word, { name, group }) => word === name || word === group;
  for (const word of wanted)
    if (!all.some((each) => matches(word, each)))
      throw new Error(`CASE: no "${word}"; there are: ${all.map(({ name }) => name).join(' ')}`);
  return all.filter((each) => wanted.some((word) => matches(word, each)));
}

/** Runs a program of stalls/support while `use` does, which gets a function that calls into it. */
async function withProcess(program, use) {
  const child = fork(new URL(`support/${program}.mjs`, FOLDER));
  const exited = once(child, 'exit');
  const ask = async (step, given) => {
    child.send({ step, given });
    const ended = exited.then(() => [{ error: `the ${program} ended` }]);
    const [{ result, error }] = await Promise.race([once(child, 'message'), ended]);
    if (error) throw new Error(error);
    return result;
  };
  try {
    return await use(ask);
  } finally {
    child.kill();
    await exited;
  }
}

/** The longest stall that a log tells of, with its cause. */
function longestStall(log) {
  const stalls = [...log.matchAll(/(?:no tick|an I\/O thread was busy) for (\d+) ms.*/g)];
  return stalls.sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** What a bystander sees, and the daemon uses, while `disturb` runs. It gives the remarks. */
async function observe(daemon, bystander, disturb) {
  const [writtenBefore, loggedBefore] = [bytesWritten(daemon.pid), daemon.stderr.length];
  await bystander('begin');
  const remarks = await disturb();
  await pause(AFTERMATH_MS);
  return {
    ...(await bystander('end')),
    peak: residentKb(daemon.pid, 'VmHWM') * 1024,
    written: bytesWritten(daemon.pid) - writtenBefore,
    stall: longestStall(daemon.stderr.slice(loggedBefore)),
    remarks,
  };
}

function printRow(name, { ws, nng, peak, written, stall, remarks }) {
  const ms = (value) => `${value.toFixed(0)} ms`;
  const mb = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;
  const cells = [
    name,
    ms(ws.pause),
    ms(nng.pause),
    Math.min(ws.rate, nng.rate).toFixed(0),
    ms(Math.max(ws.wait, nng.wait)),
    mb(peak),
    written < 1e6 ? '' : mb(written),
    Math.max(ws.pause, nng.pause) <= TARGET_MS ? 'met' : 'MISSED',
    [...remarks, ws.refusal ?? nng.refusal].filter(Boolean).join('; '),
  ];
  console.log(tableRow(COLUMNS, cells));
  if (stall) console.log(`    logged: ${stall}`);
}

async function flagsFor({ flags, config = '', lasting, restart }) {
  const folder = tempFolder({ 'anima.ini': config });
  const { models, ...own } = (typeof flags === 'function' ? await flags() : flags) ?? {};
  const [{ file }] = MODELS;
  return {
    http: ANY_HTTP_PORT,
    config: path.join(folder, 'anima.ini'),
    state: lasting || restart ? path.join(folder, 'state') : 'off',
    'admin-token-file': own['require-token'] ? path.join(folder, 'admin.token') : null,
    models: [file && path.dirname(file), models].flat().filter(Boolean),
    ...own,
  };
}

/** Calls use(daemon, bystander, token). Where tokens are demanded, the bystander has its own. */
async function withBystander(flags, use) {
  const daemon = await startDaemon(null, flags);
  try {
    const tokenFile = flags['admin-token-file'];
    const token = tokenFile ? fs.readFileSync(tokenFile, 'utf8').trim() : undefined;
    const own = token && (await daemon.call('token.create', { role: 'admin' }, { token })).token;
    await withProcess('bystander', async (bystander) => {
      await bystander('follow', { addresses: daemon.addresses, token: own });
      await use(daemon, bystander, token);
    });
  } finally {
    await daemon.stop('SIGKILL');
  }
}

async function measure(chosen) {
  const { name, url, does, restart } = chosen;
  const flags = await flagsFor(chosen);
  await withBystander(flags, (daemon, bystander, token) =>
    withProcess('client', async (client) => {
      const { addresses } = daemon;
      await client('prepare', { url, name, addresses, token, flags, model: MODELS[0].name });
      await pause(SETTLE_MS);
      resetPeakMemory(daemon.pid);
      const act = async () => [does, ...(await client('act'))];
      printRow(name, await observe(daemon, bystander, act));
    }),
  );
  if (!restart) return;
  const began = performance.now();
  await withBystander(flags, async (daemon, bystander) => {
    const seconds = (performance.now() - began) / 1000;
    const remark = `Killed, and streaming again in ${seconds.toFixed(1)} s`;
    const seen = await observe(daemon, bystander, () => pause(AFTER_RESTART_MS, [remark]));
    printRow('  after a restart', seen);
  });
}

export async function run() {
  const cases = await chosenCases();
  console.log("A bystander's longest pause at 60 Hz, and its commands' longest wait.");
  console.log(`The client's avatars are of ${MODELS[0].name}. Peak and Written are the daemon's.`);
  console.log(tableRow(COLUMNS));
  for (const each of cases)
    await measure(each).catch((error) => {
      console.log(`${each.name} FAILED: ${error.message}`);
      process.exitCode = 1;
    }).finally(() => each.after?.());
}
