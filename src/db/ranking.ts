import { wordsAsked } from './query.ts';
import { hasRoots, type Terms, termsOfWord, wordsOf } from './terms.ts';

// The constants are each method's usual ones, and were fitted to no collection.

/** BM25: how soon repeats of a word stop counting, and how much a text's length counts against it. */
const K1 = 1.2;
const B = 0.75;
/** The sequential dependence model: the shares of single words, of neighbours, and of pairs within a window. */
const SHARES = { single: 0.85, adjacent: 0.1, near: 0.05 };
const WINDOW = 8;
/** RM3: how many of the best texts lend how many of their words, which together weigh as much as the query. */
const FEEDBACK_TEXTS = 10;
const FEEDBACK_STEMS = 10;
/** What a word counts for that shares only its root with the one asked for. */
const ROOT_SHARE = 0.5;

/** A word of a query. */
export type Word = Terms & { weight: number };

interface Text<Item> {
  item: Item;
  /** Those of its words that carry meaning, in order. */
  stems: string[];
  words: Terms[];
  /** Of the stems and roots that were last looked for. */
  counts: Map<string, number>;
  score: number;
}

/** The weight of a word that is in `holding` of `size` texts. */
export function inverseFrequency(holding: number, size: number): number {
  return Math.log(1 + (Math.max(size - holding, 0) + 0.5) / (holding + 0.5));
}

/** Puts a few texts in order. Those that tie keep the order in which they were given. */
export class Ranking<Item> {
  readonly #texts: Text<Item>[];
  readonly #meanLength: number;
  #wordsAsked = 0;

  constructor(items: Item[], textOf: (item: Item) => string) {
    this.#texts = items.map((item) => {
      const words = wordsOf(textOf(item)).map(termsOfWord);
      const stems = words.filter(({ isFunctionWord }) => !isFunctionWord).map(({ stem }) => stem);
      return { item, words, stems, counts: new Map(), score: 0 };
    });
    this.#meanLength = sum(this.#texts, ({ stems }) => stems.length) / items.length || 1;
  }

  /** For texts that are a whole collection, and so tell how rare each word is. */
  byQuery(query: string): this {
    const asked = wordsAsked(query);
    this.#count(asked.flatMap(({ stem, root }) => [stem, root]));

    const words = asked.map((terms) => {
      const holding = sum(this.#texts, (text) => Math.sign(frequencyOf(terms, text)));
      return { ...terms, weight: inverseFrequency(holding, this.#texts.length) };
    });
    return this.#score(words);
  }

  by(words: Word[]): this {
    this.#count(words.flatMap(({ stem, root }) => [stem, root]));
    return this.#score(words);
  }

  /** Favours texts that speak as the best ones do, so that a text need not use the very words of the query. */
  async widen(weightsOf: (stems: string[]) => Promise<number[]>): Promise<void> {
    const best = this.#inOrder().slice(0, FEEDBACK_TEXTS);
    const likelihoods = new Map<string, number>();

    for (const { stems, score } of best) {
      // A score is the logarithm of odds. So a clear winner alone lends its words, and stays the winner.
      const odds = Math.exp(score - (best[0]?.score ?? 0));
      for (const stem of stems) likelihoods.set(stem, (likelihoods.get(stem) ?? 0) + odds / stems.length);
    }
    const lent = [...likelihoods].sort((a, b) => b[1] - a[1]).slice(0, FEEDBACK_STEMS);
    const stems = lent.map(([stem]) => stem);
    const weights = await weightsOf(stems);
    const scale = this.#wordsAsked / sum(lent, ([, likelihood]) => likelihood);

    this.#count(stems);
    for (const text of this.#inOrder()) {
      text.score += sum(lent, ([stem, likelihood], at) => {
        return scale * likelihood * (weights[at] ?? 0) * this.#saturated(text.counts.get(stem) ?? 0, text);
      });
    }
  }

  /** Only those that hold some word of the query. */
  best(limit = Number.POSITIVE_INFINITY): Item[] {
    return this.#inOrder()
      .slice(0, limit)
      .map(({ item }) => item);
  }

  #count(terms: string[]): void {
    const wanted = new Set(terms);

    for (const { words, counts } of this.#texts) {
      const countsRoots = hasRoots(words);
      counts.clear();
      for (const { stem, root } of words) {
        if (wanted.has(stem)) counts.set(stem, (counts.get(stem) ?? 0) + 1);
        if (countsRoots && wanted.has(root)) counts.set(root, (counts.get(root) ?? 0) + 1);
      }
    }
  }

  #score(words: Word[]): this {
    this.#wordsAsked = words.length;

    for (const text of this.#texts) {
      const single = sum(words, (word) => word.weight * this.#saturated(frequencyOf(word, text), text));
      text.score =
        SHARES.single * single + sum(words, (word, at) => this.#nearness(text, words[at - 1], word));
    }
    return this;
  }

  #inOrder(): Text<Item>[] {
    return this.#texts.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  }

  #saturated(frequency: number, { stems }: Text<Item>): number {
    return (frequency * (K1 + 1)) / (frequency + K1 * (1 - B + (B * stems.length) / this.#meanLength));
  }

  /** What a text gains for holding two neighbours of the query side by side, or close together. */
  #nearness(text: Text<Item>, first: Word | undefined, second: Word): number {
    const { stems, counts } = text;
    if (!first || !counts.has(first.stem) || !counts.has(second.stem)) return 0;

    let adjacent = 0;
    let near = 0;
    for (let at = stems.indexOf(first.stem); at >= 0; at = stems.indexOf(first.stem, at + 1)) {
      if (stems[at + 1] === second.stem) adjacent++;
      if (stems.slice(Math.max(at - WINDOW + 1, 0), at + WINDOW).includes(second.stem)) near++;
    }

    const gain =
      SHARES.adjacent * this.#saturated(adjacent, text) + SHARES.near * this.#saturated(near, text);
    return (gain * (first.weight + second.weight)) / 2;
  }
}

function frequencyOf({ stem, root }: Terms, { counts }: Text<unknown>): number {
  const exact = counts.get(stem) ?? 0;
  return exact + ROOT_SHARE * Math.max((counts.get(root) ?? 0) - exact, 0);
}

function sum<Item>(items: Item[], amountOf: (item: Item, at: number) => number): number {
  return items.reduce((total, item, at) => total + amountOf(item, at), 0);
}
