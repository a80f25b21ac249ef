import { tidy } from '../../book/tidy.ts';
import type { Reader } from '../../db/tables.ts';
import { stemOf, termsOf, wordsOf } from '../../db/terms.ts';
import { passagesWith } from './full-text.ts';
import type { Passage } from './passages.ts';

const MOST_WORDS = 24;
/** Of a long message, the question is at one end or the other. */
const QUERY_ENDS = 1000;
/** A term in this many passages is common, and no more of them are read. This bounds a search's time. */
const COMMON = 500;
const COMMON_WEIGHT = 0.3;
const CANDIDATES = 30;

export interface Hit extends Passage {
  /** The document's name, or its URL. */
  source: string;
}

/**
 * The passages that best match a query, the best first. The database finds those that hold each term. They are
 * ranked here, since PostgreSQL's ranking ignores how rare a term is and SQLite's reads every match.
 */
export async function search(db: Reader, sourceIds: string[], query: string, limit: number): Promise<Hit[]> {
  const words = queryWords(query);
  if (words.length === 0 || sourceIds.length === 0) return [];

  const terms = termsOf(words);
  const lists = await passagesWith(
    db,
    terms.map((term) => [term]),
    sourceIds,
    COMMON,
  );
  const weights = new Map(terms.map((term, at) => [term, weightOf(lists[at]?.length ?? 0)]));

  const scores = new Map<number, number>();
  const credit = (ids: number[], weight: number): void => {
    for (const id of ids) scores.set(id, (scores.get(id) ?? 0) + weight);
  };
  for (const ids of lists) credit(ids, weightOf(ids.length));

  // Words that are each too common to list may still be rare together.
  const common = terms.filter((_, at) => lists[at]?.length === COMMON);
  if (common.length > 1) {
    const [ids = []] = await passagesWith(db, [common], sourceIds, COMMON);
    credit(ids, common.length * COMMON_WEIGHT);
  }

  const best = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, CANDIDATES);
  const hits = await readHits(
    db,
    best.map(([id]) => id),
  );

  return hits
    .map((hit) => ({ hit, score: scoreOf(hit, words, weights) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ hit }) => hit);
}

/** Where there are too many, the longest, which tend to be the rarest. */
function queryWords(query: string): string[] {
  const text =
    query.length > 2 * QUERY_ENDS ? `${query.slice(0, QUERY_ENDS)} ${query.slice(-QUERY_ENDS)}` : query;
  const words = [...new Set(wordsOf(tidy(text)))];
  const kept = new Set(words.toSorted((a, b) => b.length - a.length).slice(0, MOST_WORDS));

  return words.filter((word) => kept.has(word));
}

function weightOf(passages: number): number {
  return passages >= COMMON ? COMMON_WEIGHT : Math.log(1 + COMMON / (passages + 1));
}

/** Rare terms count most, repeats less and less, and words side by side as in the query a little more. */
function scoreOf({ source, text }: Hit, asked: string[], weights: Map<string, number>): number {
  const counts = new Map<string, number>();
  const words = wordsOf(`${source} ${text}`);
  for (const word of words) {
    for (const term of new Set([word, stemOf(word)])) {
      if (weights.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    }
  }

  const joined = ` ${words.join(' ')} `;
  const pairs = asked.filter((word, at) => at > 0 && joined.includes(` ${asked[at - 1]} ${word} `));

  let score = pairs.length * COMMON_WEIGHT;
  for (const [term, count] of counts) score += ((weights.get(term) ?? 0) * count) / (count + 0.5);
  return score;
}

async function readHits({ sql }: Reader, ids: number[]): Promise<Hit[]> {
  if (ids.length === 0) return [];

  return sql
    .selectFrom('knowledgePassages')
    .innerJoin('knowledgeDocuments', 'knowledgeDocuments.id', 'documentId')
    .select(['name as source', 'page', 'text'])
    .where('knowledgePassages.id', 'in', ids)
    .where('isLive', '=', 1)
    .orderBy('knowledgePassages.id')
    .execute();
}
