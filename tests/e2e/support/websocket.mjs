// A small WebSocket client, as Node 18 has none. It can also misbehave.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import http from 'node:http';

import { inTime } from './nng.mjs';

export const OPCODES = { more: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 };

const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';

/** One masked frame. */
export function frame(opcode, data, final = true) {
  const payload = Buffer.from(data);
  const { length } = payload;
  const lengthBytes = length < 126 ? 0 : length < 65536 ? 2 : 8;
  const head = Buffer.alloc(2 + lengthBytes);
  head[0] = (final ? 0x80 : 0) | opcode;
  head[1] = 0x80 | { 0: length, 2: 126, 8: 127 }[lengthBytes];
  if (lengthBytes === 2) head.writeUInt16BE(length, 2);
  if (lengthBytes === 8) head.writeBigUInt64BE(BigInt(length), 2);
  const mask = randomBytes(4);
  for (let i = 0; i < length; i++) payload[i] ^= mask[i % 4];
  return Buffer.concat([head, mask, payload]);
}

export class WebSocketClient {
  answersPings = true;
  pings = 0;
  #bytes = Buffer.alloc(0);
  #messages = [];
  #readers = [];
  #calls = new Map();
  #lastId = 0;
  #closeCode;

  /** Takes an http: or ws: address. A refusal throws an error with `status` and `body`. */
  static dial(url, headers = {}) {
    const key = randomBytes(16).toString('base64');
    const opened = new Promise((resolve, reject) => {
      const request = http.get(String(url).replace(/^ws/, 'http'), {
        agent: false,
        headers: {
          connection: 'Upgrade',
          upgrade: 'websocket',
          'sec-websocket-version': 13,
          'sec-websocket-key': key,
          ...headers,
        },
      });
      request.on('error', reject);
      request.on('response', async (response) => {
        let body = '';
        for await (const piece of response) body += piece;
        reject(Object.assign(new Error(body), { status: response.statusCode, body }));
      });
      request.on('upgrade', (response, socket, head) => {
        const accept = createHash('sha1').update(`${key}${ACCEPT_SUFFIX}`).digest('base64');
        assert.equal(response.headers['sec-websocket-accept'], accept);
        const protocol = response.headers['sec-websocket-protocol'];
        resolve(Object.assign(new WebSocketClient(socket, head), { protocol }));
      });
    });
    return inTime(opened, 'the WebSocket to open');
  }

  constructor(socket, head) {
    this.socket = socket.setNoDelay();
    /** Gives the first close frame's code, or 1006 if none came. */
    this.closed = new Promise((resolve) => socket.once('close', () => resolve(this.#closeCode ?? 1006)));
    socket.on('error', () => {});
    socket.on('end', () => socket.destroy());
    socket.on('data', (bytes) => this.#read(bytes));
    this.#read(head);
  }

  #read(more) {
    let bytes = Buffer.concat([this.#bytes, more]);
    while (bytes.length >= 2) {
      const start = { 126: 4, 127: 10 }[bytes[1]] ?? 2;
      if (bytes.length < start) break;
      let length = bytes[1];
      if (start === 4) length = bytes.readUInt16BE(2);
      if (start === 10) length = Number(bytes.readBigUInt64BE(2));
      if (bytes.length < start + length) break;
      assert.ok(bytes[0] & 0x80, 'the daemon sends whole messages');
      this.#take(bytes[0] & 0x0f, bytes.subarray(start, start + length));
      bytes = bytes.subarray(start + length);
    }
    this.#bytes = bytes;
  }

  #take(opcode, payload) {
    if (opcode === OPCODES.ping) {
      this.pings++;
      if (this.answersPings) this.socket.write(frame(OPCODES.pong, payload));
    } else if (opcode === OPCODES.close) {
      this.#closeCode ??= payload.length ? payload.readUInt16BE(0) : 1005;
      this.socket.end(frame(OPCODES.close, payload));
    } else if (opcode !== OPCODES.pong) {
      const message = opcode === OPCODES.text ? JSON.parse(payload) : payload;
      const reader = this.#calls.get(message.id) ?? this.#readers.shift();
      this.#calls.delete(message.id);
      if (reader) reader(message);
      else this.#messages.push(message);
    }
  }

  /** Sends a string as text, a Buffer as binary, and anything else as JSON. */
  send(message) {
    const binary = Buffer.isBuffer(message);
    const data = binary || typeof message === 'string' ? message : JSON.stringify(message);
    this.socket.write(frame(binary ? OPCODES.binary : OPCODES.text, data));
  }

  /** The next message that no `call` waits for: parsed if it is text, else a Buffer. */
  async next() {
    if (this.#messages.length) return this.#messages.shift();
    return inTime(new Promise((resolve) => this.#readers.push(resolve)), 'a message');
  }

  /** Gives the JSON result, or throws the error with its word as `code`. */
  async call(method, params, beside) {
    const id = `call-${++this.#lastId}`;
    const answered = new Promise((resolve) => this.#calls.set(id, resolve));
    this.send({ jsonrpc: '2.0', id, method, params, ...beside });
    const { result, error } = await inTime(answered, `the answer to ${method}`);
    if (error) throw Object.assign(new Error(error.message), { code: error.data.code });
    return result;
  }

  close() {
    this.socket.destroy();
  }
}
