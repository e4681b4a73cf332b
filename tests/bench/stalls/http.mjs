// What can hold an I/O thread over HTTP and WebSocket: floods, storms, and very long messages.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

import { ANY_HTTP_PORT } from '../../e2e/support/daemon.mjs';
import { tempFolder, tinyModel } from '../../e2e/support/files.mjs';
import { rawClient, requestText } from '../../e2e/support/http.mjs';
import { frame, OPCODES, WebSocketClient } from '../../e2e/support/websocket.mjs';

const SECONDS = 2;
const many = (length, make) => Promise.all(Array.from({ length }, make));
const repeated = (bytes, size) => Buffer.alloc(size - (size % bytes.length), bytes);

/** Has each of `count` WebSockets send `bytes` again and again, and throw away what comes back. */
function flood(does, count, make, url = (addresses) => `${addresses.http}ws`) {
  return {
    does,
    flags: { vts: ANY_HTTP_PORT },
    async prepare(client) {
      const clients = await many(count, () => WebSocketClient.dial(url(client.addresses)));
      return [clients.map(({ socket }) => socket.removeAllListeners('data').resume()), make()];
    },
    async act(client, [sockets, bytes]) {
      const write = (socket) => new Promise((resolve) => socket.write(bytes, resolve));
      for (const socket of sockets) client.repeatFor(SECONDS, () => write(socket));
      await pause(SECONDS * 1000); // the last writes may wait far longer for the daemon to read
    },
  };
}

const tiny = (opcode, text) => () => repeated(frame(opcode, text), 64 << 10);
const VTS_STATE = JSON.stringify({
  apiName: 'VTubeStudioPublicAPI',
  apiVersion: '1.0',
  messageType: 'APIStateRequest',
});

/** Sends a request, and reads the response to its end without keeping it. */
async function fetchAndDiscard(client, line, body) {
  const socket = net.connect(new URL(client.addresses.http).port, '127.0.0.1');
  socket.write(requestText(line, ['Connection: close'], body));
  await once(socket.resume(), 'close');
}

export const cases = {
  'tiny-messages': flood('Floods 100 WebSockets with tiny messages', 100, tiny(OPCODES.text, '1')),
  'tiny-fragments': flood('Floods 100 WebSockets with empty fragments', 100, () =>
    Buffer.concat([
      frame(OPCODES.text, ' ', false),
      repeated(frame(OPCODES.more, '', false), 64 << 10),
      frame(OPCODES.more, ''),
    ]),
  ),
  pings: flood('Floods 100 WebSockets with pings', 100, tiny(OPCODES.ping, '')),
  'long-messages': {
    ...flood('Sends 25 MB messages', 2, () =>
      frame(OPCODES.text, '{"method":"server.ping"}'.padEnd(25e6)),
    ),
    config: '[limits]\nmessage_bytes = 26e6',
  },
  'vts-flood': flood(
    'Floods the VTube Studio API on 100 connections',
    100,
    tiny(OPCODES.text, VTS_STATE),
    ({ vts }) => vts,
  ),
  'vts-long': flood(
    'Sends the VTube Studio API 4 MB of numbers',
    4,
    () => frame(OPCODES.text, JSON.stringify(Array(2e6).fill(1))),
    ({ vts }) => vts,
  ),

  'long-replies': {
    does: 'Fetches replies of 60 MB by HTTP',
    prepare: () => JSON.stringify(Array(1000).fill({ id: 1, method: 'rpc.discover' })),
    async act(client, batch) {
      await client.repeatFor(SECONDS, () => fetchAndDiscard(client, 'POST /rpc', batch));
    },
  },

  downloads: {
    does: 'Downloads a 5 MB texture 1,000 times at once',
    flags() {
      const files = tinyModel('heavy');
      files['heavy/heavy.model3.json'].FileReferences.Textures = ['heavy.png'];
      const models = tempFolder(files);
      fs.writeFileSync(path.join(models, 'heavy/heavy.png'), Buffer.alloc(5e6));
      return { models };
    },
    prepare: (client) => client.spawn(1, { model: 'heavy' }),
    async act(client) {
      await many(1000, () => fetchAndDiscard(client, 'GET /files/a0/heavy.png'));
    },
  },

  'requests-at-once': {
    does: 'Connects 4,000 times, and then asks for a page on all at once',
    prepare: (client) => many(4000, () => rawClient(client.addresses)),
    async act(_, clients) {
      for (let round = 0; round < 2; round++) {
        const answers = clients.map(({ socket }) => once(socket, 'data'));
        for (const { socket } of clients) socket.write(requestText('GET /view/a0'));
        await Promise.all(answers);
      }
    },
  },
};
