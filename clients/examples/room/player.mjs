// One player of a shared room. The daemon holds where everyone is, so no game server is needed.

/** @import { Client } from '../../js/src/index.js' */

export const ROOM_SIZE = 20; // metres each way
export const NEAR = 5;
export const NEAR_RATE = 30;
export const FAR_RATE = 5;
const FAR_AGAIN = 6; // beyond NEAR, so that someone on the line does not flip to and fro
const WALKING_SPEED = 4;
const CHOOSE_EVERY_MS = 250;
const EVERYONE = 'room-*';

export class Player {
  /** The avatar's name. It is new for each connection, as the daemon may still hold the old one. */
  avatar = '';
  /** @type {string[]} Who is streamed at the high rate. */
  near = [];
  #anima;
  #goal;
  #timer;

  /**
   * @param {Client} anima A client that has only just been made. The player closes it on leaving.
   * @param {string} name
   * @param {{x: number, y: number}} start
   */
  constructor(anima, name, start) {
    this.#anima = anima;
    this.#goal = start;
    this.stream = anima.stream(EVERYONE, { rate: FAR_RATE, wait: true });
    this.#timer = setInterval(() => this.#chooseRates(), CHOOSE_EVERY_MS);
    anima.on('state', (state) => state === 'open' && this.#enter(name));
  }

  /** @param {{x: number, y: number}} goal */
  walkTo(goal) {
    const duration = this.#distanceTo(goal) / WALKING_SPEED;
    this.#goal = goal;
    if (this.#anima.state === 'open')
      this.#check(this.#anima.call('avatar.move', { avatar: this.avatar, ...goal, duration }));
  }

  wave() {
    this.#check(this.#anima.call('motion.play', { avatar: this.avatar, motion: 'Wave' }));
  }

  leave() {
    clearInterval(this.#timer);
    this.#anima.close();
  }

  /** @param {string} name */
  #enter(name) {
    const avatar = `room-${name}-${Math.random().toString(36).slice(2, 8)}`;
    const spawn = { avatar, model: 'demo', lasting: false, until_disconnect: true };
    this.avatar = avatar;
    // One batch lands in one tick, so nobody sees the avatar before it has its place.
    const entered = this.#anima.batch([
      { method: 'avatar.spawn', params: spawn },
      { method: 'avatar.move', params: { avatar, ...this.#goal } },
    ]);
    this.#check(entered);
  }

  /** @param {{x: number, y: number}} place */
  #distanceTo({ x, y }) {
    const here = this.stream.poses.get(this.avatar)?.place ?? this.#goal;
    return Math.hypot(x - here.x, y - here.y);
  }

  #chooseRates() {
    const near = [];
    for (const [avatar, { place }] of this.stream.poses)
      if (place && this.#distanceTo(place) < (this.near.includes(avatar) ? FAR_AGAIN : NEAR))
        near.push(avatar);
    if (near.join(' ') === this.near.join(' ')) return;
    this.near = near;
    const fast = near.map((avatar) => ({ avatar, rate: NEAR_RATE }));
    this.#check(this.stream.set([...fast, EVERYONE]));
  }

  /** @param {Promise<unknown>} call */
  #check(call) {
    call.catch((error) => error.code === 'closed' || console.error(error.message));
  }
}

export function anywhere() {
  return { x: Math.random() * ROOM_SIZE, y: Math.random() * ROOM_SIZE };
}
