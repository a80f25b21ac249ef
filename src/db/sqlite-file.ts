import { createRequire } from 'node:module';

export interface SqliteStatement {
  all(...parameters: unknown[]): Record<string, unknown>[];
  iterate(): Iterable<Record<string, unknown>>;
  run(...parameters: unknown[]): { changes: number | bigint };
}

export interface SqliteFile {
  exec(text: string): void;
  prepare(text: string): SqliteStatement;
  close(): void;
}

interface SqliteModule {
  DatabaseSync: new (path: string, options: { readOnly: boolean }) => SqliteFile;
}

/** Node's own SQLite where it is stable enough, and otherwise a prebuilt package with the same interface. */
export function openSqliteFile(path: string, { readOnly = false } = {}): SqliteFile {
  // Before 24.15, and in some of 25, loading Node's own prints a warning.
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const name = major > 25 || (major === 24 && minor >= 15) ? 'node:sqlite' : '@photostructure/sqlite';
  const { DatabaseSync }: SqliteModule = createRequire(import.meta.url)(name);
  return new DatabaseSync(path, { readOnly });
}
