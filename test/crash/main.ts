// npm run crash-test -- [--database sqlite|postgres] [--faults 40] [--seed 1]
import { cpSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '../../src/base/package.ts';
import { POSTGRES } from '../support/postgres.ts';
import { findViolations } from './check.ts';
import { Cluster } from './cluster.ts';
import { faultsOf } from './faults.ts';
import { Load } from './load.ts';
import { seeded } from './random.ts';

const { values } = parseArgs({
  options: {
    database: { type: 'string' },
    faults: { type: 'string', default: '40' },
    seed: { type: 'string', default: '1' },
  },
});
const [faultCount, seed] = [Number(values.faults), Number(values.seed)];
const dialects = (['sqlite', 'postgres'] as const).filter((name) => name === (values.database ?? name));

const misuse =
  (process.platform !== 'linux' && 'The crash test needs Linux.') ||
  (dialects.length === 0 && '--database must be sqlite or postgres.') ||
  (!(Number.isInteger(faultCount) && faultCount >= 0 && Number.isInteger(seed)) &&
    '--faults and --seed must be whole numbers.') ||
  (dialects.includes('postgres') && !POSTGRES.isMet && `${POSTGRES.remedy} Or add --database sqlite.`);
if (misuse) {
  console.error(misuse);
  process.exit(2);
}

function keep({ dir }: Cluster, evidence: object) {
  const folder = packagePath('test-results', basename(dir));
  cpSync(join(dir, '.retinue/logs'), folder, { recursive: true });
  writeFileSync(join(folder, 'evidence.json'), JSON.stringify(evidence));
  return folder;
}

for (const dialect of dialects) {
  const startedAt = performance.now();
  const cluster = await Cluster.start(dialect);
  const interrupt = () => void cluster.dispose().finally(() => process.exit(130));
  process.once('SIGINT', interrupt);

  try {
    const random = seeded(seed);
    const load = new Load(cluster, seeded(seed + 1));
    await load.start();
    const faults = Object.entries(faultsOf(cluster, random));
    const tally = new Map<string, number>();

    for (let count = 1; count <= faultCount; count++) {
      await random.pause(100, 700);
      // Each kind once, so that even a short run has them all, and then at random.
      const [name, inject] = faults[count - 1] ?? random.pick(faults);
      await inject();
      tally.set(name, (tally.get(name) ?? 0) + 1);
      if (count % 50 === 0) console.log(`${dialect}: ${count} faults`);
    }

    const { violations, summary, stored } = await findViolations(cluster, load);
    const seconds = Math.round((performance.now() - startedAt) / 1000);

    console.log(
      `${dialect}, seed ${seed}, ${seconds} s: ${[...tally].map(([name, times]) => `${times} × ${name}`).join(', ')}`,
    );
    console.log(`${dialect}: ${summary}; ${violations.length} violations`);
    for (const violation of violations.slice(0, 30)) console.log(`  VIOLATION ${violation}`);
    if (violations.length > 0) {
      process.exitCode = 1;
      console.log(
        `The rows and the logs are in ${keep(cluster, { violations, stored, sent: cluster.bot.sent })}`,
      );
    }
  } finally {
    process.off('SIGINT', interrupt);
    await cluster.dispose();
  }
}
