import assert from 'node:assert/strict';
import { it } from 'node:test';

import { until } from '../e2e/support/daemon.mjs';
import { linearMotion, tempFolder, tinyModel } from '../e2e/support/files.mjs';
import { button, inBrowser, picture, STILL, visit } from './support.mjs';

const MARKUP = '<img/src=x><b>"&amp;';
const HOSTILE_AVATAR = `<img>"'&amp;#?%41\\日本${'w'.repeat(60)}`;

const get = (daemon, avatar = 'demo') => daemon.call('avatar.get', { avatar });
const reaches = (daemon, id, value) =>
  until(async () => (await get(daemon)).params[id] === value, `${id} to be ${value}`);
const shows = (page, selector, text) => page.locator(selector).getByText(text).first().waitFor();

/** Plays a long motion that holds the head at one angle. */
async function playTurn(daemon, angle, options) {
  const motion = linearMotion({ ParamAngleX: [0, 600].map((time) => [time, angle]) });
  await daemon.call('motion.define', { avatar: 'demo', name: 'turn', motion });
  await daemon.call('motion.play', { avatar: 'demo', motion: 'turn', ...options });
}

/** A model in which every name is markup, and one of whose files is missing. */
function hostileModel() {
  const motion = linearMotion({ [MARKUP]: [0, 600].map((time) => [time, 5]) });
  return tempFolder({
    '<b>.model3.json': {
      Version: 3,
      FileReferences: {
        DisplayInfo: 'names.cdi3.json',
        Motions: { [MARKUP]: [{ File: 'm.motion3.json' }], Lost: [{ File: '<img>.motion3.json' }] },
        Expressions: [{ Name: `e${MARKUP}`, File: 'e.exp3.json' }],
      },
      Parameters: [{ Id: MARKUP, Minimum: 0, Maximum: 10, Default: 0 }],
    },
    'names.cdi3.json': {
      Parameters: [{ Id: MARKUP, GroupId: 'G', Name: `p${MARKUP}` }],
      ParameterGroups: [{ Id: 'G', Name: `g${MARKUP}` }],
    },
    'm.motion3.json': { ...motion, UserData: [{ Time: 0.01, Value: `u${MARKUP}` }] },
    'e.exp3.json': { Parameters: [{ Id: MARKUP, Value: 1 }] },
  });
}

inBrowser('the dashboard', () => {
  it('plays a motion at a click, and shows it in the picture, the timeline and the events', () =>
    visit({}, async ({ page }) => {
      const before = await picture(page);
      await page.getByLabel('Loop').check();
      await button(page, 'Wave', false).click();
      await picture(page, ({ hash }) => hash !== before.hash);
      await shows(page, '#timeline', 'Wave/0 (looping)');
      await shows(page, '#events', 'hello');
      await button(page, 'Wave', true).click();
      await shows(page, '#timeline', 'Nothing is playing');
    }));

  it('shows the cause of the longest stall', () =>
    visit({}, async ({ page, daemon }) => {
      await daemon.suspend(300);
      await shows(page, '#load', 'Longest stall: the process did not run');
    }));

  it('sets one mood at a time, unless told to stack', () =>
    visit({}, async ({ page, daemon }) => {
      for (const mood of ['sad', 'smile']) {
        await button(page, mood).click();
        await button(page, mood, true).waitFor();
      }
      await page.getByLabel('Stack').check();
      await button(page, 'blush').click();
      await button(page, 'blush', true).waitFor();
      assert.deepEqual((await get(daemon)).expressions, ['smile', 'blush']);
    }));

  it('holds a slider over a motion by keyboard alone, explains it, and lets go', () =>
    visit({}, async ({ page, daemon }) => {
      await playTurn(daemon, -10, { fade_in: 0 });
      const slider = page.getByRole('slider', { name: 'Head turn' });
      await slider.waitFor();
      const tabTo = (target) =>
        until(async () => {
          await page.keyboard.press('Tab');
          return target.evaluate((element) => element === document.activeElement);
        }, `Tab to reach ${target}`);

      await tabTo(button(page, 'wink'));
      await page.keyboard.press('Enter');
      await button(page, 'wink', true).waitFor();
      await tabTo(slider);
      await page.keyboard.press('End');
      await reaches(daemon, 'ParamAngleX', 30);
      await button(page, 'Hold Head turn', true).waitFor();
      await shows(page, '#plot .decisive', 'dashboard');
      await page.keyboard.press('Escape');
      await reaches(daemon, 'ParamAngleX', -10);
      await button(page, 'Hold Head turn', false).waitFor();
    }));

  it('keeps a stored value, and lets go of a held one, when the page closes', () =>
    visit({}, async ({ page, daemon }) => {
      await page.getByRole('slider', { name: 'Blush' }).press('End');
      await button(page, 'Store').click();
      await button(page, 'Hold Blush', false).waitFor();
      await page.getByRole('slider', { name: 'Head tilt' }).press('Home');
      await reaches(daemon, 'ParamAngleZ', -30);
      await page.close();
      await reaches(daemon, 'ParamAngleZ', 0);
      assert.equal((await get(daemon)).params.ParamCheek, 1);
    }));

  it('rejoins a fade where it has got to after a reload', () =>
    visit({ avatars: { first: STILL, demo: STILL } }, async ({ page, daemon }) => {
      await button(page, 'demo demo').click();
      await playTurn(daemon, 30, { overlay: true, fade_in: 40 });
      const angle = async () => (await get(daemon)).params.ParamAngleX;
      const before = await until(async () => (await angle()) > 0.1 && angle());

      await page.reload();
      const number = page.locator('.slider span').first();
      const shown = Number(await until(() => number.textContent()));
      const after = await angle();
      assert.ok(
        shown > before - 0.05 && shown < after + 0.05,
        `${before}, then ${shown}, then ${after}`,
      );
      await shows(page, '#timeline', 'turn (fading in)');
    }));

  it('says when the daemon is gone, and works again when it is back', () =>
    visit({}, async ({ page, restart }) => {
      await button(page, 'angry').click();
      await button(page, 'angry', true).waitFor();
      const daemon = await restart(() => shows(page, 'header', 'The daemon is not answering'));
      await shows(page, 'header', /^Connected$/);
      await button(page, 'angry', false).waitFor();
      const before = await picture(page);
      await button(page, 'blush').click();
      await reaches(daemon, 'ParamCheek', 1);
      await picture(page, ({ hash }) => hash !== before.hash);
      assert.equal(await page.locator('#notice').textContent(), '');
    }));

  it('spawns, finds and removes among thousands, and shows a refusal', () =>
    visit({ avatars: {} }, async ({ page, daemon }) => {
      await shows(page, '#picture', 'No avatars yet');
      for (let batch = 0; batch < 3; batch++)
        await daemon.send(
          Array.from({ length: 1000 }, (_, id) => ({
            id,
            method: 'avatar.spawn',
            params: { avatar: `npc-${batch * 1000 + id}`, model: 'demo', ...STILL },
          })),
        );
      await shows(page, '#avatars', 'The first 50 of 3,000 avatars');
      await page.getByLabel('Find avatars').fill('2999');
      await button(page, 'npc-2999 demo').click();
      page.once('dialog', (dialog) => dialog.accept());
      await button(page, 'Remove npc-2999').click();
      await shows(page, '#avatars', '0 of 2,999 avatars');

      await page.getByText('New avatar', { exact: true }).click();
      await page.getByRole('combobox', { name: 'Model' }).selectOption('demo');
      await page.getByRole('textbox', { name: 'Name' }).fill('npc-1');
      await button(page, 'Spawn').click();
      await shows(page, '#notice', 'already exists');
      await page.getByRole('textbox', { name: 'Name' }).fill('guest');
      await button(page, 'Spawn').click();
      await page.getByRole('heading', { name: 'guest' }).waitFor();
      assert.equal((await get(daemon, 'guest')).model, 'demo');
    }));

  it('shows the id beside a name that has no Latin word', () => {
    const models = tempFolder({
      'jp.model3.json': {
        Version: 3,
        FileReferences: { DisplayInfo: 'jp.cdi3.json' },
        Parameters: ['Turn', 'Nod'].map((Id) => ({ Id, Minimum: 0, Maximum: 1, Default: 0 })),
      },
      'jp.cdi3.json': { Parameters: [{ Id: 'Turn', Name: '角度 X' }, { Id: 'Nod', Name: 'Head' }] },
    });
    return visit({ avatars: { jp: { model: 'jp' } }, flags: { models } }, async ({ page }) => {
      await page.getByRole('slider').first().waitFor();
      assert.deepEqual(await page.locator('.slider label').allTextContents(), ['角度 X Turn', 'Head']);
    });
  });

  it('keeps hostile names as text, and fits a phone even so', () => {
    const avatars = { [HOSTILE_AVATAR]: { model: '<b>', ...STILL }, demo: STILL };
    const screen = { viewport: { width: 320, height: 640 }, hasTouch: true, colorScheme: 'dark' };
    return visit({ avatars, flags: { models: hostileModel() }, screen }, async ({ page }) => {
      const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      await button(page, MARKUP).tap();
      await button(page, `e${MARKUP}`).tap();
      await shows(page, '#avatars', HOSTILE_AVATAR);
      await shows(page, '#parameters', `g${MARKUP}`);
      await shows(page, '#parameters', `p${MARKUP}`);
      await shows(page, '#timeline', MARKUP);
      await shows(page, '#plot tbody', MARKUP);
      await shows(page, '#events', `u${MARKUP}`);
      await shows(page, '#warnings', '<img>.motion3.json');
      assert.equal(await page.locator('main img, main b').count(), 0);
      assert.equal(await overflow(), 0);
      const address = await page.getByLabel('Address for OBS').inputValue();

      await button(page, 'demo demo').tap();
      await page.getByRole('slider', { name: 'Back hair' }).waitFor();
      assert.equal(await overflow(), 0);
      await page.goto(address);
      await picture(page);
    });
  });

  it('reaches any of thousands of parameters by searching', () => {
    const ids = Array.from({ length: 2000 }, (_, i) => `P${i}`);
    const flags = { models: tempFolder(tinyModel('wide', ids)) };
    return visit({ avatars: { demo: { model: 'wide' } }, flags }, async ({ page, daemon }) => {
      await shows(page, '#parameters', 'The first 500 of 2000');
      await page.locator('#parameters [type=search]').fill('p1999');
      await page.locator('#parameters [type=range]').press('End');
      await reaches(daemon, 'P1999', 10);
    });
  });
});
