// Small changes to an avatar whose lasting state is large.
import { largeMotion } from './support/motions.mjs';

const SECONDS = 3;

function smallChanges(does, motions) {
  return {
    does,
    restart: true,
    async prepare(client) {
      const [avatar] = await client.spawn(1);
      const motion = largeMotion();
      for (let i = 0; i < motions && !client.refusal; i++)
        await client.unlessRefused(client.call('motion.define', { avatar, name: `m${i}`, motion }));
    },
    async act(client) {
      const set = (i) =>
        client.call('param.set', { avatar: 'a0', values: { ParamAngleY: i % 30 } });
      return `${await client.repeatFor(SECONDS, set)} calls in ${SECONDS} s`;
    },
  };
}

export const cases = {
  'set-beside-4-mb': smallChanges('Repeats param.set on an avatar with a 4 MB defined motion', 1),
  'set-beside-120-mb': smallChanges('The same with 30 such motions', 30),
};
