// The machine's own noise, to hold the other cases against.
import { setTimeout as pause } from 'node:timers/promises';

export const cases = {
  quiet: { does: 'Does nothing', act: () => pause(3000) },
};
