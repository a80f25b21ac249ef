import { existsSync, renameSync, rmSync } from 'node:fs';
import {
  type LimitNode,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  ValueNode,
} from 'kysely';
import type { Clock } from '../base/clock.ts';
import { Fault, messageOf } from '../base/errors.ts';
import { type Backend, nestedWrite, queryBuilder } from './backend.ts';
import { checkOwnership } from './migrate.ts';
import { openSqliteFile, type SqliteFile, type SqliteStatement } from './sqlite-file.ts';
import { SqlitePlace } from './sqlite-place.ts';
import type { Sql } from './tables.ts';

const CACHED_STATEMENTS = 400;
/** Bounds how long the first write of a commit waits for the others. */
const WRITES_PER_COMMIT = 256;

interface Write {
  work(sql: Sql, now: number): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export function openSqlite(path: string, clock: Clock, dataDir?: string): Backend {
  try {
    if (existsSync(path)) inspect(path);
    const file = openSqliteFile(path);
    // The wait for a lock blocks the whole process, so it is short. Only an outside tool can cause one.
    file.exec('pragma busy_timeout = 250; pragma journal_mode = wal; pragma synchronous = full');
    file.exec('pragma foreign_keys = on; pragma temp_store = memory; pragma journal_size_limit = 16777216');

    return new SqliteBackend(path, file, new SqlitePlace(file, path, dataDir), clock);
  } catch (error) {
    if (error instanceof Fault) throw error;
    const message = `The database ${path} cannot be opened: ${messageOf(error)}. Check that it is a Retinue database in a folder you can write, or name another with --database.`;
    throw new Fault('unavailable', 'database_unusable', message, { cause: error });
  }
}

/** Checks the format without changing a byte, since the file may not be ours. */
function inspect(path: string): void {
  const file = openSqliteFile(path, { readOnly: true });
  try {
    const tables = file.prepare("select name from sqlite_schema where type = 'table'").all();
    const names = tables.map(({ name }) => String(name));
    const [row] = names.includes('retinueMigrations')
      ? file.prepare('select max(version) as version from retinueMigrations').all()
      : [];

    checkOwnership(path, names, Number(row?.version ?? 0));
  } finally {
    file.close();
  }
}

/** SQLite plans a statement again each time its limit is bound, which costs ten times as much as running it. */
class Compiler extends SqliteQueryCompiler {
  protected override visitLimit(node: LimitNode): void {
    super.visitLimit(
      ValueNode.is(node.limit) ? { ...node, limit: ValueNode.createImmediate(node.limit.value) } : node,
    );
  }
}

/**
 * The writes of one tick share a commit, with a savepoint each. One connection serves readers too: a batch
 * awaits nothing but SQL, which is synchronous here, so no other code runs while its transaction is open.
 */
class SqliteBackend implements Backend {
  readonly dialect = 'sqlite';
  readonly sql: Sql;

  readonly #statements = new Map<string, { statement: SqliteStatement; returnsRows: boolean }>();
  readonly #waiting: Write[] = [];
  #committing: Promise<void> | undefined;
  /** How many writes were waiting when the one under way began. */
  #queuedBefore = 0;

  constructor(
    private readonly path: string,
    private readonly file: SqliteFile,
    private readonly place: SqlitePlace,
    private readonly clock: Clock,
  ) {
    this.sql = queryBuilder(
      {
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new Compiler(),
        createIntrospector: (sql) => new SqliteIntrospector(sql),
      },
      (text, parameters) => this.#execute(text, parameters),
    );
  }

  now(): number {
    return this.clock.now();
  }

  transact<T>(work: (sql: Sql, now: number) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ work, resolve, reject });
      this.#committing ??= this.#commitAll();
    });
  }

  loss(): string | undefined {
    return this.place.loss();
  }

  keepCopy(ending: string): string {
    // A copy that was cut short must not pass for a whole one.
    const [draft, copy] = [`${this.path}.copying`, `${this.path}.${ending}`];
    try {
      rmSync(draft, { force: true });
      this.file.prepare('vacuum into ?').run(draft);
      renameSync(draft, copy);
      return copy;
    } catch (error) {
      rmSync(draft, { force: true });
      const message = `${this.path} was left as it was, since it could not be copied before its upgrade: ${messageOf(error)}. Make room for a copy beside it.`;
      throw new Fault('unavailable', 'database_unusable', message, { cause: error });
    }
  }

  tell(): void {}
  onNews(): void {}

  async close(): Promise<void> {
    await this.#committing;
    try {
      // Closing would do this only once the last statement was collected, and the file alone must be whole now.
      this.file.exec('pragma wal_checkpoint(truncate)');
    } finally {
      this.file.close();
    }
  }

  async #commitAll(): Promise<void> {
    do {
      await new Promise(setImmediate);
      await this.#commitBatch();
    } while (this.#waiting.length > 0);
    this.#committing = undefined;
  }

  async #commitBatch(): Promise<void> {
    const settlers: (() => void)[] = [];

    // A batch ends within its tick, unless a write awaits one that is queued behind it. Refusing those frees it.
    const watchdog = setImmediate(() => {
      for (const write of this.#waiting.splice(this.#queuedBefore)) write.reject(nestedWrite());
    });

    try {
      this.#refuseIf(this.place.loss());
      this.#execute('begin immediate');
      // A write that another asks for along the way joins the same commit.
      for (const write of this.#waiting) {
        this.#queuedBefore = this.#waiting.length;
        if (settlers.push(await this.#apply(write)) === WRITES_PER_COMMIT) break;
      }
      this.#execute('commit');
      // It may have gone during the wait for the disk.
      this.#refuseIf(this.place.loss({ hasJustCommitted: true }));
    } catch (error) {
      this.#abandon();
      for (const write of this.#waiting.splice(0)) write.reject(error);
      return;
    } finally {
      clearImmediate(watchdog);
    }

    this.#waiting.splice(0, settlers.length);
    for (const settle of settlers) settle();
  }

  async #apply({ work, resolve, reject }: Write): Promise<() => void> {
    this.#execute('savepoint write');
    try {
      const value = await work(this.sql, this.now());
      this.#execute('release write');
      return () => resolve(value);
    } catch (error) {
      try {
        this.file.exec('rollback to write; release write');
      } catch {
        throw error; // A full disk takes the whole transaction with it.
      }
      return () => reject(error);
    }
  }

  /** Not a `Fault`, which callers would take for a refusal of what they wrote, and not try again. */
  #refuseIf(loss: string | undefined): void {
    if (loss) throw new Error(loss);
  }

  #abandon(): void {
    try {
      this.file.exec('rollback');
    } catch {
      // It never began, or SQLite has rolled it back itself.
    }
  }

  #execute(text: string, parameters: unknown[] = []): QueryResult<unknown> {
    let cached = this.#statements.get(text);
    if (!cached) {
      if (this.#statements.size >= CACHED_STATEMENTS) this.#statements.clear();
      const returnsRows = /^\s*(select|with|pragma|explain)\b|\breturning\b/i.test(text);
      cached = { statement: this.file.prepare(text), returnsRows };
      this.#statements.set(text, cached);
    }

    if (cached.returnsRows) return { rows: cached.statement.all(...parameters) };
    return { rows: [], numAffectedRows: BigInt(cached.statement.run(...parameters).changes) };
  }
}
