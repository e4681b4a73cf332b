// Fan-out: what a message to a renderer costs, against a bare send() and against nats-server.
//
// RENDERERS (1000), ROUNDS (5) and ROUND_SECONDS (2) size it. A round measures each sender in turn,
// so that a ratio compares figures from the same few seconds of the machine.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { ANY_HTTP_PORT } from '../e2e/support/daemon.mjs';
import { tempFolder } from '../e2e/support/files.mjs';
import { startNats } from '../e2e/support/nats.mjs';
import { WebSocketClient } from '../e2e/support/websocket.mjs';
import { commandToFrame, spawnCrowd, TICK_RATE, withProgram, withRenderers } from './load.mjs';
import {
  cpuSeconds,
  MODELS,
  percentile,
  residentKb,
  spread,
  tableRow,
  whole,
  withDaemon,
} from './support.mjs';

const RENDERERS = Number(process.env.RENDERERS ?? 1000);
const ROUNDS = Number(process.env.ROUNDS ?? 5);
const ROUND_SECONDS = Number(process.env.ROUND_SECONDS ?? 2);
const CROWD = { avatars: 200, each: 4 };
const LOW_RATE = 20;
const TOO_MANY = 10 * RENDERERS;
const LIMITS = `[limits]\nconnections = ${TOO_MANY + 10}\nstreams = ${TOO_MANY + 10}\n`;

/** The daemon's ways to serve a renderer, by their modes in renderers.c. */
const WAYS = [
  { mode: 'credit', title: 'WebSocket, with credit', target: 1.2 },
  { mode: 'ws', title: 'WebSocket, pulling', target: 1.5 },
  { mode: 'nng', title: 'NNG', target: 3 },
];

const median = (rounds, pick) => percentile(rounds.map(pick), 0.5);

function printTable(heading, columns, rows) {
  console.log(`\n${heading}`);
  for (const cells of [undefined, ...rows]) console.log(tableRow(columns, cells));
}

/** The renderers' figures for a round, with the sender's `cores` and `cost` in µs a message. */
async function measure(pid, renderers, figures, seconds = ROUND_SECONDS) {
  await figures();
  const [began, cpuBefore] = [performance.now(), cpuSeconds(pid)];
  await pause(seconds * 1000);
  const cores = (cpuSeconds(pid) - cpuBefore) / ((performance.now() - began) / 1000);
  const seen = await figures();
  return { ...seen, cores, cost: (1e6 * cores) / (seen.rate * renderers) };
}

/** Calls use({daemon, model, figures, idleKb}) while a new daemon serves the renderers. */
function whileServing({ threads, ...load }, use) {
  const config = path.join(tempFolder({ 'anima.ini': LIMITS }), 'anima.ini');
  const serve = async (daemon, model) => {
    await spawnCrowd(daemon, model, CROWD.avatars);
    const idleKb = residentKb(daemon.pid);
    const { port } = new URL(load.mode === 'nng' ? daemon.control : daemon.http);
    return withRenderers({ ...CROWD, ...load, port }, (figures) =>
      use({ daemon, model, figures, idleKb }),
    );
  };
  return withDaemon(serve, { http: ANY_HTTP_PORT, config, 'stream-threads': threads });
}

function measureDaemon(mode, renderers, rate) {
  return whileServing({ mode, renderers, rate }, async ({ daemon, figures, idleKb }) => ({
    ...(await measure(daemon.pid, renderers, figures)),
    kbEach: (residentKb(daemon.pid) - idleKb) / renderers,
  }));
}

function measureBareSend(bytes) {
  return withProgram('sender', ['bare', RENDERERS, bytes, TICK_RATE], async ({ pid }, next) => {
    const load = { ...CROWD, mode: 'bare', renderers: RENDERERS, port: (await next()).port };
    return withRenderers(load, (figures) => measure(pid, RENDERERS, figures));
  });
}

/** Renderers with the same avatars share a subject. The publisher's CPU is not counted. */
async function measureNats(bytes) {
  let stop;
  const [{ pid, port }] = await startNats({ after: (given) => (stop = given) });
  const args = ['nats', CROWD.avatars / CROWD.each, bytes, TICK_RATE, port];
  return withRenderers({ ...CROWD, mode: 'nats', renderers: RENDERERS, port }, (figures) =>
    withProgram('sender', args, () => pause(500).then(() => measure(pid, RENDERERS, figures))),
  ).finally(stop);
}

/** Gives a list of rounds, each with the figures of every sender by its mode. */
async function costRounds(ways) {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = {};
    for (const { mode } of ways) {
      round[mode] = await measureDaemon(mode, RENDERERS, TICK_RATE);
      // Between the daemon's turns, so that it is close in time to them all.
      round.bare ??= await measureBareSend(Math.round(round[mode].bytes));
    }
    round.nats = await measureNats(round.bare.bytes);
    rounds.push(round);
  }
  return rounds;
}

function printCosts(ways, rounds) {
  const row = ({ mode, title, target }) => {
    const ratios = rounds.map((round) => round[mode].cost / round.bare.cost);
    const of = (name) => median(rounds, (round) => round[mode][name]);
    return [
      title,
      of('bytes').toFixed(0),
      of('rate').toFixed(1),
      of('cores').toFixed(2),
      of('cost').toFixed(1),
      percentile(ratios, 0.5).toFixed(2),
      `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
      `${target ?? ''}`,
    ];
  };
  const senders = [
    { mode: 'bare', title: 'A bare send()' },
    ...ways,
    { mode: 'nats', title: 'nats-server' },
  ];
  printTable(
    `${whole(RENDERERS)} renderers at ${TICK_RATE} Hz, each with ${CROWD.each} of ` +
      `${CROWD.avatars} ${MODELS[0].name}: the sender's whole CPU, medians of ${ROUNDS} rounds`,
    { Sender: -22, Bytes: 5, Hz: 5, Cores: 5, 'µs each': 7, Ratio: 5, Range: 12, Target: 6 },
    senders.map(row),
  );
}

async function printCapacity(ways, rounds) {
  const atLowRate = (RENDERERS * TICK_RATE) / LOW_RATE;
  const cells = (measured, rate) => [
    whole(1e6 / median(measured, ({ cost }) => cost) / rate),
    median(measured, ({ kbEach }) => kbEach).toFixed(1),
  ];
  const rows = [];
  for (const { mode, title } of ways) {
    const [fast, slow] = [rounds.map((round) => round[mode]), []];
    while (slow.length < Math.min(ROUNDS, 3))
      slow.push(await measureDaemon(mode, atLowRate, LOW_RATE));
    rows.push([title, ...cells(fast, TICK_RATE), ...cells(slow, LOW_RATE)]);
  }
  printTable(
    `Renderers to a core, scaled from ${whole(RENDERERS)} and ${whole(atLowRate)} of them, and ` +
      "the daemon's memory for each, without the kernel's",
    { Sender: -22, 'At 60 Hz': 8, 'kB at 60': 8, 'At 20 Hz': 8, 'kB at 20': 8 },
    rows,
  );
}

function overloadRow({ mode, title, threads }) {
  return whileServing({ mode, threads, renderers: TOO_MANY }, async ({ daemon, figures }) => {
    const sample = async () => [(await daemon.call('server.status')).ticks.run, performance.now()];
    const [ticksBefore, began] = await sample();
    const seen = await measure(daemon.pid, TOO_MANY, figures, 2 * ROUND_SECONDS);
    const [ticks, ended] = await sample();
    const tickRate = (1000 * (ticks - ticksBefore)) / (ended - began);
    const rates = [tickRate, seen.slowest, seen.rate, seen.fastest].map((rate) => rate.toFixed(1));
    return [title, ...rates, whole(seen.rate * TOO_MANY), seen.cores.toFixed(2)];
  });
}

async function printOverload(heading, ways) {
  const rows = [];
  for (const way of ways) rows.push(await overloadRow(way));
  const rates = { 'Ticks/s': 7, 'Slowest Hz': 10, 'Mean Hz': 7, 'Fastest Hz': 10 };
  printTable(heading, { Sender: -22, ...rates, 'Messages/s': 10, Cores: 5 }, rows);
}

/** The timed renderer comes last, and uses the same transport as the others. */
async function printLatencies(ways) {
  const target = (1000 / TICK_RATE + 3).toFixed(1);
  console.log(`\nCommand to frame beside ${whole(RENDERERS)} renderers (target: p99 ${target} ms)`);
  for (const { mode, title } of ways) {
    const times = await whileServing({ mode, renderers: RENDERERS }, async ({ daemon, model }) => {
      const connect = () =>
        mode === 'nng' ? daemon.connect() : WebSocketClient.dial(`${daemon.http}ws`);
      const [controller, renderer] = [await connect(), await connect()];
      const commands = 50 * ROUNDS * ROUND_SECONDS;
      return commandToFrame({ controller, renderer, avatar: 'timed', model, commands });
    });
    console.log(`${title}: ${spread(times)}`);
  }
}

/** An older build, to compare with, has neither credit nor threads for streams. */
function offersCredit() {
  const ask = async (daemon) => {
    const socket = await WebSocketClient.dial(`${daemon.http}ws`);
    return 'credit' in (await socket.call('stream.open', { avatars: ['*'] }));
  };
  return withDaemon(ask, { http: ANY_HTTP_PORT });
}

export async function run() {
  const current = await offersCredit();
  const ways = WAYS.filter(({ mode }) => current || mode !== 'credit');
  const rounds = await costRounds(ways);
  printCosts(ways, rounds);
  await printCapacity(ways, rounds);
  await printLatencies(ways);
  await printOverload(
    `${whole(TOO_MANY)} renderers ask for ${TICK_RATE} Hz (target: no slower ticks, even rates)`,
    ways,
  );
  if (!current) return;
  await printOverload(
    'The same with credit, by streams.threads. The renderers need a core too.',
    [1, 2].map((threads) => ({ mode: 'credit', title: `streams.threads = ${threads}`, threads })),
  );
}
