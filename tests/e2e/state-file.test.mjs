// The state file itself: its upgrade from version 1, and what it takes of a small disk.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { folderOf } from '../release/releases.mjs';
import { clip, STILL } from './support/animation.mjs';
import { configWith } from './support/cluster.mjs';
import { startDaemon, toArguments, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { ANIMAD, isolatedEnv, jsonLines, limitFiles, run } from './support/programs.mjs';

const RELEASED = `${folderOf('7d3fcba')}/stored`;
const models = `${RELEASED}/models`;
const KB = 1024;

const exported = async (daemon, avatar) => (await daemon.call('avatar.export', { avatar })).document;
const stateOf = async (daemon) => (await daemon.call('server.status')).state;
const logSize = (state) => fs.statSync(`${state}/state.db-wal`, { throwIfNoEntry: false })?.size ?? 0;

function sql(state, input) {
  const { stdout, stderr } = run('sqlite3', [`${state}/state.db`], { input });
  assert.equal(stderr, '');
  return stdout.trim();
}

function motionOf(bytes) {
  const motion = clip(1, { ParamAngleX: [0, 0, 0, 1, 10] });
  return { ...motion, Meta: { ...motion.Meta, Note: 'x'.repeat(bytes) } };
}

/** A program that runs these shell commands, and then becomes the daemon. */
function daemonAfter(commands, shell = 'sh') {
  const program = path.join(tempFolder({ animad: `#!/usr/bin/env -S ${shell} -e\n${commands}\nexec '${ANIMAD}' "$@"\n` }), 'animad');
  fs.chmodSync(program, 0o755);
  return program;
}

// The upgrade ------------------------------------------------------------------------------------

const MOTIONS = [0, 1, 2, 3].map((i) => ({ name: `m${i}`, motion: motionOf(500 * KB + i) }));

/** The released folder, with one more avatar whose large motions lie in its own record. */
function releasedFolder() {
  const state = tempFolder();
  fs.cpSync(`${RELEASED}/state`, state, { recursive: true });
  const document = { format: 'anima-avatar', version: 1, avatar: 'large', model: 'demo', motions: MOTIONS };
  const record = JSON.stringify({ time: 0, document });
  sql(state, `INSERT INTO records (kind, name, json) VALUES ('avatar', 'large', '${record}')`);
  assert.equal(sql(state, 'PRAGMA user_version'), '1');
  return state;
}

/** Starts a daemon on the folder, and checks that everything is there and has been upgraded. */
async function assertUpgrades(t, state, flags) {
  const daemon = await startDaemon(t, { state, models, ...flags });
  const { avatars } = JSON.parse(fs.readFileSync(`${RELEASED}/state.json`));
  const listed = await daemon.call('avatar.list');
  const names = [...listed.avatars, ...(listed.dormant ?? [])].map(({ name }) => name);
  assert.deepEqual(names.sort(), [...Object.keys(avatars), 'large'].sort());
  assert.deepEqual((await exported(daemon, 'large')).motions, MOTIONS);
  assert.equal(sql(state, 'PRAGMA user_version'), '2');
  assert.ok(Number(sql(state, "SELECT length(json) FROM records WHERE name = 'large'")) < 2 * KB);
  return daemon;
}

test('a file of version 1 is upgraded, and a small change then writes a few pages', async (t) => {
  const state = releasedFolder();
  await (await assertUpgrades(t, state)).stop();
  const record = path.join(tempFolder(), 'show.jsonl');
  const daemon = await assertUpgrades(t, state, { record });
  const before = logSize(state);
  await daemon.call('param.set', { avatar: 'large', values: { ParamAngleY: 3 } });
  assert.ok(logSize(state) > before && logSize(state) < before + 20 * KB);
  await daemon.stop();
  const line = jsonLines(fs.readFileSync(record, 'utf8')).find(({ params }) => params.avatar === 'large');
  assert.deepEqual(line.params.document.motions, MOTIONS);
});

test('a kill in the middle of the upgrade loses nothing', async (t) => {
  const state = releasedFolder();
  const args = toArguments({ state, models, control: 'off', publish: 'off', http: 'off' });
  const child = spawn(ANIMAD, args, { env: isolatedEnv(), stdio: 'ignore' });
  const closed = once(child, 'close');
  const watcher = fs.watch(state, () => logSize(state) > 0 && child.kill('SIGKILL'));
  t.after(() => (watcher.close(), child.kill('SIGKILL')));
  await until(() => child.signalCode, 'the upgrade to begin');
  await closed;
  await assertUpgrades(t, state);
});

test('a disk that fills in the middle of the upgrade leaves version 1, until there is room', async (t) => {
  const state = releasedFolder();
  const program = daemonAfter(`prlimit --pid $$ --fsize=${1024 * KB}:`);
  const records = sql(state, '.sha3sum');
  const starved = await startDaemon(t, { state, models }, { program });
  assert.equal((await stateOf(starved)).status, 'failing');
  assert.deepEqual((await exported(starved, 'large')).motions, MOTIONS);
  await starved.stop('SIGKILL');
  assert.deepEqual([sql(state, 'PRAGMA user_version'), sql(state, '.sha3sum')], ['1', records]);

  const daemon = await startDaemon(t, { state, models }, { program });
  limitFiles(daemon, 'unlimited');
  await until(async () => (await stateOf(daemon)).status === 'ok');
  await daemon.stop('SIGKILL');
  await assertUpgrades(t, state);
});

// The write-ahead log ----------------------------------------------------------------------------

const spawnOne = (daemon) => daemon.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL });
const move = (daemon, x) => daemon.call('avatar.move', { avatar: 'a', x });

test('a log that cannot grow is emptied, and no command fails for it', async (t) => {
  const daemon = await startDaemon(t, { state: tempFolder() });
  limitFiles(daemon, 48 * KB);
  await spawnOne(daemon);
  for (let x = 0; x < 40; x++) await move(daemon, x);
  assert.equal((await stateOf(daemon)).failures, 0);
});

const mountOn = (folder) => `mount -t tmpfs -o size=1m none '${folder}'`;
const skip = run('unshare', ['-rm', 'sh', '-c', mountOn(tempFolder())]).status !== 0 && 'no file system can be mounted here';

test('on a disk of 1 MB the log stays small, and a write that does not fit leaves no trace', { skip }, async (t) => {
  const state = tempFolder();
  const daemon = await startDaemon(t, { state }, { program: daemonAfter(mountOn(state), 'unshare -rm sh') });
  const disk = `/proc/${daemon.pid}/root${state}`;
  await spawnOne(daemon);
  for (let x = 0; x < 300; x++) {
    await move(daemon, x);
    assert.ok(logSize(disk) < 128 * KB);
  }

  const { bavail, bsize } = fs.statfsSync(disk);
  fs.writeFileSync(`${disk}/other`, Buffer.alloc(bavail * bsize - 32 * KB));
  for (let x = 0; x < 50; x++) await move(daemon, x);
  assert.equal((await stateOf(daemon)).failures, 0);

  const define = daemon.call('motion.define', { avatar: 'a', name: 'm', motion: motionOf(200 * KB) });
  await assert.rejects(define, { code: 'not_durable', message: /disk is full/ });
  await until(() => logSize(disk) === 0);
  fs.rmSync(`${disk}/other`);
  await until(async () => (await stateOf(daemon)).status === 'ok');
  await move(daemon, 1);
});

test('a stored avatar comes back whole, though it is past the limits on plays and curves', async (t) => {
  const state = tempFolder();
  const first = await startDaemon(t, { state });
  const motion = motionOf(0);
  motion.Curves = Array(1000).fill(motion.Curves[0]);
  await first.call('avatar.spawn', { avatar: 'a', model: 'demo', ...STILL });
  await first.call('motion.define', { avatar: 'a', name: 'm', motion });
  await first.call('layer.set', { avatar: 'a', idle: 'm' });
  for (const layer of [1, 2, 3]) await first.call('motion.play', { avatar: 'a', motion: 'm', layer, loop: true });
  const document = await exported(first, 'a');
  await first.stop();

  const second = await startDaemon(t, { state, config: configWith('[limits]\nextra_curves = 1\navatar_plays = 1') });
  const { layers } = await second.call('avatar.get', { avatar: 'a' });
  assert.equal(layers.filter(({ layer, playing }) => layer > 0 && playing.length === 1).length, 3);
  await assert.rejects(second.call('avatar.import', { avatar: 'b', document }), { code: 'limit' });
});
