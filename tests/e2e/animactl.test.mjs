import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import { startDaemon, until } from './support/daemon.mjs';
import { linearMotion, tempFolder } from './support/files.mjs';
import { vrm } from './support/gltf.mjs';
import { ANIMACTL, ROOT, run } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { start } from './support/running.mjs';
import { startStage } from './support/stage.mjs';
import { udpSocket } from './support/trackers.mjs';

// No daemon can be there, so a slip in a test cannot reach the user's own.
const NOWHERE = 'nowhere://';

function animactl(url, words, options) {
  return run(ANIMACTL, words, { env: { ANIMA_URL: url }, ...options });
}

/** Runs a command that must work. Gives what it printed. */
function ok(daemon, line, options) {
  const words = Array.isArray(line) ? line : line.split(' ');
  const { status, stdout, stderr } = animactl(daemon.control, words, options);
  assert.deepEqual([status, stderr], [0, ''], words.join(' '));
  return stdout;
}

function reaches(daemon, condition) {
  return until(async () => condition((await daemon.call('avatar.get', { avatar: 'demo' })).frame));
}

function commandNames() {
  const listing = animactl(NOWHERE, ['--help']).stdout.split('\nOptions:')[0];
  return [...listing.matchAll(/^ {2}([a-z]+(?: [a-z]+)?)/gm)].map((match) => match[1]);
}

const helpOn = (name) => animactl(NOWHERE, [...name.split(' '), '--help']).stdout;

test('every example in the help and the manual works', async (t) => {
  const daemon = await startDaemon(t, { models: tempFolder({ 'hero.vrm': vrm().glb() }) });
  for (const name of ['demo', 'hero']) await daemon.call('avatar.spawn', { avatar: name, model: name });
  const manual = fs.readFileSync(path.join(ROOT, 'docs/animactl.md'), 'utf8');
  const names = commandNames();
  for (const name of names) assert.ok(manual.includes(`| \`${name}`), `the manual lacks ${name}`);
  const texts = [...names.map(helpOn), manual];
  const examples = texts
    .flatMap((text) => text.match(/^ *animactl .*/gm) ?? [])
    .filter((example) => !/animactl (nodes|drain)|CLUSTER/.test(example)); // see cluster-clients
  assert.ok(examples.length > names.length);
  const env = { ANIMA_URL: daemon.control, PATH: `${path.dirname(ANIMACTL)}:${process.env.PATH}` };
  const blink = { tick: 0, method: 'blink.now', params: { avatar: 'demo' } };
  const cwd = tempFolder({ 'show.jsonl': blink });
  run('espeak-ng', ['-w', 'hello.wav', 'Hello'], { cwd });
  const receiver = await udpSocket(t);
  for (const example of examples) {
    const ending = example.replace(/watch demo$/, '$& --count 1').replace('39539', receiver.port);
    const { status, stderr } = run('sh', ['-c', ending], { env, cwd });
    assert.deepEqual([status, stderr], [0, ''], example);
  }
});

test('every option is a parameter of a method', async (t) => {
  const { methods } = await (await startDaemon(t)).call('rpc.discover');
  const fields = new Set(methods.flatMap((method) => method.params.map((param) => param.name)));
  const own = ['add', 'remove', 'toggle', 'release', 'count', 'approve', 'deny', 'revoke'];
  for (const name of commandNames().filter((name) => name !== 'help'))
    for (const [, option] of helpOn(name).matchAll(/^ {2}--([\w-]+)/gm))
      assert.ok(own.includes(option) || fields.has(option.replaceAll('-', '_')), option);
});

test('values, negative ones too, reach the avatar', async (t) => {
  const daemon = await startStage(t);
  assert.equal(ok(daemon, 'set demo ParamAngleX=-20 ParamAngleY=.5'), '');
  await reaches(daemon, ({ params }) => params.ParamAngleX === -20 && params.ParamAngleY === 0.5);
  ok(daemon, 'reset demo ParamAngleX');
  await reaches(daemon, ({ params }) => params.ParamAngleX === 0 && params.ParamAngleY === 0.5);
  ok(daemon, 'move demo -1 -.25 --rotation -3 --scale=2');
  await reaches(daemon, ({ place: p }) => String([p?.x, p?.y, p?.rotation, p?.scale]) === '-1,-0.25,-3,2');
  ok(daemon, 'drive demo ParamAngleZ=9 --fade 0');
  await reaches(daemon, ({ params }) => params.ParamAngleZ === 9);
  assert.match(ok(daemon, 'set demo ParamAngleZ=1'), /ParamAngleZ.*drive/);
  ok(daemon, 'release demo --fade 0');
  await reaches(daemon, ({ params }) => params.ParamAngleZ === 1);
  const [part] = Object.keys((await daemon.call('avatar.get', { avatar: 'demo' })).frame.parts);
  ok(daemon, `set demo part:${part}=0.5`);
  await until(async () => JSON.parse(ok(daemon, '--json get demo')).frame.parts[part] === 0.5);
});

test('results read as text, or as exact JSON', async (t) => {
  const daemon = await startStage(t);
  assert.match(ok(daemon, 'play demo Wave --loop'), /^play \d+\n$/);
  assert.match(ok(daemon, 'play demo Nod --priority idle'), /^not started/);
  assert.match(ok(daemon, 'list'), /^ *demo +demo\b/m);
  assert.match(ok(daemon, 'describe demo'), /^ *ParamAngleX .* -30 +30 +0\b/m);
  assert.match(ok(daemon, 'describe demo'), /^ *Idle +sway, glance$/m);
  assert.match(ok(daemon, 'models'), /^demo +live2d/m);
  assert.match(ok(daemon, 'get demo'), /^ +0 +\d+ +Wave\/0 .* yes$/m);
  assert.match(ok(daemon, 'explain demo ParamArmR'), /^motions +\S+ +Wave\/0$/m);
  assert.equal(ok(daemon, 'stop demo --layer 3'), 'nothing is playing there\n');
  assert.equal(ok(daemon, 'expression demo blush --toggle'), 'on\n');
  await daemon.call('avatar.spawn', { avatar: 'second', model: 'demo' });
  const [, next] = /more with --after (\d+)/.exec(ok(daemon, 'list --limit 1'));
  assert.match(ok(daemon, `list --after ${next}`), /^NAME +MODEL\nsecond +demo\n$/);
  const { epoch } = await daemon.call('server.status');
  assert.equal(JSON.parse(ok(daemon, 'status --json')).epoch, epoch);
});

test('call takes JSON from a word or from stdin, and --at schedules', async (t) => {
  const daemon = await startStage(t);
  const motion = linearMotion({ ParamAngleX: [[0, 5], [1, 5]] });
  const input = `\uFEFF${JSON.stringify({ avatar: 'demo', name: 'five', motion })}\r\n`;
  ok(daemon, 'call motion.define -', { input });
  const at = (await daemon.call('server.status')).tick + 100_000;
  assert.equal(JSON.parse(ok(daemon, `--json --at ${at} play demo five`)).tick, at);
});

test("users' text cannot drive the terminal", async (t) => {
  const daemon = await startStage(t, 'a\u202Eb');
  const name = '\x1b[2J\x9b31m\n日本';
  await daemon.call('motion.define', {
    avatar: 'a\u202Eb', name, motion: linearMotion({ ParamAngleX: [[0, 0], [9, 1]] }),
  });
  ok(daemon, ['play', 'a\u202Eb', name, '--loop']);
  assert.match(ok(daemon, 'list'), /a\\u202eb/);
  assert.ok(ok(daemon, 'get a\u202Eb').includes('\\u001b[2J\\u009b31m\\u000a日本'));
  assert.ok(JSON.stringify(JSON.parse(ok(daemon, '--json get a\u202Eb'))).includes('\x9b31m'));
  assert.ok(!animactl(daemon.control, ['get', name]).stderr.includes('\x1b'));
});

test("the daemon's refusal goes to stderr, with status 1", async (t) => {
  const daemon = await startStage(t);
  const { status, stdout, stderr } = animactl(daemon.control, ['play', 'demo', 'Wav']);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /^animactl: .*"Wav".*"wave"/i);
  const json = animactl(daemon.control, ['--json', 'get', 'nobody']).stderr;
  assert.equal(JSON.parse(json).code, 'unknown_avatar');
});

test('a usage error says what is wrong, with status 2', () => {
  for (const [line, message] of [
    ['paly demo Wave', /did you mean "play"/],
    ['motion.play', /call motion\.play/],
    ['play demo', /MOTION is missing\nUsage: animactl play AVATAR MOTION/],
    ['play demo Wave --fadein 1', /did you mean "--fade-in"/],
    ['play demo Wave -loop', /did you mean "--loop"/],
    ['play demo Wave --speed', /--speed needs its FACTOR/],
    ['play demo Wave --loop=1', /--loop takes no value/],
    ['status all', /"all" is one word too many/],
    ['set demo', /ID=VALUE is missing/],
    ['set demo ParamAngleX 20', /expected ID=VALUE/],
    ['set demo ParamAngleX=nan', /ParamAngleX must be a number, not "nan"/],
    ['look demo 1,5 0', /X must be a number/],
    ['expression demo Smile --add --toggle', /--toggle cannot go with --add/],
    ['call param.set {"avatar"', /JSON: .*line 1/],
    ['call param.set [1]', /must be an object/],
    ['watch --count 0', /--count must be/],
    ['--at 1.5 list', /--at must be/],
    ['list', /cannot dial "nowhere:\/\/"/],
  ]) {
    const { status, stdout, stderr } = animactl(NOWHERE, line.split(' '));
    assert.deepEqual([status, stdout], [2, ''], line);
    assert.match(stderr, message);
  }
});

test('with no daemon it says how to start one', async (t) => {
  const [mute, rude] = [() => {}, (socket) => socket.destroy()].map((greet) =>
    net.createServer((socket) => greet(socket.on('error', () => {}).resume())),
  );
  const attempts = [[mute, 'list'], [rude, 'list'], [mute, 'watch']];
  for (const server of [mute, rude]) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
  }
  const runs = attempts.map(([server, command]) =>
    start(t, ANIMACTL, ['--url', `127.0.0.1:${server.address().port}`, command]),
  );
  for (const running of runs) {
    assert.equal(await running.status(), 1);
    assert.match(running.stderr, /no daemon answers at tcp:\/\/127\.0\.0\.1:\d+\n.*`animad`/);
  }
});

/** Runs `play` through a proxy that lets the request through, and holds its reply. */
async function playWithReplyHeld(t, ...options) {
  const daemon = await startStage(t);
  const events = await daemon.subscribe('event/');
  const proxy = await startProxy(t, daemon.control, { roundTripMs: 200 });
  const running = start(t, ANIMACTL, ['--url', proxy.url, ...options, 'play', 'demo', 'Wave']);
  await until(() => proxy.bytes.down > 0, 'the greeting');
  proxy.hold('down');
  return { proxy, running, play: (await events.event('motion.started')).play };
}

test('a command whose reply is lost is sent again, and applied once', async (t) => {
  const { proxy, running, play } = await playWithReplyHeld(t);
  proxy.cut();
  proxy.release();
  assert.equal(await running.status(), 0, running.stderr);
  assert.deepEqual([running.lines, proxy.connections], [[`play ${play}`], 2]);
});

test('it gives up on a reply after --timeout', async (t) => {
  const { running } = await playWithReplyHeld(t, '--timeout', '1.5');
  assert.equal(await running.status(), 1);
  assert.match(running.stderr, /did not reply within 1\.5 s/);
});
