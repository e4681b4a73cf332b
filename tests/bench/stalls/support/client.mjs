// The misbehaving client, which runs one case. Its priority is the lowest, so that on a machine
// with few cores the bystander waits for the daemon, and not for this process.
import os from 'node:os';

import { Requester, resultOf } from '../../../e2e/support/nng.mjs';
import { WebSocketClient } from '../../../e2e/support/websocket.mjs';
import { serveSteps } from './steps.mjs';

const SPAWNS_IN_A_BATCH = 1000;

/** What a case's `prepare` and `act` are given. */
class Client {
  /** The first refusal by a limit, which is an outcome to print. */
  refusal;
  #shared;

  /** `model` names the model that MODEL chose. `token` is an admin's, if the daemon demands one. */
  constructor({ addresses, token, flags, model }) {
    Object.assign(this, { addresses, token, flags, model });
  }

  /** A new connection to the control socket. It gives no token by itself. */
  connect() {
    return Requester.dial(this.addresses.control);
  }

  /** A new WebSocket. It gives no token by itself. */
  websocket(headers) {
    return WebSocketClient.dial(`${this.addresses.http}ws`, headers);
  }

  /** Sends text that was made beforehand, on the shared connection; gives the reply's bytes. */
  async sendRaw(text) {
    return (await (this.#shared ??= this.connect())).sendRaw(text);
  }

  /** Closes the shared connection. The next request opens another. */
  async disconnect() {
    (await this.#shared)?.close();
    this.#shared = undefined;
  }

  /** Gives the result, or throws the error. `beside` holds members such as `at` and `token`. */
  async call(method, params = {}, beside = {}) {
    const request = { method, params, token: this.token, ...beside };
    return resultOf(JSON.parse(await this.sendRaw(JSON.stringify(request))));
  }

  /** Sends [method, params] pairs as one batch. Gives the results, or throws the first error. */
  async batch(calls) {
    const requests = calls.map(([method, params]) => ({ method, params, token: this.token }));
    return [JSON.parse(await this.sendRaw(JSON.stringify(requests)))].flat().map(resultOf);
  }

  /** Spawns an avatar for each name, or `names` of them from a0 on. Gives the names. */
  async spawn(names, params = {}) {
    const all = Array.isArray(names) ? names : Array.from({ length: names }, (_, i) => `a${i}`);
    const spawn = (avatar) => ['avatar.spawn', { avatar, model: this.model, ...params }];
    for (let first = 0; first < all.length; first += SPAWNS_IN_A_BATCH)
      await this.batch(all.slice(first, first + SPAWNS_IN_A_BATCH).map(spawn));
    return all;
  }

  /** Gives what the promise gives. If a limit refuses it, notes that and gives undefined. */
  async unlessRefused(promise) {
    try {
      return await promise;
    } catch (error) {
      if (error.code !== 'limit') throw error;
      this.refusal ??= `refused: ${error.message}`;
      return undefined;
    }
  }

  /** Calls `step` with 0, 1, 2 and so on until the time is up. Gives how often it did. */
  async repeatFor(seconds, step) {
    const end = performance.now() + seconds * 1000;
    let count = 0;
    while (performance.now() < end) await step(count++);
    return count;
  }
}

let act;

os.setPriority(os.constants.priority.PRIORITY_LOW);
serveSteps({
  async prepare({ url, name, ...given }) {
    const chosen = (await import(url)).cases[name];
    const client = new Client(given);
    let prepared;
    const prepare = async () => {
      prepared = await chosen.prepare?.(client);
      return true;
    };
    const ready = await client.unlessRefused(prepare());
    act = async () => [
      ready ? await client.unlessRefused(chosen.act(client, prepared)) : 'it could not begin',
      client.refusal,
    ];
  },

  act: () => act(),
});
