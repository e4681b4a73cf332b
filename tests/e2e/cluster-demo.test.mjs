// What `make cluster` runs, on ports that the system picks.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import { until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { Requester } from './support/nng.mjs';
import { BUILD, ROOT, run } from './support/programs.mjs';
import { start } from './support/running.mjs';

const SCRIPT = path.join(ROOT, 'config/cluster.sh');

test('it starts three nodes, outlives one, and leaves nothing after Ctrl-C', async (t) => {
  const env = { PORT: '0', STATE: tempFolder() };
  const demo = start(t, SCRIPT, [BUILD], { env });
  await demo.line((line) => /Ctrl-C/.test(line) || assert.equal(demo.stderr, ''));
  const [nats, one, two, three] = demo.lines.slice(1, 5).map((line) => line.split(/ +/));
  const client = await Requester.dial(one[2]);
  t.after(() => client.close());
  const owners = async () => {
    const { avatars } = await client.call('avatar.list');
    assert.equal(avatars.length, 6);
    return [...new Set(avatars.map(({ node }) => node))].sort().join();
  };
  assert.equal(await owners(), 'one,three,two');
  assert.match(run(SCRIPT, [BUILD], { env }).stderr, /already running/);

  process.kill(Number(three[1]), 'SIGKILL');
  await until(async () => /^one(,two)?$|^two$/.test(await owners()));
  const drain = demo.lines.find((line) => / drain /.test(line));
  const [program, ...words] = drain.trim().split(' ');
  assert.equal(run(program, words).status, 0);
  await until(async () => (await owners()) === 'one');

  demo.process.kill('SIGINT');
  assert.equal(await demo.status(), 0);
  for (const [, pid] of [nats, one, two]) assert.equal(fs.existsSync(`/proc/${pid}`), false);
});

test('it says when a port is taken', async (t) => {
  const holder = net.createServer();
  await once(holder.listen(0, '127.0.0.1'), 'listening');
  t.after(() => holder.close());
  const env = { PORT: String(holder.address().port + 1), STATE: tempFolder() };
  const { status, stderr } = run(SCRIPT, [BUILD], { env });
  assert.equal(status, 1);
  assert.match(stderr, new RegExp(`${holder.address().port}.*\n.*is taken`));
});
