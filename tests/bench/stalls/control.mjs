// What only the control socket has to bear: NNG's threads serve all its connections from one queue.
import { once } from 'node:events';

import { prepareHandshakes, selfSigned } from '../../e2e/support/certificate.mjs';

const PING = '{"method":"server.ping"}';

function withTls() {
  const { certificate, key } = selfSigned('localhost');
  return { control: 'tls+tcp://127.0.0.1:0', 'tls-certificate': certificate, 'tls-key': key };
}

export const cases = {
  'tls-handshakes': {
    does: 'Starts 500 TLS handshakes at once with the control socket',
    flags: withTls,
    prepare: (client) => prepareHandshakes(client.addresses.control, 500),
    async act(client, { sockets, hello }) {
      hello();
      await Promise.all(sockets.map((socket) => once(socket, 'readable')));
    },
  },

  'flood-nng': {
    does: 'Keeps 10,000 requests in flight on one NNG connection',
    async act(client) {
      const flood = () => Promise.all(Array.from({ length: 10_000 }, () => client.sendRaw(PING)));
      await client.repeatFor(2, flood);
    },
  },

  'long-reply': {
    does: 'Asks for replies of 64 MB over NNG',
    async act(client) {
      const batch = JSON.stringify(Array(2000).fill({ method: 'rpc.discover' }));
      await client.repeatFor(2, () => client.sendRaw(batch));
    },
  },
};
