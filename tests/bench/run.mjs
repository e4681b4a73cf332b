// Runs the benchmarks named as arguments, or all. Each is a module here that exports `run`.
import fs from 'node:fs';

const names = fs
  .readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.mjs'))
  .map((file) => file.replace('.mjs', ''))
  .filter((name) => !['run', 'support', 'load', 'chart'].includes(name));

for (const name of process.argv.length > 2 ? process.argv.slice(2) : names) {
  if (!names.includes(name)) throw new Error(`no benchmark "${name}"; there are: ${names}`);
  console.log(`\n# ${name}`);
  await (await import(`./${name}.mjs`)).run();
}
