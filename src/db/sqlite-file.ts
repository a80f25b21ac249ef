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
  const name = Number.parseInt(process.versions.node, 10) >= 24 ? 'node:sqlite' : '@photostructure/sqlite';
  const { DatabaseSync }: SqliteModule = createRequire(import.meta.url)(name);
  return new DatabaseSync(path, { readOnly });
}
