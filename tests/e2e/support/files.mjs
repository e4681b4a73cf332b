// Temporary folders, and small models to put in them.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const made = [];
process.on('exit', () => {
  for (const folder of made) fs.rmSync(folder, { recursive: true, force: true });
});

/** Writes files below a folder. Each value is text, bytes, or something to save as JSON. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    const asIs = typeof content === 'string' || content instanceof Uint8Array;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, asIs ? content : JSON.stringify(content));
  }
}

/** A new folder with these files, removed when the tests end. */
export function tempFolder(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'anima-')));
  made.push(folder);
  writeFiles(folder, files);
  return folder;
}

/** A motion3 document of straight lines. `curves` maps each parameter to [time, value] pairs. */
export function linearMotion(curves, meta = {}) {
  const all = Object.entries(curves);
  const points = all.flatMap(([, keys]) => keys);
  return {
    Version: 3,
    Meta: {
      Duration: Math.max(...points.map(([time]) => time)),
      CurveCount: all.length,
      TotalSegmentCount: points.length - all.length,
      TotalPointCount: points.length,
      ...meta,
    },
    Curves: all.map(([id, [first, ...rest]]) => ({
      Target: 'Parameter',
      Id: id,
      Segments: [...first, ...rest.flatMap((key) => [0, ...key])],
    })),
  };
}

/** The files of a model with no .moc3. Its parameters run from 0 to 10; `motions` are by group. */
export function tinyModel(name, ids = ['A'], motions = {}) {
  const groups = Object.keys(motions).map((group) => [group, [{ File: `${group}.motion3.json` }]]);
  const files = {
    [`${name}/${name}.model3.json`]: {
      Version: 3,
      FileReferences: { Motions: Object.fromEntries(groups) },
      Parameters: ids.map((id) => ({ Id: id, Minimum: 0, Maximum: 10, Default: 0 })),
    },
  };
  for (const [group, motion] of Object.entries(motions))
    files[`${name}/${group}.motion3.json`] = motion;
  return files;
}
