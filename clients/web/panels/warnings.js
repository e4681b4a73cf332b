// What is wrong with the chosen model, and which models did not load at all.
import { el, hint, keyedList, panel, setText } from '../dom.js';

const POLL_MS = 5000;

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function warningsPanel(dashboard) {
  const list = el('ul', { class: 'log', tabindex: 0, 'aria-label': 'Warnings' });
  const count = el('strong');
  const none = hint('None.');
  const show = keyedList(list, String, (text) => ({ element: el('li', {}, String(text)) }));
  /** @type {{model: string, error: string}[]} */
  let refused = [];

  function update() {
    const texts = [
      ...(dashboard.model?.warnings ?? []),
      ...refused.map(({ model, error }) => `${model} did not load: ${error}`),
    ];
    show(texts);
    list.hidden = texts.length === 0;
    none.hidden = !list.hidden;
    setText(count, list.hidden ? '' : String(texts.length));
  }
  dashboard.on('model', update);
  dashboard.poll(POLL_MS, async () => {
    refused = (await dashboard.client.call('model.list')).refused ?? [];
    update();
  });
  return panel('warnings', 'Model warnings', [count], list, none);
}
