// Keeps a stream open on the daemon, with the wanted selection and enough messages asked for.
import { Decoder } from './decoder.js';
import { AnimaError, damaged } from './error.js';

/** @import { Answer, Connection } from './connection.js' */
/** @import { Message } from './decoder.js' */
/** @import { Selection } from './selection.js' */

/**
 * @typedef {object} Owner
 * @property {(message: Message, first: boolean, tickRate: number) => void} receive `first` marks
 *   the first message of a stream that was opened anew.
 * @property {(error: AnimaError) => void} report
 * @property {() => void} reselected
 * @property {() => number} jitter In seconds.
 */

/**
 * One stream on the daemon.
 * @typedef {object} Remote
 * @property {number} id
 * @property {number} tickRate
 * @property {Decoder} decoder
 * @property {Selection} selection The last that the daemon accepted.
 * @property {number | undefined} credit The most messages that may be outstanding, if one pull may
 *   ask for several.
 * @property {number} outstanding Messages that were asked for and have not come.
 * @property {boolean} chain Whether every message sent so far has arrived or will.
 */

const RETRY_MS = 1000;
const FEWEST_PULLS = 2;
const MOST_PULLS = 60; // the daemon lets 64 wait
/** Credit beyond the round trip. It saves requests, but a frozen page finds that much stale. */
const SPARE_CREDIT_SECONDS = 0.25;

export class Subscription {
  #connection;
  #owner;
  /** @type {Remote | undefined} */
  #remote;
  #opening = false;
  #everOpened = false;
  #closed = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} Set during the pause after a failure. */
  #pause;
  #stopListening;

  /**
   * @param {Connection} connection
   * @param {Selection} selection
   * @param {Owner} owner
   */
  constructor(connection, selection, owner) {
    this.#connection = connection;
    this.#owner = owner;
    this.selection = selection;
    // Ahead of the waiting calls, so that the stream has the events that they cause.
    this.#stopListening = connection.on('opening', () => {
      this.#resume();
      if (this.#remote) this.#sendSelection(this.#remote).catch(owner.report);
    });
    this.#proceed();
  }

  /** @param {Selection} selection */
  async select(selection) {
    this.selection = selection;
    if (this.#remote) await this.#sendSelection(this.#remote);
    else this.#resume();
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#pause);
    this.#stopListening();
    this.#abandon();
  }

  #resume() {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    this.#proceed();
  }

  #proceed() {
    if (this.#closed || this.#pause || this.#connection.state !== 'open') return;
    const remote = this.#remote;
    if (remote) this.#fillWindow(remote);
    else this.#open();
  }

  /**
   * Keeps enough messages outstanding to cover the round trip. Credit adds some to spare, and is
   * renewed in one request when half of those are used.
   * @param {Remote} remote
   */
  #fillWindow(remote) {
    const rate = Math.min(this.selection.highestRate, remote.tickRate);
    const most = remote.credit ?? MOST_PULLS;
    const inTransit = Math.ceil((this.#connection.roundTrip + this.#owner.jitter()) * rate);
    const needed = Math.min(Math.max(inTransit + 1, FEWEST_PULLS), most);
    if (remote.credit === undefined) {
      while (remote.outstanding < needed) this.#pull(remote);
      return;
    }
    const spare = Math.min(Math.floor(SPARE_CREDIT_SECONDS * rate), most - needed);
    const used = needed + spare - remote.outstanding;
    if (used >= Math.max(spare / 2, 1)) this.#pull(remote, used);
  }

  #open() {
    if (this.#opening) return;
    this.#opening = true;
    const { selection } = this;
    // After a restart, one missing avatar must not keep the others away.
    const wait = selection.params.wait || this.#everOpened;
    this.#send('stream.open', { ...selection.params, wait, format: 'binary' }, (error, result) => {
      this.#opening = false;
      if (error) return selection === this.selection ? this.#fail(error) : this.#proceed();
      const { stream: id, tick_rate: tickRate, credit } = result;
      const decoder = new Decoder();
      this.#remote = { id, tickRate, decoder, selection, credit, outstanding: 0, chain: true };
      this.#everOpened = true;
      if (this.#closed) return this.#abandon();
      this.#sendSelection(this.#remote).catch(this.#owner.report);
      this.#proceed();
    });
  }

  /**
   * @param {Remote} remote
   * @returns {Promise<void>} Rejects only if the daemon refuses the selection itself.
   */
  #sendSelection(remote) {
    const { selection } = this;
    return new Promise((resolve, reject) => {
      if (selection === remote.selection || this.#connection.state !== 'open') return resolve();
      this.#send('stream.set', { stream: remote.id, ...selection.params }, (error) => {
        if (error && error.code !== 'disconnected' && error.code !== 'unknown_stream') {
          if (selection === this.selection) this.selection = remote.selection;
          reject(error);
        } else {
          if (!error) remote.selection = selection;
          resolve();
        }
        this.#owner.reselected();
        this.#proceed();
      });
    });
  }

  /**
   * @param {Remote} remote
   * @param {number} [credit] How many messages to ask for. Without it, one.
   */
  #pull(remote, credit) {
    const params = { stream: remote.id, after: remote.decoder.newest, chain: remote.chain, credit };
    let left = credit ?? 1;
    /** @type {Answer} */
    const answer = (error, bytes) => {
      const ended = error ? left : 1;
      left -= ended;
      remote.outstanding -= ended;
      if (remote !== this.#remote) return;
      if (error) this.#pullFailed(remote, error);
      else this.#apply(remote, bytes);
      this.#proceed();
    };
    remote.outstanding += left;
    this.#connection.send([{ method: 'stream.next', params }], [answer], left);
  }

  /**
   * @param {Remote} remote
   * @param {AnimaError} error
   */
  #pullFailed(remote, error) {
    remote.chain = false;
    // The daemon's limit may have been lowered since it offered credit.
    if (error.code === 'limit') remote.credit = undefined;
    if (error.code === 'unknown_stream' || error.code === 'bad_value') this.#startAfresh(error);
    else this.#fail(error);
  }

  /**
   * @param {Remote} remote
   * @param {unknown} bytes
   */
  #apply(remote, bytes) {
    const first = remote.decoder.newest === 0;
    let message;
    try {
      if (!(bytes instanceof Uint8Array)) throw damaged('it is not binary');
      message = remote.decoder.decode(bytes);
    } catch (error) {
      if (!(error instanceof AnimaError)) throw error;
      return this.#startAfresh(error);
    }
    // A socket keeps order, so what an early message waits for is lost. Plain pulls repeat both.
    if (message === 'early') remote.chain = false;
    if (typeof message === 'string') return;
    remote.chain = true;
    this.#owner.receive(message, first, remote.tickRate);
  }

  /** @param {AnimaError} error */
  #startAfresh(error) {
    const worked = this.#remote?.decoder.newest !== 0;
    this.#abandon();
    // A stream that has gone, as in a restart, is no fault.
    if (!worked || error.code !== 'unknown_stream') this.#fail(error);
  }

  /** @param {AnimaError} error */
  #fail(error) {
    if (this.#closed || this.#pause || error.code === 'disconnected') return;
    this.#pause = setTimeout(() => this.#resume(), RETRY_MS);
    this.#owner.report(error);
  }

  #abandon() {
    if (this.#remote && this.#connection.state === 'open')
      this.#send('stream.close', { stream: this.#remote.id }, () => {});
    this.#remote = undefined;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {Answer} answer
   */
  #send(method, params, answer) {
    this.#connection.send([{ method, params }], [answer]);
  }
}
