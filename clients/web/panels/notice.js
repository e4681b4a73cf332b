// Shows the latest refusal or remark for a while.
import { el, setText } from '../dom.js';

const SHOWN_MS = 8000;

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function noticeBar(dashboard) {
  const bar = el('p', { id: 'notice', role: 'alert' });
  let timer = 0;
  dashboard.on('notice', (text) => {
    setText(bar, text);
    clearTimeout(timer);
    timer = window.setTimeout(() => setText(bar, ''), SHOWN_MS);
  });
  return bar;
}
