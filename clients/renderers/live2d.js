// Draws Live2D models with PixiJS. Live2D's Core must have run before this module does.
import 'pixi.js/unsafe-eval'; // despite its name, what lets Pixi do without eval
import { Assets, Container, extensions, WebGLRenderer } from 'pixi.js';
import { CubismModelSettings, Live2DModel, Live2DPlugin } from 'untitled-pixi-live2d-engine/cubism';

import { bindLive2D, placeLive2D } from '../js/src/live2d.js';
import { onSurface } from './surface.js';

/** @import { ModelFiles } from '../web/picture/files.js' */

extensions.add(Live2DPlugin);
Assets.setPreferences({ preferWorkers: false }); // the pages' policy allows none

/**
 * The renderer is told only of the moc and the textures, so it has nothing of its own to play.
 * @param {ModelFiles} files
 * @param {Map<string, string>} blobs Gets an address for each file, to be revoked.
 */
async function open(files, blobs) {
  const { Moc, Textures } = (await (await files.get(files.main)).json()).FileReferences;
  if (!Textures?.length) throw new Error('the model names no textures');
  for (const reference of new Set([Moc, ...Textures])) {
    const response = await files.get(files.literal(reference));
    blobs.set(reference, URL.createObjectURL(await response.blob()));
  }
  const json = { Version: 3, url: files.main, FileReferences: { Moc, Textures }, Groups: [] };
  const settings = new CubismModelSettings(json);
  settings.resolveURL = (reference) => blobs.get(reference) ?? '';
  return Live2DModel.from(settings, { autoUpdate: false, autoFocus: false, autoHitTest: false });
}

/**
 * @param {unknown} _model
 * @param {ModelFiles} files
 */
export function load(_model, files) {
  return onSurface(async (surface) => {
    /** @type {Map<string, string>} */
    const blobs = new Map();
    const sprite = await open(files, blobs).finally(() =>
      blobs.forEach((address) => URL.revokeObjectURL(address)),
    );
    const binding = bindLive2D(sprite);
    const stage = new Container({ children: [sprite] });
    const renderer = new WebGLRenderer();
    await renderer.init({ canvas: surface.canvas, context: surface.gl, backgroundAlpha: 0 });

    return {
      draw(pose, place) {
        if (surface.measure()) renderer.resize(surface.width, surface.height);
        binding.apply(pose);
        sprite.alpha = 1; // the page fades the whole canvas
        placeLive2D(sprite, place, surface);
        renderer.render(stage);
      },
      dispose() {
        sprite.destroy();
        renderer.destroy();
        void Assets.unload([...blobs.values()].filter((address) => Assets.cache.has(address)));
      },
    };
  });
}
