// Asks for a token, if the daemon wants one or refuses the one that it was given.
import { keepToken, token } from '../address.js';
import { el, hint, panel } from '../dom.js';

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function askForTokenWhenRefused(dashboard) {
  const input = el('input', { type: 'password', required: true, 'aria-label': 'Token' });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
  };
  const form = el('form', { class: 'row', onsubmit }, input, el('button', {}, 'Sign in'));
  const why = token ? 'That token is wrong, or has been revoked.' : 'This daemon needs a token.';
  const where = 'Its first one is in admin.token in its state folder.';
  const element = panel('sign-in', 'Token', [], el('p', { role: 'alert' }, why), form, hint(where));
  dashboard.on('refused', () => {
    if (element.isConnected) return;
    document.querySelector('main')?.replaceChildren(el('div', { class: 'column' }, element));
    input.focus();
  });
}
