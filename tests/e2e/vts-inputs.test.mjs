// The plugin API's default inputs beyond the face. Names and ranges are as VTube Studio lists them.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { ANY_HTTP_PORT, until } from './support/daemon.mjs';
import { tempFolder, tinyModel } from './support/files.mjs';
import { admit, dial, inject, plug, start } from './support/plugins.mjs';
import { run } from './support/programs.mjs';
import { isNear, startTracked } from './support/tracked.mjs';

const FINGERS = ['1_Thumb', '2_Index', '3_Middle', '4_Ring', '5_Pinky'].map((f) => `Finger_${f}`);
const OF_A_HAND = ['Found', 'Open', 'PositionX', 'PositionY', 'PositionZ', 'AngleX', 'AngleZ', ...FINGERS];
const HANDS = [
  'BothHandsFound',
  'HandDistance',
  ...OF_A_HAND.flatMap((name) => [`HandLeft${name}`, `HandRight${name}`]),
];
const MAPPED = ['HandRightFinger_2_Index', 'MocopiBodyAngleX', 'ControllerTouchPadFingerRightActive'];

const mapping = (Input, i) => ({
  Input,
  OutputLive2D: `P${i}`,
  InputRangeLower: 0,
  InputRangeUpper: 1,
  OutputRangeLower: 0,
  OutputRangeUpper: i + 2,
});

test('hands, mocopi and controllers can be injected, and move what the model maps them to', async (t) => {
  const models = tempFolder({
    ...tinyModel('waver', ['P0', 'P1', 'P2']),
    'waver/waver.vtube.json': { ParameterSettings: MAPPED.map(mapping) },
  });
  const { call, heard } = await plug(t, await start(t, { models }, 'waver'), 'trackingStatusChanged');
  const { defaultParameters } = await call('inputParameterList');
  const names = defaultParameters.map(({ name }) => name);
  const counted = (prefix) => new Set(names.filter((name) => name.startsWith(prefix))).size;
  assert.deepEqual(HANDS.filter((name) => !names.includes(name)), []);
  assert.deepEqual([counted('Mocopi'), counted('Controller')], [29, 39]);
  const { min, max } = await call('parameterValue', { name: 'HandLeftAngleZ' });
  assert.deepEqual([min, max], [-180, 180]);

  const valueOf = (id) => (MAPPED.includes(id) ? 0.5 : Number(id === 'HandRightFound'));
  const parameterValues = names.map((id) => ({ id, value: valueOf(id) }));
  await until(async () => {
    await call('injectParameterData', { parameterValues });
    const { parameters } = await call('live2DParameterList');
    return parameters.map(({ value }) => value).join() === '1,1.5,2';
  });
  const found = { faceFound: false, leftHandFound: false, rightHandFound: true };
  assert.deepEqual(heard.trackingStatusChanged[0], found);
});

test("a custom parameter that was stored under a hand's name is still its plugin's", async (t) => {
  const state = tempFolder();
  const before = await start(t, { state }, null);
  const plugin = await admit(t, before, 'Glove');
  const created = { parameterName: 'HandLeftOpen', min: 0, max: 9, defaultValue: 2 };
  await plugin.refuses(354, 'ParameterCreation', created);
  await plugin.ask('ParameterCreation', { ...created, parameterName: 'Grip' });
  await before.stop();
  const input = "UPDATE records SET name = 'HandLeftOpen' WHERE name = 'Grip'";
  assert.equal(run('sqlite3', [path.join(state, 'state.db')], { input }).stderr, '');

  const again = await dial(t, await start(t, { state }, null));
  await again.ask('Authentication', plugin.credentials);
  await again.refuses(undefined, 'ParameterCreation', created);
  const { defaultParameters, customParameters } = await again.ask('InputParameterList');
  const namesakes = [...defaultParameters, ...customParameters].filter((p) => p.name === 'HandLeftOpen');
  assert.deepEqual(namesakes.map(({ addedBy }) => addedBy), ['Glove']);

  await again.ask('ParameterDeletion', { parameterName: 'HandLeftOpen' });
  assert.equal((await again.ask('ParameterValue', { name: 'HandLeftOpen' })).addedBy, 'VTube Studio');
});

test('VoiceVolume reads as the tracked jaw, and a plugin adds to that', async (t) => {
  const { daemon, stream } = await startTracked(t, 'vts-phone', { flags: { vts: ANY_HTTP_PORT } });
  const plugin = await admit(t, daemon, 'Meter');
  const reads = async (value) => isNear(await plugin.ask('ParameterValue', { name: 'VoiceVolume' }), { value });
  stream({ jawOpen: 0.5 });
  await until(() => reads(0.5));
  await until(async () => {
    await plugin.ask('InjectParameterData', inject('VoiceVolume', 0.25, { mode: 'add' }));
    return reads(0.75);
  });
});
