// Builds the page from nodes and never from markup, so that any name stays text.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | ((event: Event) => unknown)>} [attributes]
 *   A function, such as `onclick`, is a listener. False leaves an attribute out.
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...children);
  return element;
}

/** @type {(label: string, onclick: () => unknown, attributes?: Record<string, string>) => HTMLButtonElement} */
export const button = (label, onclick, attributes = {}) =>
  el('button', { type: 'button', onclick, ...attributes }, label);

/** @type {(label: string, control: HTMLElement) => HTMLLabelElement} */
export const labelled = (label, control) => el('label', {}, el('span', {}, label), control);

/** @type {(text: string) => HTMLParagraphElement} */
export const hint = (text) => el('p', { class: 'hint' }, text);

/**
 * A titled card, which is also a landmark for screen readers.
 * @param {string} id
 * @param {string} title
 * @param {Child[]} tools Stand beside the title.
 * @param {Child[]} content
 */
export function panel(id, title, tools, ...content) {
  return el(
    'section',
    { id, class: 'panel', 'aria-labelledby': `${id}-title` },
    el('div', { class: 'heading' }, el('h2', { id: `${id}-title` }, title), ...tools),
    ...content,
  );
}

/**
 * Leaves the node alone if it says this already, which keeps a selection and spares a layout.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {(element: Element, pressed: boolean) => void} */
export function setPressed(element, pressed) {
  if (element.getAttribute('aria-pressed') !== `${pressed}`)
    element.setAttribute('aria-pressed', `${pressed}`);
}

/**
 * Keeps an element's children in step with a list. Rows that stay are not moved, so they keep focus.
 * @template Item
 * @param {Element} parent
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item) => {element: Element, update?: (item: Item) => void}} makeRow
 * @returns {(items: Item[]) => void}
 */
export function keyedList(parent, keyOf, makeRow) {
  /** @type {Map<unknown, ReturnType<typeof makeRow>>} */
  let rows = new Map();
  return (items) => {
    const before = rows;
    rows = new Map(items.map((item) => [keyOf(item), before.get(keyOf(item)) ?? makeRow(item)]));
    for (const [key, row] of before) if (!rows.has(key)) row.element.remove();
    let next = parent.firstElementChild;
    for (const { element } of rows.values()) {
      if (element === next) next = element.nextElementSibling;
      else parent.insertBefore(element, next);
    }
    for (const item of items) rows.get(keyOf(item))?.update?.(item);
  };
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Two decimals, and never "-0.00". @param {number} value */
export const decimal = (value) => (Math.abs(value) < 0.005 ? 0 : value).toFixed(2);
