// Each layer's plays, sliding past the present. A play's height is its weight, so fades are slopes.
import { drawArea, freshChart } from '../chart.js';
import { button, el, keyedList, panel, setText } from '../dom.js';
import { clamp } from '../maths.js';

/** @import { Dashboard } from '../dashboard.js' */
/** @import { Layer, Play } from '../types.js' */

const PAST_SECONDS = 6;
const FUTURE_SECONDS = 4;
const STEP_PIXELS = 2;

/** @type {(elapsed: number, duration: number) => number} */
function eased(elapsed, duration) {
  return duration > 0 ? 0.5 - 0.5 * Math.cos(Math.PI * clamp(elapsed / duration, 0, 1)) : 1;
}

/** @type {(play: Play, time: number) => number} */
function weightAt(play, time) {
  const fadingOut = eased((play.end ?? Infinity) - time, play.fade_out);
  return play.weight * eased(time - play.fade_in_start, play.fade_in) * fadingOut;
}

/** @type {(play: Play, now: number) => string} */
function inWords(play, now) {
  const notes = [
    play.idle && 'idle',
    play.loop && !play.idle && 'looping',
    play.leaving ? 'fading out' : now < play.fade_in_start + play.fade_in && 'fading in',
  ].filter(Boolean);
  return notes.length > 0 ? `${play.motion} (${notes.join(', ')})` : play.motion;
}

/** @type {(canvas: HTMLCanvasElement, plays: Iterable<Play>, now: number) => void} */
function drawLane(canvas, plays, now) {
  const { pen, width, height, colours } = freshChart(canvas);
  const perSecond = width / (PAST_SECONDS + FUTURE_SECONDS);
  /** @param {number} time */
  const xOf = (time) => (time - now + PAST_SECONDS) * perSecond;

  pen.fillStyle = colours.grid;
  for (let second = Math.ceil(now - PAST_SECONDS); xOf(second) < width; second++)
    pen.fillRect(xOf(second), 0, 1, height);
  for (const play of plays) {
    const from = Math.max(play.start, now - PAST_SECONDS);
    const to = Math.min(play.end ?? Infinity, now + FUTURE_SECONDS);
    /** @type {(time: number) => [number, number]} */
    const pointAt = (time) => [xOf(time), height - (height - 8) * weightAt(play, time)];
    const points = [];
    for (let time = from; time < to; time += STEP_PIXELS / perSecond) points.push(pointAt(time));
    drawArea(pen, [...points, pointAt(to)], height, play.idle ? colours.accent : colours.second);
    const labelX = xOf(Math.max(from, play.start + Math.min(play.fade_in, 1))) + 6;
    if (labelX + pen.measureText(play.motion).width < xOf(to - play.fade_out / 2))
      pen.fillText(play.motion, labelX, height - 14);
  }
  pen.fillStyle = colours.text;
  pen.fillRect(xOf(now) - 1, 0, 2, height);
}

/** @type {(dashboard: Dashboard, layer: number) => {element: Element, update: (layer: Layer) => void, draw: () => void}} */
function lane(dashboard, layer) {
  /** @type {Map<number, Play>} Also those that have ended and can still be seen. */
  const plays = new Map();
  const words = el('span');
  const canvas = el('canvas', { 'aria-hidden': 'true' });
  const stop = button('Stop', () => dashboard.command('motion.stop', { layer }), {
    class: 'quiet',
    'aria-label': `Stop layer ${layer}`,
  });
  const caption = el('div', { class: 'row' }, el('strong', {}, `Layer ${layer}`), words, stop);

  /** @param {Layer} state */
  function update({ playing, weight }) {
    const { now } = dashboard;
    for (const [id, play] of plays) {
      // One that ended without warning stops here; those that go on are replaced below.
      const end = Math.min(play.end ?? now, now);
      if (end < now - PAST_SECONDS) plays.delete(id);
      else plays.set(id, { ...play, end });
    }
    for (const play of playing) plays.set(play.play, play);
    const names = playing.map((play) => inWords(play, now)).join(', ') || 'Nothing is playing';
    setText(words, weight < 1 ? `${names} at ${Math.round(weight * 100)}%` : names);
  }
  const draw = () => drawLane(canvas, plays.values(), dashboard.now);
  return { element: el('li', {}, caption, canvas), update, draw };
}

/** @param {Dashboard} dashboard */
export function timelinePanel(dashboard) {
  const list = el('ul');
  /** @type {Map<number, () => void>} */
  const painters = new Map();
  const show = keyedList(
    list,
    (/** @type {Layer} */ { layer }) => layer,
    ({ layer }) => {
      const row = lane(dashboard, layer);
      painters.set(layer, row.draw);
      return row;
    },
  );
  dashboard.on('event', ({ event }) => event === 'stream.reset' && show([]));
  dashboard.on('state', (state) => show(state?.layers ?? []));
  dashboard.on('repaint', () => {
    if (dashboard.online)
      for (const { layer } of dashboard.state?.layers ?? []) painters.get(layer)?.();
  });
  const span = el('span', { class: 'hint' }, `${PAST_SECONDS} s back, ${FUTURE_SECONDS} s ahead`);
  return panel('timeline', 'Timeline', [span], list);
}
