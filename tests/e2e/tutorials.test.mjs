// Follows each tutorial as it is printed, on a daemon that has ports of its own.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { BUILD, ROOT } from './support/programs.mjs';
import { PACKETS, udpSocket } from './support/trackers.mjs';

// The test's own set-up stands in for these.
const SET_UP = /^(make|sudo apt|npm ci) .*\n/gm;

/**
 * Gives the page's shell blocks in order, and a function that runs some of them in one shell.
 * `replacements` change what a reader would change, such as addresses.
 */
function openTutorial(name, daemon, replacements = {}) {
  let page = fs.readFileSync(`${ROOT}/docs/tutorial-${name}.md`, 'utf8');
  for (const [printed, ours] of Object.entries({ 'http://127.0.0.1:7772': daemon.http, ...replacements }))
    page = page.replaceAll(printed, ours);

  const programs = [...page.matchAll(/Save this as `(.+?)`[^]*?```js\n([^]*?)```/g)];
  const cwd = tempFolder(Object.fromEntries(programs.map(([, file, source]) => [file, source])));
  fs.symlinkSync(`${ROOT}/clients`, `${cwd}/clients`);

  const env = { ...daemon.env, ANIMA_URL: daemon.control, PATH: `${BUILD}:${process.env.PATH}` };
  const blocks = [...page.matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block.replace(SET_UP, ''));
  const run = async (some) => (await promisify(execFile)('sh', ['-ec', some.join('')], { env, cwd })).stdout;
  return { blocks, run };
}

test('the streaming tutorial tracks a face, plays an emote and outlives a restart', async (t) => {
  const models = tempFolder();
  fs.cpSync(`${ROOT}/config/demo`, models, { recursive: true });
  fs.renameSync(`${models}/demo.model3.json`, `${models}/Hiyori.model3.json`);
  const flags = { models, state: tempFolder(), http: ANY_HTTP_PORT };
  const daemon = await startDaemon(t, flags);
  const phone = await udpSocket(t);
  const { blocks, run } = openTutorial('streaming', daemon, {
    '0.0.0.0': '127.0.0.1:0',
    '--to 192.168.1.20': `--to 127.0.0.1:${phone.port}`,
    '--from 192.168.1.20': '--from 127.0.0.1',
  });
  const inputOf = async (each) => (await each.call('input.list')).inputs[0];

  const calibration = blocks.findIndex((block) => block.includes('calibrate'));
  await run(blocks.slice(0, calibration));
  const { port } = await inputOf(daemon);
  let frame = 0;
  const sending = setInterval(() => phone.send(port, PACKETS.ifacialmocap({ yaw: 10, frame: frame++ })), 16);
  t.after(() => clearInterval(sending));
  await until(async () => (await inputOf(daemon)).face);
  const events = await daemon.subscribe('event/me ');
  await run(blocks.slice(calibration));
  await events.until(({ event, motion }) => event === 'motion.started' && motion === 'Wave/0');
  assert.equal((await fetch(`${daemon.http}view/me`)).status, 200);

  await daemon.stop('SIGINT');
  const again = await startDaemon(t, flags);
  const { x, scale } = (await again.call('avatar.export', { avatar: 'me' })).document.place;
  assert.deepEqual({ x, scale }, { x: 0.5, scale: 0.8 });
  assert.equal((await inputOf(again)).mirror, true);
});

test('the bot of the tutorial smiles and speaks a line to its end', async (t) => {
  const daemon = await startDaemon(t, { config: `${ROOT}/config/animad.conf`, http: ANY_HTTP_PORT });
  const frames = await daemon.subscribe('frame/demo ');
  const { blocks, run } = openTutorial('bot', daemon);
  const [printed] = await Promise.all([
    run(blocks),
    frames.until(({ params }) => params.ParamMouthOpenY > 0.3 && params.ParamEyeLSmile > 0.5),
  ]);
  assert.match(printed, /^speech\.finished$/m);
  assert.doesNotMatch(printed, /interrupted/);
});

test("the game tutorial's client sees both players through a view token", async (t) => {
  const home = tempFolder();
  const flags = { 'require-token': true, state: `${home}/.local/state/anima`, http: ANY_HTTP_PORT };
  const { blocks, run } = openTutorial('game', await startDaemon(t, flags, { home }));
  const printed = await run([...blocks, 'animactl --json list']);
  assert.match(printed, /^player-bob 0 /m);
  assert.match(printed, /^player-ann 4 /m);
  const { avatars } = JSON.parse(printed.trim().split('\n').at(-1));
  assert.deepEqual(avatars.map(({ name }) => name), ['player-ann']);
});
