// `animad simulate` and `animad check`.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { animad, jsonLines } from './support/programs.mjs';
import { command, linearMotion, simulate, tempFolder, tinyModel, trySimulate } from './support/simulate.mjs';

const spawn = (avatar, model = 'demo', tick = 0) => command(tick, 'avatar.spawn', { avatar, model });
const SPAWN = JSON.stringify(spawn('a'));

test('each tick prints its replies, then its events, then its frames', () => {
  const models = tempFolder(tinyModel('m'));
  const { lines, replies } = simulate([spawn('a', 'm'), spawn('b', 'm', 1)], { models, ticks: 2 });
  assert.deepEqual(
    lines.map(({ tick, type }) => `${tick} ${type}`),
    ['0 reply', '0 event', '0 frame', '1 reply', '1 event', '1 frame', '1 frame'],
  );
  assert.deepEqual([replies[1].result.tick, replies[1].result.epoch], [1, 0]);
});

test('`at` and `key` work in a script', () => {
  const set = (tick, A, beside) => command(tick, 'param.set', { avatar: 'a', values: { A } }, beside);
  const script = [spawn('a', 'm'), set(0, 9, { at: 4 }), set(1, 1, { key: 'k' }), set(2, 2), set(3, 1, { key: 'k' })];
  const { values } = simulate(script, { models: tempFolder(tinyModel('m')), ticks: 5 });
  assert.deepEqual(values('A'), [0, 1, 2, 2, 9]);
});

test('a script reads the same from a file, however it was saved', () => {
  const lines = [SPAWN, '{"method":"blink.now","params":{"avatar":"a"} , "tick" : 1 }'];
  const expected = simulate(lines.join('\n'), { ticks: 4 }).stdout;
  const windows = `\ufeff${lines.join('\r\n\r\n  # a note\r\n\t')}\r\n`;
  const folder = tempFolder({ utf8: windows, utf16: Buffer.from(windows, 'utf16le') });
  for (const name of ['utf8', 'utf16'])
    assert.equal(animad(['simulate', '--ticks', '4', path.join(folder, name)]).stdout, expected);
});

test('a bad line stops the run with its number and the cause', () => {
  const cases = [
    ['{"tick":1,"method":"motion.play","params":{"avatar":"a","motion":"Wav"}}', /line 3: .*"Wave"/],
    ['{"tick":1,"method":"blink.now","params":{"avatar":"b"},"at":5}', /line 3: unknown avatar/],
    ['{"tick":1,"method":"look.at","params":{"avatar":"a","x":1e999,"y":0}}', /line 3: .*x/],
    [`${JSON.stringify({ ...spawn('b'), at: 5 })}\n${JSON.stringify(spawn('b'))}`, /line 3: .*"b"/],
    ['{"tick":1,"method"', /line 3: not valid JSON near column/],
    ['{"method":"avatar.list"}', /line 3: "tick" is missing/],
    ['{"tick":1.5,"method":"avatar.list"}', /line 3: "tick" must be a whole number/],
    ['[]', /line 3: expected an object/],
    ['{"tick":99,"method":"avatar.list"}\n{"tick":2}', /line 4: tick 2 comes after tick 99/],
  ];
  for (const [line, words] of cases) {
    const { status, stderr } = trySimulate(`${SPAWN}\n\n${line}\n`, { ticks: 8 });
    assert.match(stderr, words);
    assert.equal(status, 1);
  }
});

test('CSV has the values of the frames', () => {
  const [header, ...rows] = trySimulate([spawn('a')], { format: 'csv', ticks: 9 }).stdout.trim().split('\n');
  const { frames } = simulate([spawn('a')], { ticks: 9 });
  const parts = Object.keys(frames[0].parts).map((id) => `part:${id}`);
  assert.deepEqual(header.split(','), ['tick', ...Object.keys(frames[0].params), ...parts, 'model:opacity']);
  assert.deepEqual(
    rows.map((row) => row.split(',').map(Number)),
    frames.map((f) => [f.tick, ...Object.values(f.params), ...Object.values(f.parts), f.opacity]),
  );
});

test('ids stay text in CSV', () => {
  const models = tempFolder(tinyModel('m', ['a,b', 'say "hi"', '=1+1', '@x,y', '-']));
  const { stdout } = trySimulate([spawn('a', 'm')], { models, format: 'csv', ticks: 1 });
  assert.equal(stdout, `tick,"a,b","say ""hi""",'=1+1,"'@x,y",'-,model:opacity\n0,0,0,0,0,0,1\n`);
});

test('CSV refuses a second avatar, and one with other columns', () => {
  const options = { models: tempFolder(tinyModel('m')), format: 'csv' };
  const swap = [spawn('a'), command(2, 'avatar.remove', { avatar: 'a' }), spawn('a', 'm', 2)];
  assert.match(trySimulate([spawn('a'), spawn('b', 'm', 3)], options).stderr, /tick 3: CSV is for one/);
  assert.match(trySimulate(swap, options).stderr, /tick 2: .*other CSV columns/);
});

test('only the models that a script names are loaded', () => {
  const models = [tempFolder(tinyModel('good')), tempFolder({ 'broken.model3.json': '{' })];
  assert.doesNotMatch(simulate([spawn('a', 'good')], { models }).stderr, /broken/);
  assert.match(trySimulate([spawn('a', 'goood')], { models }).stderr, /did you mean "good"/);
  assert.match(trySimulate([spawn('a', 'broken')], { models }).stderr, /input, line 1: .*column/);
  const [{ result }] = simulate([command(0, 'model.list')], { models }).replies;
  assert.deepEqual([result.models.length, result.refused.length], [2, 1]);
});

test('threads and vector widths change nothing', () => {
  const script = Array.from({ length: 70 }, (_, i) => spawn(`a${i}`));
  const { stdout } = simulate(script, { ticks: 20 });
  assert.equal(simulate(script, { ticks: 20, threads: 3, env: { ANIMA_LANES: 'scalar' } }).stdout, stdout);
  assert.match(trySimulate(script, { env: { ANIMA_LANES: '3' } }).stderr, /ANIMA_LANES: "3"/);
});

test('check reports each model and its warnings, and goes on past a refusal', () => {
  const stray = linearMotion({ Missing: [[0, 0], [1, 1]] });
  const folder = tempFolder({ 'a.model3.json': '{', ...tinyModel('b', ['A', 'B'], { stray }) });
  const { status, stdout, stderr } = animad(['check', path.join(folder, 'none'), folder]);
  assert.match(stdout, /^b \(Live2D\): .*\n {2}2 parameters, 0 parts, 1 motion, [^]*warning: .*Missing/);
  assert.match(stderr, /none: no such file[^]*a\.model3\.json is refused: .*line 1/);
  assert.equal(status, 1);
  assert.equal(animad(['check', path.join(folder, 'b/b.model3.json')]).status, 0);
  assert.match(animad(['check', tempFolder()]).stderr, /no model was found/);
});

test("check lets references reach the parent of a model's folder, and no further", () => {
  const motion = linearMotion({ A: [[0, 0], [1, 1]] });
  const model = tinyModel('m')['m/m.model3.json'];
  model.FileReferences.Motions = { G: [{ File: '../near.motion3.json' }, { File: '../../far.motion3.json' }] };
  const folder = tempFolder({ 'p/m/m.model3.json': model, 'p/near.motion3.json': motion, 'far.motion3.json': motion });
  const [described] = jsonLines(animad(['check', '--json', 'm.model3.json'], { cwd: path.join(folder, 'p/m') }).stdout);
  assert.equal(described.motions.length, 1);
  assert.match(JSON.stringify(described.warnings), /far\.motion3\.json.*outside/);
});
