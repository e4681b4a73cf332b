// Lists, finds, spawns and removes avatars. The daemon does the searching, so any number is fine.
import { button, counted, el, hint, keyedList, labelled, panel, setText } from '../dom.js';

/** @typedef {{name: string, model: string, node?: string | null}} Entry */

const LISTED = 50;
const POLL_MS = 1000;

/**
 * @param {import('../dashboard.js').Dashboard} dashboard
 * @param {() => void} onSpawned
 */
function spawnForm(dashboard, onSpawned) {
  const name = el('input', { required: true, autocomplete: 'off', autocapitalize: 'off' });
  const model = el('select', { required: true });
  const showModels = keyedList(
    model,
    (/** @type {{name: string}} */ item) => item.name,
    (item) => ({ element: new Option(item.name, item.name) }),
  );
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const avatar = name.value.trim();
    if (!(await dashboard.command('avatar.spawn', { avatar, model: model.value }))) return;
    name.value = '';
    dashboard.choose(avatar);
    onSpawned();
  }
  const submit = el('button', { type: 'submit' }, 'Spawn');
  const form = el('form', { onsubmit }, labelled('Name', name), labelled('Model', model), submit);
  const fold = el('details', {}, el('summary', {}, 'New avatar'), form);
  const refresh = dashboard.poll(POLL_MS, async () => {
    if (fold.open) showModels((await dashboard.client.call('model.list')).models);
  });
  fold.addEventListener('toggle', refresh);
  return fold;
}

/**
 * @param {import('../dashboard.js').Dashboard} dashboard
 * @param {Entry} entry
 */
function avatarRow(dashboard, { name }) {
  const model = el('span', { class: 'hint' });
  const node = el('span', { class: 'tag' });
  const choice = button('', () => dashboard.choose(name), { title: name });
  choice.append(el('bdi', {}, name), ' ', model, ' ', node);
  /** @param {Entry} entry */
  function update(entry) {
    setText(model, entry.model);
    setText(node, entry.node === null ? 'no node' : (entry.node ?? ''));
    node.classList.toggle('amiss', entry.node === null);
    node.title = entry.node ? `On the node ${entry.node}` : '';
    choice.setAttribute('aria-current', String(name === dashboard.avatar));
  }
  return { element: el('li', {}, choice), update };
}

/**
 * A large cluster's pages may end early.
 * @param {import('../dashboard.js').Dashboard} dashboard
 * @param {string} pattern
 */
async function find(dashboard, pattern) {
  /** @type {Entry[]} */
  const avatars = [];
  for (let after; ; ) {
    const params = { pattern, after, limit: LISTED - avatars.length };
    const page = await dashboard.client.call('avatar.list', params);
    avatars.push(...page.avatars);
    if (page.next === null || avatars.length === LISTED) return { ...page, avatars };
    after = page.next;
  }
}

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function avatarsPanel(dashboard) {
  const search = el('input', { type: 'search', placeholder: 'Find', 'aria-label': 'Find avatars' });
  const list = el('ul');
  const summary = hint('');
  /** @type {Entry[]} */
  let entries = [];
  const show = keyedList(
    list,
    (/** @type {Entry} */ entry) => entry.name,
    (entry) => avatarRow(dashboard, entry),
  );

  const refresh = dashboard.poll(POLL_MS, async () => {
    const text = search.value.trim();
    const { avatars, total, next } = await find(dashboard, `*${text}*`);
    show((entries = avatars));
    const all = counted(total, 'avatar');
    if (next !== null) setText(summary, `The first ${LISTED} of ${all}. Type to find others.`);
    else setText(summary, text ? `${entries.length} of ${all}` : all);
    if (dashboard.avatar === null && entries.length > 0) dashboard.choose(entries[0].name);
  });
  search.addEventListener('input', refresh);

  async function removeChosen() {
    if (!confirm(`Remove ${dashboard.avatar} and all of its settings?`)) return;
    if (await dashboard.command('avatar.remove')) dashboard.choose(null);
    search.focus();
    refresh();
  }
  const remove = button('Remove', removeChosen, { class: 'quiet' });
  remove.disabled = true;
  dashboard.on('model', (model) => (remove.disabled = !model));
  dashboard.on('avatar', (avatar) => {
    remove.setAttribute('aria-label', `Remove ${avatar ?? ''}`);
    show(entries);
  });
  const spawn = spawnForm(dashboard, refresh);
  return panel('avatars', 'Avatars', [remove], search, list, summary, spawn);
}
