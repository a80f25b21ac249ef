import type { Clause, Reading } from './clauses.ts';
import { explain, type Findings } from './diagnostic.ts';
import type { Keyword } from './keywords.ts';
import { firstRestrictionIn } from './parse.ts';
import type { Effect } from './readers/reader.ts';
import { tagsIn } from './references.ts';
import type { Volume } from './shelf.ts';

const MAX_DEPTH = 16;
/** Four books of the largest size. */
const MAX_LENGTH = 4 * 1024 * 1024;
export const NOT_INHERITED = new Set<Keyword | null>([
  'META ID',
  'META FULLNAME',
  'OPEN',
  'CLOSED',
  'SCHEDULE',
  'WHEN',
  'USING',
  'CHANNEL',
]);

export interface Sources {
  read(volume: Volume): Reading;
  /** The parent of a book that names none. */
  defaultParent(volume: Volume): Volume | undefined;
}

type Step = Exclude<Clause, { kind: 'link' }>;

/**
 * One agent's commitments, with those of its parents and imports in their places. Each book is taken once
 * however many paths lead to it, which keeps diamonds linear and their rules unrepeated.
 */
export class Lineage {
  /** The origins of all the books and files taken in. */
  readonly origins = new Set<string>();
  readonly #steps: Step[] = [];
  readonly #chain: Volume[] = [];
  #length = 0;
  /** The line of the agent's own book that is being followed, where any trouble is reported. */
  #line: number;

  constructor(
    private readonly root: Volume,
    private readonly sources: Sources,
    private readonly findings: Findings,
  ) {
    this.#line = root.book.nameLine;
    this.#take(root, 'FROM');

    if (this.#length > MAX_LENGTH) {
      const message = 'With its parents and imports, the book is larger than the limit of 4 MiB.';
      findings.add('error', root.book.nameLine, message, 'Move long text into KNOWLEDGE files.');
    }
  }

  /** What is left, in order, once each `DELETE` has dropped what stands before it. */
  effects(): Effect[] {
    const own = new Set(this.root.book.blocks.filter(({ keyword }) => keyword === 'DELETE'));
    const deleted = new Set<string>();
    const found = new Set<string>();
    const effects: Effect[] = [];
    const deletions: { line: number; tags: string[] }[] = [];

    for (const step of this.#steps.toReversed()) {
      if (step.kind === 'delete') {
        for (const tag of step.tags) deleted.add(tag);
        if (own.has(step.block)) deletions.push({ line: step.block.line, tags: step.tags });
        continue;
      }

      // Prose is no commitment, and a schedule must not lose its gate and stay.
      const { keyword, content } = step.block;
      const tags = deleted.size > 0 && keyword && keyword !== 'WHEN' ? tagsIn(content) : [];
      const shared = tags.filter((tag) => deleted.has(tag));
      for (const tag of shared) found.add(tag);
      if (shared.length === 0) effects.push(step.apply);
    }

    for (const { line } of deletions.filter(({ tags }) => !tags.some((tag) => found.has(tag)))) {
      this.findings.add('warning', line, 'This DELETE drops nothing: no earlier commitment has its tag.');
    }
    return effects.reverse();
  }

  #take(volume: Volume, by: Keyword | null): void {
    const isOwn = this.#chain.length === 0;
    const reading = this.sources.read(volume);
    if (!isOwn) this.#reportOn(volume, reading);

    this.origins.add(volume.origin);
    this.#chain.push(volume);

    // An import brings what its book says, and no default parent that the importer may have declined.
    const parent = by === 'FROM' && !reading.namesParent && this.sources.defaultParent(volume);
    if (parent) this.#follow(parent, by);

    for (const clause of reading.clauses) {
      const { block } = clause;
      if (isOwn) this.#line = block.line;

      if (clause.kind !== 'link') {
        if (isOwn || !NOT_INHERITED.has(block.keyword)) this.#add(clause, block.content);
      } else if (clause.link.kind === 'book') {
        this.#follow(clause.link.volume, by === 'FROM' ? block.keyword : by);
      } else if (!this.origins.has(clause.link.origin)) {
        const { origin, text } = clause.link;
        this.origins.add(origin);
        this.#reportSettings(origin, text);
        this.#add({ block, kind: 'effect', apply: (draft) => draft.say('Prose', text) }, text);
      }
    }
    this.#chain.pop();
  }

  #add(step: Step, text: string): void {
    this.#steps.push(step);
    this.#length += text.length;
  }

  #follow(volume: Volume, by: Keyword | null): void {
    const chain = (): string =>
      [...this.#chain, volume].map(({ book, origin }) => `${book.name} (${origin})`).join(' → ');

    if (this.#chain.includes(volume)) {
      this.findings.add(
        'error',
        this.#line,
        `These books form a cycle: ${chain()}.`,
        'Remove one FROM or IMPORT.',
      );
    } else if (this.origins.has(volume.origin)) {
      return;
    } else if (this.#chain.length > MAX_DEPTH) {
      const message = `Parents and imports go deeper than the limit of ${MAX_DEPTH}: ${chain()}.`;
      this.findings.add('error', this.#line, message, 'Shorten the chain.');
    } else {
      this.#take(volume, by);
    }
  }

  #reportSettings(origin: string, text: string): void {
    const keyword = firstRestrictionIn(text);
    if (!keyword) return;

    const message = `${origin} is imported as prose, so its ${keyword} would not hold the agent back.`;
    this.findings.add('error', this.#line, message, 'Move that line into a book, or put it in a code fence.');
  }

  #reportOn({ origin }: Volume, { findings, ignored }: Reading): void {
    const error = findings.hasError && findings.inOrder().find(({ severity }) => severity === 'error');
    if (error) {
      const message = `This book builds on ${origin}, which has an error on line ${error.line}: ${explain(error)}`;
      this.findings.add('error', this.#line, message);
    }

    if (ignored.size > 0) {
      const message = `A fetched book gives instructions only, so in ${origin} these do not count: ${[...ignored].join(', ')}.`;
      this.findings.add('warning', this.#line, message, 'Write those that you want in this book.');
    }
  }
}
