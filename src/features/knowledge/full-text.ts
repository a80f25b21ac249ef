import { type Generated, type RawBuilder, sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { allOf, TextIndex } from '../../db/text-index.ts';
import type { Document } from './documents.ts';
import type { Passage } from './passages.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    knowledgePassages: Passage & { id: Generated<number>; documentId: string; position: number };
  }
}

const INDEX = new TextIndex({ table: 'knowledgePassages', virtualTable: 'knowledgeTerms', column: 'terms' });

type Query = RawBuilder<{ ids: string }>;

export type IndexedPassage = Passage & { position: number; terms: string[] };

export async function addPassages(tx: Tx, document: Document, passages: IndexedPassage[]): Promise<void> {
  const { id: documentId, sourceId } = document;

  // PostgreSQL tells a passage's source by a column, and SQLite by one more term.
  const entries = passages.map(({ position, page, text, terms }) => {
    const row = { documentId, position, page, text };
    return tx.dialect === 'postgres'
      ? { row: { ...row, sourceId }, terms }
      : { row, terms: [sourceTerm(sourceId), ...terms] };
  });
  await INDEX.insert(tx, entries);
}

/** For each group of terms, the ids of up to `limit` passages of the sources that hold all of the group. */
export async function passagesWith(
  db: Reader,
  groups: string[][],
  sourceIds: string[],
  limit: number,
): Promise<number[][]> {
  const query =
    db.dialect === 'postgres'
      ? postgresQuery(groups, sourceIds, limit)
      : sqliteQuery(groups, sourceIds, limit);

  const { rows } = await query.execute(db.sql);
  return rows.map(({ ids }) => JSON.parse(ids));
}

/** Arriving through `unnest`, the terms are unknown to the planner, which so never prefers a scan of the table. */
function postgresQuery(groups: string[][], sourceIds: string[], limit: number): Query {
  const queries = groups.map((terms) => allOf('postgres', terms));

  return sql`select array_to_json(array(
      ${INDEX.matching('postgres', sql`query`)} and "sourceId" = any(${sourceIds}) limit ${limit}
    ))::text as ids
    from unnest(${queries}::tsquery[]) with ordinality as queries (query, place) order by place`;
}

function sqliteQuery(groups: string[][], sourceIds: string[], limit: number): Query {
  const scope = sourceIds.map((id) => `"${sourceTerm(id)}"`).join(' OR ');
  const queries = groups.map((terms) => `${allOf('sqlite', terms)} AND (${scope})`);

  return sql`select (
      select json_group_array(id)
      from (${INDEX.matching('sqlite', sql`queries.value`)} limit ${limit})
    ) as ids
    from json_each(${JSON.stringify(queries)}) as queries order by queries.key`;
}

/** No word can hold this sign, while FTS5's ASCII tokenizer takes it for a letter. */
function sourceTerm(sourceId: string): string {
  return `§${sourceId}`;
}
