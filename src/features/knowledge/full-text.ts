import { type Generated, sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { type Condition, queryFor, TextIndex } from '../../db/text-index.ts';
import type { Document } from './documents.ts';
import type { Passage } from './passages.ts';
import { sizesOfSources } from './term-counts.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    knowledgePassages: Passage & { id: Generated<number>; documentId: string; position: number };
  }
}

const INDEX = new TextIndex({ table: 'knowledgePassages', virtualTable: 'knowledgeTerms', column: 'terms' });

/** What it costs to find a term's list, in entries of one. */
const LOOK_UP_COST = 1000;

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

/** For each condition, the ids of up to `limit` passages of the sources that meet it. */
export async function passagesWith(
  db: Reader,
  conditions: Condition[],
  sourceIds: string[],
  limit: number,
): Promise<number[][]> {
  const queries = conditions.map((condition) => queryFor(db.dialect, condition));
  if (db.dialect === 'postgres') {
    return INDEX.lists(
      db,
      queries,
      (matching) => sql`${matching} and "sourceId" = any(${sourceIds}) limit ${limit}`,
    );
  }

  const scope = await scopeOf(db, sourceIds);
  return INDEX.lists(
    db,
    queries.map((query) => `(${query}) ${scope}`),
    (matching) => sql`${matching} limit ${limit}`,
  );
}

/** FTS5 reads a source's whole list with each look-up. So this names the sources or the others, whichever is less. */
async function scopeOf(db: Reader, sourceIds: string[]): Promise<string> {
  const sizes = await sizesOfSources(db);
  const others = [...sizes.keys()].filter((id) => !sourceIds.includes(id));
  if (others.length === 0) return '';

  const costOf = (ids: string[]): number =>
    ids.reduce((sum, id) => sum + LOOK_UP_COST + (sizes.get(id) ?? 0), 0);
  const anyOf = (ids: string[]): string => queryFor('sqlite', [ids.map(sourceTerm)]);
  return costOf(others) < costOf(sourceIds) ? `NOT ${anyOf(others)}` : `AND ${anyOf(sourceIds)}`;
}

/** No word can hold this sign, while FTS5's ASCII tokenizer takes it for a letter. */
function sourceTerm(sourceId: string): string {
  return `§${sourceId}`;
}
