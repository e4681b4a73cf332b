import { execFileSync } from 'node:child_process';
import path from 'node:path';

import { tempFolder } from './files.mjs';

/** Makes a certificate that signs itself. Gives its path, and that of its key. */
export function selfSigned(name, moreArguments = '') {
  const folder = tempFolder();
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
    -subj /CN=${name} -keyout key -out certificate ${moreArguments}`;
  execFileSync('openssl', command.trim().split(/\s+/), { cwd: folder, stdio: 'pipe' });
  return { certificate: path.join(folder, 'certificate'), key: path.join(folder, 'key') };
}
