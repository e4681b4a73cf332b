// Says whether the daemon is there, and puts the panels to sleep while it is not.
import { el } from '../dom.js';

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function connectionBadge(dashboard) {
  const badge = el('p', { id: 'connection', role: 'status' }, 'Connecting…');
  dashboard.client.on('state', () => {
    const { online } = dashboard;
    badge.textContent = online ? 'Connected' : 'The daemon is not answering. Reconnecting…';
    document.body.classList.toggle('offline', !online);
    document.querySelector('main')?.toggleAttribute('inert', !online);
  });
  return badge;
}
