// Load on streams: many renderers at once, and one that times its commands.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';

import { STILL } from '../e2e/support/animation.mjs';
import { BUILD } from '../e2e/support/programs.mjs';
import { figuresIn } from './support.mjs';

export const TICK_RATE = 60;
const WARM_UP_MS = 1000;

/** Spawns the avatars a0, a1 and so on, which renderers.c follows. */
export function spawnCrowd(daemon, model, count) {
  const request = (_, i) => ({ method: 'avatar.spawn', params: { avatar: `a${i}`, model } });
  return daemon.send(Array.from({ length: count }, request));
}

/** Runs a program of this folder while `use` does. That gets the process, and `nextFigures`. */
export async function withProgram(name, args, use) {
  const child = spawn(path.join(BUILD, 'tests/bench', name), args.map(String));
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  child.stdin.on('error', () => {}); // it has ended, which `nextFigures` reports
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextFigures = async () => {
    const { done, value } = await lines.next();
    if (!done) return figuresIn(value);
    await closed;
    throw new Error(`${name} ended: ${stderr}`);
  };
  try {
    return await use(child, nextFigures);
  } finally {
    child.kill();
    await closed;
  }
}

/**
 * Runs renderers.c while `use` does, which starts after a warm-up. That gets a function that gives
 * the figures since its last call: the renderers' mean `rate`, the `slowest` and the `fastest`, and
 * the mean `bytes` of a message.
 */
export function withRenderers({ mode, port, renderers, avatars, each, rate = TICK_RATE }, use) {
  const args = [mode, port, renderers, avatars, each, rate];
  return withProgram('renderers', args, async (child, nextFigures) => {
    const figures = () => {
      child.stdin.write('\n');
      return nextFigures();
    };
    await nextFigures();
    await pause(WARM_UP_MS);
    await figures();
    return use(figures);
  });
}

/**
 * Milliseconds from sending each of many commands, at any phase of the tick, to its frame.
 * It spawns `avatar`. `controller` and `renderer` are connections.
 */
export async function commandToFrame({ controller, renderer, avatar, model, commands = 300 }) {
  await controller.call('avatar.spawn', { avatar, model, ...STILL });
  const { stream } = await renderer.call('stream.open', { avatars: [avatar] });
  let after = (await renderer.call('stream.next', { stream })).seq;
  const frameAt = async (x) => {
    for (;;) {
      const { seq, frames } = await renderer.call('stream.next', { stream, after });
      after = seq;
      if (frames[0]?.place?.x === x) return performance.now();
    }
  };
  const times = [];
  for (let x = 1; x <= commands; x++) {
    const shown = frameAt(x);
    await pause((x * 7) % Math.ceil(1000 / TICK_RATE));
    const sent = performance.now();
    await controller.call('avatar.move', { avatar, x });
    times.push((await shown) - sent);
  }
  return times;
}
