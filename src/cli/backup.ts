import { mkdirSync } from 'node:fs';
import { constants } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import type { Command } from 'commander';
import { Fault } from '../base/errors.ts';
import type { Config } from '../server/config.ts';
import { findServer } from './client.ts';
import { addCommand, addServerOptions, type ProjectOptions, typedOptions } from './command.ts';
import { complain, say } from './terminal.ts';

const log = {
  debug(): void {},
  info(): void {},
  warn: (text: string) => complain(text, 'yellow'),
  error: (text: string) => complain(text, 'red'),
};

export function addBackup(program: Command): void {
  const backup = addCommand(
    program,
    'backup [file]',
    'write the database, books and workspaces into one file; the server may run on',
    ['retinue backup', 'retinue backup /mnt/backups/monday.tar.gz'],
  );
  addServerOptions(backup, ['database']).action(async (name: string | undefined, { dir }: ProjectOptions) => {
    const file = resolve(name ?? `retinue-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.tar.gz`);
    const config = await configOf(dir, backup);
    // Unlike the signal's own ending, an exit cleans up.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.once(signal, () => process.exit(128 + constants.signals[signal]));
    }
    await (await import('../ops/backup/backup.ts')).backUp(config, file, log);
    say(`Wrote ${file}, from ${isAbsolute(config.database) ? config.database : 'PostgreSQL'}`);
    complain("It holds every chat, but neither .env nor the harnesses' logins.", 'dim');
  });

  const restore = addCommand(
    program,
    'restore <file>',
    'put a backup into a project; the server must be stopped',
    [
      'retinue restore monday.tar.gz --dir ~/restored',
      'retinue restore monday.tar.gz --force --database postgres://retinue@db/retinue',
    ],
  ).option('--force', 'move aside whatever is in the way');
  addServerOptions(restore, ['database']).action(
    async (name: string, { dir, force = false }: ProjectOptions & { force?: boolean }) => {
      const running = await findServer(dir);
      if (running)
        throw new Fault(
          'conflict',
          'already_running',
          `A server is running for this project, at ${running.url}. Stop it, and any workers, first.`,
        );

      mkdirSync(dir, { recursive: true });
      const config = await configOf(dir, restore);
      const aside = await (await import('../ops/backup/restore.ts')).restore(
        config,
        resolve(name),
        force,
        log,
      );

      say(`Restored into ${config.projectDir}. Plans and queued turns will go on when it is started.`);
      if (aside) say(`What was there is now in ${aside}`);
      if (typedOptions(restore).database) {
        say('Start it with the same --database, or set RETINUE_DATABASE in .env.');
      }
    },
  );
}

async function configOf(dir: string, command: Command): Promise<Config> {
  return (await import('../server/config.ts')).resolveConfig({
    dir,
    options: typedOptions(command),
    env: process.env,
  });
}
