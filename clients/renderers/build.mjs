// Bundles the renderers into the folder given as the argument, with their libraries' licences.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

const here = path.dirname(fileURLToPath(import.meta.url));
const outdir = path.resolve(process.argv[2]);

const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: ['gltf.js', 'live2d.js'],
  nodePaths: [path.join(here, 'node_modules')], // for the peers of ../js
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  format: 'esm',
  target: 'chrome103', // the browser in OBS 28 to 30
  logLevel: 'warning',
});

/** @param {string} folder */
function notice(folder) {
  /** @param {string} file */
  const read = (file) => fs.readFileSync(path.join(here, folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = fs.readdirSync(path.join(here, folder)).filter((file) => /^licen[cs]e/i.test(file));
  return [`== ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
}

const FRAMEWORK = `live2d.js holds Live2D's Cubism Framework, which untitled-pixi-live2d-engine bundles.
It is Live2D Inc.'s, under the Live2D Open Software License:
https://www.live2d.com/eula/live2d-open-software-license-agreement_en.html`;

const packages = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [],
);
const notices = [...new Set(packages)].sort().map(notice);
fs.writeFileSync(path.join(outdir, 'licences.txt'), [FRAMEWORK, ...notices].join('\n\n'));
