// Debian's Chromium on the real daemon's pages.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe } from 'node:test';

import { chromium } from 'playwright-core';

import { STILL } from '../e2e/support/animation.mjs';
import { startDaemon, until } from '../e2e/support/daemon.mjs';
import { tempFolder } from '../e2e/support/files.mjs';
import { PATIENCE_MS } from '../e2e/support/nng.mjs';

export { STILL };

// With reduced motion the charts are drawn less often, which spares a machine that has no GPU.
const SCREEN = { viewport: { width: 1260, height: 600 }, reducedMotion: 'reduce' };

let browser;

export function launch() {
  const candidates = process.env.PATH.split(path.delimiter).map((at) => path.join(at, 'chromium'));
  const executablePath = candidates.find((file) => fs.existsSync(file));
  assert.ok(executablePath, 'chromium is not on PATH');
  return chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid() !== 0,
    args: ['--disable-background-networking', '--disable-component-update', '--disable-gpu'],
  });
}

/** Like `describe`, with one browser for all of its tests. */
export function inBrowser(name, defineTests) {
  describe(name, () => {
    before(async () => (browser = await launch()));
    after(() => browser?.close());
    defineTests();
  });
}

/** A blank page, closed when `t` ends. */
export async function newPage(t) {
  const page = await browser.newPage(SCREEN);
  page.setDefaultTimeout(PATIENCE_MS);
  t.after(() => page.close());
  return page;
}

/** A daemon with HTTP and these avatars. By default their model is `demo`, and it has no renderers. */
export async function startSite(avatars, flags = {}) {
  const daemon = await startDaemon(null, { http: '127.0.0.1:0', renderers: tempFolder(), ...flags });
  for (const [avatar, params] of Object.entries(avatars))
    await daemon.call('avatar.spawn', { avatar, model: 'demo', ...params });
  daemon.origin = new URL(daemon.addresses.http).origin;
  return daemon;
}

/** Runs in the page. Drawing in software at the screen's rate leaves little time for all else. */
function limitFrameRate(framesPerSecond) {
  const request = window.requestAnimationFrame;
  window.requestAnimationFrame = (draw) => setTimeout(() => request(draw), 1000 / framesPerSecond);
}

/**
 * Runs `steps` with a `page` at `address` (blank if null), and its `daemon`. It fails if the page logs an error
 * that `expected` does not match, or asks another site for anything.
 * `restart(between)` puts a new daemon on the same port.
 */
export async function visit(options, steps) {
  const { avatars = { demo: STILL }, flags, address = '/', screen, expected } = options;
  let daemon = await startSite(avatars, flags);
  const { origin } = daemon;
  const context = await browser.newContext({ ...SCREEN, ...screen });
  const faults = [];
  let restarted = false;

  async function restart(between) {
    restarted = true;
    await daemon.stop('SIGKILL');
    await between();
    return (daemon = await startSite(avatars, { ...flags, http: new URL(origin).host }));
  }
  try {
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    if (options.framesPerSecond) await page.addInitScript(limitFrameRate, options.framesPerSecond);
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== origin) faults.push(request.url());
    });
    page.on('console', (message) => {
      const away = restarted && /^WebSocket connection to|ERR_CONNECTION/.test(message.text());
      if (message.type() === 'error' && !away && !expected?.test(message.text()))
        faults.push(message.text());
    });
    if (address) await page.goto(origin + address);
    await steps({ page, daemon, restart });
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
    await daemon.stop();
  }
}

/** The picture's painted pixels: a `hash`, their `share`, and their bounds from 0 to 1. */
export function look(page) {
  return page.evaluate(() => {
    const canvas = document.querySelector('.stage canvas, body > canvas');
    if (!canvas?.width || canvas.style.opacity === '0') return { share: 0 };
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
    const seen = { hash: 0, share: 0, left: 1, right: 0, top: 1, bottom: 0 };
    pixels.forEach((pixel, i) => {
      if (pixel >>> 24 === 0) return;
      const [x, y] = [(i % width) / width, Math.floor(i / width) / height];
      seen.hash = (Math.imul(seen.hash, 31) + pixel + i) | 0;
      seen.share += 1 / pixels.length;
      [seen.left, seen.right] = [Math.min(seen.left, x), Math.max(seen.right, x)];
      [seen.top, seen.bottom] = [Math.min(seen.top, y), Math.max(seen.bottom, y)];
    });
    return seen;
  });
}

/** Waits for a picture that passes `check`, and gives it. */
export function picture(page, check = () => true) {
  return until(async () => {
    const seen = await look(page);
    return seen.share > 0 && check(seen) && seen;
  }, `a picture with ${check}`);
}

export const button = (page, name, pressed) =>
  page.getByRole('button', { name, exact: true, pressed });
