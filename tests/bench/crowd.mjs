// The tick alone, with no daemon: against the peer, by size, by threads and by vector width.
import fs from 'node:fs';
import path from 'node:path';

import { BUILD } from '../e2e/support/programs.mjs';
import { barChart } from './chart.mjs';
import { figuresFrom, MODELS, percentile } from './support.mjs';

const [AVATARS, ROUNDS, AVATAR_TICKS, PEER_TICKS] = [10_000, 3, 3_000_000, 20];

function ours({ file }, avatars, threads = 1, lanes = 0) {
  const ticks = Math.max(60, AVATAR_TICKS / avatars);
  const program = path.join(BUILD, 'tests/bench/crowd');
  return figuresFrom(program, file ?? 'demo', avatars, ticks, threads, lanes);
}

/** Runs the contestants in turn, several times, and gives each one's median run. */
async function inTurn(contestants, rounds = ROUNDS) {
  const runs = contestants.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [i, contestant] of contestants.entries()) runs[i].push(await contestant());
  return runs.map((own) => {
    const median = percentile(own.map((one) => one.ns_per_avatar_tick), 0.5);
    return { ...own.find((one) => one.ns_per_avatar_tick === median), ns: median };
  });
}

async function headline(model) {
  const peer = model.file && process.env.PEER;
  const peers = peer ? [() => figuresFrom(peer, model.file, AVATARS, PEER_TICKS)] : [];
  const [own, other] = await inTurn([() => ours(model, AVATARS), ...peers]);
  const share = own.bytes_touched / own.ns / own.bytes_per_ns;
  console.log(
    `${model.name}: ${own.ns} ns an avatar-tick with ${own.lanes} lanes, ` +
      `${own.bytes_per_avatar} bytes an avatar; touches ${own.bytes_touched} a tick, ` +
      `${(100 * share).toFixed(0)}% of the ${own.bytes_per_ns} GB/s that one core can rewrite`,
  );
  const bar = { label: `${model.name}, Anima`, value: own.ns, ours: true };
  const note = `${own.ns.toFixed(0)} ns`;
  if (!other) return [{ ...bar, note }];
  const ratio = `${(other.ns / own.ns).toFixed(1)} times faster`;
  console.log(`  the peer: ${other.ns} ns; Anima is ${ratio} (target 30)`);
  return [
    { label: `${model.name}, peer`, value: other.ns, note: `${other.ns.toFixed(0)} ns` },
    { ...bar, note: `${note}, ${ratio}` },
  ];
}

async function scaling(model) {
  const sizes = [1000, 10_000, 100_000];
  const bySize = await inTurn(sizes.map((size) => () => ours(model, size)), 1);
  for (const [i, { ns, churn_ns }] of bySize.entries())
    console.log(`${sizes[i]} avatars: ${ns} ns an avatar-tick; find, remove and spawn ${churn_ns} ns`);

  const [one, two] = await inTurn([1, 2].map((threads) => () => ours(model, AVATARS, threads)));
  console.log(`Two threads: ${(one.ns / two.ns).toFixed(2)} times one (target 1.7)`);

  for (const lanes of [1, 4, 8, 16].filter((width) => width <= one.lanes))
    console.log(`${lanes} lanes: ${(await ours(model, AVATARS, 1, lanes)).ns_per_avatar_tick} ns`);
}

export async function run() {
  const bars = [];
  for (const model of MODELS) bars.push(...(await headline(model)));
  const chart = path.join(BUILD, 'crowd.svg');
  fs.writeFileSync(chart, barChart('Time for one avatar-tick: 10,000 avatars, one core', bars));
  console.log(`Chart: ${path.relative('.', chart)}`);
  await scaling(MODELS[0]);
}
