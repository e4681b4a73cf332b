import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ANY_PORT, startDaemon, until } from './support/daemon.mjs';
import { tempFolder } from './support/files.mjs';
import { ANIMACTL, animad, ROOT, run } from './support/programs.mjs';
import { outcome, OUTSIDE, startGuarded } from './support/trust.mjs';

const LISTENERS = ['--control', ANY_PORT, '--publish', 'off', '--http', 'off'];

/** Two avatars of two models, and a caller who is for one of them. */
async function startPair(t, role, flags) {
  const daemon = await startGuarded(t, { models: path.join(ROOT, 'config/examples'), ...flags });
  await daemon.admin('avatar.spawn', { avatar: 'mine', model: 'demo' });
  await daemon.admin('avatar.spawn', { avatar: 'hidden', model: 'arm' });
  const token = await daemon.mint({ role, avatars: ['mine*', 'hiddem'] });
  const call = (method, params, beside) => daemon.call(method, params, { token, ...beside });
  return { daemon, token, call };
}

const names = (items) => items.map((item) => item.name ?? item.avatar);

test('lists, status and suggestions show only what the token may see', async (t) => {
  const { call } = await startPair(t, 'control');
  const { avatars, total } = await call('avatar.list');
  assert.deepEqual([names(avatars), total], [['mine'], 1]);
  assert.deepEqual(names((await call('model.list')).models), ['demo']);
  const status = await call('server.status');
  assert.deepEqual([status.avatars, status.models, status.requests], [1, 1, undefined]);
  await call('model.describe', { model: 'demo' });
  await assert.rejects(call('avatar.get', { avatar: 'minee' }), /did you mean "mine"/);

  const refusal = (...args) => call(...args).then(assert.fail, (error) => error.message);
  assert.doesNotMatch(await refusal('avatar.get', { avatar: 'hiddem' }), /hidden/);
  assert.doesNotMatch(await refusal('stream.open', { avatars: ['hiddem'] }), /hidden/);
  assert.doesNotMatch(await refusal('model.describe', { model: 'arn' }), /arm/);
  assert.match(await refusal('model.describe', { model: 'arm' }), /^unknown model/);
  const borrow = { avatar: 'mine', motion: 'nothing' };
  assert.match(await refusal('motion.play', { ...borrow, from: 'arm' }), /^unknown model/);
  assert.doesNotMatch(await refusal('motion.play', { ...borrow, from: 'arn' }), /arm/);
});

test("a stream carries only its token's avatars, and is no other token's", async (t) => {
  const { daemon, call } = await startPair(t, 'view');
  const byName = { avatars: ['hidden'], wait: true };
  assert.equal(await outcome(call('stream.open', byName)), 'forbidden');
  const { stream } = await call('stream.open', { avatars: ['*'] });
  assert.equal(await outcome(call('stream.set', { stream, ...byName })), 'forbidden');
  await daemon.admin('avatar.spawn', { avatar: 'hidden-2', model: 'demo' });
  await daemon.admin('motion.play', { avatar: 'hidden-2', motion: 'Wave' });
  await daemon.admin('avatar.spawn', { avatar: 'mine-2', model: 'demo' });
  const seen = new Set();
  for (let after = 0; !seen.has('mine-2'); ) {
    const { seq, frames, events } = await call('stream.next', { stream, after });
    for (const name of names([...frames, ...events])) seen.add(name);
    after = seq;
  }
  assert.deepEqual([...seen].sort(), ['mine', 'mine-2']);

  const token = await daemon.mint({ role: 'view', avatars: ['mine*'] });
  for (const method of ['stream.next', 'stream.set', 'stream.close'])
    assert.equal(await outcome(daemon.call(method, { stream }, { token })), 'unknown_stream');
});

test('each token has keys of its own', async (t) => {
  const { daemon, call } = await startPair(t, 'control');
  const wave = ['motion.play', { avatar: 'mine', motion: 'Wave' }];
  const first = await call(...wave, { key: 'k' });
  assert.deepEqual(await call(...wave, { key: 'k' }), first);
  await assert.rejects(call('avatar.list', {}, { key: 'k' }), /key "k" was already used/);
  const other = await daemon.call(...wave, { key: 'k', token: daemon.adminToken });
  assert.notEqual(other.play, first.play);
});

test('revoking ends its streams and scheduled commands, and no others', async (t) => {
  const { daemon, token, call } = await startPair(t, 'control');
  const quiet = { avatars: ['mine-later'], wait: true };
  const { stream } = await call('stream.open', quiet);
  await daemon.admin('stream.open', quiet);
  const { seq } = await call('stream.next', { stream });
  const pull = outcome(call('stream.next', { stream, after: seq }));
  const status = () => daemon.admin('server.status');
  const at = (await status()).tick + 60;
  const move = (params, by) => ({ method: 'avatar.move', params, at, token: by, id: 1 });
  const replies = await daemon.send([
    move({ avatar: 'mine', x: 1 }, token),
    move({ avatar: 'mine', y: 2 }, daemon.adminToken),
    { method: 'token.revoke', params: { token }, token: daemon.adminToken, id: 1 },
  ]);
  assert.ok(replies.every((reply) => reply.result));
  assert.equal(await pull, 'unauthorized');
  assert.equal((await status()).streams.open, 1);
  await until(async () => (await status()).tick > at);
  const { place } = (await daemon.admin('avatar.get', { avatar: 'mine' })).frame;
  assert.deepEqual([place.x, place.y], [0, 2]);
});

test('a token is listed without its secret, and can revoke itself', async (t) => {
  const daemon = await startGuarded(t);
  const { token, id } = await daemon.admin('token.create', { role: 'admin', name: 'friend' });
  const listed = { id, name: 'friend', role: 'admin', avatars: ['*'], files: true };
  const account = { share: 100, uses: { tokens: 1 } };
  assert.deepEqual((await daemon.admin('token.list')).tokens[1], listed);
  const { tokens } = await daemon.admin('token.list', { uses: true });
  assert.deepEqual(tokens[1], { ...listed, ...account });
  await daemon.call('token.revoke', { id }, { token });
  assert.equal(await outcome(daemon.admin('token.revoke', { id })), 'unknown_name');
  assert.equal(await outcome(daemon.admin('token.revoke', {})), 'bad_value');
  for (const avatars of [[], [1], 'demo', Array(257).fill('a')])
    assert.equal(await outcome(daemon.mint({ role: 'view', avatars })), 'bad_value');
  await daemon.mint({ role: 'view', avatars: Array(256).fill('a') });
});

test('the first token is private, and with the state off needs a file of its own', async (t) => {
  const { state } = await startGuarded(t);
  assert.equal(fs.statSync(path.join(state, 'admin.token')).mode & 0o777, 0o600);

  const locked = [...LISTENERS, '--require-token', '--state', 'off'];
  assert.match(animad(locked).stderr, /give --state DIR or --admin-token-file FILE/);
  const folder = tempFolder({ notes: 'keep me' });
  const notes = path.join(folder, 'notes');
  assert.match(animad([...locked, '--admin-token-file', notes]).stderr, /other than a token/);
  assert.equal(fs.readFileSync(notes, 'utf8'), 'keep me');

  const file = path.join(folder, 'first');
  const daemon = await startDaemon(t, { 'require-token': true, 'admin-token-file': file });
  await daemon.call('token.list', {}, { token: fs.readFileSync(file, 'utf8').trim() });
});

test('with tokens required, nothing is published unless that is asked for', async (t) => {
  const settings = (...args) => animad(['--check-config', '--require-token', ...args]).stdout;
  assert.match(settings(), /\[publish\]\nurl = off/);
  const config = path.join(tempFolder({ c: '[publish]\nurl = tcp://127.0.0.1:7771' }), 'c');
  assert.match(settings('--config', config), /\[publish\]\nurl = tcp/);
  await (await startGuarded(t, { publish: ANY_PORT })).logged(/anyone who can reach .* can watch/);
});

test('animactl finds the admin token, but only for a daemon on loopback that asks', async (t) => {
  const daemon = await startGuarded(t, { state: null });
  const animactl = (line, env) =>
    run(ANIMACTL, line.split(' '), { env: { ...daemon.env, ANIMA_URL: daemon.control, ...env } });
  const nowhere = { XDG_STATE_HOME: tempFolder() };
  assert.equal(animactl('spawn demo demo').status, 0);
  assert.equal(animactl('list', { XDG_STATE_HOME: '' }).status, 0);
  assert.match(animactl('list', nowhere).stderr, /a token is needed[^]*--token/);
  assert.equal(animactl(`list --state ${daemon.state}`, nowhere).status, 0);
  const outside = daemon.control.replace('127.0.0.1', OUTSIDE);
  assert.match(animactl(`list --url ${outside}`).stderr, /a token is needed/);
  assert.equal(animactl(`list --url ${(await startDaemon(t)).control}`).status, 0);

  const token = animactl('token create view demo --name obs').stdout.trim();
  assert.match(animactl('watch demo --count 1', { ANIMA_TOKEN: token }).stdout, /"type":"frame"/);
  assert.match(animactl(`play demo Wave --token ${token}`).stderr, /needs the role control/);
  const [, id] = /(\w{12}) +obs +view/.exec(animactl('token list').stdout);
  assert.equal(animactl(`token revoke ${id}`).status, 0);
  assert.match(animactl('list', { ANIMA_TOKEN: token }).stderr, /revoked/);
});

test('tokens and revocations outlive a kill, and no token is stored, logged or recorded', async (t) => {
  const record = path.join(tempFolder(), 'show.jsonl');
  const { daemon, token, call } = await startPair(t, 'control', { record, 'log-level': 'debug' });
  const beside = { token: daemon.adminToken, key: 'once' };
  const revoked = (await daemon.call('token.create', { role: 'view' }, beside)).token;
  await daemon.admin('token.revoke', { token: revoked });
  await call('avatar.move', { avatar: 'mine', x: 1 }, { key: 'k' });
  await call('avatar.move', { avatar: 'mine', x: 2 }, { at: 1e6 });
  await until(() => fs.readFileSync(record, 'utf8').includes('avatar.move'));
  await daemon.stop('SIGKILL');

  const { state, adminToken } = daemon;
  const stored = fs.readdirSync(state).filter((name) => name !== 'admin.token');
  const files = [record, ...stored.map((name) => path.join(state, name))];
  const written = daemon.stdout + daemon.stderr + files.map((f) => fs.readFileSync(f, 'latin1'));
  for (const each of [token, revoked, adminToken]) assert.ok(!written.includes(each.slice(-48)));

  const next = await startGuarded(t, { state });
  const list = (given) => next.call('avatar.list', {}, { token: given });
  assert.equal(next.adminToken, adminToken);
  assert.deepEqual(names((await list(token)).avatars), ['mine']);
  assert.equal(await outcome(list(revoked)), 'unauthorized');
  await next.stop();

  fs.rmSync(path.join(state, 'admin.token'));
  const last = await startGuarded(t, { state });
  assert.equal((await last.admin('token.list')).tokens.length, 2);
  assert.equal(await outcome(last.call('token.list', {}, beside)), 'unauthorized');
});

test("errors do not tell of another avatar's inputs", async (t) => {
  const daemon = await startGuarded(t);
  await daemon.admin('avatar.spawn', { avatar: 'hidden', model: 'demo' });
  const input = { name: 'phone', protocol: 'vmc', listen: '127.0.0.1:0' };
  await daemon.admin('input.add', { avatar: 'hidden', ...input });
  const token = await daemon.mint({ role: 'admin', avatars: ['mine'] });
  for (const name of ['phone', 'phon'])
    await assert.rejects(daemon.call('input.remove', { avatar: 'mine', name }, { token }), {
      message: `unknown input "${name}"; there are none`,
    });
});

test('a very long list of tokens comes in pages, which a revocation does not shift', async (t) => {
  const daemon = await startGuarded(t);
  const avatars = Array(256).fill('a'.repeat(250));
  const ids = [];
  while (ids.length < 80)
    ids.push((await daemon.admin('token.create', { role: 'view', avatars })).id);
  const first = await daemon.admin('token.list');
  await daemon.admin('token.revoke', { id: first.tokens.at(-1).id });
  const second = await daemon.admin('token.list', { after: first.next });
  assert.equal(second.next, undefined);
  assert.deepEqual([...first.tokens, ...second.tokens].map(({ id }) => id).slice(1), ids);
});
