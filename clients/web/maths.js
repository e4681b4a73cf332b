/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(from: number, to: number, share: number) => number} */
export const mix = (from, to, share) => from + (to - from) * share;

/** Radians in one degree. */
export const DEGREE = Math.PI / 180;

/**
 * Turns a vector by a unit quaternion [x, y, z, w].
 * @param {ArrayLike<number>} quaternion
 * @param {ArrayLike<number>} vector
 */
export function rotate(quaternion, vector) {
  const [x, y, z, w] = Array.from(quaternion);
  const [a, b, c] = Array.from(vector);
  const [u, v, t] = [2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)];
  return [a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u];
}
