// Checks that the includes of C files run one way, as .ci/layers.txt orders the folders.
//
//   node .ci/check-includes.mjs FILE...    with paths from the top of the tree, which is the cwd
import fs from 'node:fs';
import path from 'node:path';

const LAYERS = '.ci/layers.txt';
const INCLUDE = /^\s*#\s*include\s+["<]([^">]+)[">]/;
const PRIVATE_HEADER = /[/_]internal\.h$/;

const layers = fs
  .readFileSync(LAYERS, 'utf8')
  .split('\n')
  .map((line) => line.replace(/#.*/, '').trim().split(/\s+/))
  .filter(([folder]) => folder)
  .map(([folder, ...barred], rank) => ({ folder, barred, rank }));

/** @param {string} file */
function layerOf(file) {
  return layers.find(({ folder }) =>
    folder.endsWith('/**') ? file.startsWith(folder.slice(0, -2)) : path.dirname(file) === folder,
  );
}

/**
 * The project's own headers that a file includes. The compiler looks beside the file first.
 * @param {string} file
 * @returns {{header: string, line: number}[]}
 */
function includesOf(file) {
  return fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((text, index) => {
      const name = INCLUDE.exec(text)?.[1];
      if (!name) return [];
      const header = [path.join(path.dirname(file), name), path.normalize(name)].find(fs.existsSync);
      return header ? [{ header, line: index + 1 }] : [];
    });
}

/** @type {Map<string, string[]>} */
const reached = new Map();

/**
 * A header and all that it brings in.
 * @param {string} header
 * @returns {string[]}
 */
function reach(header) {
  const known = reached.get(header);
  if (known) return known;
  reached.set(header, [header]); // ends a cycle
  const all = [...new Set([header, ...includesOf(header).flatMap((next) => reach(next.header))])];
  reached.set(header, all);
  return all;
}

/**
 * @param {string} file
 * @returns {string[]}
 */
function faultsOf(file) {
  const own = layerOf(file);
  if (!own) return [`${file}: its folder is not in ${LAYERS}`];
  return includesOf(file).flatMap(({ header, line }) => {
    const place = `${file}:${line}: ${header}`;
    const other = layerOf(header);
    if (!other || other.rank > own.rank) return [`${place} is not above ${own.folder} in ${LAYERS}`];
    const leak = reach(header).find((each) => PRIVATE_HEADER.test(each) && layerOf(each) !== own);
    if (leak) return [`${place}: ${leak} is private to its folder`];
    const barred = reach(header).find((each) => own.barred.some((start) => each.startsWith(start)));
    return barred ? [`${place}: ${own.folder} may not use ${barred}`] : [];
  });
}

const faults = process.argv.slice(2).flatMap(faultsOf);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
