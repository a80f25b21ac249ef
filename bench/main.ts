// npm run bench [-- SUITE... --quick]. With no name, the core suite runs.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { Bench } from './support/bench.ts';

const suites = readdirSync(import.meta.dirname)
  .filter((name) => name.endsWith('.ts') && name !== 'main.ts')
  .map((name) => name.slice(0, -'.ts'.length));

const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean' } },
  allowPositionals: true,
});
const names = positionals.includes('all') ? suites : positionals.length > 0 ? positionals : ['core'];

const unknown = names.find((name) => !suites.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". Name "all", or any of: ${suites.join(', ')}.`);
  process.exit(2);
}

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`,
);
for (const name of names) {
  console.log(`\n## ${name}`);
  const bench = new Bench(values.quick ?? false);
  try {
    await (await import(`./${name}.ts`)).default(bench);
  } finally {
    await bench.cleanUp();
  }
}
