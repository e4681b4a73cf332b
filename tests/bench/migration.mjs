// What handing an avatar over costs the two nodes' loops, without the network or the store.
import path from 'node:path';

import { BUILD } from '../e2e/support/programs.mjs';
import { figuresFrom, MODELS } from './support.mjs';

const AVATARS = 10000;

export async function run() {
  const program = path.join(BUILD, 'tests/bench/migration');
  for (const { name, file } of MODELS) {
    for (const late of [0, 3, 60]) {
      const figures = await figuresFrom(program, file ?? 'demo', AVATARS, late);
      console.log(
        `${AVATARS} of ${name}, ${late} ticks late: ${figures.bytes} bytes each, ` +
          `${figures.pack_us} µs to pack and evict, ${figures.unpack_us} µs to unpack`,
      );
    }
  }
}
