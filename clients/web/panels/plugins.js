// VTube Studio plugins: those that ask to connect, and those that may.
import { button, el, hint, keyedList, panel, setText } from '../dom.js';

const POLL_MS = 1000;

/** @typedef {{plugin: string, name: string, developer: string, origin?: string | null, connected?: boolean}} Plugin */

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function pluginsPanel(dashboard) {
  const [asking, approved] = [el('ul', { 'aria-live': 'polite' }), el('ul')];
  const address = hint('');
  const card = panel('plugins', 'VTube Studio plugins', [], address, asking, approved);
  card.hidden = true;

  /** @type {(list: Element, actions: Record<string, string>) => (plugins: Plugin[]) => void} */
  const rowsOf = (list, actions) =>
    keyedList(
      list,
      (/** @type {Plugin} */ { plugin }) => plugin,
      ({ plugin, name }) => {
        const label = el('p');
        const buttons = Object.entries(actions).map(([verb, method]) =>
          button(verb, () => decide(method, plugin), { 'aria-label': `${verb} ${name}` }),
        );
        return {
          element: el('li', {}, label, el('div', {}, ...buttons)),
          update({ developer, origin, connected }) {
            const note = origin ? `, from the page ${origin}` : connected ? ', connected' : '';
            setText(label, `${name} by ${developer}${note}`);
          },
        };
      },
    );
  const showAsking = rowsOf(asking, { Approve: 'vts.approve', Deny: 'vts.deny' });
  const showApproved = rowsOf(approved, { Revoke: 'vts.revoke' });

  let wanted = true; // until the API turns out to be off, or not ours to see
  dashboard.client.on('state', () => (wanted = true));
  const refresh = dashboard.poll(POLL_MS, async () => {
    if (!wanted) return;
    const list = await dashboard.client.call('vts.list').catch((error) => {
      if (error.code !== 'forbidden') throw error;
    });
    wanted = Boolean(list?.url);
    card.hidden = !wanted;
    if (!wanted) return;
    setText(address, `Plugins connect to ${list.url}`);
    showAsking(list.asking);
    showApproved(list.approved);
  });

  /** @type {(method: string, plugin: string) => Promise<void>} */
  async function decide(method, plugin) {
    await dashboard.client.call(method, { plugin }).catch((error) => dashboard.notify(error));
    refresh();
  }
  return card;
}
