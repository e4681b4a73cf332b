// One parameter over the last seconds, and which stages of the tick made its value.
import { drawArea, freshChart } from '../chart.js';
import { decimal, el, keyedList, labelled, panel, setText } from '../dom.js';
import { clamp } from '../maths.js';

/** @import { Param } from '../types.js' */
/** @typedef {{stage: string, value: number, changed: boolean, writers: {name: string}[]}} Step */
/** @typedef {{time: number, value: number}} Sample */

const SPAN_MS = 8000;
const EXPLAIN_MS = 250;
const MARGIN = 10;

/** @type {(canvas: HTMLCanvasElement, param: Param | undefined, samples: Sample[]) => void} */
function drawPlot(canvas, param, samples) {
  const { pen, width, height, colours } = freshChart(canvas);
  if (!param) return;
  const values = samples.map(({ value }) => value);
  const low = param.min ?? Math.min(0, ...values);
  const high = param.max ?? Math.max(1, ...values);
  /** @param {number} value */
  const yOf = (value) => MARGIN + ((height - 2 * MARGIN) * (high - value)) / (high - low || 1);
  const rest = clamp(0, low, high);

  for (const level of new Set([low, rest, high])) {
    const label = String(Number(level.toPrecision(3)));
    pen.fillStyle = colours.grid;
    pen.fillRect(pen.measureText(label).width + 12, yOf(level), width, 1);
    pen.fillStyle = colours.text;
    pen.fillText(label, 6, yOf(level) + 4);
  }
  const now = performance.now();
  /** @type {[number, number][]} */
  const points = samples.map(({ time, value }) => [
    width * (1 - (now - time) / SPAN_MS),
    yOf(value),
  ]);
  drawArea(pen, points, yOf(rest), colours.accent);
}

/** Shows `avatar.explain`, without the stages that have no hand in the value. */
function explanation() {
  const body = el('tbody');
  const titles = ['Stage', 'By', 'Value'].map((title) => el('th', { scope: 'col' }, title));
  const head = el('thead', {}, el('tr', {}, ...titles));
  let decisive = '';
  const showRows = keyedList(
    body,
    (/** @type {Step} */ step) => step.stage,
    ({ stage }) => {
      const [by, value] = [el('td'), el('td')];
      const element = el('tr', {}, el('th', { scope: 'row' }, stage), by, value);
      /** @param {Step} step */
      function update(step) {
        const names = step.writers.map(({ name }) => name).filter((name) => name !== stage);
        setText(by, (by.title = names.join(', ')));
        setText(value, decimal(step.value));
        element.classList.toggle('decisive', stage === decisive);
      }
      return { element, update };
    },
  );
  /** @param {{stages: Step[], writer: string}} reply */
  function show({ stages, writer }) {
    decisive = writer;
    showRows(stages.filter((step, i) => i === 0 || step.changed || step.writers.length > 0));
  }
  return { table: el('table', { 'aria-label': 'The value after each stage' }, head, body), show };
}

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function plotPanel(dashboard) {
  const choice = el('select');
  const canvas = el('canvas', { role: 'img', 'aria-label': 'The value over the last 8 seconds' });
  const { table, show } = explanation();
  /** @type {Sample[]} */
  let samples = [];
  const chosen = () => dashboard.model?.params[choice.selectedIndex];

  const explain = dashboard.poll(EXPLAIN_MS, async () => {
    const [avatar, param] = [dashboard.avatar, chosen()];
    if (!param) return;
    const reply = await dashboard.client.call('avatar.explain', { avatar, param: param.id });
    if (param === chosen()) show(reply);
  });
  function restart() {
    samples = [];
    show({ stages: [], writer: '' });
    explain();
  }
  choice.addEventListener('change', restart);
  dashboard.on('param', (id) => {
    if (id === choice.value) return;
    choice.value = id;
    restart();
  });
  dashboard.on('model', (model) => {
    const before = choice.value;
    choice.replaceChildren(...(model?.params ?? []).map(({ id, name }) => new Option(name, id)));
    if (model?.params.some(({ id }) => id === before)) choice.value = before;
    restart();
  });
  dashboard.on('frame', (frame) => {
    const [param, time] = [chosen(), performance.now()];
    if (frame && param && dashboard.online) samples.push({ time, value: frame.params[param.id] });
    while (samples.length > 0 && samples[0].time < time - SPAN_MS) samples.shift();
  });
  dashboard.on('repaint', () => drawPlot(canvas, chosen(), samples));

  const content = el('div', { class: 'plot' }, el('div', {}, canvas), el('div', {}, table));
  return panel('plot', 'Plot', [labelled('Parameter', choice)], content);
}
