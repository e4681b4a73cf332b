// Starting and stopping: flags, the config file, ports, signals and the log.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_PORT, startDaemon } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';
import { animad, ROOT } from './support/programs.mjs';

function configFile(text, files = {}) {
  return path.join(tempFolder({ 'a.conf': text, ...files }), 'a.conf');
}

async function exists(daemon, avatar) {
  return 'result' in (await daemon.send({ method: 'avatar.get', params: { avatar } }));
}

test('a bare daemon says where it listens, and has no avatar', async (t) => {
  const daemon = await startDaemon(t);
  const url = 'tcp://127\\.0\\.0\\.1:[1-9]\\d*';
  assert.match(daemon.stdout, new RegExp(`^ready control=${url} publish=${url}`));
  assert.deepEqual((await daemon.call('avatar.list')).avatars, []);
  assert.equal(daemon.stderr, '');
});

test('the example config starts the demo avatar, which moves', async (t) => {
  const daemon = await startDaemon(t, { config: path.join(ROOT, 'config/animad.conf') });
  const subscriber = await daemon.subscribe();
  const first = await subscriber.frame('demo');
  const later = await subscriber.frame('demo', first.tick + 5);
  assert.notDeepEqual(later.params, first.params);
});

test('a flag outranks the file, and paths start from the file', async (t) => {
  const config = configFile('[clock]\nrate = 30\n[models]\nfolder = m\n[avatar m]', tinyModel('m'));
  const daemon = await startDaemon(t, { config, rate: 100 });
  assert.equal((await daemon.call('server.status')).rate, 100);
  assert.ok(await exists(daemon, 'm'));
});

test('a declared avatar waits for its model', async (t) => {
  const config = configFile('[models]\nfolder = .\n\n[avatar a]\nmodel = late\n');
  const daemon = await startDaemon(t, { config });
  await daemon.logged(/error: .*a\.conf:4: \[avatar a\]: unknown model "late"/);
  assert.equal(animad(['--config', config, '--check-config']).status, 1);
  writeFiles(path.dirname(config), tinyModel('late'));
  await daemon.call('model.reload');
  assert.ok(await exists(daemon, 'a'));
});

test('--check-config prints a file that gives the same settings', () => {
  const config = configFile('[avatar a]\nmodel = demo\nseed = 5\nidle = no');
  const { status, stdout } = animad(['--config', config, '--rate=24', '--check-config']);
  assert.equal(status, 0);
  assert.match(stdout, /^rate = 24$[^]*^seed = 5\nidle = off$/m);
  assert.equal(animad(['--config', configFile(stdout), '--check-config']).stdout, stdout);
});

test('bad settings are refused with the cause and the place', () => {
  const cases = [
    [['--config', configFile('[clock]\nrte = 1')], 2, /a\.conf:2: .*"rte".*"rate"/],
    [['--config', configFile('\n[avatar a/b]\nmodel = demo')], 1, /a\.conf:2: \[avatar a\/b\]/],
    [['--config', path.join(tempFolder(), 'none')], 2, /none: no such file/],
    [['--config', tempFolder()], 2, /directory/],
    [['--model', 'x'], 2, /unknown flag --model; did you mean --models\?/],
    [['--rate', '0'], 2, /--rate: "0" is not a number from 1 to 1000/],
    [['--rate'], 2, /--rate: the value is missing/],
    [['--control', 'udp://127.0.0.1:0'], 2, /not a TCP URL/],
    [['--publish', 'ipc://a'], 2, /ipc:\/\/ is not offered/],
    [['--models', path.join(tempFolder(), 'none')], 1, /none: no such file or folder/],
    [['simulat'], 2, /unexpected "simulat"/],
  ];
  for (const [args, expected, words] of cases) {
    const { status, stdout, stderr } = animad([...args, '--check-config']);
    assert.match(stderr, words);
    assert.deepEqual([status, stdout], [expected, '']);
  }
});

test('--help and --version answer', () => {
  assert.match(animad(['--help']).stdout, /--control URL \(default: tcp:\/\/127\.0\.0\.1:7770\)/);
  assert.match(animad(['simulate', '-h']).stdout, /--ticks N/);
  assert.match(animad(['--version']).stdout, /^animad \d+\.\d+\.\d+\n$/);
});

test('a port in use is an error that names it', async (t) => {
  const { control } = await startDaemon(t);
  const off = ['--http', 'off', '--state', 'off'];
  const { status, stdout, stderr } = animad(['--control', ANY_PORT, '--publish', control, ...off]);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, new RegExp(`publish: .*port ${new URL(control).port} is in use`));
});

test('listeners can be off', async (t) => {
  const daemon = await startDaemon(t, { control: 'off', publish: 'off' });
  assert.deepEqual([daemon.control, daemon.publish], ['off', 'off']);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} ends a busy daemon cleanly, and SIGPIPE does not end it`, async (t) => {
    const daemon = await startDaemon(t, { threads: 2 });
    await daemon.subscribe();
    daemon.signal('SIGPIPE');
    const { tick } = await daemon.call('avatar.spawn', { avatar: 'a', model: 'demo' });
    const client = await daemon.connect();
    const later = { method: 'blink.now', params: { avatar: 'a' }, at: tick + 10_000 };
    client.post(JSON.stringify(later));
    for (let i = 0; i < 50; i++) client.post('{"method":"model.reload"}');
    await client.call('server.status');
    await daemon.stop(signal);
  });
}

test("users' text cannot start a line of the log or steer a terminal", async (t) => {
  const models = tempFolder({ 'a\nb\u001b[2J\u009bミ.model3.json': '{' });
  const daemon = await startDaemon(t, { models });
  await daemon.logged(/\n/);
  assert.ok(daemon.stderr.startsWith('animad: warning: model "a\\x0ab\\x1b[2J\\xc2\\x9bミ"'));
  assert.equal(daemon.stderr.split('\n').length, 2);
});
