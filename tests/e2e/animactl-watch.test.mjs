import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { ANIMACTL, jsonLines, run } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { start } from './support/running.mjs';
import { startStage, swing } from './support/stage.mjs';

const watch = (t, url, ...words) =>
  start(t, ANIMACTL, ['--url', url, 'watch', ...words], { parse: JSON.parse });

/** A shell in a terminal, on a tmux server of its own. */
function openTerminal(t, env) {
  const socket = path.join(tempFolder(), 'tmux');
  const tmux = (...args) => run('tmux', ['-u', '-S', socket, '-f', '/dev/null', ...args], { env });
  assert.equal(tmux('new-session', '-d', '-x', '100', '-y', '40', 'sh').status, 0);
  t.after(() => tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p').stdout;
  return {
    tmux,
    screen,
    type: (...keys) => tmux('send-keys', ...keys),
    shows: (pattern) => until(() => pattern.test(screen()), `${pattern} on the screen`),
  };
}

test('a pipe gets exact frames and events', async (t) => {
  const daemon = await startStage(t);
  const watcher = watch(t, daemon.control, 'demo');
  await watcher.line((line) => line.type === 'frame');
  await daemon.call('param.set', { avatar: 'demo', values: { ParamAngleY: 0.123 } });
  await watcher.line((line) => line.params?.ParamAngleY === 0.123);
  const { play } = await daemon.call('motion.play', { avatar: 'demo', motion: 'Wave' });
  await watcher.line((line) => line.event === 'motion.started' && line.play === play);
});

test('--count ends after that many frames', async (t) => {
  const daemon = await startStage(t);
  await swing(daemon);
  const words = ['--url', daemon.control, 'watch', '--count', '4', '--rate', '20'];
  const { status, stdout } = run(ANIMACTL, words);
  const ticks = jsonLines(stdout).flatMap((line) => (line.type === 'frame' ? [line.tick] : []));
  assert.equal(status, 0);
  assert.equal(new Set(ticks).size, 4);
  assert.ok(ticks[3] - ticks[1] >= 4, `${ticks} is too fast`);
});

test('it ends quietly when the pipe closes, whether or not the avatar moves', async (t) => {
  const daemon = await startStage(t);
  for (const moves of [false, true]) {
    if (moves) await swing(daemon);
    const script = '{ "$0" --url "$1" watch demo; echo "status $?" >&2; } | head -n 1';
    const { stdout, stderr } = run('sh', ['-c', script, ANIMACTL, daemon.control]);
    assert.equal(jsonLines(stdout).length, 1);
    assert.equal(stderr, 'status 0\n');
  }
});

test('a mistyped avatar is refused at once', async (t) => {
  const watcher = watch(t, (await startStage(t)).control, 'dmeo');
  assert.equal(await watcher.status(), 1);
  assert.match(watcher.stderr, /"dmeo".*"demo"/);
});

test('a pipe goes on across a restart of the daemon', async (t) => {
  const [first, second] = await Promise.all([startStage(t, 'before'), startStage(t, 'after')]);
  const proxy = await startProxy(t, first.control);
  const watcher = watch(t, proxy.url);
  await watcher.line((line) => line.avatar === 'before');
  proxy.target = second.control;
  await first.stop();
  await watcher.line((line) => line.avatar === 'after');
  assert.equal(watcher.lines.at(-2).event, 'stream.reset');
  await until(() => /the daemon is gone/.test(watcher.stderr));
});

test('a terminal gets live bars at any size, and is given back as it was', async (t) => {
  const daemon = await startStage(t);
  const terminal = openTerminal(t, { ANIMA_URL: daemon.control, CTL: ANIMACTL, PS1: '$ ' });
  terminal.type('trap : INT; mode=$(stty -g); "$CTL" watch; echo "status $?"', 'Enter');
  await terminal.shows(/ParamAngleX +·+ +0\.00/);
  await daemon.call('param.set', { avatar: 'demo', values: { ParamAngleX: 30 } });
  await terminal.shows(/ParamAngleX +·+▐?█+ +30\.00/);

  terminal.tmux('resize-window', '-x', '24', '-y', '4');
  await terminal.shows(/^ tick.*\ndemo \(demo\)\nParamAngleX +30\.00\n/);
  terminal.type('Down');
  await terminal.shows(/^ tick.*\nParamAngleX +30\.00\n/);
  terminal.tmux('resize-window', '-x', '100', '-y', '40');

  await daemon.call('motion.play', { avatar: 'demo', motion: 'Wave' });
  await terminal.shows(/demo motion\.started Wave/);
  await daemon.stop();
  await terminal.shows(/the daemon is gone/);

  terminal.type('C-c');
  await terminal.shows(/status 0/);
  terminal.type('[ "$mode" = "$(stty -g)" ] && echo "same" mode', 'Enter');
  await terminal.shows(/same mode/);
  assert.doesNotMatch(terminal.screen(), /ParamAngleX/);
  assert.equal(terminal.tmux('display', '-p', '#{cursor_flag}#{wrap_flag}').stdout, '11\n');
});
