// Clients with several addresses. Lone daemons stand in for nodes, so a reply shows who gave it.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';

import { connect } from '../../clients/js/src/index.js';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { clientOf, collect, startWebDaemon } from './support/js-client.mjs';
import { ANIMACTL, BUILD, run } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { startReplier } from './support/replier.mjs';
import { start } from './support/running.mjs';

/** Each has one avatar, named after it. */
async function startTwo(t) {
  const daemons = [await startWebDaemon(t), await startWebDaemon(t)];
  for (const [i, avatar] of ['first', 'second'].entries())
    await daemons[i].call('avatar.spawn', { avatar, model: 'demo' });
  return daemons;
}

const FAILURES = {
  dies: (daemon) => daemon.stop('SIGKILL'),
  freezes: (daemon) => daemon.signal('SIGSTOP'),
};

describe('several addresses', { concurrency: 3 }, () => {
  for (const [how, fail] of Object.entries(FAILURES))
    it(`both libraries turn to the next when their daemon ${how}`, async (t) => {
      const daemons = await startTwo(t);
      const program = path.join(BUILD, 'tests/e2e/support/scenes');
      const urls = daemons.map((daemon) => daemon.control).join(', ');
      const viewer = start(t, program, [urls, '*', 20, 'ParamAngleX'], { parse: JSON.parse });
      const anima = clientOf(t, daemons.map((daemon) => daemon.url));
      const stream = anima.stream('*');
      const events = collect(stream, 'event');
      await viewer.line((scene) => scene.state === 'live');
      await until(() => stream.poses.size > 0);

      await fail(daemons[0]);
      const { avatars } = await anima.call('avatar.list', {}, { timeout: 60 });
      assert.equal(avatars[0].name, 'second');
      assert.equal(new URL(anima.url).port, new URL(daemons[1].url).port);
      await until(() => stream.poses.has('second') && !stream.poses.has('first'));
      await until(() => events.some(({ event }) => event === 'stream.reset'));
      await viewer.line(({ state, values }) => state === 'live' && 'second' in values);
    });

  it('a call leaves a peer that greets it and then says nothing', async (t) => {
    const daemon = await startDaemon(t);
    const heard = [];
    const mute = await startReplier(t, (request) => void heard.push(request.method), {
      greets: () => heard.length === 0,
    });
    const proxy = await startProxy(t, daemon.control);
    proxy.refuse();
    const program = start(t, ANIMACTL, ['--url', `${mute},${proxy.url}`, 'spawn', 'late', 'demo']);
    await until(() => heard.includes('avatar.spawn'));
    proxy.release();
    assert.equal(await program.status(), 0, program.stderr);
    assert.equal((await daemon.call('avatar.list')).total, 1);
  });

  it('animactl skips a dead address, and names a bad one', async (t) => {
    const [first, second] = await startTwo(t);
    await first.stop();
    const list = (...urls) => run(ANIMACTL, ['--url', urls.join(','), 'list']);
    assert.match(list(first.control, second.control.replace('tcp://', '')).stdout, /second/);
    assert.match(list(first.control, first.control).stderr, /no daemon answers at tcp.*,tcp/);
    for (const [urls, words] of [
      [[second.control, 'nowhere://'], /cannot dial "nowhere:\/\/"/],
      [[second.control, ''], /address 2 .* is empty/],
      [Array(17).fill(second.control), /more than 16 addresses/],
    ]) {
      assert.match(list(...urls).stderr, words);
      assert.equal(list(...urls).status, 2);
    }
    assert.throws(() => connect([]), /empty/);
  });

  it('admin.token is offered only if every address is on loopback', async (t) => {
    const state = tempFolder();
    const daemon = await startDaemon(t, { state, 'require-token': true });
    const list = (other) =>
      run(ANIMACTL, ['--state', state, '--url', `${daemon.control},${other}`, 'list']);
    assert.equal(list(daemon.control).status, 0);
    assert.match(list(`ipc://${state}/socket`).stderr, /a token is needed/);
  });
});
