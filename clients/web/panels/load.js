// How hard the daemon's tick is working.
import { drawArea, freshChart } from '../chart.js';
import { el, panel, setText } from '../dom.js';

const SAMPLES = 60;
const SMALLEST_SCALE = 0.05;

/** @param {number} seconds */
const milliseconds = (seconds) => `${(seconds * 1000).toFixed(2)} ms`;

/** @type {Record<string, (status: import('../types.js').Status) => string>} */
const FIGURES = {
  Rate: ({ rate }) => `${rate} Hz`,
  'Median tick': ({ tick_cost }) => milliseconds(tick_cost.p50),
  '99th percentile': ({ tick_cost }) => milliseconds(tick_cost.p99),
  'Ticks run late': ({ ticks }) => String(ticks.missed),
  'Ticks lost': ({ ticks }) => String(ticks.lost),
  'Recent longest gap': ({ tick_gap }) => milliseconds(tick_gap.max),
  'Longest gap': ({ stalls }) => milliseconds(stalls.longest_gap),
  Stalls: ({ stalls }) => String(stalls.count),
  Version: ({ version }) => version,
};

/** @param {import('../dashboard.js').Dashboard} dashboard */
export function loadPanel(dashboard) {
  const share = el('strong');
  const canvas = el('canvas', { role: 'img', 'aria-label': 'Tick load over the last minute' });
  const list = el('dl');
  const cause = el('p');
  const element = panel('load', 'Tick load', [share], canvas, list, cause);
  dashboard.on('status', (status) => {
    setText(cause, status.stalls?.cause ? `Longest stall: ${status.stalls.cause}` : '');
  });
  for (const [label, read] of Object.entries(FIGURES)) {
    const value = el('dd');
    list.append(el('dt', {}, label), value);
    dashboard.on('status', (status) => 'load' in status && setText(value, read(status)));
  }

  /** @type {number[]} Newest first. */
  let loads = [];
  dashboard.on('status', ({ load }) => {
    element.hidden = load === undefined; // a token for only some avatars is not told
    if (element.hidden) return;
    setText(share, `${(load * 100).toFixed(1)}%`);
    loads = [load, ...loads].slice(0, SAMPLES);
    const { pen, width, height, colours } = freshChart(canvas);
    const top = 1.1 * Math.max(SMALLEST_SCALE, ...loads);
    /** @type {[number, number][]} */
    const points = loads.map((each, age) => [
      width * (1 - age / (SAMPLES - 1)),
      (height - 2) * (1 - each / top),
    ]);
    pen.fillStyle = colours.grid;
    pen.fillRect(0, height - 1, width, 1);
    drawArea(pen, points, height, colours.accent);
  });
  return element;
}
