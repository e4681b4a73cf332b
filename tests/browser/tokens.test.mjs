import assert from 'node:assert/strict';
import { it } from 'node:test';

import { startGuarded } from '../e2e/support/trust.mjs';
import { button, inBrowser, newPage, picture, STILL } from './support.mjs';

/** A page, and a daemon that demands tokens, with a view token for one of its two avatars. */
async function start(t) {
  const daemon = await startGuarded(t);
  for (const avatar of ['hidden', 'demo'])
    await daemon.admin('avatar.spawn', { avatar, model: 'demo', ...STILL });
  const token = await daemon.mint({ role: 'view', avatars: ['demo'], files: false });
  return { daemon, token, page: await newPage(t) };
}

inBrowser('where tokens are needed', () => {
  it('the dashboard asks for one, and again when it is wrong or revoked', async (t) => {
    const { daemon, token, page } = await start(t);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    const signIn = async (question, answer) => {
      await page.getByText(question).waitFor();
      await page.getByRole('region', { name: 'Token' }).locator('input').fill(answer);
      await Promise.all([page.waitForEvent('load'), button(page, 'Sign in').click()]);
    };
    await page.goto(daemon.http);
    await signIn('needs a token', 'guess');
    await signIn('is wrong', token);
    await picture(page);
    assert.ok(!page.url().includes(token));
    assert.doesNotMatch(await page.locator('main').innerText(), /hidden|Tick load/);
    await daemon.admin('token.revoke', { token });
    await page.getByText('has been revoked').waitFor();
    assert.deepEqual(faults, []);
  });

  it('the view takes one in its address', async (t) => {
    const { daemon, token, page } = await start(t);
    await page.goto(`${daemon.http}view/demo?token=${token}`);
    await picture(page);
  });
});
