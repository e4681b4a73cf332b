// A daemon that serves the VTube Studio API, and plugins to connect to it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import vtubestudio from 'vtubestudio';
import WebSocket from 'ws';

import { STILL } from './animation.mjs';
import { ANY_HTTP_PORT, startDaemon, until } from './daemon.mjs';
import { tempFolder } from './files.mjs';
import { ANIMACTL, ROOT, run } from './programs.mjs';
import { WebSocketClient } from './websocket.mjs';

const ENVELOPE = { apiName: 'VTubeStudioPublicAPI', apiVersion: '1.0' };
export const RIG_ID = 'a'.repeat(32);
export const named = (pluginName) => ({ pluginName, pluginDeveloper: 'Tests' });
export const inject = (id, value, more = {}) => ({ parameterValues: [{ id, value }], ...more });
export const subscription = (eventName, config) => ['EventSubscription', { eventName, subscribe: true, config }];

/** The demo again, as "rig", with a .vtube.json. */
function rigFolder() {
  const mapping = { Input: 'Shyness', OutputLive2D: 'ParamCheek', Smoothing: 0 };
  const ranges = { InputRangeLower: 0, InputRangeUpper: 10, OutputRangeLower: 0, OutputRangeUpper: 1 };
  const hotkey = (HotkeyID, Name, File) => ({ HotkeyID, Name, File, Action: 'ToggleExpression' });
  const folder = tempFolder({
    'rig.vtube.json': JSON.stringify({
      Version: 1,
      Name: 'Rig',
      ModelID: RIG_ID,
      FileReferences: { Model: 'rig.model3.json' },
      ParameterSettings: [{ ...mapping, ...ranges }],
      Hotkeys: [hotkey('h1', 'Cry', 'sad.exp3.json'), hotkey('h2', 'Lost', 'lost.exp3.json')],
    }),
  });
  fs.cpSync(path.join(ROOT, 'config/demo'), folder, { recursive: true });
  fs.renameSync(path.join(folder, 'demo.model3.json'), path.join(folder, 'rig.model3.json'));
  return folder;
}

export const asked = (daemon, plugin) =>
  until(async () => (await daemon.call('vts.list', { plugin })).asking[0]);

export async function start(t, flags = {}, model = 'demo') {
  const daemon = await startDaemon(t, { vts: ANY_HTTP_PORT, models: rigFolder(), ...flags });
  if (model) await daemon.call('avatar.spawn', { avatar: 'a', model, ...STILL });
  daemon.shows = (id, value) =>
    until(async () => {
      const { value: shown } = await daemon.call('avatar.explain', { avatar: 'a', param: id });
      return Math.abs(shown - value) < 0.01;
    }, `${id} to be ${value}`);
  return daemon;
}

/** A connection that takes the next message for the reply, as many plugins do. */
export async function dial(t, daemon, headers) {
  const socket = await WebSocketClient.dial(daemon.addresses.vts, headers);
  t.after(() => socket.close());
  socket.post = (type, data, more) =>
    socket.send({ ...ENVELOPE, messageType: `${type}Request`, data, ...more });
  socket.ask = async (...request) => {
    socket.post(...request);
    return (await socket.next()).data;
  };
  socket.refuses = async (errorID, ...request) =>
    assert.equal((await socket.ask(...request)).errorID, errorID, JSON.stringify(request));
  return socket;
}

export async function admit(t, daemon, name) {
  const socket = await dial(t, daemon);
  const asking = socket.ask('AuthenticationToken', named(name));
  await asked(daemon, name);
  await daemon.call('vts.approve', { plugin: name });
  socket.credentials = { ...named(name), ...(await asking) };
  assert.equal((await socket.ask('Authentication', socket.credentials)).authenticated, true);
  return socket;
}

/** The npm client, approved with animactl. `heard` collects the events of each kind. */
export async function plug(t, daemon, ...kinds) {
  let token = null;
  const client = new vtubestudio.ApiClient({
    ...named('Deck'),
    url: daemon.addresses.vts,
    authTokenGetter: () => token,
    authTokenSetter: async (given) => void (token = given),
    webSocketFactory: (url) => new WebSocket(url),
  });
  t.after(() => client.disconnect());
  await asked(daemon, 'Deck');
  assert.equal(run(ANIMACTL, ['--url', daemon.control, 'plugins', 'Deck', '--approve']).status, 0);
  await until(() => client.isConnected);
  const patient = { timeout: 30000 };
  const heard = {};
  for (const kind of kinds) {
    heard[kind] = [];
    await client.events[kind].subscribe((event) => heard[kind].push(event), {});
  }
  return { heard, events: client.events, call: (name, data) => client[name](data, patient) };
}
