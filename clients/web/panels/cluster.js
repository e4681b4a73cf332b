// The nodes of a cluster and what is amiss in it. Outside one, none of this shows.
import { button, counted, el, hint, keyedList, panel, setText } from '../dom.js';

/** @import { Dashboard } from '../dashboard.js' */
/** @import { Cluster, ClusterNode } from '../types.js' */

/** @type {(node: ClusterNode) => string} */
function stateOf({ relay, draining, avatars, capacity }) {
  if (relay) return 'relay';
  if (draining) return avatars > 0 ? 'draining' : 'drained';
  return avatars >= capacity ? 'full' : '';
}

/** @type {(cluster: Cluster) => string[]} */
function warningsOf({ orphans, differing }) {
  const texts = differing.map(({ model, copies }) => {
    const groups = copies.map(({ nodes }) => `one on ${nodes.join(', ')}`);
    return `The copies of ${model} differ: ${groups.join('; ')}.`;
  });
  if (orphans > 0)
    texts.unshift(`Waiting for a node with room and the model: ${counted(orphans, 'avatar')}.`);
  return texts;
}

/** @type {(dashboard: Dashboard, node: ClusterNode) => {element: Element, update: (node: ClusterNode) => void}} */
function nodeRow(dashboard, node) {
  const { name } = node;
  const [state, place, load] = [el('span', { class: 'tag' }), el('span', { class: 'hint' }), hint('')];
  const fill = el('div');
  const meter = el('div', { class: 'meter' }, fill);
  const action = button('', drainOrUndo, { class: 'quiet' });

  async function drainOrUndo() {
    const undo = node.draining;
    const moving = node.avatars > 0 ? `Its ${counted(node.avatars, 'avatar')} will move, and it` : 'It';
    if (!undo && !confirm(`Drain ${name}? ${moving} will take no new avatars.`)) return;
    await dashboard.client
      .call('cluster.drain', { node: name, undo })
      .catch((error) => dashboard.notify(error));
    dashboard.refreshStatus();
  }

  /** @param {ClusterNode} latest */
  function update(latest) {
    const { avatars, capacity, relay, draining } = (node = latest);
    setText(state, stateOf(node));
    setText(place, name === dashboard.cluster?.node ? 'this node' : '');
    setText(load, relay ? '' : `${avatars.toLocaleString('en')} of ${counted(capacity, 'avatar')}`);
    fill.style.width = avatars > 0 ? `max(3px, ${(100 * avatars) / Math.max(capacity, 1)}%)` : '0';
    setText(action, draining ? 'Undo' : 'Drain');
    action.setAttribute('aria-label', `${draining ? 'Undo the drain of' : 'Drain'} ${name}`);
    meter.hidden = action.hidden = relay;
    action.disabled = !dashboard.cluster?.connected;
  }
  const title = el('strong', { title: name }, el('bdi', {}, name));
  const caption = el('div', { class: 'row' }, title, state, place, action);
  return { element: el('li', {}, caption, meter, load), update };
}

/** @param {Dashboard} dashboard */
export function clusterPanel(dashboard) {
  const count = el('span', { class: 'hint' });
  const warnings = el('ul', { class: 'warnings', 'aria-live': 'polite' });
  const nodes = el('ul', { class: 'nodes' });
  const showWarnings = keyedList(warnings, String, (text) => ({
    element: el('li', {}, String(text)),
  }));
  const showNodes = keyedList(
    nodes,
    (/** @type {ClusterNode} */ node) => node.name,
    (node) => nodeRow(dashboard, node),
  );
  const card = panel('cluster', 'Cluster', [count], warnings, nodes);
  card.hidden = true;
  dashboard.on('cluster', (cluster) => {
    card.hidden = !cluster;
    if (!cluster) return;
    setText(count, counted(cluster.nodes.length, 'node'));
    showWarnings(warningsOf(cluster));
    showNodes(cluster.nodes);
  });
  return card;
}

/** @param {Dashboard} dashboard */
export function clusterBanner(dashboard) {
  const banner = el('p', { id: 'cut-off', role: 'alert' });
  dashboard.on('cluster', (cluster) => {
    const text =
      `The node ${cluster?.node} cannot reach NATS. Its own avatars keep moving, but changes are ` +
      'not saved, and avatars on other nodes are out of reach. It keeps trying.';
    setText(banner, cluster && !cluster.connected ? text : '');
  });
  return banner;
}
