// Follows one avatar: its newest pose, and the description of its model.

const RETRY_MS = 1000;
const MODEL_MAY_DIFFER = ['model.reloaded', 'stream.reset'];

export class Follower {
  /** @type {import('./types.js').Model | null} The same object for as long as it is unchanged. */
  model = null;
  /** @type {import('./types.js').Frame | null} Null while there is no such avatar. */
  frame = null;
  #client;
  #avatar;
  /** @type {object | null} The stream's description that `model` was last asked for. */
  #described = null;
  /** The art may be new even though the description is not. */
  #reloaded = false;

  /**
   * @param {import('/client/index.js').Client} client
   * @param {string} avatar It need not exist yet.
   */
  constructor(client, avatar) {
    this.#client = client;
    this.#avatar = avatar;
    this.stream = client.stream([avatar], { wait: true });
    this.stream.on('event', ({ event }) => {
      if (MODEL_MAY_DIFFER.includes(event)) this.#described = null;
      if (event === 'model.reloaded') this.#reloaded = true;
    });
  }

  /** Brings `frame` to this moment. */
  update() {
    const pose = this.stream.update().get(this.#avatar);
    if (pose && pose.description !== this.#described) void this.#describe(pose.description);
    if (pose?.description.model !== this.model?.name) this.model = null;
    if (!pose) this.#described = null;
    this.frame = (this.model && pose) ?? null;
  }

  /** @param {import('/client/index.js').Description} description */
  async #describe(description) {
    this.#described = description;
    try {
      const reply = await this.#client.call('model.describe', { model: description.model });
      const { tick, epoch, ...model } = reply;
      const changed = JSON.stringify(model) !== JSON.stringify(this.model);
      if (description !== this.#described) return;
      if (changed || this.#reloaded) this.model = model;
      this.#reloaded = false;
    } catch {
      setTimeout(() => (this.#described = null), RETRY_MS);
    }
  }
}
