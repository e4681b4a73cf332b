// A slider for each parameter. It follows the live value until it is moved, and then holds it.
import { button, counted, decimal, el, hint, panel, setPressed, setText } from '../dom.js';
import { Holds } from './holds.js';

/** @import { Dashboard } from '../dashboard.js' */
/** @import { Frame, Param } from '../types.js' */
/** @typedef {{element: HTMLElement, update: (frame: Frame) => void}} Part */

const STEPS = 100;
/** Past this many parameters, groups start folded. */
const MOST_UNFOLDED = 80;
/** Past this many, the rest are reached by searching. */
const MOST_LISTED = 500;
const LATIN_WORD = /[a-z]{2}/i;

let sliderCount = 0;

/** @type {(dashboard: Dashboard, holds: Holds, param: Param) => Part} */
function slider(dashboard, holds, { id, name, min, max, default: initial }) {
  const [low, high] = [min ?? Math.min(0, initial), max ?? Math.max(1, initial)];
  const input = el('input', {
    id: `slider-${++sliderCount}`,
    type: 'range',
    min: low,
    max: high,
    step: (high - low) / STEPS || 'any',
    onfocus: () => dashboard.turnToParam(id),
    onkeydown: (event) => 'key' in event && event.key === 'Escape' && holds.letGo([id]),
  });
  input.valueAsNumber = initial;
  input.addEventListener('input', () => holds.hold(id, input.valueAsNumber));
  const toggle = () =>
    holds.values.has(id)
      ? holds.letGo([id])
      : holds.hold(id, dashboard.frame?.params[id] ?? initial);
  const pin = button('', toggle, { 'aria-label': `Hold ${name}`, title: 'Hold or let go' });
  const number = el('span', { 'aria-hidden': 'true' });
  const label = el('label', { for: input.id, title: id }, name);
  // Most models are named in Japanese, which their user may be unable to read or display.
  if (name !== id && !LATIN_WORD.test(name)) label.append(' ', el('small', {}, id));
  const element = el('div', { class: 'slider' }, label, input, number, pin);

  /** @param {Frame} frame */
  function update(frame) {
    const held = holds.values.get(id);
    const value = held ?? frame.params[id] ?? initial;
    // A screen reader would read out every change of the slider that has the focus.
    const follows = held !== undefined || !input.matches(':focus-visible');
    if (follows && value !== input.valueAsNumber) input.valueAsNumber = value;
    setText(number, decimal(value));
    setPressed(pin, held !== undefined);
    element.classList.toggle('held', held !== undefined);
  }
  return { element, update };
}

/** @type {(title: string, sliders: Part[], open: boolean) => Part} */
function group(title, sliders, open) {
  const rows = sliders.map(({ element }) => element);
  const element = el('details', { open }, el('summary', {}, title), ...rows);
  return { element, update: (frame) => element.open && sliders.forEach((s) => s.update(frame)) };
}

/** @param {Param[]} params */
function byGroup(params) {
  /** @type {Map<string, Param[]>} */
  const groups = new Map();
  for (const param of params) {
    const title = param.group || 'Ungrouped';
    groups.set(title, [...(groups.get(title) ?? []), param]);
  }
  return [...groups];
}

/** @param {Dashboard} dashboard */
export function parametersPanel(dashboard) {
  const holds = new Holds(dashboard);
  const search = el('input', {
    type: 'search',
    placeholder: 'Find',
    'aria-label': 'Find parameters',
  });
  const list = el('div', { class: 'groups' });
  const note = hint('');
  const letGo = button('Let go', () => holds.letGo(), { class: 'quiet' });
  const keep = button('Store', () => holds.keep(), { class: 'quiet', title: 'Store what is held' });
  /** @type {Part[]} */
  let groups = [];

  function rebuild() {
    const text = search.value.trim().toLowerCase();
    const found = (dashboard.model?.params ?? []).filter(({ id, name, group }) =>
      `${id} ${name} ${group ?? ''}`.toLowerCase().includes(text),
    );
    groups = byGroup(found.slice(0, MOST_LISTED)).map(([title, params], index) => {
      const sliders = params.map((param) => slider(dashboard, holds, param));
      return group(title, sliders, index === 0 || found.length <= MOST_UNFOLDED);
    });
    list.replaceChildren(...groups.map(({ element }) => element));
    if (dashboard.model && found.length === 0) list.append(hint('No parameters found.'));
    if (found.length > MOST_LISTED)
      list.append(hint(`The first ${MOST_LISTED} of ${found.length}. Type to find others.`));
  }
  search.addEventListener('input', rebuild);
  dashboard.on('model', rebuild);

  dashboard.on('repaint', () => {
    const { frame } = dashboard;
    const { size } = holds.values;
    letGo.disabled = keep.disabled = size === 0;
    const holding = `Holding ${counted(size, 'value')} until you let go or close this page.`;
    setText(note, size > 0 ? holding : 'Move a slider to hold its value over any motion.');
    if (frame) for (const each of groups) each.update(frame);
  });
  return panel('parameters', 'Parameters', [letGo, keep], search, list, note);
}
