// One WebSocket at a time, to the next address whenever it fails. It matches answers to requests.
import { peekId } from './decoder.js';
import { Emitter } from './emitter.js';
import { AnimaError } from './error.js';

/** @typedef {'connecting' | 'open' | 'reconnecting' | 'closed'} State */
/** @typedef {{method: string, params?: object, at?: number, key?: string}} Request */
/** @typedef {(error: AnimaError | null, result?: any) => void} Answer */

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
const SILENT_BEATS = 4;
const ROUND_TRIP_KEPT = 0.7;
const ID_COUNT = 2 ** 32; // binary messages repeat only ids below this

/** @returns {Promise<typeof WebSocket>} */
async function findWebSocket() {
  const fallback = 'ws'; // a variable, so that bundlers for browsers do not look for it
  return (
    globalThis.WebSocket ??
    (await import(/* webpackIgnore: true */ /* @vite-ignore */ fallback)).default
  );
}

/**
 * `opening` and `closing` are the first and the last chance to send.
 * @extends {Emitter<{state: State, opening: void, closing: void, error: AnimaError}>}
 */
export class Connection extends Emitter {
  /** @type {State} */
  state = 'connecting';
  /** In seconds. It rises at once and falls slowly. */
  roundTrip = 0;
  #urls;
  #place = 0;
  #answered = false;
  /** In a row. Retries slow down each time that every address has failed. */
  #failures = 0;
  #token;
  #beatMs;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, {answer: Answer, replies: number}>} With the replies still to come. */
  #waiting = new Map();
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #silentBeats = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} The next beat, or the next attempt. */
  #timer;

  /**
   * @param {string[]} urls
   * @param {string | undefined} token
   * @param {number} silence Seconds without a word after which a socket is given up.
   */
  constructor(urls, token, silence) {
    super();
    this.#urls = urls;
    this.#token = token;
    this.#beatMs = (silence * 1000) / SILENT_BEATS;
    this.#dial();
  }

  get url() {
    return this.#urls[this.#place];
  }

  /**
   * Sends one request, or a batch. Each answer is called for each reply. An error is its last, and
   * is `disconnected` if the socket fails first. The state must be `open`.
   * @param {Request[]} requests
   * @param {Answer[]} answers
   * @param {number} [replies] How many each request gets, unless one is an error.
   */
  send(requests, answers, replies = 1) {
    const whole = requests.map((request, i) => {
      this.#lastId = (this.#lastId + 1) % ID_COUNT;
      this.#waiting.set(this.#lastId, { answer: answers[i], replies });
      return { jsonrpc: '2.0', id: this.#lastId, ...request, token: this.#token };
    });
    this.#socket?.send(JSON.stringify(whole.length === 1 ? whole[0] : whole));
  }

  close() {
    if (this.state === 'closed') return;
    this.emit('closing', undefined);
    this.#hangUp('closed');
  }

  async #dial() {
    try {
      const Socket = await findWebSocket();
      if (this.state === 'closed') return;
      this.#socket = new Socket(this.url);
    } catch (cause) {
      // No WebSocket at all, or an address that the page may not use: trying again cannot help.
      this.emit('error', new AnimaError('closed', `cannot connect to ${this.url}: ${cause}`));
      this.close();
      return;
    }
    this.#socket.binaryType = 'arraybuffer';
    this.#socket.onopen = () => this.#opened();
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = this.#socket.onerror = () => this.#retry();
    this.#silentBeats = 0;
    this.#beat();
  }

  #opened() {
    this.state = 'open';
    this.#silentBeats = 0;
    this.#ping();
    this.emit('opening', undefined);
    this.emit('state', this.state);
  }

  /** Counts beats and not time, since a hidden page or a sleeping laptop stops timers. */
  #beat() {
    if (this.#silentBeats++ >= SILENT_BEATS) return this.#retry({ silent: true });
    if (this.state === 'open') this.#ping();
    this.#timer = setTimeout(() => this.#beat(), this.#beatMs);
  }

  #ping() {
    const sent = performance.now();
    /** @type {Answer} A refusal measures the way as well as a result does. */
    const answer = (error) => {
      if (error?.code === 'disconnected') return;
      const sample = (performance.now() - sent) / 1000;
      this.roundTrip = sample + Math.max(0, this.roundTrip - sample) * ROUND_TRIP_KEPT;
      this.#retryMs = FIRST_RETRY_MS;
      this.#failures = 0;
      this.#answered = true;
    };
    this.send([{ method: 'server.ping' }], [answer]);
  }

  /** A node that had answered, and then hung up, gets one more try: it still has our streams. */
  #retry({ silent = false } = {}) {
    const stay = this.#answered && !silent;
    const waitMs = this.#retryMs * (0.5 + Math.random() / 2);
    this.#answered = false;
    if (++this.#failures % this.#urls.length === 0)
      this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    this.#hangUp('reconnecting');
    if (!stay) this.#place = (this.#place + 1) % this.#urls.length;
    if (this.state !== 'closed') this.#timer = setTimeout(() => this.#dial(), waitMs);
  }

  /** @param {State} state */
  #hangUp(state) {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = () => {}; // `ws` throws an error that has no listener
      // A polite close would keep Node running while it waits for a peer that is gone.
      if (state !== 'closed' && 'terminate' in socket) /** @type {any} */ (socket).terminate();
      else socket.close();
    }
    this.#socket = undefined;
    const changed = state !== this.state;
    const unanswered = [...this.#waiting.values()];
    this.state = state;
    this.#waiting.clear();
    const lost = new AnimaError('disconnected', `lost the connection to ${this.url}`);
    for (const { answer } of unanswered) answer(lost);
    if (changed && state === this.state) this.emit('state', state);
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    this.#silentBeats = 0;
    let replies;
    try {
      const bytes = typeof data === 'string' ? null : new Uint8Array(data);
      replies = bytes ? [{ id: peekId(bytes), result: bytes }] : [JSON.parse(`${data}`)].flat();
      if (!replies.every((reply) => reply?.error || this.#waiting.has(reply?.id)))
        throw new Error('it answers no request');
    } catch (cause) {
      // Some request will never be answered, and there is no telling which.
      this.emit('error', new AnimaError('damaged', `bad reply from ${this.url}: ${cause}`));
      if (this.state !== 'closed') this.#retry();
      return;
    }
    for (const { id, error, result } of replies) {
      const refusal = error ? new AnimaError(error.data?.code ?? 'unknown', error.message) : null;
      const waiting = this.#waiting.get(id);
      if (waiting && (refusal || --waiting.replies === 0)) this.#waiting.delete(id);
      if (waiting) waiting.answer(refusal, result);
      else if (refusal) this.emit('error', refusal);
    }
  }
}
