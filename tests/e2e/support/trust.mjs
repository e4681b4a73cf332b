// Daemons that demand tokens, and each listener as one kind of caller.
import fs from 'node:fs';
import path from 'node:path';

import { ANY_HTTP_PORT, startDaemon } from './daemon.mjs';
import { tempFolder } from './files.mjs';
import { request } from './http.mjs';
import { resultOf } from './nng.mjs';
import { WebSocketClient } from './websocket.mjs';

/** Loopback, but spelled so that the programs take it for any other address. */
export const OUTSIDE = '127.1';

export const bearer = (token) => (token === undefined ? {} : { authorization: `Bearer ${token}` });

/** 'ok', or the word that the call was refused with. */
export const outcome = (call) =>
  call.then(
    () => 'ok',
    (error) => error.code ?? Promise.reject(error),
  );

export const adminTokenIn = (folder) =>
  fs.readFileSync(path.join(folder, 'admin.token'), 'utf8').trim();

/** Gives a daemon `state`, `adminToken`, and the calls `admin(method, params)` and `mint(params)`. */
export function withAdmin(daemon, state) {
  daemon.state = state;
  daemon.adminToken = adminTokenIn(state);
  daemon.admin = (method, params) => daemon.call(method, params, { token: daemon.adminToken });
  daemon.mint = async (params) => (await daemon.admin('token.create', params)).token;
  return daemon;
}

/** Starts a daemon that demands tokens, with what withAdmin adds. */
export async function startGuarded(t, flags = {}, options = {}) {
  const all = { 'require-token': true, http: ANY_HTTP_PORT, state: tempFolder(), ...flags };
  const daemon = await startDaemon(t, all, options);
  return withAdmin(daemon, all.state ?? path.join(daemon.env.XDG_STATE_HOME, 'anima'));
}

async function post(daemon, body, headers) {
  return resultOf((await request(daemon, '/rpc', { body, headers })).json);
}

async function dial(t, url, headers) {
  const socket = await WebSocketClient.dial(url, headers);
  t.after(() => socket.close());
  return socket;
}

/** Each way to give a token. It makes a function of a method and its params. */
export const WAYS = {
  NNG: (t, daemon, token) => (method, params) => daemon.call(method, params, { token }),
  HTTP: (t, daemon, token) => (method, params) => post(daemon, { method, params, token }),
  'HTTP with a header': (t, daemon, token) => (method, params) =>
    post(daemon, { method, params }, bearer(token)),
  async WebSocket(t, daemon, token) {
    const socket = await dial(t, `${daemon.http}ws`);
    return (method, params) => socket.call(method, params, { token });
  },
  async 'WebSocket with a header'(t, daemon, token) {
    const socket = await dial(t, `${daemon.http}ws`, bearer(token));
    return (method, params) => socket.call(method, params);
  },
  async 'WebSocket with a query'(t, daemon, token) {
    const query = token === undefined ? '' : `?a=b&token=${token}`;
    const socket = await dial(t, `${daemon.http}ws${query}`);
    return (method, params) => socket.call(method, params);
  },
};
