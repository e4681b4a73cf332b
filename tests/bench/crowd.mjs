// The tick alone, with no daemon: against the peer, when tracked, by size, by threads and by vector width.
import fs from 'node:fs';
import path from 'node:path';

import { BUILD } from '../e2e/support/programs.mjs';
import { barChart } from './chart.mjs';
import { COMPARED_AVATARS, crowdFigures, describe, figuresFrom, inTurn, MODELS, peerFor, times } from './support.mjs';

const [AVATARS, AVATAR_TICKS, PEER_AVATAR_TICKS] = [10_000, 3_000_000, 200_000];

function ours(model, avatars, options) {
  return crowdFigures(model, avatars, Math.max(60, AVATAR_TICKS / avatars), options);
}

/** A list of the peer's runs, for inTurn: one, or none if no peer reads the model. */
function peerRuns(peer, { file }, avatars) {
  return peer ? [() => figuresFrom(peer, file, avatars, PEER_AVATAR_TICKS / avatars)] : [];
}

async function plainAndTracked(model, peer) {
  const kinds = ['plain', 'tracked'].map((kind) => () => ours(model, COMPARED_AVATARS, { kind }));
  const [plain, tracked, other] = await inTurn([...kinds, ...peerRuns(peer, model, COMPARED_AVATARS)], 5);
  console.log(`${COMPARED_AVATARS} of ${model.name}: ${plain.ns} ns an avatar-tick`);
  if (other) console.log(`  the peer: ${other.ns} ns; Anima is ${times(other.ns, plain.ns)} as fast`);
  console.log(
    `  with a smoothed drive and an overlay: ${tracked.ns} ns, ${times(tracked.ns, plain.ns)} as long ` +
      `(target 1.5); counting the drive's 30 updates a second, ${times(tracked.ns + tracked.tracking_ns, plain.ns)}`,
  );
}

async function headline(model, peer) {
  const [own, other] = await inTurn([() => ours(model, AVATARS), ...peerRuns(peer, model, AVATARS)]);
  const share = own.bytes_touched / own.ns / own.bytes_per_ns;
  console.log(
    `${AVATARS} of ${model.name}: ${own.ns} ns an avatar-tick with ${own.lanes} lanes, ` +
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

  const [one, two] = await inTurn([1, 2].map((threads) => () => ours(model, AVATARS, { threads })));
  console.log(`Two threads: ${(one.ns / two.ns).toFixed(2)} times one (target 1.7)`);

  for (const lanes of [1, 4, 8, 16].filter((width) => width <= one.lanes))
    console.log(`${lanes} lanes: ${(await ours(model, AVATARS, { lanes })).ns_per_avatar_tick} ns`);
}

export async function run() {
  const bars = [];
  for (const model of MODELS) {
    const facts = model.file && (await describe(model.file));
    if (facts?.motions.length === 0) continue;
    const peer = await peerFor(model);
    if (!facts || facts.format === 'live2d') await plainAndTracked(model, peer);
    bars.push(...(await headline(model, peer)));
  }
  const chart = path.join(BUILD, 'crowd.svg');
  fs.writeFileSync(chart, barChart('Time for one avatar-tick: 10,000 avatars, one core', bars));
  console.log(`Chart: ${path.relative('.', chart)}`);
  await scaling(MODELS[0]);
}
