// REQ and SUB clients that speak NNG's wire format (SP over TCP) with no library. Over TLS they
// trust any certificate.
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';

const PROTOCOLS = { req: 0x30, rep: 0x31, pub: 0x20, sub: 0x21 };
const GREETING_BYTES = 8;
const LENGTH_BYTES = 8;
const LAST_HOP = 0x80000000;

/** How long anything may take before a test gives up, even under sanitizers on a busy machine. */
export const PATIENCE_MS = 30_000;

/** Rejects, naming `what`, unless the promise settles in time. */
export function inTime(promise, what, ms = PATIENCE_MS) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`timed out waiting for ${what}`)), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

function greeting(protocol) {
  return Buffer.from([0, 0x53, 0x50, 0, 0, PROTOCOLS[protocol], 0, 0]);
}

/** One connection: the greeting, then messages with a 64-bit length before each. */
class Connection {
  #chunks = [];
  #held = 0;
  #needed = GREETING_BYTES;
  #stage = 'greeting';
  #onGreeting;

  async open(url, own, peer) {
    const { protocol, hostname, port } = new URL(url);
    const to = { host: hostname.replace(/^\[|\]$/g, ''), port, rejectUnauthorized: false };
    this.socket = (protocol === 'tcp:' ? net : tls).connect(to).setNoDelay();
    this.closed = new Promise((resolve) => this.socket.once('close', resolve));
    this.socket.on('data', (chunk) => this.#take(chunk));
    const greeted = new Promise((resolve) => (this.#onGreeting = resolve));
    await once(this.socket, 'connect');
    this.socket.on('error', () => {}); // 'close' follows, and ends whatever waits
    this.socket.write(greeting(own));
    const got = await inTime(Promise.race([greeted, this.closed]), `a greeting from ${url}`);
    if (!Buffer.isBuffer(got) || !got.equals(greeting(peer))) {
      this.close();
      throw new Error(`${url} is not a ${peer} socket`);
    }
    return this;
  }

  #take(chunk) {
    this.#chunks.push(chunk);
    this.#held += chunk.length;
    while (this.#held >= this.#needed) {
      const all = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks);
      const piece = all.subarray(0, this.#needed);
      this.#chunks = [all.subarray(this.#needed)];
      this.#held -= piece.length;
      if (this.#stage === 'length') {
        this.#stage = 'body';
        this.#needed = Number(piece.readBigUInt64BE());
        continue;
      }
      if (this.#stage === 'greeting') this.#onGreeting(piece);
      else this.onMessage(piece);
      this.#stage = 'length';
      this.#needed = LENGTH_BYTES;
    }
  }

  write(...parts) {
    const message = Buffer.concat([Buffer.alloc(LENGTH_BYTES), ...parts]);
    message.writeBigUInt64BE(BigInt(message.length - LENGTH_BYTES));
    this.socket.write(message);
  }

  close() {
    this.socket.destroy();
  }
}

/** The result of a reply. An error is thrown, with its stable word as `code`. */
export function resultOf(reply) {
  if (!reply.error) return reply.result;
  throw Object.assign(new Error(reply.error.message), { code: reply.error.data?.code, reply });
}

/** A REQ client. Any number of requests may be in flight. */
export class Requester extends Connection {
  #waiting = new Map();
  #nextId = 1;

  static async dial(url) {
    const client = await new Requester().open(url, 'req', 'rep');
    client.closed.then(() => {
      for (const { reject } of client.#waiting.values()) reject(new Error('connection closed'));
    });
    return client;
  }

  onMessage(message) {
    const id = message.readUInt32BE() - LAST_HOP;
    this.#waiting.get(id)?.resolve(message.subarray(4));
    this.#waiting.delete(id);
  }

  /** Sends text or bytes, and expects no reply. Returns the request's number. */
  post(body) {
    const header = Buffer.alloc(4);
    header.writeUInt32BE(LAST_HOP + this.#nextId);
    this.write(header, Buffer.from(body));
    return this.#nextId++;
  }

  /** Sends text or bytes; gives the reply's bytes. */
  sendRaw(body) {
    if (this.socket.destroyed) return Promise.reject(new Error('connection closed'));
    const id = this.post(body);
    const reply = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    return inTime(reply, `the reply to ${String(body.slice(0, 100))}`);
  }

  /** Sends a request or a batch; gives the whole reply. */
  async send(request) {
    return JSON.parse(await this.sendRaw(JSON.stringify(request)));
  }

  /** Gives the result, or throws the error. `beside` holds members such as `at` and `key`. */
  async call(method, params = {}, beside = {}) {
    return resultOf(await this.send({ method, params, ...beside }));
  }
}

/** A SUB client. It keeps every message whose text starts with `prefix`, parsed, in `messages`. */
export class Subscriber extends Connection {
  messages = [];
  topics = new Set();
  #prefix = '';
  #watchers = new Set();

  static dial(url, prefix = '') {
    const client = new Subscriber();
    client.#prefix = prefix;
    return client.open(url, 'sub', 'pub');
  }

  get frames() {
    return this.messages.filter((message) => message.type === 'frame');
  }

  get events() {
    return this.messages.filter((message) => message.type === 'event');
  }

  onMessage(bytes) {
    const text = bytes.toString();
    if (!text.startsWith(this.#prefix)) return;
    const space = text.indexOf(' ');
    const message = JSON.parse(text.slice(space + 1));
    this.topics.add(text.slice(0, space));
    this.messages.push(message);
    for (const watcher of this.#watchers) watcher(message);
  }

  /** The first message, past or to come, that meets the condition. */
  async until(condition) {
    const past = this.messages.find((message) => condition(message));
    if (past) return past;
    let watcher;
    const found = new Promise((resolve) => {
      watcher = (message) => condition(message) && resolve(message);
      this.#watchers.add(watcher);
    });
    return inTime(found, `a message with ${condition}`).finally(() =>
      this.#watchers.delete(watcher),
    );
  }

  /** The avatar's first frame at or after a tick. */
  frame(avatar, tick = 0) {
    return this.until((m) => m.type === 'frame' && m.avatar === avatar && m.tick >= tick);
  }

  /** The first event of this name that has all of `fields`. */
  event(name, fields = {}) {
    const wanted = Object.entries({ event: name, ...fields });
    return this.until((m) => wanted.every(([key, value]) => m[key] === value));
  }
}
