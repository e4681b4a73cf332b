// Starts real NATS servers with JetStream for a test, on loopback.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';

import { until } from './daemon.mjs';
import { tempFolder } from './files.mjs';
import { inTime } from './nng.mjs';
import { ROOT } from './programs.mjs';

const ANY_PORT = -1;

const running = new Set();
process.on('exit', () => running.forEach((server) => server.kill('SIGKILL')));

let found;
function program() {
  const finder = path.join(ROOT, 'config/find-tool.sh');
  return (found ??= execFileSync(finder, ['nats-server'], { encoding: 'utf8' }).trim());
}

/** Ports that were free a moment ago, for programs that must know them before they start. */
export async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => net.createServer());
  await Promise.all(listeners.map((each) => once(each.listen(0, '127.0.0.1'), 'listening')));
  const ports = listeners.map((each) => each.address().port);
  await Promise.all(listeners.map((each) => once(each.close(), 'close')));
  return ports;
}

class NatsServer {
  /** What it has logged since it last started. */
  log = '';
  port = ANY_PORT;
  #folder = tempFolder();
  #config;
  #process;
  #exited;
  #monitorPort;

  constructor(config) {
    this.#config = config;
    this.store = path.join(this.#folder, 'store');
  }

  get url() {
    return `nats://127.0.0.1:${this.port}`;
  }

  get pid() {
    return this.#process.pid;
  }

  /** After a stop, it comes back on the same port with the same store. */
  async start() {
    await until(() => this.#launch(), `port ${this.port} to be free again`);
    this.port = Number(/client connections on 127\.0\.0\.1:(\d+)/.exec(this.log)[1]);
  }

  async #launch() {
    const file = path.join(this.#folder, 'nats.conf');
    [this.#monitorPort] = await freePorts(1);
    fs.writeFileSync(file, this.#config);
    const where = ['-a', '127.0.0.1', '-p', this.port, '-m', this.#monitorPort];
    const args = ['-c', file, ...where, '-js', '-sd', this.store].map(String);
    const server = spawn(program(), args, { stdio: ['ignore', 'ignore', 'pipe'] });
    running.add(server);
    this.#process = server;
    this.#exited = once(server, 'close').then(() => running.delete(server));
    this.log = '';
    server.stderr.setEncoding('utf8').on('data', (text) => (this.log += text));
    await until(() => /Server is ready/.test(this.log) || !running.has(server), 'nats-server');
    if (running.has(server)) return true;
    assert.match(this.log, /address already in use/);
    return false;
  }

  /** One of its monitoring pages, such as 'varz' or 'jsz?streams=true'. */
  async monitor(page) {
    return (await fetch(`http://127.0.0.1:${this.#monitorPort}/${page}`)).json();
  }

  /** Sends one message as a client would, and gives the JSON of the reply. */
  async request(subject, body = '', headers = {}) {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const head = `NATS/1.0\r\n${lines.join('')}\r\n`;
    const sizes = `${head.length} ${head.length + Buffer.byteLength(body)}`;
    const socket = net.connect(this.port, '127.0.0.1').setEncoding('utf8');
    socket.write('CONNECT {"headers":true,"verbose":false}\r\nSUB reply 1\r\n');
    socket.write(`HPUB ${subject} reply ${sizes}\r\n${head}${body}\r\n`);
    let text = '';
    socket.on('data', (chunk) => (text += chunk));
    try {
      return JSON.parse((await until(() => /^MSG reply .*\r\n(.*)\r\n/m.exec(text), 'a reply'))[1]);
    } finally {
      socket.destroy();
    }
  }

  /** The bytes of a key's value in a bucket. */
  async value(bucket, key) {
    const query = JSON.stringify({ last_by_subj: `$KV.${bucket}.${key}` });
    const { message } = await this.request(`$JS.API.STREAM.MSG.GET.KV_${bucket}`, query);
    return Buffer.from(message.data, 'base64');
  }

  signal(name) {
    this.#process.kill(name);
  }

  async stop(signal = 'SIGKILL') {
    this.signal('SIGCONT');
    this.signal(signal);
    await inTime(this.#exited, 'nats-server to exit');
  }

  /** Loses all that it stored. Stop it first. */
  wipe() {
    fs.rmSync(this.store, { recursive: true });
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }
}

function clusterConfig(routePorts, index) {
  const routes = routePorts.map((port) => `"nats://127.0.0.1:${port}"`);
  // Were the others advertised, a client could get round its proxy.
  return `server_name: n${index}
    cluster { name: test, listen: "127.0.0.1:${routePorts[index]}", routes: [${routes}],
              no_advertise: true }`;
}

/**
 * Gives a list of `servers` servers, which replicate if there are several, and stops them when `t`
 * ends. `config` is more of their configuration, such as 'max_payload: 4096'.
 */
export async function startNats(t, { servers = 1, config = '' } = {}) {
  const routePorts = await freePorts(servers);
  const all = routePorts.map(
    (_, i) => new NatsServer(`${servers > 1 ? clusterConfig(routePorts, i) : ''}\n${config}\n`),
  );
  t.after(() => Promise.all(all.map((server) => server.stop())));
  await Promise.all(all.map((server) => server.start()));
  if (servers > 1) await untilReplicating(all);
  return all;
}

/** Waits until the servers have a leader, and every stream's copies are current. */
export function untilReplicating(servers) {
  // A server that has only just started may drop a request for a page.
  const pagesOf = (page) => Promise.all(servers.map((server) => server.monitor(page).catch(() => ({}))));
  return until(async () => {
    const pages = await pagesOf('jsz');
    const leader = pages.find((page, i) => page.meta_cluster?.leader === `n${i}`);
    const followers = leader?.meta_cluster.replicas;
    if (followers?.filter((peer) => peer.current).length !== servers.length - 1) return false;
    return (await pagesOf('healthz')).every(({ status }) => status === 'ok');
  }, 'the NATS servers to agree');
}
