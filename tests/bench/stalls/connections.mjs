// Many connections: renderers that come and go, and messages that never end.
import { setTimeout as pause } from 'node:timers/promises';

import { until } from '../../e2e/support/daemon.mjs';
import { frame, OPCODES } from '../../e2e/support/websocket.mjs';

const RENDERERS = 4000;
const DIALS_AT_ONCE = 500;

/** Connects the renderers, and then has all open a stream and leave a pull waiting. */
async function connectRenderers(client, dial) {
  const renderers = [];
  while (renderers.length < RENDERERS)
    renderers.push(...(await Promise.all(Array.from({ length: DIALS_AT_ONCE }, dial))));
  const follow = async (renderer) => {
    const { stream } = await renderer.call('stream.open', { avatars: ['a0'], rate: 0.01 });
    const { seq } = await renderer.call('stream.next', { stream });
    // It ends unanswered when the renderer leaves.
    renderer.call('stream.next', { stream, after: seq }).catch(() => {});
  };
  await Promise.all(renderers.map((renderer) => client.unlessRefused(follow(renderer))));
  return renderers;
}

async function leave(client, renderers) {
  const count = async () => {
    const { connections } = await client.call('server.status');
    return Object.values(connections).reduce((sum, each) => sum + each);
  };
  const before = await count();
  for (const renderer of renderers) renderer.close();
  await until(async () => (await count()) <= before - renderers.length);
}

function comeAndGo(transport, over, dial) {
  const connect = (client) => connectRenderers(client, () => dial(client));
  return {
    [`connect-${transport}`]: {
      does: `Connects 4,000 renderers over ${over}`,
      prepare: (client) => client.spawn(1),
      async act(client) {
        await connect(client);
      },
    },
    [`leave-${transport}`]: {
      does: `4,000 renderers leave over ${over}`,
      prepare: (client) => client.spawn(1).then(() => connect(client)),
      act: leave,
    },
  };
}

/** Sends `bytes` on each of `count` connections without a token, as far as the daemon reads. */
async function leaveUnfinished(count, dial, bytes) {
  const dialled = await Promise.allSettled(Array.from({ length: count }, dial));
  const sockets = dialled.flatMap(({ value }) => value?.socket ?? []);
  const written = sockets.map((socket) => new Promise((resolve) => socket.write(bytes, resolve)));
  await Promise.race([Promise.all(written), pause(8000)]);
  await pause(1000);
  return `${sockets.filter((socket) => !socket.destroyed).length} stayed open`;
}

export const cases = {
  ...comeAndGo('nng', 'NNG', (client) => client.connect()),
  ...comeAndGo('ws', 'WebSocket', (client) => client.websocket()),

  waves: {
    does: 'Three waves of 4,000 renderers come and go',
    prepare: (client) => client.spawn(1),
    async act(client) {
      for (let wave = 0; wave < 3; wave++)
        await leave(client, await connectRenderers(client, () => client.connect()));
    },
  },

  'unfinished-ws': {
    does: 'With no token, leaves 4 MB messages unfinished on 400 WebSockets',
    flags: { 'require-token': true },
    prepare: () => frame(OPCODES.text, ' '.repeat(4e6)).subarray(0, -1),
    act: (client, bytes) => leaveUnfinished(400, () => client.websocket(), bytes),
  },

  'unfinished-nng': {
    does: 'With no token, leaves 66 MB messages unfinished on 82 NNG connections',
    flags: { 'require-token': true },
    prepare() {
      const bytes = Buffer.alloc(66e6, ' ');
      bytes.writeBigUInt64BE(BigInt(bytes.length)); // which counts these 8 bytes, so 8 never come
      return bytes;
    },
    act: (client, bytes) => leaveUnfinished(82, () => client.connect(), bytes),
  },
};
