// What the dashboard's panels share: the connection, the chosen avatar, and word of changes.
import { Emitter } from '/client/emitter.js';
import { everyFrame } from './canvas.js';
import { Follower } from './follower.js';

/** @import { AnimaEvent, Client } from '/client/index.js' */
/** @import { AvatarState, Cluster, Frame, Model, Status } from './types.js' */

const STATE_MS = 250;
const STATUS_MS = 1000;
const REPAINT_MS = matchMedia('(prefers-reduced-motion: reduce)').matches ? 250 : 30;
const CLOCK_SLACK_SECONDS = 0.1;

/**
 * Listen with `on`. Each of these is also a member, and null means that there is none:
 * - `avatar`: the chosen name. `model`, `state`: that avatar's `model.describe` and `avatar.get`.
 * - `frame`: its pose, at the screen's rate. `status`: `server.status`, each second.
 * - `cluster`: `cluster.status`, likewise.
 *
 * And these are only announced:
 * - `repaint`: time to redraw charts and numbers, which need not keep up with the picture.
 * - `event`: of the chosen avatar. `param`: the user turned to this id. `notice`: text to show.
 * - `refused`: the daemon wants a token, or another one.
 * @extends {Emitter<{avatar: string | null, model: Model | null, state: AvatarState | null,
 *   frame: Frame | null, status: Status, event: AnimaEvent, repaint: null, param: string,
 *   notice: string, cluster: Cluster | null, refused: void}>}
 */
export class Dashboard extends Emitter {
  /** @type {string | null} */
  avatar = null;
  /** @type {Model | null} */
  model = null;
  /** @type {AvatarState | null} */
  state = null;
  /** @type {Frame | null} */
  frame = null;
  /** @type {Status | null} */
  status = null;
  /** @type {Cluster | null} */
  cluster = null;
  /** @type {Follower | null} */
  #follower = null;
  #clockOffset = 0;
  #repainted = 0;
  #refreshState;

  /** @param {Client} client */
  constructor(client) {
    super();
    this.client = client;
    client.on('error', (error) => this.notify(error));
    this.refreshStatus = this.poll(STATUS_MS, async () => {
      const status = await client.call('server.status');
      this.emit('status', (this.status = status));
      const cluster = status.node ? await client.call('cluster.status') : null;
      this.emit('cluster', (this.cluster = cluster));
    });
    this.#refreshState = this.poll(STATE_MS, () => this.#fetchState());
    everyFrame(() => this.#advance());
  }

  get online() {
    return this.client.state === 'open';
  }

  /** The daemon's world time, in seconds. */
  get now() {
    return performance.now() / 1000 + this.#clockOffset;
  }

  /** @param {string | null} avatar */
  choose(avatar) {
    if (avatar === this.avatar) return;
    this.#follower?.stream.close();
    this.#follower = avatar === null ? null : new Follower(this.client, avatar);
    this.#follower?.stream.on('error', (error) => this.notify(error));
    this.#follower?.stream.on('event', (event) => {
      this.emit('event', event);
      this.#refreshState();
    });
    this.emit('avatar', (this.avatar = avatar));
    this.#advance();
  }

  /**
   * Sends a command, by default for the chosen avatar. A refusal is shown, and gives null.
   * @param {string} method
   * @param {object} [params]
   */
  async command(method, params) {
    try {
      return await this.client.call(method, { avatar: this.avatar, ...params });
    } catch (error) {
      this.notify(error);
      return null;
    } finally {
      this.#refreshState();
    }
  }

  /** @param {unknown} message Text or an error. */
  notify(message) {
    if (Object(message).code === 'unauthorized') return this.emit('refused', undefined);
    this.emit('notice', message instanceof Error ? message.message : String(message));
  }

  /** @param {string} id */
  turnToParam(id) {
    this.emit('param', id);
  }

  /**
   * Repeats a query while the daemon is there and the page is seen, never two at once.
   * @param {number} periodMs
   * @param {() => Promise<unknown>} query
   * @returns {() => void} Runs it now, or as soon as the one under way has ended.
   */
  poll(periodMs, query) {
    let [running, wanted] = [false, false];
    const run = async () => {
      wanted = running;
      if (running || !this.online || document.hidden) return;
      running = true;
      try {
        await query();
      } catch (error) {
        // An avatar can leave between two polls. Lost connections and orphans are shown elsewhere.
        const { code } = /** @type {{code?: string}} */ (error);
        const away = code === 'unknown_avatar' || (code === 'unavailable' && this.cluster);
        if (!away && this.online) this.notify(error);
      }
      running = false;
      if (wanted) void run();
    };
    setInterval(() => running || run(), periodMs);
    this.client.on('state', run);
    return run;
  }

  async #fetchState() {
    const { avatar, model, status } = this;
    if (!model || !status) return;
    const state = await this.client.call('avatar.get', { avatar });
    if (model !== this.model) return;
    const error = state.tick / status.rate - this.now;
    if (Math.abs(error) > CLOCK_SLACK_SECONDS) this.#clockOffset += error;
    this.emit('state', (this.state = state));
  }

  #advance() {
    this.#follower?.update();
    const model = this.#follower?.model ?? null;
    this.frame = this.#follower?.frame ?? null;
    if (model !== this.model) {
      this.emit('model', (this.model = model));
      this.emit('state', (this.state = null));
      this.#refreshState();
    }
    this.emit('frame', this.frame);
    if (performance.now() - this.#repainted < REPAINT_MS) return;
    this.#repainted = performance.now();
    this.emit('repaint', null);
  }
}
