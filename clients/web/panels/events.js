// The chosen avatar's latest events, newest first.
import { button, el, hint, panel } from '../dom.js';

const KEPT = 100;
/** Members that the row shows elsewhere, or that say nothing to a reader. */
const UNSHOWN = ['type', 'event', 'avatar', 'tick', 'time', 'epoch', 'number', 'play', 'revision'];

/** @param {import('/client/index.js').AnimaEvent} event */
function details(event) {
  return Object.entries(event)
    .filter(([key, value]) => !UNSHOWN.includes(key) && value !== false)
    .filter(([key, value]) => key !== 'layer' || value !== 0)
    .map(([key, value]) => {
      if (value === true) return key;
      return typeof value === 'string' ? value : `${key} ${JSON.stringify(value)}`;
    })
    .join(' · ');
}

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function eventsPanel(dashboard) {
  const list = el('ol', { class: 'log', tabindex: 0, 'aria-label': 'Events, newest first' });
  const none = hint('None yet.');
  function clear() {
    list.replaceChildren();
    [list.hidden, none.hidden] = [true, false];
  }
  clear();
  dashboard.on('avatar', clear);
  dashboard.on('event', (event) => {
    const cells = [new Date().toLocaleTimeString('en-GB'), event.event, details(event)];
    list.prepend(el('li', {}, ...cells.map((text) => el('span', {}, text))));
    list.children[KEPT]?.remove();
    [list.hidden, none.hidden] = [false, true];
  });
  return panel('events', 'Events', [button('Clear', clear, { class: 'quiet' })], list, none);
}
