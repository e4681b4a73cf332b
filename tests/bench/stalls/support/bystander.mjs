// A well-behaved client. Over each transport it follows a moving avatar at 60 Hz on one connection,
// and sends it small lasting commands on another.
import { setTimeout as pause } from 'node:timers/promises';

import { until } from '../../../e2e/support/daemon.mjs';
import { Requester } from '../../../e2e/support/nng.mjs';
import { WebSocketClient } from '../../../e2e/support/websocket.mjs';
import { serveSteps } from './steps.mjs';

const AVATAR = 'bystander';
const PULLS_IN_FLIGHT = 2;
const COMMAND_PACE_MS = 20;
const WARM_UP_FRAMES = 10;

/** The watch over one transport. Times are in milliseconds. */
class Watch {
  #frames = 0;
  #commands = 0;
  #began = 0;
  #lastFrame = 0;
  #worst = { pause: 0, wait: 0 };
  #failure;

  async start(connect) {
    const [renderer, controller] = [await connect(), await connect()];
    const { stream } = await renderer('stream.open', { avatars: [AVATAR], rate: 60 });
    const pulls = Array.from({ length: PULLS_IN_FLIGHT }, () => this.#pull(renderer, stream));
    Promise.all([...pulls, this.#command(controller)]).catch((error) => (this.#failure = error));
    await this.#until(() => this.#frames >= WARM_UP_FRAMES);
  }

  #until(condition) {
    return until(() => {
      if (this.#failure) throw new Error(`the bystander got: ${this.#failure.message}`);
      return condition();
    }, "the bystander's frames and replies");
  }

  async #pull(call, stream) {
    for (let after = 0; ; ) {
      const { seq, frames } = await call('stream.next', { stream, after, chain: true });
      after = seq;
      if (frames.length === 0) continue;
      const now = performance.now();
      this.#worst.pause = Math.max(this.#worst.pause, now - this.#lastFrame);
      this.#lastFrame = now;
      this.#frames++;
    }
  }

  async #command(call) {
    for (; ; this.#commands++) {
      const sent = performance.now();
      await call('avatar.move', { avatar: AVATAR, x: this.#commands % 2 }).catch((error) => {
        if (!error.code) throw error;
        this.#worst.refusal ??= `THE BYSTANDER WAS REFUSED: ${error.message}`;
      });
      this.#worst.wait = Math.max(this.#worst.wait, performance.now() - sent);
      await pause(COMMAND_PACE_MS);
    }
  }

  begin() {
    this.#began = this.#lastFrame = performance.now();
    this.#worst = { pause: 0, wait: 0 };
    this.#frames = 0;
  }

  /** Waits for one more frame and reply, so that a stall which is under way counts whole. */
  async end() {
    const [frames, commands] = [this.#frames, this.#commands];
    await this.#until(() => this.#frames > frames && this.#commands > commands);
    return { ...this.#worst, rate: (1000 * this.#frames) / (performance.now() - this.#began) };
  }
}

const [ws, nng] = [new Watch(), new Watch()];

serveSteps({
  async follow({ addresses, token }) {
    const caller = (client) => (method, params) => client.call(method, params, { token });
    const headers = token && { authorization: `Bearer ${token}` };
    const overNng = () => Requester.dial(addresses.control).then(caller);
    const overWs = () => WebSocketClient.dial(`${addresses.http}ws`, headers).then(caller);
    const call = await overNng();
    // After a restart it is there already.
    await call('avatar.get', { avatar: AVATAR }).catch(() =>
      call('avatar.spawn', { avatar: AVATAR, model: 'demo' }),
    );
    await Promise.all([ws.start(overWs), nng.start(overNng)]);
  },

  async begin() {
    ws.begin();
    nng.begin();
  },

  async end() {
    const seen = await Promise.all([ws.end(), nng.end()]);
    return { ws: seen[0], nng: seen[1] };
  },
});
