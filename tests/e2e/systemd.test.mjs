import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { animad, BUILD } from './support/programs.mjs';

const ALIVE = 'WATCHDOG=1';

async function notifySocket(t) {
  const address = path.join(tempFolder(), 'notify');
  const listener = spawn(path.join(BUILD, 'tests/e2e/support/notify-socket'), [address]);
  t.after(() => listener.kill());
  let text = '';
  listener.stdout.on('data', (more) => (text += more));
  await until(() => text, 'the notify socket');
  const heard = () => text.split('\n').slice(1, -1);
  const meals = () => heard().filter((message) => message === ALIVE).length;
  return { address, heard, meals };
}

test('systemd hears of readiness, of a reload and its end, and of stopping', async (t) => {
  const { address, heard } = await notifySocket(t);
  const daemon = await startDaemon(t, {}, { env: { NOTIFY_SOCKET: address } });
  await until(() => heard().length === 1);
  daemon.signal('SIGHUP');
  await until(() => heard().length === 3);
  await daemon.stop();
  await until(() => heard().length === 4);
  assert.deepEqual(heard(), ['READY=1', 'RELOADING=1', 'READY=1', 'STOPPING=1']);
});

test('a daemon that cannot open a listener never says that it is ready', async (t) => {
  const { address, heard } = await notifySocket(t);
  const env = { NOTIFY_SOCKET: address };
  const first = await startDaemon(t, {}, { env });
  await assert.rejects(startDaemon(t, { publish: first.publish }, { env }), /ended with 1/);
  await first.stop();
  await until(() => heard().includes('STOPPING=1'));
  assert.deepEqual(heard(), ['READY=1', 'STOPPING=1']);
});

test('with no avatar, a timer feeds the watchdog', async (t) => {
  const { address, meals } = await notifySocket(t);
  const env = { NOTIFY_SOCKET: address, WATCHDOG_USEC: '100000' };
  const daemon = await startDaemon(t, {}, { env });
  await until(() => meals() >= 5);
  assert.equal((await daemon.call('server.status')).ticks.run, 0);
});

test('with an avatar, only ticks feed the watchdog', async (t) => {
  const { address, meals } = await notifySocket(t);
  const env = { NOTIFY_SOCKET: address, WATCHDOG_USEC: '20000' };
  const config = path.join(tempFolder({ 'a.conf': '[avatar demo]\n' }), 'a.conf');
  const daemon = await startDaemon(t, { config, rate: 10 }, { env });
  await until(() => meals() >= 6);
  const fed = meals();
  const { ticks } = await daemon.call('server.status');
  assert.ok(fed <= ticks.run + 1, `${fed} meals from ${ticks.run} ticks`);
});

function logOf(args, streamOf) {
  const file = path.join(tempFolder(), 'log');
  const log = fs.openSync(file, 'w');
  const JOURNAL_STREAM = streamOf(fs.fstatSync(log, { bigint: true }));
  animad(args, { env: { JOURNAL_STREAM }, stdio: ['pipe', 'pipe', log] });
  fs.closeSync(log);
  return fs.readFileSync(file, 'utf8');
}

test('lines for the journal start with their priority', () => {
  const journal = ({ dev, ino }) => `${dev}:${ino}`;
  assert.match(logOf(['--rte'], journal), /^<3>unknown flag --rte/);
  const models = tempFolder({ 'bad.model3.json': '{' });
  assert.match(logOf(['--models', models, '--check-config'], journal), /^<4>model "bad"/);
});

test('a JOURNAL_STREAM that names another file leaves the log as it is', () => {
  const other = ({ dev, ino }) => `${dev}:${ino + 1n}`;
  assert.match(logOf(['--rte'], other), /^animad: error: unknown flag --rte/);
});
