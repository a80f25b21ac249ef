import { inverseFrequency, Ranking } from '../../db/ranking.ts';
import { type Collection, retrieve } from '../../db/retrieval.ts';
import type { Reader } from '../../db/tables.ts';
import { passagesWith } from './full-text.ts';
import type { Passage } from './passages.ts';
import { censusOf } from './term-counts.ts';

const CANDIDATES = 50;

/** How many passages an agent is given at once. */
export const HITS_PER_SEARCH = 6;

export interface Hit extends Passage {
  /** The document's name, or its URL. */
  source: string;
}

/** The passages that best match a query, the best first. */
export async function search(db: Reader, sourceIds: string[], query: string, limit: number): Promise<Hit[]> {
  if (sourceIds.length === 0) return [];

  const passages: Collection = {
    census: (terms) => censusOf(db, sourceIds, terms),
    lists: (conditions, most) => passagesWith(db, conditions, sourceIds, most),
  };
  const { ids, words } = await retrieve(passages, query, CANDIDATES);
  if (ids.length === 0) return [];

  const ranking = new Ranking(
    await readHits(db, sourceIds, ids),
    ({ source, text }) => `${source} ${text}`,
  ).by(words);
  await ranking.widen(async (stems) => {
    const { size, counts } = await passages.census(stems);
    return stems.map((stem) => inverseFrequency(counts.get(stem) ?? 1, size));
  });
  return ranking.best(limit);
}

function readHits({ sql }: Reader, sourceIds: string[], ids: number[]): Promise<Hit[]> {
  return sql
    .selectFrom('knowledgePassages')
    .innerJoin('knowledgeDocuments', 'knowledgeDocuments.id', 'documentId')
    .select(['name as source', 'page', 'text'])
    .where('knowledgePassages.id', 'in', ids)
    .where('knowledgeDocuments.sourceId', 'in', sourceIds)
    .where('isLive', '=', 1)
    .orderBy('knowledgePassages.id')
    .execute();
}
