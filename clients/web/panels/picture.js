// The live picture of the chosen avatar.
import { el, hint, panel, setText } from '../dom.js';
import { Stage } from '../picture/picture.js';

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function picturePanel(dashboard) {
  const host = el('div', { class: 'stage', role: 'img', 'aria-label': 'Live picture' });
  const stage = new Stage(host);
  const modelName = hint('');
  const absence = hint('');
  const element = panel('picture', 'Picture', [modelName], host, absence);
  const title = /** @type {HTMLElement} */ (element.querySelector('h2'));

  dashboard.on('frame', (frame) => {
    const { avatar, model } = dashboard;
    stage.show(model, frame);
    setText(title, avatar ?? 'Picture');
    setText(modelName, model ? `model: ${model.name}` : '');
    const why =
      avatar === null ? 'No avatars yet. Start with New avatar.' : `Waiting for ${avatar}…`;
    setText(absence, frame ? stage.problem : why);
  });
  return element;
}
