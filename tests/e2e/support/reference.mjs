// The animation rules worked out again, plainly and in doubles, for tests to compare against.

export const mix = (a, b, weight) => a + (b - a) * weight;
export const clamp = (x, low, high) => Math.min(high, Math.max(low, x));

export function ramp(elapsed, length) {
  if (length <= 0 || elapsed >= length) return 1;
  return elapsed <= 0 ? 0 : (1 - Math.cos((Math.PI * elapsed) / length)) / 2;
}

/** Where between `low` and `high` the answer of `isPast` changes. */
export function bisect(isPast, low, high) {
  for (let round = 0; round < 60; round++) {
    const middle = (low + high) / 2;
    if (isPast(middle)) high = middle;
    else low = middle;
  }
  return high;
}

function bezier(a, b, c, d, s) {
  return (1 - s) ** 3 * a + 3 * (1 - s) ** 2 * s * b + 3 * (1 - s) * s ** 2 * c + s ** 3 * d;
}

/** A motion3 `Segments` list at time t. `lap` is the length of a loop, if it is one. */
export function curveAt(segments, t, { restricted = false, lap } = {}) {
  let [t0, v0] = segments;
  let type = 0;
  for (let i = 2; i < segments.length; i += type === 1 ? 7 : 3) {
    type = segments[i];
    const [t1, v1] = segments.slice(i + (type === 1 ? 5 : 1));
    if (t1 > t + 1e-9) {
      const u = Math.max(0, (t - t0) / (t1 - t0));
      if (type !== 1) return [mix(v0, v1, u), null, v0, v1][type];
      const [ta, va, tb, vb] = segments.slice(i + 1);
      const s = restricted ? u : bisect((guess) => bezier(t0, ta, tb, t1, guess) > t, 0, 1);
      return bezier(v0, va, vb, v1, s);
    }
    [t0, v0] = [t1, v1];
  }
  if (!lap || lap <= t0 || type === 2) return v0;
  return type === 3 ? segments[1] : mix(v0, segments[1], (t - t0) / (lap - t0));
}

/**
 * One stored value at each tick, under the plays of one Live2D layer. A play has `start` (a tick),
 * `value` (from clip time), `duration`, `fadeIn`, `fadeOut`, and perhaps `weight`, `lap`, and its
 * curve's `ownIn` and `ownOut`.
 */
export function storedUnder(plays, ticks, rate, value = 0) {
  let list = [];
  return Array.from({ length: ticks }, (_, tick) => {
    for (const play of plays.filter(({ start }) => start === tick)) {
      for (const older of list) older.displaced = true;
      list.push({ weight: 1, ...play, end: play.lap ? Infinity : play.duration, laps: 0 });
    }
    list = list.filter((play) => {
      const a = (tick - play.start) / rate;
      const lap = play.lap ?? 0;
      const fadedIn = ramp(a - play.laps * lap, play.ownIn ?? play.fadeIn);
      const weight = play.weight * fadedIn * ramp(play.end - a, play.ownOut ?? play.fadeOut);
      play.laps = lap ? Math.floor(a / lap + 1e-9) : 0;
      value = mix(value, play.value(Math.max(0, a - play.laps * lap)), weight);
      if (a > play.end + 1e-9 || (!lap && a >= play.duration - 1e-9)) return false;
      if (play.displaced) play.end = Math.min(play.end, a + play.fadeOut);
      return true;
    });
    return value;
  });
}

const plus = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale];
const sized = (v, length) => plus([0, 0], v, length / Math.hypot(...v));
const shortened = (v, most) => (Math.hypot(...v) > most ? sized(v, most) : v);

/** The point looked at in each tick. `targetAt` gives the target for a tick. */
export function lookPath(targetAt, ticks, rate) {
  const top = 4 / 30;
  const push = top / rate / 0.15;
  let point = [0, 0];
  let velocity = [0, 0];
  return Array.from({ length: ticks }, (_, tick) => {
    const gap = plus(targetAt(tick), point, -1);
    if (tick === 0 || gap.every((n) => Math.abs(n) <= 0.01)) return point;
    velocity = plus(velocity, shortened(plus(sized(gap, top), velocity, -1), push));
    velocity = shortened(
      velocity,
      (Math.sqrt(push ** 2 + 8 * push * Math.hypot(...gap)) - push) / 2,
    );
    return (point = plus(point, velocity));
  });
}

function angleBetween(a, b) {
  return Math.atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]);
}

function skew([x, y], angle) {
  const turned = x * Math.cos(angle) - y * Math.sin(angle);
  return [turned, turned * Math.sin(angle) + y * Math.cos(angle)];
}

/**
 * One physics3 chain with an X input and an Angle input, both of the same parameter. Gives a
 * function that takes a step from that parameter, as -1 to 1, and returns the angle at each link.
 */
function pendulum({ Input, Vertices, Normalization }, step, wind) {
  const links = Vertices.slice(1);
  const points = [[0, 0]];
  for (const link of links) points.push(plus(points.at(-1), [0, link.Radius]));
  const velocities = links.map(() => [0, 0]);
  let lastGravity = [0, 1];
  return (z) => {
    const x = (-z * Normalization.Position.Maximum * Input[0].Weight) / 100;
    const tilt = (-z * Normalization.Angle.Maximum * Input[1].Weight * Math.PI) / 18000;
    const gravity = [Math.sin(tilt), Math.cos(tilt)];
    const drag = angleBetween(lastGravity, gravity) / 5;
    lastGravity = gravity;
    points[0] = skew([x, 0], -tilt);
    let parent = [0, 1];
    return links.map((link, i) => {
      const d = link.Delay * step * 30;
      const carried = plus(skew(plus(points[i + 1], points[i], -1), drag), velocities[i], d);
      const pulled = plus(carried, plus(wind, gravity, link.Acceleration), d * d);
      const next = plus(points[i], sized(pulled, link.Radius));
      if (Math.abs(next[0]) < 0.001 * Normalization.Position.Maximum) next[0] = 0;
      velocities[i] = plus([0, 0], plus(next, points[i + 1], -1), link.Mobility / d);
      points[i + 1] = next;
      const above = parent;
      parent = plus(next, points[i], -1);
      return angleBetween(above, parent);
    });
  };
}

/** For each tick's input, the angle shown at each link of such a chain. */
export function swing(chain, inputs, { rate, fps = rate, wind = [0, 0] }) {
  const [dt, h] = [1 / rate, 1 / fps].map(Math.fround);
  const step = pendulum(chain, h, wind);
  let previous = chain.Vertices.slice(1).map(() => 0);
  let current = previous;
  let [input, remainder] = [inputs[0], 0];
  return inputs.map((target) => {
    for (remainder = Math.fround(remainder + dt); remainder >= h;) {
      input = mix(input, target, h / remainder);
      [previous, current] = [current, step(input)];
      remainder = Math.fround(remainder - h);
    }
    return previous.map((angle, i) => mix(angle, current[i], remainder / h));
  });
}

/** A seeded source of numbers between `low` and `high`. */
export function seeded(seed) {
  return (low = 0, high = 1) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return mix(low, high, seed / 2 ** 32);
  };
}
