import { wordsAsked } from './query.ts';
import { inverseFrequency, type Word } from './ranking.ts';
import { repeated, type Terms } from './terms.ts';
import type { Condition } from './text-index.ts';

// The databases only say which texts hold a term: PostgreSQL's ranking ignores how rare a term is, and SQLite's
// reads every match. This picks the texts that are worth reading, and `ranking.ts` puts them in order.

/** About how many ids one search reads. This bounds its time, however large the collection is. */
const BUDGET = 5000;
const LONGEST_LIST = 2500;
/** What BM25 adds for a word that comes twice or three times, in parts of its weight. */
const REPEAT_GAIN = 0.5;

export interface Census {
  /** How many texts there are. */
  size: number;
  /** About how many hold each term. One that is missing is taken to be rare. */
  counts: Map<string, number>;
}

export interface Collection {
  census(terms: string[]): Promise<Census>;
  /** For each condition, the ids of up to `most` texts that meet it. */
  lists(conditions: Condition[], most: number): Promise<number[][]>;
}

/** A word of the query, and how many texts hold it at all, and more than once. */
type Counted = Terms & { holding: number; repeating: number };

/** One look-up in the index, whose texts gain that share of the weights of its words. */
interface Probe {
  condition: Condition;
  words: Counted[];
  share: number;
}

/** The ids of the `most` likeliest texts, and the query's words with their weights. */
export async function retrieve(
  collection: Collection,
  query: string,
  most: number,
): Promise<{ ids: number[]; words: Word[] }> {
  const asked = wordsAsked(query);
  if (asked.length === 0) return { ids: [], words: [] };

  const census = await collection.census(asked.flatMap(({ stem, root }) => [stem, root, repeated(stem)]));
  const countOf = (term: string): number => census.counts.get(term) ?? 0;
  const words = asked.map((terms) => ({
    ...terms,
    holding: Math.max(countOf(terms.stem), countOf(terms.root)),
    repeating: countOf(repeated(terms.stem)),
  }));

  const probes = probesFor(words, most);
  const lists = await collection.lists(
    probes.map(({ condition }) => condition),
    LONGEST_LIST,
  );

  // A whole list is a better count than the census has.
  for (const [at, { words, share }] of probes.entries()) {
    const length = lists[at]?.length ?? 0;
    for (const word of words.length === 1 && share === 1 ? words : []) {
      word.holding = length < LONGEST_LIST ? length : Math.max(length, word.holding);
    }
  }
  const size = Math.max(census.size, ...words.map(({ holding }) => holding));
  const weightOf = ({ holding }: Counted): number => inverseFrequency(holding, size);

  const scores = new Map<number, number>();
  for (const [at, { words, share }] of probes.entries()) {
    const gain = share * words.reduce((sum, word) => sum + weightOf(word), 0);
    for (const id of lists[at] ?? []) scores.set(id, (scores.get(id) ?? 0) + gain);
  }

  const best = [...scores].sort((a, b) => b[1] - a[1]).slice(0, most);
  return { ids: best.map(([id]) => id), words: words.map((word) => ({ ...word, weight: weightOf(word) })) };
}

/** Spends the budget on the rarest words, which weigh the most. */
function probesFor(words: Counted[], most: number): Probe[] {
  const rarestFirst = words.toSorted((a, b) => a.holding - b.holding);
  const probes: Probe[] = [];
  const common: Counted[] = [];
  let budget = BUDGET;

  for (const word of rarestFirst) {
    const cost = word.holding + word.repeating;
    const repeats = { condition: [[repeated(word.stem)]], words: [word] };

    if (word.holding <= LONGEST_LIST && cost <= budget) {
      probes.push(allOf([word]), { ...repeats, share: REPEAT_GAIN });
      budget -= cost;
      continue;
    }
    common.push(word);
    if (word.repeating <= Math.min(budget, LONGEST_LIST)) {
      probes.push({ ...repeats, share: 1 + REPEAT_GAIN });
      budget -= word.repeating;
    }
  }

  const anchor = rarestFirst.find(({ holding }) => holding > 0);
  if (!anchor) return probes;

  // If even the rarest word is common, some of its texts are listed, unless enough of those that repeat it are.
  const hasRepeats = anchor.repeating >= most && anchor.repeating <= LONGEST_LIST;
  const isListed = !common.includes(anchor);
  if (!isListed && !hasRepeats) probes.push({ ...allOf([anchor]), share: 1 / 2 });

  // Words that are each too common to list may still be rare together, or beside a rarer one.
  const others = common.filter((word) => word !== anchor);
  for (const word of others.slice(0, 2))
    probes.push({ ...allOf([anchor, word]), share: isListed ? 1 / 2 : 1 });
  if (others.length > 1) probes.push(allOf(common.slice(0, 4)));
  return probes;
}

function allOf(words: Counted[]): Probe {
  return { condition: words.map(({ stem, root }) => [stem, root]), words, share: 1 };
}
