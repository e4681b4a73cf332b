// A daemon with one avatar that moves only when told to, for tests of clients.
import { STILL } from './animation.mjs';
import { startDaemon } from './daemon.mjs';
import { linearMotion } from './files.mjs';

export async function startStage(t, avatar = 'demo') {
  const daemon = await startDaemon(t);
  await daemon.call('avatar.spawn', { avatar, model: 'demo', ...STILL });
  return daemon;
}

/** Swings ParamAngleX from -30 to 30 and back for ever. Gives its value at any later tick. */
export async function swing(daemon, avatar = 'demo') {
  const motion = linearMotion({ ParamAngleX: [[0, -30], [1, 30], [2, -30]] });
  await daemon.call('motion.define', { avatar, name: 'swing', motion });
  const play = { avatar, motion: 'swing', loop: true, fade_in: 0, fade_out: 0 };
  const { tick: start } = await daemon.call('motion.play', play);
  return Object.assign((tick) => 30 - Math.abs(((tick - start) % 120) - 60), { start });
}
