// Other people's glTF and VRM models in Chromium.
import assert from 'node:assert/strict';
import path from 'node:path';
import { it } from 'node:test';

import { FIGURES } from '../browser/figures.mjs';
import { assertThreeMatchesFrame, RENDERERS, showing, SMALL } from '../browser/rendering.mjs';
import { inBrowser, STILL, visit } from '../browser/support.mjs';
import { until } from '../e2e/support/daemon.mjs';

const flags = {
  models: path.resolve(process.env.SHARED ?? '../shared', 'gltf'),
  renderers: RENDERERS,
};

/** Holds an avatar part of the way through a clip, with some of every shape and expression. */
async function strikePose(daemon, avatar) {
  const { params, motions } = await daemon.call('model.describe', { model: avatar });
  const values = Object.fromEntries(params.map(({ id }, i) => [id, ((i % 4) + 1) / 5]));
  await daemon.call('param.set', { avatar, values });
  const clip = motions.length > 0 ? { motion: motions[0].name } : { motion: 'idle_loop' };
  if (motions.length === 0) clip.from = 'idle_loop';
  const { tick } = await daemon.call('motion.play', { avatar, ...clip, time: 0.4, speed: 0, fade_in: 0 });
  await until(async () => (await daemon.call('avatar.get', { avatar })).tick > tick);
}

inBrowser("other people's models", () => {
  it("get the frame's weights and joint matrices in three.js", () =>
    visit({ avatars: {}, flags, address: '/view/nobody', screen: SMALL }, async ({ page, daemon }) => {
      // MorphStressTest comes without its textures.
      await page.route('**/files/**/*.png', (route) => route.fulfill({ body: FIGURES['mouth.png'] }));
      const { models } = await daemon.call('model.list');
      const drawable = models.filter(({ format }) => format === 'gltf' || format === 'vrm');
      assert.ok(drawable.length >= 10);
      for (const { name } of drawable) {
        await daemon.call('avatar.spawn', { avatar: name, model: name, ...STILL });
        await assertThreeMatchesFrame(page, daemon, name, { atRest: true });
        await strikePose(daemon, name);
        await assertThreeMatchesFrame(page, daemon, name);
      }
    }));

  for (const model of ['cool_loops', 'RobotExpressive'])
    it(`${model} is drawn on a transparent page, and moves`, () => {
      const avatars = { [model]: { model, ...STILL } };
      const address = `/view/${model}?frame=body`;
      return visit({ avatars, flags, address, screen: SMALL }, async ({ page, daemon }) => {
        const rest = await showing(page, ({ clear }) => clear.share < 0.97);
        assert.ok(rest.clear.share > 0.4);
        assert.ok(await page.locator('canvas').evaluate((canvas) => !!canvas.getContext('webgl2')));
        await strikePose(daemon, model);
        await showing(page, ({ other }) => Math.abs(other.y - rest.other.y) > 0.003);
      });
    });
});
