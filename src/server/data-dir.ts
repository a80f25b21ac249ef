import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Fault, messageOf } from '../base/errors.ts';
import { replaceFile } from '../base/replace-file.ts';
import { isPostgresUrl } from '../db/open.ts';
import { takeSoleUse } from '../db/sole-use.ts';
import type { Config } from './config.ts';
import { readServerFile } from './server-file.ts';

/** Makes the folder private to its owner, and invisible to git whatever the project's own `.gitignore` says. */
export function prepareDataDir(dataDir: string): void {
  try {
    mkdirSync(join(dataDir, 'logs'), { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
    if (!existsSync(join(dataDir, '.gitignore'))) replaceFile(join(dataDir, '.gitignore'), '*\n');
  } catch (error) {
    const message = `${dataDir} cannot be written (${messageOf(error)}). Mend its permissions, or choose another project folder with --dir.`;
    throw new Fault('unavailable', 'unwritable_folder', message, { cause: error });
  }
}

/** On SQLite, makes this the only server of its folder and of its file. Returns the function that lets go. */
export function claimDataDir({ dataDir, database }: Config): () => void {
  if (isPostgresUrl(database)) return () => {};

  const releases: (() => void)[] = [];
  const releaseAll = (): void => {
    for (const release of releases) release();
  };

  try {
    for (const path of new Set([join(dataDir, 'retinue.sqlite'), database])) {
      releases.push(lock(path, dataDir));
    }
    return releaseAll;
  } catch (error) {
    releaseAll();
    if (error instanceof Fault) throw error;
    const message = `${database} cannot be used: ${messageOf(error)}. Check that its folder exists and can be written.`;
    throw new Fault('unavailable', 'database_unusable', message, { cause: error });
  }
}

function lock(path: string, dataDir: string): () => void {
  const release = takeSoleUse(`${path}.lock`);
  if (release) return release;

  const first = readServerFile(dataDir);
  const named = first ? `Another Retinue (process ${first.pid}, at ${first.url})` : 'Another Retinue';
  throw new Fault(
    'conflict',
    'already_running',
    `${named} is already using ${path}. Use that one, or stop it first.`,
  );
}
