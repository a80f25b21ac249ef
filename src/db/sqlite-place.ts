import { type BigIntStats, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { SqliteFile } from './sqlite-file.ts';

const RESTORE =
  'Stop the server, put it back or restore a backup with "retinue restore", and start it again.';

interface Part {
  path: string;
  name: string;
  remedy: string;
  identity: string | undefined;
}

/**
 * Knows whether an open database is still the one that the next start would find. SQLite goes on committing to a
 * file that has lost its name, and all of that is gone when the process ends.
 */
export class SqlitePlace {
  readonly #main: Part;
  readonly #others: Part[];
  #size: bigint | undefined;
  #dataVersion: unknown;
  #isOverwritten = false;

  constructor(
    private readonly file: SqliteFile,
    path: string,
    dataDir: string | undefined,
  ) {
    // The first read also makes the log, which lies beside the file that a link leads to.
    file.prepare('select count(*) from sqlite_schema').all();
    const log = `${realpathSync(path)}-wal`;

    this.#main = partAt(path, 'The database file', RESTORE);
    this.#others = [partAt(log, "The database's write-ahead log (its -wal file)", 'Restart the server.')];
    if (dataDir !== undefined && dataDir !== dirname(path)) {
      this.#others.push(partAt(dataDir, 'The data folder .retinue', RESTORE));
    }
    this.#dataVersion = this.#pragma('data_version');
    this.#size = stat(path)?.size;
  }

  /**
   * The cause and the remedy, if writes would be lost. They name no path, since anyone may ask for the server's
   * health. A commit of our own may have changed the file's size.
   */
  loss({ hasJustCommitted = false } = {}): string | undefined {
    const main = stat(this.#main.path);
    if (identityOf(main) !== this.#main.identity) return this.#lose(this.#main, main);

    for (const part of this.#others) {
      const found = stat(part.path);
      if (identityOf(found) !== part.identity) return this.#lose(part, found);
    }

    if (main && main.size !== this.#size) {
      this.#isOverwritten ||= !hasJustCommitted && !this.#wasResizedBySqlite(main.size);
      this.#size = main.size;
    }
    return this.#isOverwritten
      ? 'The database file was overwritten while the server ran, so nothing can be saved. Stop the server, restore a backup with "retinue restore --force", and start it again.'
      : undefined;
  }

  /**
   * Empties the log into the file that we hold. A log with no name would die with the process, and one that is
   * left beside another database would be replayed into it.
   */
  #lose({ name, remedy }: Part, found: BigIntStats | undefined): string {
    try {
      this.file.exec('pragma wal_checkpoint(truncate)');
    } catch {
      // The next look tries again, and so does closing.
    }
    this.#size = undefined;

    const fate = found ? 'was replaced' : 'was removed or moved';
    return `${name} ${fate} while the server ran, so nothing can be saved. ${remedy}`;
  }

  /** A copy over the file keeps its identity. Another SQLite program may resize it too, but leaves it sound. */
  #wasResizedBySqlite(size: bigint): boolean {
    try {
      const before = this.#dataVersion;
      this.#dataVersion = this.#pragma('data_version');
      if (this.#dataVersion !== before) return true;
      if (size < (this.#size ?? 0n)) return false;

      // The cache would answer for the file as it was.
      this.file.exec('pragma shrink_memory');
      return this.#pragma('quick_check') === 'ok';
    } catch {
      return false;
    }
  }

  #pragma(name: string): unknown {
    return this.file.prepare(`pragma ${name}`).all()[0]?.[name];
  }
}

function partAt(path: string, name: string, remedy: string): Part {
  return { path, name, remedy, identity: identityOf(stat(path)) };
}

/** No other file can take the number of one that we hold open. */
function identityOf(found: BigIntStats | undefined): string | undefined {
  return found && `${found.dev} ${found.ino}`;
}

function stat(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    // Whatever hides it from us would hide it from the next start.
    return undefined;
  }
}
