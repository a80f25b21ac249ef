import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Fault } from '../base/errors.ts';
import { replaceFile } from '../base/replace-file.ts';
import { readSetting, writeSetting } from '../core/settings.ts';
import type { Database } from '../db/database.ts';
import { isPostgresUrl } from '../db/open.ts';
import type { Config } from './config.ts';

export const FOLDER_SETTING = 'folderId';

/** The file is there from the time that a project is on PostgreSQL. */
export function folderIdPath(dataDir: string): string {
  return join(dataDir, 'folder-id');
}

/** A forgotten `--database` must not quietly run, or back up, a SQLite file that the project has left behind. */
export function checkDatabaseChoice({ dataDir, database }: Config): void {
  const path = folderIdPath(dataDir);
  if (isPostgresUrl(database) || !existsSync(path)) return;

  const message = `This project is on PostgreSQL. Give its URL with --database, or as RETINUE_DATABASE in .env. To use SQLite instead, delete ${path}.`;
  throw new Fault('conflict', 'wrong_database', message);
}

/**
 * Refuses a node that does not see the database's project folder. Its workspaces would be empty, and a server
 * would take every agent for removed. The first server leaves the same random id in both.
 */
export async function checkSharedFolder(db: Database, config: Config): Promise<void> {
  const { dataDir, role } = config;
  const path = folderIdPath(dataDir);

  const expected = await db.write(async (tx) => {
    await tx.lock(FOLDER_SETTING);
    const stored = await readSetting(tx, FOLDER_SETTING);
    if (stored || role === 'worker') return stored ? String(stored) : undefined;

    // Written under the lock, so that a node starting beside this one finds the file as soon as the row.
    const id = readId(path) || randomUUID();
    replaceFile(path, `${id}\n`);
    await writeSetting(tx, FOLDER_SETTING, id);
    return id;
  });

  if (expected === undefined) {
    throw new Fault(
      'conflict',
      'no_server_yet',
      'No server has used this database yet. Run "retinue start" with it first, and then the workers.',
    );
  }
  checkFolderId(config, expected);
}

/** `expected` is the id that the database holds. */
export function checkFolderId({ dataDir, projectDir }: Config, expected: string): void {
  const path = folderIdPath(dataDir);
  if (readId(path) !== expected) {
    const message = `${projectDir} is not the project folder of this database. Mount the folder that its server uses, and name it with --dir. If the project has moved here for good, write ${expected} into ${path}.`;
    throw new Fault('conflict', 'wrong_project_folder', message);
  }
}

function readId(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}
