// The manual's links and paths lead somewhere.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { ROOT } from './support/programs.mjs';

const PAGES = fs.readdirSync(`${ROOT}/docs`).filter((file) => file.endsWith('.md'));
const FILES = ['README.md', ...PAGES.map((page) => `docs/${page}`)];

const proseOf = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8').replace(/```[^]*?```/g, '');
const allOf = (pattern, file) => [...proseOf(file).matchAll(pattern)].map(([, found]) => found);
const linksOf = (file) => allOf(/\]\((?!https?:)([^)\s]+)\)/g, file);

/** As GitHub makes them from headings. */
const anchorsOf = (file) =>
  allOf(/^#+ (.*)/gm, file).map((heading) =>
    heading
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(link, from) {
  const [target, anchor] = link.split('#');
  const file = target ? path.join(path.dirname(from), target) : from;
  return fs.existsSync(path.join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
}

test('every link leads to a file and a heading', () => {
  for (const file of FILES) assert.deepEqual(linksOf(file).filter((link) => !leadsSomewhere(link, file)), [], file);
});

test('every page is in the table of contents', () => {
  const listed = ['README.md', ...linksOf('docs/README.md')];
  assert.deepEqual(PAGES.filter((page) => !listed.includes(page)), []);
});

test('every path of the source that a page names is there', () => {
  // The walk-through names the files that its reader makes.
  for (const file of FILES.filter((each) => each !== 'docs/adding-a-feature.md')) {
    const named = allOf(/`((?:core|protocol|daemon|clients|config|tests|\.ci)\/[\w./-]*)`/g, file);
    assert.deepEqual(named.filter((each) => !fs.existsSync(path.join(ROOT, each))), [], file);
  }
});
