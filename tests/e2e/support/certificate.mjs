// Certificates and handshakes for TLS.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { Duplex } from 'node:stream';
import tls from 'node:tls';

import { tempFolder } from './files.mjs';

/** Makes a certificate that signs itself. Gives its path, and that of its key. */
export function selfSigned(name, moreArguments = '') {
  const folder = tempFolder();
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
    -subj /CN=${name} -keyout key -out certificate ${moreArguments}`;
  execFileSync('openssl', command.trim().split(/\s+/), { cwd: folder, stdio: 'pipe' });
  return { certificate: path.join(folder, 'certificate'), key: path.join(folder, 'key') };
}

/** Opens plain connections to a TLS listener. `hello` starts a handshake on each, at no cost here. */
export async function prepareHandshakes(url, length) {
  const clientHello = await new Promise((resolve) => {
    tls.connect({ socket: new Duplex({ read() {}, write: resolve }) });
  });
  const dial = () => net.connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  const sockets = Array.from({ length }, dial);
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  return { sockets, hello: () => sockets.forEach((socket) => socket.write(clientHello)) };
}
