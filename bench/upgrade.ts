import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { packagePath } from '../src/base/package.ts';
import { openSqliteFile } from '../src/db/sqlite-file.ts';
import type { Bench } from './support/bench.ts';
import { multiply } from './support/multiply.ts';

/** The first start on a large project of format 1, after one that was killed in the middle of its migration. */
export default async function (bench: Bench) {
  const dir = bench.folder();
  const database = join(dir, '.retinue/retinue.sqlite');
  cpSync(packagePath('test/fixtures/release-0.1/project'), dir, { recursive: true });
  multiply(database, bench.isQuick ? 50_000 : 500_000);

  const messages = count(database, 'messages');
  bench.report(`A database of format 1 with ${messages} messages`, statSync(database).size / 2 ** 20, 'MiB');

  const args = [packagePath('dist/cli.js'), 'start', '--dir', dir, '--port', '0'];
  const killed = spawn(process.execPath, args, { env: bench.environment(), stdio: 'ignore' });
  // The migration's changes spill into the log long before they are committed.
  while ((statSync(`${database}-wal`, { throwIfNoEntry: false })?.size ?? 0) < 2 ** 22) await delay(5);
  killed.kill('SIGKILL');
  await once(killed, 'exit');
  if (count(database, 'retinueMigrations') !== 5) throw new Error('The kill came too late.');

  const { startMs, stop } = await bench.retinue(dir, await bench.model());
  await stop();
  bench.report('Copying and upgrading it, after a kill', startMs / 1000, 's');
  bench.report('Messages lost', Math.max(messages - count(database, 'messages'), 0), '', { atMost: 0 });
}

function count(database: string, table: string): number {
  const file = openSqliteFile(database);
  const rows = Number(file.prepare(`select count(*) as n from ${table}`).get()?.n);
  file.close();
  return rows;
}
