// The values that the sliders hold. They are a pinned drive, so they show over any motion, tracker
// or physics, and they end with the connection, so a closed page leaves no face frozen.

const SOURCE = 'dashboard';
const DRIVE = { source: SOURCE, pin: true, fade: 0.15, until_disconnect: true };

export class Holds {
  /** @type {Map<string, number>} */
  values = new Map();
  #dashboard;
  /** @type {Map<string, number>} Moves that wait for the one on its way. */
  #unsent = new Map();
  #sending = false;
  #underWay = 0;
  /** The first tick that shows all that has been sent. */
  #settledTick = 0;

  /** @param {import('../dashboard.js').Dashboard} dashboard */
  constructor(dashboard) {
    this.#dashboard = dashboard;
    dashboard.client.on('state', () => (this.#settledTick = 0));
    dashboard.on('avatar', () => this.#unsent.clear());
    dashboard.on('state', (state) => {
      if (state && (this.#underWay > 0 || state.tick < this.#settledTick)) return;
      const drive = state?.drives.find(({ source }) => source === SOURCE);
      this.values = new Map(Object.entries(drive?.values ?? {}));
    });
  }

  /** @type {(id: string, value: number) => Promise<void>} */
  async hold(id, value) {
    this.values.set(id, value);
    this.#unsent.set(id, value);
    if (this.#sending) return;
    this.#sending = true;
    while (this.#unsent.size > 0) {
      const values = Object.fromEntries(this.#unsent);
      this.#unsent.clear();
      await this.#send('param.drive', { ...DRIVE, values });
    }
    this.#sending = false;
  }

  /** @param {string[]} ids */
  async letGo(ids = [...this.values.keys()]) {
    for (const id of ids) {
      this.values.delete(id);
      this.#unsent.delete(id);
    }
    await this.#send('param.release', { source: SOURCE, ids });
  }

  /** Writes the held values into the store, where they last, and lets go. */
  async keep() {
    const reply = await this.#send('param.set', { values: Object.fromEntries(this.values) });
    if (!reply) return;
    const moved = Object.keys(reply.overridden).filter((id) =>
      reply.overridden[id].includes('motions'),
    );
    if (moved.length > 0)
      this.#dashboard.notify(`Stored, but a motion writes over ${moved.join(', ')}.`);
    await this.letGo();
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  async #send(method, params) {
    this.#underWay++;
    const reply = await this.#dashboard.command(method, params);
    this.#underWay--;
    this.#settledTick = reply?.tick ?? 0;
    return reply;
  }
}
