// HTTP clients for tests: one that behaves, and a bare socket.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';

import { ANY_HTTP_PORT, startDaemon, until } from './daemon.mjs';
import { tempFolder } from './files.mjs';
import { inTime } from './nng.mjs';

/** A daemon that serves HTTP and has the avatar "demo". `settings` is more of its config file. */
export function startSite(t, settings = '', flags = {}) {
  const folder = tempFolder({ 'animad.conf': `[avatar demo]\n${settings}\n` });
  return startDaemon(t, { http: ANY_HTTP_PORT, config: path.join(folder, 'animad.conf'), ...flags });
}

/** Sends `target` exactly as it is. Gives `status`, `headers`, `body`, and `json` if it is that. */
export function request(daemon, target, { body, ...options } = {}) {
  const answered = new Promise((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    const sent = http.request(daemon.http, { path: target, method, agent: false, ...options });
    sent.on('error', reject).on('response', (response) => {
      const pieces = [];
      response.on('error', reject).on('data', (piece) => pieces.push(piece));
      response.on('end', () => {
        const { statusCode: status, headers } = response;
        const bytes = Buffer.concat(pieces);
        const isJson = headers['content-type'] === 'application/json' && bytes.length > 0;
        const json = isJson ? JSON.parse(bytes) : undefined;
        resolve({ status, headers, body: bytes, json, reused: sent.reusedSocket });
      });
    });
    sent.end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
  return inTime(answered, `the response to ${target}`);
}

/** A connection that has sent `text`. It gathers `heard`; `closed` gives all of that. */
export async function rawClient(daemon, text = '') {
  const socket = net.connect(new URL(daemon.http).port, '127.0.0.1').setNoDelay();
  const client = { socket, heard: '' };
  socket.on('error', () => {}).on('data', (bytes) => (client.heard += bytes.toString('latin1')));
  const closed = new Promise((resolve) => socket.on('close', () => resolve(client.heard)));
  client.closed = () => inTime(closed, 'the daemon to hang up');
  await once(socket, 'connect');
  socket.write(text);
  return client;
}

/** The text of a request, with a Content-Length if it has a body. */
export function requestText(line, headers = [], body = undefined) {
  const length = body === undefined ? [] : [`Content-Length: ${Buffer.byteLength(body)}`];
  return [`${line} HTTP/1.1`, 'Host: localhost', ...headers, ...length, '', body].join('\r\n');
}

export function untilConnections(daemon, count) {
  const counted = async () => (await daemon.call('server.status')).connections.http === count;
  return until(counted, `${count} HTTP connections`);
}
