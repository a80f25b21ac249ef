import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import { Database } from './database.ts';
import type { Owner } from './migrate.ts';
import { migrate, outdatedFormat } from './migrate.ts';
import { openSqlite } from './sqlite.ts';

export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/** Opens a SQLite file or a `postgres://` URL, and brings it up to this version's format. */
export async function openDatabase(
  location: string,
  deps: { clock: Clock; log: Logger; dataDir?: string; owners?: Owner[] },
): Promise<Database> {
  const backend = isPostgresUrl(location)
    ? await (await import('./postgres.ts')).openPostgres(location, deps)
    : openSqlite(location, deps.clock, deps.dataDir);

  const db = new Database(backend, deps.log);
  try {
    const { owners = [], log, clock } = deps;
    const format = await outdatedFormat(db, owners);
    if (format !== undefined) {
      const copy = backend.keepCopy?.(`format-${format}.${clock.now()}.bak`);
      log.info(`Upgrading the database${copy ? `. A copy of it as it was is in ${copy}` : ''}`);
    }

    await migrate(db, owners);
    return db;
  } catch (error) {
    await db.close();
    throw error;
  }
}
