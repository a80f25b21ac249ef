import { type Generated, type RawBuilder, sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Document } from './documents.ts';
import type { Passage } from './passages.ts';

// All that differs between SQLite's FTS5 and PostgreSQL's tsvector. A term holds only letters, digits and
// marks, so it is safe between the quotes of either query language.

declare module '../../db/tables.ts' {
  interface Tables {
    knowledgePassages: Passage & { id: Generated<number>; documentId: string; position: number };
  }
}

type Query = RawBuilder<{ ids: string }>;

export type IndexedPassage = Passage & { position: number; terms: string[] };

export async function addPassages(tx: Tx, document: Document, passages: IndexedPassage[]): Promise<void> {
  if (passages.length === 0) return;

  if (tx.dialect === 'postgres') {
    const rows = passages.map(
      ({ position, page, text, terms }) =>
        sql`(${document.id}, ${position}, ${page}, ${text}, ${document.sourceId}, array_to_tsvector(string_to_array(${terms.join(' ')}, ' ')))`,
    );
    await sql`insert into "knowledgePassages" ("documentId", position, page, text, "sourceId", terms)
      values ${sql.join(rows)}`.execute(tx.sql);
    return;
  }

  const rows = passages.map(({ position, page, text }) => ({
    documentId: document.id,
    position,
    page,
    text,
  }));
  const texts = passages.map(({ position, terms }) => [
    position,
    `${sourceTerm(document.sourceId)} ${terms.join(' ')}`,
  ]);
  await tx.sql.insertInto('knowledgePassages').values(rows).execute();

  // In one statement, since FTS5 starts a new segment of its index with each.
  await sql`insert into "knowledgeTerms" (rowid, terms)
    select passages.id, texts.value ->> 1
    from json_each(${JSON.stringify(texts)}) as texts cross join "knowledgePassages" as passages
    where "documentId" = ${document.id} and position = texts.value ->> 0`.execute(tx.sql);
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
  const queries = groups.map((terms) => terms.map((term) => `'${term}'`).join(' & '));

  return sql`select array_to_json(array(
      select id from "knowledgePassages" where terms @@ query and "sourceId" = any(${sourceIds}) limit ${limit}
    ))::text as ids
    from unnest(${queries}::tsquery[]) with ordinality as queries (query, place) order by place`;
}

function sqliteQuery(groups: string[][], sourceIds: string[], limit: number): Query {
  const scope = sourceIds.map((id) => `"${sourceTerm(id)}"`).join(' OR ');
  const queries = groups.map((terms) => `"${terms.join('" AND "')}" AND (${scope})`);

  return sql`select (
      select json_group_array(id)
      from (select rowid as id from "knowledgeTerms" where "knowledgeTerms" match queries.value limit ${limit})
    ) as ids
    from json_each(${JSON.stringify(queries)}) as queries order by queries.key`;
}

/** No word can hold this sign, while FTS5's ASCII tokenizer takes it for a letter. */
function sourceTerm(sourceId: string): string {
  return `§${sourceId}`;
}
