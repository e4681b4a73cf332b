// Motions for the cases.
import { clip } from '../../../e2e/support/animation.mjs';

/** A motion3 document whose JSON takes a little under `bytes`. */
export function largeMotion(bytes = 4e6) {
  const segments = [0, 0];
  let time = 0;
  for (let key = 1, size = 1000; size < bytes; key++) {
    time = key / 100;
    const segment = [0, time, (key * 7) % 30];
    segments.push(...segment);
    size += `${segment},`.length;
  }
  return clip(time, { ParamAngleX: segments });
}
