import { type RawBuilder, sql } from 'kysely';
import type { Row } from './copy.ts';
import type { Tx } from './database.ts';
import type { Dialect, Reader } from './tables.ts';

const SYNTAX = {
  postgres: { quote: "'", and: ' & ', or: ' | ', prefix: ':*' },
  sqlite: { quote: '"', and: ' AND ', or: ' OR ', prefix: '*' },
};

/**
 * All that differs between SQLite's FTS5 and PostgreSQL's tsvector. Terms come from `terms.ts` and hold only
 * letters, digits and signs outside ASCII, so they are safe between the quotes of either query language.
 */
export class TextIndex {
  /** On PostgreSQL the terms are a `column` of the `table`, and on SQLite that of a virtual table beside it. */
  constructor(private readonly names: { table: string; virtualTable: string; column: string }) {}

  /** Adds rows, which all have the same columns. */
  async insert(tx: Tx, entries: { row: Row; terms: string[] }[]): Promise<void> {
    if (entries.length === 0) return;

    const { table, virtualTable, column } = this.names;
    const insert = tx.sql.withTables<Record<string, Row>>().insertInto(table);
    if (tx.dialect === 'postgres') {
      const vectorOf = (terms: string[]): unknown =>
        sql`array_to_tsvector(string_to_array(${terms.join(' ')}, ' '))`;
      await insert.values(entries.map(({ row, terms }) => ({ ...row, [column]: vectorOf(terms) }))).execute();
      return;
    }

    // Ids rise in the order of the rows. The terms go in one statement, since FTS5 starts a new segment with each.
    const added = await insert
      .values(entries.map(({ row }) => row))
      .returning('id')
      .execute();
    const ids = added.map(({ id }) => Number(id)).sort((a, b) => a - b);
    const texts = JSON.stringify(entries.map(({ terms }, at) => [ids[at], terms.join(' ')]));
    await sql`insert into ${sql.id(virtualTable)} (rowid, ${sql.id(column)})
      select value ->> 0, value ->> 1 from json_each(${texts})`.execute(tx.sql);
  }

  /** Selects the `id` of each row that matches a query from `queryFor`. Further conditions may follow it. */
  matching(dialect: Dialect, query: unknown): RawBuilder<{ id: number }> {
    const { table, virtualTable, column } = this.names;
    return dialect === 'postgres'
      ? sql`select id from ${sql.id(table)} where ${sql.id(column)} @@ ${query}::tsquery`
      : sql`select rowid as id from ${sql.id(virtualTable)} where ${sql.id(virtualTable)} match ${query}`;
  }

  /** For each query, the ids that `select` finds with it. One statement serves them all. */
  async lists(
    db: Reader,
    queries: string[],
    select: (matching: RawBuilder<{ id: number }>) => RawBuilder<unknown>,
  ): Promise<number[][]> {
    // Arriving through `unnest`, the terms are unknown to the planner, which so never prefers a scan of the table.
    const statement =
      db.dialect === 'postgres'
        ? sql<{
            ids: string;
          }>`select array_to_json(array(${select(this.matching('postgres', sql`query`))}))::text as ids
            from unnest(${queries}::tsquery[]) with ordinality as queries (query, place) order by place`
        : sql<{ ids: string }>`select (
              select json_group_array(id) from (${select(this.matching('sqlite', sql`queries.value`))})
            ) as ids from json_each(${JSON.stringify(queries)}) as queries order by queries.key`;

    const { rows } = await statement.execute(db.sql);
    return rows.map(({ ids }) => JSON.parse(ids));
  }
}

/** A text matches if it holds some term of every group. */
export type Condition = string[][];

export function queryFor(dialect: Dialect, condition: Condition, { isLastUnfinished = false } = {}): string {
  const { quote, and, or, prefix } = SYNTAX[dialect];

  const groups = condition.map((terms, at) => {
    const end = isLastUnfinished && at === condition.length - 1 ? prefix : '';
    return `(${terms.map((term) => quote + term + quote + end).join(or)})`;
  });
  return groups.join(and);
}
