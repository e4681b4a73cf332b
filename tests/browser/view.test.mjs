import assert from 'node:assert/strict';
import path from 'node:path';
import { it } from 'node:test';

import { until } from '../e2e/support/daemon.mjs';
import { ROOT } from '../e2e/support/programs.mjs';
import { inBrowser, look, picture, STILL, visit } from './support.mjs';

const screen = { viewport: { width: 300, height: 330 } };
const address = '/view/demo';

/**
 * Draws the stand-in for a model made of `params`, once for each set of values, and gives the
 * pictures as text.
 */
function drawAll(page, model, valueSets) {
  const draw = async ([model, valueSets]) => {
    const { standIn } = await import('/picture/stand-in.js');
    const { element, draw } = standIn({ joints: [], blink_ids: [], lipsync_ids: [], ...model });
    document.body.append(element);
    return valueSets.map((params) => {
      draw({ params, parts: {} });
      return element.toDataURL();
    });
  };
  return page.evaluate(draw, [model, valueSets]);
}

inBrowser('the view', () => {
  it('is transparent and silent while it waits for an avatar, and after it has left', () =>
    visit({ avatars: {}, address, screen }, async ({ page, daemon }) => {
      const shot = () => page.screenshot({ omitBackground: true });
      const empty = await shot();
      await daemon.call('avatar.spawn', { avatar: 'demo', model: 'demo', ...STILL });
      const { share } = await picture(page);
      assert.ok(share > 0.2 && share < 0.7, `the puppet covers ${share} of the page`);
      await daemon.call('avatar.remove', { avatar: 'demo' });
      await until(async () => (await look(page)).share === 0);
      assert.deepEqual(await shot(), empty);

      await page.goto('about:blank');
      assert.deepEqual(await shot(), empty);
    }));

  it('holds its pose with no message while the daemon restarts, then moves on', () =>
    visit({ address, screen }, async ({ page, restart }) => {
      const before = await picture(page);
      const daemon = await restart(async () => {
        await page.waitForEvent('websocket');
        assert.equal((await look(page)).hash, before.hash);
        assert.equal(await page.innerText('body'), '');
      });
      await daemon.call('param.set', { avatar: 'demo', values: { ParamArmL: 1 } });
      await picture(page, ({ hash }) => hash !== before.hash);
    }));

  it('puts the avatar where avatar.move says: x right, y up, rotation clockwise', () =>
    visit({ address, screen }, async ({ page, daemon }) => {
      const move = (place) => daemon.call('avatar.move', { avatar: 'demo', ...place });
      await move({ x: 0.5, y: 0.5, scale: 0.3 });
      await picture(page, ({ left, bottom }) => left > 0.6 && bottom < 0.5);
      // The waist reaches further from the middle than the head does.
      await move({ x: 0, y: 0, rotation: 90 });
      await picture(page, ({ left, right, bottom }) => bottom > 0.5 && 0.5 - left > right - 0.48);
    }));

  it('sends the token of its address, and finds a name that no path can hold', () =>
    visit({ avatars: { '..': STILL }, address, screen, expected: /token is wrong/ }, async ({ page }) => {
      const sent = [];
      page.on('websocket', (socket) => socket.on('framesent', (frame) => sent.push(frame.payload)));
      const view = await page.evaluate(async () => (await import('/address.js')).viewAddress('..'));
      await page.goto(view);
      await picture(page);
      await page.goto(`${view}&token=a%2Bb`);
      await until(() => sent.some((request) => JSON.parse(request).token === 'a+b'));
    }));

  it('draws joints and props, framed to fit', () => {
    const flags = { models: path.join(ROOT, 'config/examples') };
    const avatars = { demo: { model: 'arm', ...STILL } };
    return visit({ avatars, flags, address, screen }, async ({ page, daemon }) => {
      const arm = await picture(page);
      assert.ok(Math.max(arm.right - arm.left, arm.bottom - arm.top) > 0.7);
      await daemon.call('prop.add', { avatar: 'demo', prop: 'box', t: [9, 0, 0] });
      const both = await picture(page, ({ left, right }) => left < 0.15 && right > 0.9);
      assert.ok(both.left > 0 && both.right < 0.99);
    });
  });

  it('shows every parameter of the demo, alike in either spelling and any range', () =>
    visit({ address: '/view/nobody', screen }, async ({ page, daemon }) => {
      const { params } = await daemon.call('model.describe', { model: 'demo' });
      const extremes = (all) => [
        {},
        ...all.map(({ id, min, max, default: rest }) => ({
          [id]: rest === max ? min : max,
          ...(/hand/i.test(id) && { [id.replace('Hand', 'Arm').replace('HAND', 'ARM')]: max }),
        })),
      ];
      const old = params.map(({ id, min, max, default: rest }) => ({
        id: id.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase(),
        min: 4 * min,
        max: 4 * max,
        default: 4 * rest,
      }));
      const pictures = await drawAll(page, { format: 'live2d', params }, extremes(params));
      assert.equal(new Set(pictures).size, params.length + 1);
      const oldPictures = await drawAll(page, { format: 'live2d', params: old }, extremes(old));
      assert.deepEqual(
        old.filter((_, i) => oldPictures[i + 1] !== pictures[i + 1]),
        [],
      );
    }));

  it('shows every VRM preset', () =>
    visit({ address: '/view/nobody', screen }, async ({ page }) => {
      const presets = `blink blinkLeft blinkRight aa ih ou ee oh happy angry sad relaxed surprised
        lookLeft lookRight lookUp lookDown`.split(/\s+/);
      const values = [{}, ...presets.map((id) => ({ [id]: 1 }))];
      const pictures = await drawAll(page, { format: 'vrm', params: [] }, values);
      assert.equal(new Set(pictures).size, values.length);
    }));
});
