import type { Command } from 'commander';
import { Fault } from '../base/errors.ts';
import { addCommand, addServerOptions, type ProjectOptions, typedOptions } from './command.ts';

export function addWorker(program: Command): void {
  const command = addCommand(
    program,
    'worker',
    "run turns on a further machine, for a server's PostgreSQL database",
    [
      'retinue worker --dir /mnt/agents --database postgres://retinue@db/retinue',
      'retinue worker --dir /mnt/agents --max-parallel 8    # with RETINUE_DATABASE in .env',
    ],
  );

  addServerOptions(command, [
    'database',
    'harness',
    'model',
    'thinkingLevel',
    'maxParallel',
    'maxAttempts',
    'leaseSeconds',
    'timeZone',
    'sandbox',
    'allowCredits',
    'verbose',
  ]).action(async ({ dir }: ProjectOptions) => {
    const [{ resolveConfig }, { isPostgresUrl }, { runInForeground }] = await Promise.all([
      import('../server/config.ts'),
      import('../db/open.ts'),
      import('./foreground.ts'),
    ]);

    // Only its own harnesses call a worker, and the address in the shared .env is the server's.
    const options = { ...typedOptions(command), port: 0, host: '127.0.0.1', demo: false };
    if (!isPostgresUrl(resolveConfig({ dir, options, env: process.env }).database)) {
      const message =
        "A worker needs PostgreSQL, since a SQLite file has room for one server only. Give the server's URL with --database.";
      throw new Fault('invalid', 'invalid_option', message);
    }
    await runInForeground(dir, options, 'worker');
  });
}
