// What later commands do to things that are kept for a model that lacks them, and to things that
// are defined again. tests/unit/restore_round_trips.c tries the same at random.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertFollows, clip, expression, flat, live2d, NO_FADE } from './support/animation.mjs';
import { perform, slope } from './support/animation.mjs';
import { startDaemon, until } from './support/daemon.mjs';
import { tempFolder, tinyModel, writeFiles } from './support/files.mjs';

const HEAD = { format: 'anima-avatar', version: 1, model: 'm', idle: false };
const models = live2d({
  motions: { Here: clip(1, { A: flat(1) }) },
  expressions: { hat: expression({ B: ['Add', 1] }) },
});

/** The export after these steps, each a tick and a method's params, on an avatar with `members`. */
function after(members, ...steps) {
  const last = steps.at(-1)?.[0] ?? 0;
  const first = [0, 'avatar.import', { document: { ...HEAD, ...members } }];
  const { results } = perform(models, [first, ...steps, [last, 'avatar.export']], { ticks: last + 1 });
  const { document } = results.at(-1);
  const kept = (section) => (document.kept ?? []).flatMap((body) => body[section] ?? []);
  return { results: results.slice(1), document, kept };
}

const play = (params) => [0, 'motion.play', { motion: 'Here', ...params }];

test('a kept play is replaced by just the plays that would have displaced it', () => {
  const gone = { motion: 'Gone', loop: true };
  for (const [kept, steps, stays] of [
    [{ overlay: true }, [play()], true],
    [{ overlay: true }, [play({ loop: true }), play({ priority: 'normal' })], true],
    [{ overlay: true }, [play({ overlay: true })], false],
    [{}, [play({ layer: 0 })], false],
    [{}, [play({ layer: 1 }), play({ overlay: true })], true],
    [{}, [play({ priority: 'normal' })], true],
    [{ priority: 'idle' }, [play({ priority: 'normal' })], false],
    [{}, [[0, 'motion.stop', { layer: 0 }]], false],
    [{ layer: 2 }, [[0, 'motion.stop', { layer: 0 }]], true],
  ]) {
    const left = after({ plays: [{ ...gone, ...kept }] }, ...steps).kept('plays');
    assert.equal(left.length, stays ? 1 : 0, JSON.stringify([kept, steps]));
  }
});

test("a kept play's time and a kept expression's timer run on", () => {
  const members = {
    plays: [{ motion: 'Gone', loop: true, time: 1 }],
    toggles: [{ expression: 'brief', duration: 0.75 }, { expression: 'long', duration: 3 }],
  };
  const { kept } = after(members, [30, 'motion.speed', { speed: 4 }], [60, 'blink.now']);
  assert.deepEqual(kept('plays'), [{ motion: 'Gone', loop: true, speed: 4, time: 3.5 }]);
  assert.deepEqual(kept('toggles'), [{ expression: 'long', duration: 2 }]);
});

test('what is only kept can be taken away by name, and nothing else that is unknown', () => {
  const members = {
    store: { values: { Tail: 1, Ear: 2 } },
    blends: [{ name: 'mix', points: [{ motion: 'Gone', position: 0 }] }],
    props: [{ prop: 'cup', joint: 'hand' }],
    mood: { expression: 'sly' },
    toggles: [{ expression: 'wig' }],
  };
  const { document, results } = after(
    members,
    [0, 'expression.toggle', { expression: 'wig' }],
    [0, 'expression.remove', { expression: 'sly' }],
    [0, 'motion.undefine', { name: 'mix' }],
    [0, 'prop.remove', { prop: 'cup' }],
    [0, 'store.reset', { ids: ['A', 'Tail'] }],
  );
  assert.equal(results[0].on, false);
  assert.deepEqual(document.kept, [{ store: { values: { Ear: 2 } } }]);
  const remove = [0, 'expression.remove', { expression: 'wigg' }];
  assert.throws(() => after(members, remove), /unknown expression "wigg"/);
  const playing = { ...members, plays: [{ motion: 'mix', loop: true }] };
  const undefine = [0, 'motion.undefine', { name: 'mix' }];
  assert.throws(() => after(playing, undefine), /"mix" is still playing/);
  const misplaced = { kept: [{ toggles: [{ expression: 'wig' }], above: [1] }] };
  assert.throws(() => after(misplaced), /kept: above: must be strings/);
});

test('a copy takes and gives back kept values, and a bare shape name sets them', () => {
  const { kept } = after(
    { store: { values: { 'jaw/A': 2, 'shape/A': 3 } } },
    [0, 'store.save'],
    [0, 'store.reset'],
    [0, 'store.restore'],
    [0, 'param.set', { values: { A: 5 } }],
  );
  assert.deepEqual(kept('copies'), [{ name: 'default', values: { 'jaw/A': 2, 'shape/A': 3 } }]);
  assert.deepEqual(kept('store'), [{ values: { 'jaw/A': 5, 'shape/A': 3 } }]);
});

test('a loop follows its new definition at once, in phase', () => {
  const define = (tick, top) => [tick, 'motion.define', { name: 'x', motion: clip(1, { A: slope(top) }) }];
  const steps = [define(0, 10), play({ motion: 'x', loop: true, ...NO_FADE }), define(75, -20)];
  const { values } = perform(models, steps, { ticks: 110 });
  assertFollows(values('A').slice(61), (_, n) => ((n + 1) / 60) * (n + 61 < 75 ? 10 : -20));
});

test('after a kill, the daemon has what was live, and gives back what was kept', async (t) => {
  const motions = { Go: clip(1, { A: flat(4) }), Stay: clip(1, { A: flat(7) }) };
  const [whole, reduced] = [motions, {}].map((some) => tinyModel('m', ['A', 'B'], some));
  const options = { models: tempFolder(whole), state: tempFolder() };
  let daemon = await startDaemon(t, options);
  const call = (method, params) => daemon.call(method, { avatar: 'a', ...params });
  const reloadAs = (files) => (writeFiles(options.models, files), daemon.call('model.reload'));
  const shows = (A, B) =>
    daemon.until(async () => {
      const { params } = await call('avatar.get');
      return params.A === A && params.B === B;
    });
  await call('avatar.spawn', { model: 'm' });
  await call('motion.play', { motion: 'Go', loop: true, overlay: true, ...NO_FADE });
  const stay = await call('motion.play', { motion: 'Stay', loop: true, overlay: true, layer: 1 });
  await reloadAs({ ...reduced, 'm/Go.motion3.json': '', 'm/Stay.motion3.json': '' });
  await call('motion.stop', { play: stay.play });
  await call('motion.define', { name: 'x', motion: clip(1, { B: flat(1) }) });
  await call('motion.play', { motion: 'x', loop: true, ...NO_FADE });
  await call('motion.define', { name: 'x', motion: clip(1, { B: flat(2) }) });
  await shows(0, 2);
  await daemon.stop('SIGKILL');
  daemon = await startDaemon(t, options);
  await shows(0, 2);
  await reloadAs(whole);
  await shows(4, 2);
  const { document } = await call('avatar.export');
  assert.deepEqual(document.plays.map(({ motion }) => motion), ['x', 'Go/0']);
});

test("a kept expression's place is written only if another lies over it", () => {
  const [hat, wig] = [{ expression: 'hat' }, { expression: 'wig' }];
  assert.deepEqual(after({ toggles: [hat, wig] }).document.kept, [{ toggles: [wig] }]);
  assert.deepEqual(after({ toggles: [wig, hat] }).document.kept, [{ toggles: [wig], above: [] }]);
});

/** A daemon with the avatar `a` of the model `m`. `copyAndRestart` imports `a` as `b`, then kills and restarts. */
async function stored(t, folder) {
  const options = { models: folder, state: tempFolder() };
  let daemon = await startDaemon(t, options);
  const call = (method, params) => daemon.call(method, { avatar: 'a', ...params });
  const shows = (A, avatar = 'a') =>
    until(async () => Math.abs((await call('avatar.get', { avatar })).params.A - A) < 1e-5);
  await call('avatar.spawn', { model: 'm' });
  return {
    call,
    shows,
    bothShow: (A) => Promise.all([shows(A), shows(A, 'b')]),
    reloadAs: (changed) => (writeFiles(folder, changed), daemon.call('model.reload')),
    async copyAndRestart() {
      await call('avatar.import', { avatar: 'b', document: (await call('avatar.export')).document });
      await daemon.stop('SIGKILL');
      daemon = await startDaemon(t, options);
    },
  };
}

test('a value outlives a narrower range, through an import and a kill too', async (t) => {
  const [wide, narrow] = [tinyModel('m'), tinyModel('m')];
  narrow['m/m.model3.json'].Parameters[0].Maximum = 2;
  const { call, reloadAs, copyAndRestart, bothShow } = await stored(t, tempFolder(wide));
  await call('param.set', { values: { A: 8 } });
  await reloadAs(narrow);
  await copyAndRestart();
  await bothShow(2);
  await reloadAs(wide);
  await bothShow(8);
});

test('a clip whose lender is deleted is kept at once, as after a kill', async (t) => {
  const lender = tinyModel('lender', ['A'], { Go: clip(1, { A: flat(4) }) });
  const folder = tempFolder({ ...tinyModel('m'), ...lender });
  const site = await stored(t, folder);
  await site.call('motion.play', { motion: 'Go', from: 'lender', loop: true, overlay: true, ...NO_FADE });
  await site.shows(4);
  fs.rmSync(`${folder}/lender`, { recursive: true });
  assert.deepEqual((await site.reloadAs({})).removed, ['lender']);
  await site.shows(0);
  await site.copyAndRestart();
  await site.bothShow(0);
  await site.reloadAs(lender);
  await site.bothShow(4);
});

test('a default state that is paused comes back paused, in the same motion', async (t) => {
  const folder = live2d({ motions: { Idle: [1, 2, 3, 4].map((top) => clip(1, { A: slope(top) })) } });
  const { call, shows, copyAndRestart, bothShow } = await stored(t, folder);
  await until(async () => (await call('motion.speed', { speed: 0 })).count === 1);
  await call('motion.seek', { time: 0.5 });
  const [{ motion, ...rest }] = (await call('avatar.export')).document.default_plays;
  assert.deepEqual(rest, { layer: 0, time: 0.5, speed: 0 });
  const half = (Number(motion.at(-1)) + 1) / 2;
  await shows(half);
  await copyAndRestart();
  await bothShow(half);
  await call('motion.speed', { speed: 1 });
  await copyAndRestart();
  assert.equal((await call('avatar.export')).document.default_plays, undefined);
});

test('a play that took a channel from a default state still owns it afterwards', async (t) => {
  const holding = (value) => ({ ...clip(1, {}), Curves: [{ Target: 'Model', Id: 'grip', Segments: [0, value] }] });
  const { call, copyAndRestart } = await stored(t, live2d({ motions: { Idle: holding(0.25), Hold: holding(1) } }));
  const grips = (value, avatar) =>
    until(async () => (await call('avatar.get', { avatar })).channels.grip === value);
  await grips(0.25, 'a');
  await call('motion.play', { motion: 'Hold', layer: 1, loop: true });
  await grips(1, 'a');
  await copyAndRestart();
  await Promise.all([grips(1, 'a'), grips(1, 'b')]);
});

test('a default state that loops keeps its speed', async (t) => {
  const { call, copyAndRestart } = await stored(t, live2d({ motions: { Idle: clip(1, { A: flat(1) }) } }));
  await until(async () => (await call('motion.speed', { speed: 2 })).count === 1);
  await copyAndRestart();
  assert.equal((await call('avatar.export')).document.default_plays[0].speed, 2);
});
