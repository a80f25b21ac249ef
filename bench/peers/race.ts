// The part of the suite that runs inside the network namespace. Writes its figures to the file named.
import { writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { Bench } from '../support/bench.ts';
import { type Contender, type Figures, floor, measure, retinue } from '../support/contender.ts';
import { langGraph } from './langgraph.ts';
import { openClaw } from './openclaw.ts';

export type Results = Record<'retinue' | 'floor' | 'langGraph' | 'openClaw', Figures>;

const [file, quick] = process.argv.slice(2);
const isIsolated = Object.keys(networkInterfaces()).join() === 'lo';
if (!file || !(isIsolated || process.env.RETINUE_BENCH_OPEN_NETWORK)) {
  throw new Error('Run this through "npm run bench -- peers".');
}

console.log(`All on Node ${process.versions.node}, with ${isIsolated ? 'only loopback' : 'an open network'}`);

const bench = new Bench(quick === '--quick');
try {
  const modelUrl = await bench.model();
  const run = (create: (bench: Bench, modelUrl: string) => Contender): Promise<Figures> => {
    const contender = create(bench, modelUrl);
    console.log(`${contender.name}…`);
    return measure(bench, contender);
  };

  const results: Results = {
    retinue: await run(retinue),
    floor: await run(floor),
    langGraph: await run(langGraph),
    openClaw: await run(openClaw),
  };
  writeFileSync(file, JSON.stringify(results));
} finally {
  await bench.cleanUp();
}
