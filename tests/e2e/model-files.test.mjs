import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { until } from './support/daemon.mjs';
import { linearMotion, tempFolder, writeFiles } from './support/files.mjs';
import { rawClient, request, requestText, startSite, untilConnections } from './support/http.mjs';
import { ROOT } from './support/programs.mjs';

const live2d = (FileReferences) => ({ Version: 3, FileReferences, Parameters: [{ Id: 'A' }] });

/** A daemon with an avatar of the model "cat", beside whose models folder lies a secret. */
async function startCat(t, files, settings = '') {
  const top = tempFolder({ 'secret.png': 'secret' });
  const models = path.join(top, 'models');
  writeFiles(models, files);
  fs.symlinkSync(path.join(top, 'secret.png'), path.join(models, 'cat/link.png'));
  return { daemon: await startSite(t, `[avatar cat]\n${settings}`, { models }), top, models };
}

/** Fetches a reference as a renderer in a browser would. */
async function follow(daemon, reference) {
  const { main } = (await request(daemon, '/files/cat/')).json;
  return request(daemon, new URL(reference, `${daemon.http}files/cat/${main}`).pathname);
}

test('the built-in model is served from memory', async (t) => {
  const daemon = await startSite(t);
  const { format, main, files } = (await request(daemon, '/files/demo/')).json;
  assert.deepEqual([format, main], ['live2d', 'demo.model3.json']);
  assert.ok(files.includes('motions/wave.motion3.json') && files.includes('demo.physics3.json'));
  for (const file of files) {
    const { body } = await request(daemon, `/files/demo/${file}`);
    assert.deepEqual(body, fs.readFileSync(path.join(ROOT, 'config/demo', file)));
  }
  assert.equal((await request(daemon, '/files/nobody/')).json.error.data.code, 'unknown_avatar');
});

test('Live2D references work however they are spelled', async (t) => {
  const textures = {
    'Skin/FUR.png': 'cat/skin/fur.png',
    'skin\\eye.png': 'cat/skin/eye.png',
    './skin/../ear.png': 'cat/ear.png',
    '../common/ear.png': 'common/ear.png',
    'a+b & c;d 猫.png': 'cat/a+b & c;d 猫.png',
  };
  const { daemon } = await startCat(t, {
    ...Object.fromEntries(Object.values(textures).map((file) => [file, file])),
    'cat/m.motion3.json': linearMotion({ A: [[0, 0], [1, 1]] }),
    'cat/purr.wav': 'purr',
    'cat/cat.model3.json': live2d({
      Textures: [...Object.keys(textures), 'missing.png'],
      Motions: { Idle: [{ File: 'm.motion3.json', Sound: 'purr.wav' }] },
    }),
  });
  for (const [reference, file] of Object.entries(textures)) {
    const { body, headers } = await follow(daemon, reference);
    assert.deepEqual([String(body), headers['content-type']], [file, 'image/png']);
  }
  const { main, files } = (await request(daemon, '/files/cat/')).json;
  assert.deepEqual([main, files.length], ['~/cat.model3.json', 8]);
  for (const file of [...files, 'skin/fur.png']) {
    const target = `/files/cat/${file.split('/').map(encodeURIComponent).join('/')}`;
    assert.equal((await request(daemon, target)).status, 200, target);
  }
});

test("a glTF model's buffers and images are served", async (t) => {
  const { daemon } = await startCat(t, {
    'cat/my mesh.bin': 'mesh',
    'cat/fur.svg': '<svg/>',
    'cat/cat.gltf': {
      asset: { version: '2.0' },
      buffers: [{ uri: 'My%20Mesh.bin', byteLength: 4 }],
      images: [{ uri: 'fur.svg' }, { uri: 'data:image/png;base64,AAAA' }, { bufferView: 0 }],
    },
  });
  assert.deepEqual((await request(daemon, '/files/cat/')).json, {
    format: 'gltf',
    main: 'cat.gltf',
    files: ['cat.gltf', 'My Mesh.bin', 'fur.svg'],
  });
  assert.equal(String((await follow(daemon, 'My%20Mesh.bin')).body), 'mesh');
  const { headers } = await follow(daemon, 'fur.svg');
  assert.equal(headers['content-type'], 'application/octet-stream', 'it must not run as a page');
});

test('nothing else is served, by dots, encodings or links', async (t) => {
  const { daemon, top, models } = await startCat(t, {
    'cat/fur.png': 'fur',
    'cat/notes.txt': 'secret',
    'dog/fur.png': 'secret',
    'cat/cat.model3.json': live2d({ Textures: ['fur.png', 'link.png', '../../secret.png'] }),
  });
  const { files } = (await request(daemon, '/files/cat/')).json;
  assert.deepEqual(files, ['cat.model3.json', 'fur.png']);
  fs.rmSync(path.join(models, 'cat/fur.png'));
  fs.symlinkSync(path.join(top, 'secret.png'), path.join(models, 'cat/fur.png'));
  const climbs = ['../', '%2e%2e/', '..%2f', '..\\', '..%5c', '%252e%252e/', '~/'];
  const targets = [
    ...['fur.png', 'link.png', 'notes.txt', path.join(top, 'secret.png')],
    ...climbs.flatMap((up) => [`${up}dog/fur.png`, `${up}${up}secret.png`]),
  ];
  for (const target of targets) {
    const { status, json } = await request(daemon, `/files/cat/${target}`);
    assert.equal(status, 404, target);
    assert.ok(!json.error.message.includes(models));
  }
});

test("a file's tag changes with it, and the list with a reload", async (t) => {
  const model = (...Textures) => ({ 'cat/cat.model3.json': live2d({ Textures }) });
  const { daemon, models } = await startCat(t, { 'cat/a.png': 'old', ...model('a.png') });
  const { etag } = (await follow(daemon, 'a.png')).headers;
  const again = () => request(daemon, '/files/cat/a.png', { headers: { 'if-none-match': etag } });
  assert.equal((await again()).status, 304);
  writeFiles(models, { 'cat/a.png': 'new', 'cat/b.png': '', ...model('b.png') });
  assert.equal(String((await again()).body), 'new');
  await daemon.call('model.reload', { model: 'cat' });
  assert.equal((await again()).status, 404);
  assert.equal((await follow(daemon, 'b.png')).headers['content-length'], '0');
});

test('a large file is read only as fast as its client takes it', async (t) => {
  const big = randomBytes(32 << 20);
  const files = { 'cat/big.png': big, 'cat/cat.model3.json': live2d({ Textures: ['big.png'] }) };
  const { daemon, models } = await startCat(t, files);
  const stall = async () => {
    const client = await rawClient(daemon, requestText('GET /files/cat/big.png'));
    client.socket.once('data', () => client.socket.pause());
    await until(() => client.heard);
    return client;
  };
  const [leaves, outlasts, cutShort] = [await stall(), await stall(), await stall()];
  assert.ok(big.equals((await follow(daemon, 'big.png')).body));
  const head = await request(daemon, '/files/cat/big.png', { method: 'HEAD' });
  assert.equal(Number(head.headers['content-length']), big.length);

  leaves.socket.destroy();
  await untilConnections(daemon, 2);
  fs.truncateSync(path.join(models, 'cat/big.png'));
  cutShort.socket.resume();
  assert.ok((await cutShort.closed()).length < big.length / 2);
  await daemon.stop();
  outlasts.socket.destroy();
});

test('a client that stops reading a file times out', async (t) => {
  const files = {
    'cat/big.png': Buffer.alloc(32 << 20),
    'cat/cat.model3.json': live2d({ Textures: ['big.png'] }),
  };
  const { daemon } = await startCat(t, files, '[http]\ntimeout = 1');
  const { socket } = await rawClient(daemon, requestText('GET /files/cat/big.png'));
  await new Promise((resolve) => socket.once('data', () => resolve(socket.pause())));
  await untilConnections(daemon, 0);
  socket.destroy();
});
