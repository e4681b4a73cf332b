import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';

import { STILL } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { BUILD, run } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { start } from './support/running.mjs';
import { startStage, swing } from './support/stage.mjs';

const FAR = { roundTripMs: 150, jitterMs: 20 };

async function watch(t, url, avatars, rate) {
  const program = path.join(BUILD, 'tests/e2e/support/scenes');
  const viewer = start(t, program, [url, avatars, rate, 'ParamAngleX'], { parse: JSON.parse });
  viewer.events = () => viewer.lines.flatMap((scene) => scene.events);
  viewer.finish = async () => {
    viewer.process.stdin.end();
    assert.equal(await viewer.status(), 0, viewer.stderr);
  };
  await viewer.line((scene) => scene.state !== 'connecting');
  return viewer;
}

/** Waits for a second of ticks whose scenes pass, since a busy machine may spoil any one second. */
function goodSecond(viewer, passes) {
  return until(() => {
    const last = viewer.lines.at(-1);
    const first = viewer.lines.findLastIndex((scene) => scene.tick <= last.tick - 60);
    return first >= 0 && viewer.lines[first].state === 'live' && passes(viewer.lines.slice(first));
  }, `a second in which ${passes}`);
}

/** Each play starts, and interrupts the one before. Gives the plays' ids. */
async function playOften(daemon, count, between = () => {}) {
  const plays = [];
  for (let i = 0; i < count; i++) {
    const params = { avatar: 'demo', motion: 'Nod', layer: 1, fade_in: 0, fade_out: 0 };
    const { play, tick } = await daemon.call('motion.play', params);
    plays.push(play);
    await between(i);
    await until(async () => (await daemon.call('server.status')).tick > tick + 3);
  }
  return plays;
}

async function assertEveryStartSeenOnce(viewer, plays) {
  const starts = () => viewer.events().filter((e) => e.event === 'motion.started' && e.layer === 1);
  await until(() => starts().some((event) => event.play === plays.at(-1)), 'the last event');
  assert.deepEqual(starts().map((event) => event.play), plays);
  viewer.events().forEach((event, i) => assert.equal(event.number, i + 1));
}

describe('libanima-client', { concurrency: 3 }, () => {
  it('draws the true movement between the poses of a 20 Hz stream from far away', async (t) => {
    const daemon = await startStage(t);
    const truth = await swing(daemon);
    const viewer = await watch(t, (await startProxy(t, daemon.control, FAR)).url, 'demo', 20);
    const onTrack = ({ tick, values }) =>
      Math.abs(truth(tick)) > 27 || Math.abs(values.demo - truth(tick)) < 0.03; // corners are cut
    await goodSecond(viewer, (scenes) => scenes.length > 40 && scenes.every(onTrack));
    await viewer.finish();
  });

  it('keeps the full rate over a long round trip', async (t) => {
    const daemon = await startStage(t);
    await swing(daemon);
    const viewer = await watch(t, (await startProxy(t, daemon.control, FAR)).url, 'demo', 0);
    await goodSecond(viewer, (scenes) => {
      const [first, last] = [scenes[0], scenes.at(-1)];
      return last.messages - first.messages >= 0.95 * (last.tick - first.tick);
    });
    assert.ok(viewer.lines.at(-1).roundTrip >= 0.15);
    await viewer.finish();
  });

  it('gives each event once, in order, with its pose, through stalls and cuts', async (t) => {
    const daemon = await startStage(t);
    await swing(daemon);
    const proxy = await startProxy(t, daemon.control, { ...FAR, stallEveryMs: 700, stallMs: 250 });
    const viewer = await watch(t, proxy.url, 'demo', 20);
    const plays = await playOften(daemon, 30, (i) => i % 12 === 5 && proxy.cut());
    await assertEveryStartSeenOnce(viewer, plays);
    assert.ok(proxy.connections > 1);
    viewer.lines.forEach((scene, i) => {
      for (const event of scene.events) assert.ok(event.tick <= scene.tick, `scene ${i} is early`);
    });
    await viewer.finish();
  });

  it('loses no event of a still avatar whose replies were cut off', async (t) => {
    const daemon = await startStage(t);
    const proxy = await startProxy(t, daemon.control);
    const viewer = await watch(t, proxy.url, '*', 20);
    proxy.hold('down');
    await daemon.call('avatar.spawn', { avatar: 'late', model: 'demo', ...STILL });
    await until(() => proxy.waiting('down') > 0);
    proxy.cut();
    proxy.release();
    await viewer.line((scene) => scene.events.length > 0 && 'late' in scene.values);
    assert.deepEqual(viewer.events().map((event) => event.event), ['avatar.spawned']);
    await viewer.finish();
  });

  it('holds its pose while the daemon is gone, and follows the next one', async (t) => {
    const first = await startStage(t);
    await first.call('param.set', { avatar: 'demo', values: { ParamAngleX: 12 } });
    const proxy = await startProxy(t, first.control);
    const viewer = await watch(t, proxy.url, 'demo', 20);
    await viewer.line((scene) => scene.values.demo === 12);

    const second = await startDaemon(t);
    proxy.hold('up');
    proxy.target = second.control;
    await first.stop('SIGKILL');
    const away = await viewer.nextLine((scene) => scene.state === 'connecting');
    assert.deepEqual(away.values, { demo: 12 });

    proxy.release();
    await viewer.nextLine((scene) => scene.state === 'live' && !('demo' in scene.values));
    await second.call('avatar.spawn', { avatar: 'demo', model: 'demo', ...STILL });
    await second.call('param.set', { avatar: 'demo', values: { ParamAngleX: -7 } });
    await viewer.line((scene) => scene.values.demo === -7);
    await until(() => viewer.events().length > 1);
    const names = viewer.events().map((event) => event.event);
    assert.deepEqual(names, ['stream.reset', 'avatar.spawned']);
    await viewer.finish();
  });

  it('notices a connection that has gone silent', async (t) => {
    const daemon = await startStage(t);
    const proxy = await startProxy(t, daemon.control);
    const viewer = await watch(t, proxy.url, 'demo', 20);
    proxy.hold();
    await viewer.nextLine((scene) => scene.state === 'connecting');
    proxy.release();
    await viewer.nextLine((scene) => scene.state === 'live');
    await viewer.finish();
  });

  it('changes its avatars, and recovers from a refused choice', async (t) => {
    const daemon = await startStage(t);
    await daemon.call('avatar.spawn', { avatar: 'other', model: 'demo', ...STILL });
    const viewer = await watch(t, daemon.control, 'demo', 0.0001);
    assert.equal(viewer.lines.at(-1).error, 'bad_value');
    const showing = (names) => (scene) =>
      scene.state === 'live' && Object.keys(scene.values).join() === names;
    viewer.process.stdin.write('20 demo\n');
    await viewer.nextLine(showing('demo'));
    viewer.process.stdin.write('0 oth* absent\n');
    await viewer.nextLine(showing('other'));
    await viewer.finish();
  });

  for (const program of ['renderer', 'renderer-static']) {
    it(`runs the example ${program}`, async (t) => {
      const daemon = await startStage(t);
      const env = { ANIMA_URL: daemon.control };
      const renderer = start(t, path.join(BUILD, 'examples', program), [], { env });
      await renderer.line((line) => /^ {15}\(o_o\) +0\.00$/.test(line));
      const values = { ParamAngleX: -30, ParamEyeLOpen: 0, ParamMouthOpenY: 1 };
      await daemon.call('param.set', { avatar: 'demo', values });
      await renderer.line((line) => /^\(-Oo\) +-30\.00$/.test(line));
      await daemon.call('avatar.remove', { avatar: 'demo' });
      assert.equal(await renderer.status(), 0, renderer.stderr);
    });
  }

  it('exports only its own names', () => {
    for (const args of [['-D', 'libanima-client.so'], ['-g', 'libanima-client.a']]) {
      const { stdout } = run('nm', ['--defined-only', ...args], { cwd: BUILD });
      const names = [...stdout.matchAll(/^\w+ [A-Z] (\S+)$/gm)].map((match) => match[1]);
      assert.ok(names.includes('anima_client_update'));
      assert.deepEqual(names.filter((name) => !/^(anima_client_|__)/.test(name)), []);
    }
  });
});
