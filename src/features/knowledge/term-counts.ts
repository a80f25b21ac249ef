import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Database } from '../../db/database.ts';
import type { Census } from '../../db/retrieval.ts';
import type { Reader } from '../../db/tables.ts';
import { termsOf, wordsOf } from '../../db/terms.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** About how many of a source's passages hold each of its commonest terms. */
    knowledgeTermCounts: { sourceId: string; term: string; passages: number };
  }
}

/** Stands for all passages, since no term is empty. */
const EVERY_PASSAGE = '';
const SAMPLE = 1000;
const PASSAGES_AT_ONCE = 50;
const MOST_TERMS = 4000;
const ROWS_PER_INSERT = 1000;

/** Counts in an even sample, so that it takes no longer for a large source. */
export async function countTerms(db: Reader, sourceId: string, write: Database['write']): Promise<void> {
  const all = await db.sql
    .selectFrom('knowledgeDocuments')
    .innerJoin('knowledgePassages', 'documentId', 'knowledgeDocuments.id')
    .select('knowledgePassages.id')
    .where('knowledgeDocuments.sourceId', '=', sourceId)
    .where('isLive', '=', 1)
    .orderBy('knowledgePassages.id')
    .execute();
  const step = Math.ceil(all.length / SAMPLE);
  const sample = all.filter((_, at) => at % step === 0).map(({ id }) => id);

  const counts = new Map<string, number>();
  for (let from = 0; from < sample.length; from += PASSAGES_AT_ONCE) {
    const ids = sample.slice(from, from + PASSAGES_AT_ONCE);
    const passages = await db.sql
      .selectFrom('knowledgePassages')
      .select('text')
      .where('id', 'in', ids)
      .execute();

    for (const term of passages.flatMap(({ text }) => termsOf(wordsOf(text)))) {
      counts.set(term, (counts.get(term) ?? 0) + step);
    }
    await setImmediate();
  }

  const commonest = [...counts].filter(([, passages]) => passages > step).sort((a, b) => b[1] - a[1]);
  const rows = [
    { sourceId, term: EVERY_PASSAGE, passages: all.length },
    ...commonest.slice(0, MOST_TERMS).map(([term, passages]) => ({ sourceId, term, passages })),
  ];

  await write(async (tx) => {
    await tx.sql.deleteFrom('knowledgeTermCounts').where('sourceId', '=', sourceId).execute();
    for (let from = 0; from < rows.length; from += ROWS_PER_INSERT) {
      await tx.sql
        .insertInto('knowledgeTermCounts')
        .values(rows.slice(from, from + ROWS_PER_INSERT))
        .execute();
    }
  });
}

export async function censusOf(db: Reader, sourceIds: string[], terms: string[]): Promise<Census> {
  const rows = await db.sql
    .selectFrom('knowledgeTermCounts')
    .select(['term', sql<number>`sum(passages)`.as('passages')])
    .where('sourceId', 'in', sourceIds)
    .where('term', 'in', [EVERY_PASSAGE, ...terms])
    .groupBy('term')
    .execute();

  const counts = new Map(rows.map(({ term, passages }) => [term, passages]));
  return { size: counts.get(EVERY_PASSAGE) ?? 0, counts };
}

/** How many passages each source of any agent had when it was last indexed. */
export async function sizesOfSources(db: Reader): Promise<Map<string, number>> {
  const rows = await db.sql
    .selectFrom('knowledgeSources')
    .leftJoin('knowledgeTermCounts', (on) => on.onRef('sourceId', '=', 'id').on('term', '=', EVERY_PASSAGE))
    .select(['id', 'passages'])
    .execute();
  return new Map(rows.map(({ id, passages }) => [id, passages ?? 0]));
}
