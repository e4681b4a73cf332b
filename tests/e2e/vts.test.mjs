import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { ANY_HTTP_PORT, startDaemon, until } from './support/daemon.mjs';
import { linearMotion, tempFolder, tinyModel } from './support/files.mjs';
import { admit, asked, dial, inject, named, plug, RIG_ID, start, subscription } from './support/plugins.mjs';
import { limitFiles } from './support/programs.mjs';
import { startTracked } from './support/tracked.mjs';
import { OUTSIDE, outcome, startGuarded } from './support/trust.mjs';

test('it is off unless asked for, and a port in use is named', async (t) => {
  assert.equal((await (await startDaemon(t)).call('vts.list')).url, null);
  const { host } = new URL((await start(t)).addresses.vts);
  await assert.rejects(startDaemon(t, { vts: host }), new RegExp(`vts: cannot listen on ${host}`));
});

test('the npm client plays motions, wears expressions and moves the model', async (t) => {
  const daemon = await start(t);
  const { call, heard } = await plug(t, daemon, 'hotkeyTriggered', 'modelAnimation', 'modelMoved');
  assert.equal((await call('statistics')).connectedPlugins, 1);
  const { availableHotkeys } = await call('hotkeysInCurrentModel', {});
  const wave = availableHotkeys.find(({ file }) => file === 'wave.motion3.json');
  assert.equal((await call('hotkeyTrigger', { hotkeyID: 'WAVE' })).hotkeyID, wave.hotkeyID);
  await until(() => heard.modelAnimation.length > 0);
  assert.equal(heard.modelAnimation[0].animationName, wave.file);
  assert.equal(heard.hotkeyTriggered[0].hotkeyTriggeredByAPI, true);

  const expressionFile = 'blush.exp3.json';
  const state = async () => (await call('expressionState', { expressionFile, details: true })).expressions[0];
  await call('expressionActivation', { expressionFile, active: true });
  assert.equal((await state()).active, true);
  await call('hotkeyTrigger', { hotkeyID: (await state()).usedInHotkeys[0].id });
  assert.equal((await state()).active, false);

  const move = { timeInSeconds: 0, valuesAreRelativeToModel: true, positionX: 0.25, size: 25 };
  await Promise.all([call('moveModel', move), call('moveModel', move)]);
  await until(() => heard.modelMoved.at(-1)?.modelPosition.positionX === 0.5);
  assert.equal(Math.round((await call('currentModel')).modelPosition.size), 50);
  assert.deepEqual((await call('itemList', {})).itemInstancesInScene, []);
});

test("a loaded model's own hotkeys and mappings apply, and injected values lapse", async (t) => {
  const daemon = await start(t);
  await daemon.call('avatar.spawn', { avatar: 'bystander', model: 'demo' });
  const kinds = ['modelLoaded', 'modelConfigChanged', 'hotkeyTriggered', 'trackingStatusChanged'];
  const { call, heard } = await plug(t, daemon, ...kinds);
  assert.equal((await call('availableModels')).numberOfModels, 2);
  await call('modelLoad', { modelID: RIG_ID });
  await until(() => heard.modelLoaded.length === 2);
  const loads = heard.modelLoaded.map((event) => `${event.modelName} ${event.modelLoaded}`);
  assert.deepEqual(loads, ['demo false', 'Rig true']);

  await call('hotkeyTrigger', { hotkeyID: 'cry' });
  await daemon.call('hotkey.trigger', { avatar: 'a', hotkey: 'h1' });
  await until(() => heard.hotkeyTriggered.length === 2);
  assert.deepEqual(heard.hotkeyTriggered.map((event) => event.hotkeyTriggeredByAPI), [true, false]);
  await assert.rejects(call('hotkeyTrigger', { hotkeyID: 'h2' }), (e) => e.data.errorID === 204);

  await call('parameterCreation', { parameterName: 'Shyness', min: 0, max: 1, defaultValue: 0 });
  await until(async () => {
    await call('injectParameterData', inject('Shyness', 5, { faceFound: true }));
    const { parameters } = await call('live2DParameterList');
    return parameters.find(({ name }) => name === 'ParamCheek').value === 0.5;
  });
  await daemon.shows('ParamCheek', 0);
  const sightings = heard.trackingStatusChanged.map((event) => event.faceFound);
  assert.deepEqual([sightings[0], sightings.at(-1)], [true, false]);
  await daemon.call('model.reload', { model: 'rig' });
  await until(() => heard.modelConfigChanged.length === 1);
});

test('one plugin sets a parameter, and any may add to it', async (t) => {
  const daemon = await start(t, { rate: 10 });
  const [one, two] = [await admit(t, daemon, 'One'), await admit(t, daemon, 'Two')];
  await until(async () => {
    await one.ask('InjectParameterData', { parameterValues: [{ id: 'FaceAngleX', value: 20, weight: 0.5 }] });
    await two.ask('InjectParameterData', inject('FaceAngleX', 5, { mode: 'add' }));
    const { parameters } = await one.ask('Live2DParameterList');
    return Math.abs(parameters.find(({ name }) => name === 'ParamAngleX').value) > 14.9;
  });
  await one.ask('InjectParameterData', inject('FaceAngleY', 7));
  await two.refuses(454, 'InjectParameterData', inject('FaceAngleY', 1));
  one.close();
  await until(async () => !(await two.ask('InjectParameterData', inject('FaceAngleY', 1))).errorID);
  assert.equal((await two.ask('ParameterValue', { name: 'FaceAngleY' })).value, 1);
});

test("injected values mix with a tracker's, and plugins hear of its face", async (t) => {
  const flags = { vts: ANY_HTTP_PORT };
  const { daemon, stream, shows, state } = await startTracked(t, 'vts-phone', { flags });
  const plugin = await admit(t, daemon, 'Bonk');
  stream({ yaw: 10 });
  await until(async () => (await plugin.ask('FaceFound')).found);
  const { value } = await plugin.ask('ParameterValue', { name: 'FaceAngleX' });
  assert.equal(Math.round(value), 10);
  await until(async () => {
    await plugin.ask('InjectParameterData', inject('FaceAngleX', 5, { mode: 'add' }));
    return Math.abs((await state()).params.ParamAngleX - 15) < 0.01;
  });
  await shows({ ParamAngleX: 10 });
  stream(null);
  await until(async () => !(await plugin.ask('FaceFound')).found);
  assert.equal((await plugin.ask('ParameterValue', { name: 'FaceAngleX' })).value, 0);
});

test('a plugin that sees a face holds off the idle for lost tracking', async (t) => {
  const models = tempFolder({
    ...tinyModel('sleeper', ['Pose']),
    'sleeper/asleep.motion3.json': linearMotion({ Pose: [0, 1].map((time) => [time, 7]) }),
    'sleeper/awake.motion3.json': linearMotion({ Pose: [0, 1].map((time) => [time, 2]) }),
    'sleeper/sleeper.vtube.json': {
      FileReferences: {
        IdleAnimation: 'awake.motion3.json',
        IdleAnimationWhenTrackingLost: 'asleep.motion3.json',
      },
    },
  });
  const options = { flags: { vts: ANY_HTTP_PORT, models }, spawn: { model: 'sleeper', idle: true } };
  const { daemon, stream, shows, state, subscriber } = await startTracked(t, 'vts-phone', options);
  const plugin = await admit(t, daemon, 'Bridge');
  stream({});
  await subscriber.event('input.found');
  stream({ found: false });
  await shows({ Pose: 7 });
  await until(async () => {
    await plugin.ask('InjectParameterData', inject('MouthOpen', 0, { faceFound: true }));
    return (await state()).params.Pose < 2.01;
  });
});

test('replies keep their order while a plugin waits for the user', async (t) => {
  const daemon = await start(t);
  const [socket, twin] = [await dial(t, daemon), await dial(t, daemon)];
  socket.post('AuthenticationToken', named('Pushy'), { requestID: 'first' });
  socket.post('APIState', null, { requestID: 'second' });
  await asked(daemon, 'Pushy');
  await twin.refuses(51, 'AuthenticationToken', named('Pushy'));
  await daemon.call('vts.deny', { plugin: 'Pushy' });
  const [first, second] = [await socket.next(), await socket.next()];
  assert.deepEqual([first.requestID, first.data.errorID], ['first', 50]);
  assert.deepEqual([second.requestID, second.messageType], ['second', 'APIStateResponse']);
  twin.post('AuthenticationToken', named('Pushy'));
  await asked(daemon, 'Pushy');
  twin.close();
  await until(async () => (await daemon.call('vts.list')).asking.length === 0);
});

test('a page from another site gets in only if it is listed', async (t) => {
  const config = path.join(tempFolder({ conf: '[vts]\norigins = https://deck.example\n' }), 'conf');
  const daemon = await start(t, { config });
  await assert.rejects(dial(t, daemon, { origin: 'https://other.example' }), { status: 403 });
  const page = await dial(t, daemon, { origin: 'https://deck.example' });
  page.post('AuthenticationToken', named('Page'));
  assert.equal((await asked(daemon, 'Page')).origin, 'https://deck.example');
});

test('each fault has its error number', async (t) => {
  const daemon = await start(t, { 'vts-avatar': 'a' });
  const stranger = await dial(t, daemon);
  stranger.send(Buffer.from('{'));
  assert.equal((await stranger.next()).data.errorID, 2);
  for (const row of [
    [2, 'APIState', { padding: ' '.repeat(256 << 10) }],
    [3, 'APIState', {}, { apiName: 'Other' }],
    [4, 'APIState', {}, { apiVersion: '2.0' }],
    [5, 'APIState', {}, { requestID: 'x'.repeat(65) }],
    [6, 'APIState', {}, { messageType: '' }],
    [7, 'Nothing'],
    [8, 'Statistics'],
    [52, 'AuthenticationToken', named('x')],
    [53, 'AuthenticationToken', { pluginName: 'Fine' }],
    [54, 'AuthenticationToken', { ...named('Fine'), pluginIcon: 'no icon' }],
    [100, 'Authentication', named('Fine')],
    [101, 'Authentication', { authenticationToken: 'x' }],
    [102, 'Authentication', { authenticationToken: 'x', pluginName: 'Fine' }],
  ])
    await stranger.refuses(...row);

  const plugins = [];
  for (const name of ['One', 'Two', 'Three', 'Four']) plugins.push(await admit(t, daemon, name));
  const custom = (parameterName, more) => ({ parameterName, min: 0, max: 1, ...more });
  await plugins[1].ask('ParameterCreation', custom('Own1x0'));
  const wrong = { ...plugins[0].credentials, pluginName: 'Two' };
  assert.equal((await stranger.ask('Authentication', wrong)).authenticated, false);
  for (const row of [
    [150, 'ModelLoad'],
    [151, 'ModelLoad', { modelID: 'x' }],
    [152, 'ModelLoad', { modelID: 'b'.repeat(32) }],
    [202, 'HotkeyTrigger', { hotkeyID: 'none' }],
    [207, 'HotkeyTrigger', { hotkeyID: 'wave', itemInstanceID: 'c'.repeat(32) }],
    [751, 'HotkeysInCurrentModel', { live2DItemFileName: 'hat' }],
    [301, 'MoveModel', { size: 1 }],
    [302, 'MoveModel', { timeInSeconds: 0, size: 101 }],
    [302, 'MoveModel', { timeInSeconds: 0, positionX: 'left' }],
    [350, 'ParameterCreation', custom('a b c')],
    [351, 'ParameterCreation', custom('Fine', { max: 1e7 })],
    [352, 'ParameterCreation', custom('Own1x0')],
    [353, 'ParameterCreation', custom('Fine', { explanation: 'x'.repeat(256) })],
    [354, 'ParameterCreation', custom('MouthOpen')],
    [400, 'ParameterDeletion', custom('')],
    [401, 'ParameterDeletion', custom('Fine')],
    [402, 'ParameterDeletion', custom('Own1x0')],
    [403, 'ParameterDeletion', custom('MouthOpen')],
    [450, 'InjectParameterData', { parameterValues: [] }],
    [451, 'InjectParameterData', inject('MouthOpen', 1e7)],
    [452, 'InjectParameterData', { parameterValues: [{ id: 'MouthOpen', value: 1, weight: 2 }] }],
    [453, 'InjectParameterData', inject('ParamAngleX', 1)],
    [455, 'InjectParameterData', inject('MouthOpen', 1, { mode: 'mix' })],
    [500, 'ParameterValue', { name: 'Fine' }],
    [600, 'ExpressionState', { expressionFile: 'sad' }],
    [601, 'ExpressionState', { expressionFile: 'none.exp3.json' }],
    [650, 'ExpressionActivation', { expressionFile: 'sad' }],
    [651, 'ExpressionActivation', { expressionFile: 'none.exp3.json' }],
    [753, 'ItemLoad'],
    [800, 'ItemUnload'],
    [850, 'ItemAnimationControl'],
    [900, 'ItemMove'],
    [1050, 'ItemPin'],
    [1250, 'ItemSort'],
    [950, 'EventSubscription', { eventName: 'NoEvent', subscribe: true }],
    [100000, ...subscription('TestEvent', { testMessageForEvent: 'x'.repeat(33) })],
    [100050, ...subscription('ModelLoadedEvent', { modelID: [RIG_ID, 'x'] })],
    [100050, ...subscription('ModelLoadedEvent', { modelID: Array(1001).fill(RIG_ID) })],
    [100100, ...subscription('HotkeyTriggeredEvent', { onlyForAction: 'Dance' })],
    [undefined, ...subscription('ArtMeshOutlineEvent')],
    [undefined, 'ModelLoad', { modelID: '' }],
    [153, 'ModelLoad', { modelID: RIG_ID }],
    [201, 'HotkeyTrigger'],
    [300, 'MoveModel'],
    [652, 'ExpressionActivation'],
    [700, 'SetCurrentModelPhysics'],
  ])
    await plugins[0].refuses(...row);

  for (let p = 0; p < 3; p++)
    for (let i = 0; i < 100; i++)
      await plugins[p].refuses(undefined, 'ParameterCreation', custom(`Own${p}x${i}`));
  await plugins[0].refuses(355, 'ParameterCreation', custom('Fine'));
  await plugins[3].refuses(356, 'ParameterCreation', custom('Fine'));
  await plugins[0].refuses(undefined, 'ParameterDeletion', custom('Own0x0'));
  await plugins[3].refuses(undefined, 'ParameterCreation', custom('Fine'));
  await daemon.call('vts.revoke', { plugin: 'Four' });
  await plugins[3].refuses(8, 'Statistics');
  await plugins[0].refuses(500, 'ParameterValue', { name: 'Fine' });
});

test('a token and custom parameters outlive a restart, and a recording has the commands', async (t) => {
  const state = tempFolder();
  const record = path.join(tempFolder(), 'recording.jsonl');
  const before = await start(t, { state, record });
  const plugin = await admit(t, before, 'Keeper');
  await plugin.ask('ParameterCreation', { parameterName: 'Kept', min: 0, max: 9, defaultValue: 2 });
  await plugin.ask('HotkeyTrigger', { hotkeyID: 'blush' });
  await before.stop();
  assert.match(fs.readFileSync(record, 'utf8'), /"expression\.toggle"/);
  for (const file of fs.readdirSync(state))
    assert.ok(!fs.readFileSync(path.join(state, file)).includes(plugin.credentials.authenticationToken));

  const again = await dial(t, await start(t, { state }, null));
  assert.equal((await again.ask('Authentication', plugin.credentials)).authenticated, true);
  assert.deepEqual((await again.ask('InputParameterList')).customParameters, [
    { name: 'Kept', addedBy: 'Keeper', value: 2, min: 0, max: 9, defaultValue: 2 },
  ]);
});

const SHYNESS = { parameterName: 'Shyness', min: 0, max: 1, defaultValue: 0 };
const BLUSH = { expressionFile: 'blush.exp3.json', active: true };

test('what a plugin was told outlives a kill', async (t) => {
  const state = tempFolder();
  const first = await start(t, { state });
  const plugin = await admit(t, first, 'Deck');
  await plugin.ask('ParameterCreation', SHYNESS);
  await plugin.ask('ExpressionActivation', BLUSH);
  await first.stop('SIGKILL');

  const daemon = await start(t, { state }, null);
  const again = await dial(t, daemon);
  assert.equal((await again.ask('Authentication', plugin.credentials)).authenticated, true);
  assert.equal((await again.ask('ParameterValue', { name: 'Shyness' })).addedBy, 'Deck');
  assert.equal((await daemon.call('avatar.export', { avatar: 'a' })).document.toggles.length, 1);
});

test('a plugin is not told that something is done if it could not be stored', async (t) => {
  const daemon = await start(t, { state: tempFolder() });
  const [plugin, newcomer] = [await admit(t, daemon, 'Deck'), await dial(t, daemon)];
  async function approve() {
    await asked(daemon, 'New');
    await outcome(daemon.call('vts.approve', { plugin: 'New' }));
  }
  for (const attempt of [
    () => plugin.ask('ExpressionActivation', BLUSH),
    () => plugin.ask('ParameterCreation', SHYNESS),
    () => plugin.ask('ParameterDeletion', SHYNESS),
    async () => (await Promise.all([newcomer.ask('AuthenticationToken', named('New')), approve()]))[0],
  ]) {
    limitFiles(daemon, 0);
    assert.match((await attempt()).message, /applied, but/);
    assert.match((await plugin.ask('ParameterCreation', SHYNESS)).message, /refused/);
    limitFiles(daemon, 'unlimited');
    await until(async () => (await daemon.call('server.status')).state.status === 'ok');
  }
});

test("a plugin needs an admin's approval, on any address and whatever token it has", async (t) => {
  const daemon = await startGuarded(t, { vts: `${OUTSIDE}:0` });
  await daemon.admin('avatar.spawn', { avatar: 'a', model: 'demo' });
  const plugin = await dial(t, daemon);
  const claim = { ...named('Deck'), authenticationToken: daemon.adminToken };
  assert.equal((await plugin.ask('Authentication', claim)).authenticated, false);
  for (const type of ['CurrentModel', 'ModelLoad', 'HotkeyTrigger', 'EventSubscription'])
    await plugin.refuses(8, type, {});

  const asking = plugin.ask('AuthenticationToken', named('Deck'));
  await until(async () => (await daemon.admin('vts.list')).asking[0]);
  const approve = (token) => outcome(daemon.call('vts.approve', { plugin: 'Deck' }, { token }));
  assert.equal(await approve(), 'unauthorized');
  assert.equal(await approve(await daemon.mint({ role: 'control' })), 'forbidden');
  assert.equal(await approve(await daemon.mint({ role: 'admin', avatars: ['a'] })), 'forbidden');
  assert.equal(await approve(daemon.adminToken), 'ok');
  const token = (await asking).authenticationToken;
  assert.equal(await outcome(daemon.call('avatar.list', {}, { token })), 'unauthorized');
});
