// The address of the chosen avatar's transparent page.
import { token, viewAddress } from '../address.js';
import { button, el, hint, panel } from '../dom.js';

const COPIED_MS = 2000;

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function obsPanel(dashboard) {
  const address = el('input', { readonly: true, 'aria-label': 'Address for OBS' });
  const open = el('a', { target: '_blank' }, 'Open');
  const copy = button('Copy', copyAddress, { 'aria-live': 'polite' });

  async function copyAddress() {
    try {
      await navigator.clipboard.writeText(address.value);
      copy.textContent = 'Copied';
      setTimeout(() => (copy.textContent = 'Copy'), COPIED_MS);
    } catch {
      address.select();
      dashboard.notify('This browser does not let the page copy. The address is selected for you.');
    }
  }

  const element = panel(
    'obs',
    'OBS',
    [el('span', { class: 'hint' }, open)],
    el('div', { class: 'row' }, address, copy),
    hint('Add this as a browser source. Its background is transparent.'),
    hint(token ? 'Add ?token= and a view token to its end.' : ''),
  );
  element.hidden = true;
  dashboard.on('avatar', (avatar) => {
    element.hidden = avatar === null;
    open.href = address.value = viewAddress(avatar ?? '');
  });
  return element;
}
