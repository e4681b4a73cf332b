// The chosen avatar's motions and expressions, as buttons that show what is on.
import { button, el, hint, labelled, panel, setPressed } from '../dom.js';

/** @import { Dashboard } from '../dashboard.js' */
/** @import { Model } from '../types.js' */

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {() => boolean} isOn
 * @property {() => unknown} press
 */

/**
 * Each entry of each group, then the clips that are in no group.
 * @param {Model} model
 * @returns {{label: string, motion: string, clip: string}[]}
 */
function listMotions({ format, groups, motions }) {
  const grouped = groups.flatMap((group) =>
    group.motions.map(({ index, name }) => {
      const inGroup = group.motions.length === 1 ? group.name : `${group.name} · ${name}`;
      const label = format === 'live2d' && group.name ? inGroup : name;
      return { label, motion: `${group.name}/${index}`, clip: name };
    }),
  );
  const listed = new Set(grouped.map(({ clip }) => clip));
  const loose = motions.filter(({ name }) => !listed.has(name));
  return [...grouped, ...loose.map(({ name }) => ({ label: name, motion: name, clip: name }))];
}

/** @type {(dashboard: Dashboard, model: Model, loop: HTMLInputElement) => Choice[]} */
function motionChoices(dashboard, model, loop) {
  return listMotions(model).map(({ label, motion, clip }) => {
    const findPlay = () =>
      dashboard.state?.layers
        .flatMap((layer) => layer.playing)
        .find((play) => !play.leaving && !play.idle && [motion, clip].includes(play.motion));
    function press() {
      const play = findPlay()?.play;
      if (play) return dashboard.command('motion.stop', { play });
      return dashboard.command('motion.play', { motion, loop: loop.checked });
    }
    return { label, isOn: () => Boolean(findPlay()), press };
  });
}

/** @type {(dashboard: Dashboard, model: Model, stack: HTMLInputElement) => Choice[]} */
function expressionChoices(dashboard, model, stack) {
  return model.expressions.map(({ name: expression }) => {
    const isOn = () => dashboard.state?.expressions.includes(expression) ?? false;
    function press() {
      const verb = isOn() ? 'remove' : stack.checked ? 'add' : 'set';
      return dashboard.command(`expression.${verb}`, { expression });
    }
    return { label: expression, isOn, press };
  });
}

/** @type {(dashboard: Dashboard, label: string, choicesOf: (model: Model) => Choice[]) => HTMLElement} */
function buttonGroup(dashboard, label, choicesOf) {
  const group = el('div', { class: 'choices', role: 'group', 'aria-label': label });
  /** @type {{element: HTMLElement, isOn: Choice['isOn']}[]} */
  let buttons = [];
  dashboard.on('model', (model) => {
    const choices = model ? choicesOf(model) : [];
    buttons = choices.map(({ label, press, isOn }) => ({ element: button(label, press), isOn }));
    group.replaceChildren(...buttons.map(({ element }) => element));
    if (model && buttons.length === 0) group.append(hint('This model has none.'));
  });
  dashboard.on('state', () => {
    for (const { element, isOn } of buttons) setPressed(element, isOn());
  });
  return group;
}

/** @param {Dashboard} dashboard */
export function actionsPanel(dashboard) {
  const [loop, stack] = [el('input', { type: 'checkbox' }), el('input', { type: 'checkbox' })];
  const clear = button('Clear', () => dashboard.command('expression.clear'), { class: 'quiet' });
  dashboard.on('state', (state) => (clear.disabled = !state));
  return panel(
    'actions',
    'Motions',
    [labelled('Loop', loop)],
    buttonGroup(dashboard, 'Motions', (model) => motionChoices(dashboard, model, loop)),
    el('div', { class: 'heading' }, el('h2', {}, 'Expressions'), clear, labelled('Stack', stack)),
    buttonGroup(dashboard, 'Expressions', (model) => expressionChoices(dashboard, model, stack)),
  );
}
