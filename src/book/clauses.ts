import { Fault } from '../base/errors.ts';
import { Findings } from './diagnostic.ts';
import type { Keyword } from './keywords.ts';
import type { Link, Links } from './links.ts';
import { quote } from './mistake.ts';
import { checkOptions } from './options.ts';
import type { Block } from './parse.ts';
import { INSTRUCTION_READERS } from './readers/instructions.ts';
import { readKnowledge } from './readers/knowledge.ts';
import { PROFILE_READERS } from './readers/profile.ts';
import { asProse, type Effect, type Place, type Reader } from './readers/reader.ts';
import { RUNNING_READERS } from './readers/running.ts';
import { SCHEDULE_READERS } from './readers/schedule.ts';
import { readTeam } from './readers/team.ts';
import { TOOL_READERS } from './readers/tools.ts';
import { isNobody, referencesIn, tagsIn } from './references.ts';
import type { Shelf, Volume } from './shelf.ts';

/** A commitment, understood. */
export type Clause = { block: Block } & (
  | { kind: 'effect'; apply: Effect }
  | { kind: 'link'; link: Link }
  | { kind: 'delete'; tags: string[] }
);

/** One book, understood apart from those that it brings in. */
export interface Reading {
  clauses: Clause[];
  namesParent: boolean;
  /** The keywords that do not count because the book was fetched. */
  ignored: Set<Keyword>;
  findings: Findings;
}

const READERS: Record<Exclude<Keyword, 'FROM' | 'IMPORT' | 'DELETE' | 'NOTE'>, Reader> = {
  ...INSTRUCTION_READERS,
  ...PROFILE_READERS,
  ...TOOL_READERS,
  ...RUNNING_READERS,
  ...SCHEDULE_READERS,
  KNOWLEDGE: readKnowledge,
  TEAM: readTeam,
};

export function readClauses(volume: Volume, shelf: Shelf, links: Links): Reading {
  const { blocks, diagnostics } = volume.book;
  const findings = new Findings(diagnostics);
  const reading: Reading = { clauses: [], namesParent: false, ignored: new Set(), findings };
  const parent = blocks.findLast((block) => block.keyword === 'FROM' && !isSentence(block));
  const dir = volume.dir ?? '.';

  for (const [at, block] of blocks.entries()) {
    const { keyword, line } = block;

    if (keyword && volume.dir === null && !countsWhenFetched(keyword, block.content)) {
      reading.ignored.add(keyword);
    } else if (keyword === 'FROM' && block !== parent && !isSentence(block)) {
      findings.add('warning', line, `This FROM has no effect: the one on line ${parent?.line} counts.`);
    } else {
      const place = { block, at, volume, dir, shelf, findings };
      readInto(reading, place, links);
    }
  }
  return reading;
}

/** A fetched book's writer is not the server's admin, so it can neither run anything nor name what is here. */
function countsWhenFetched(keyword: Keyword, content: string): boolean {
  if (keyword === 'FROM' || keyword === 'IMPORT') {
    return referencesIn(content).some((reference) => reference.kind === 'url' || isNobody(reference.name));
  }
  return (
    keyword in INSTRUCTION_READERS || keyword === 'KNOWLEDGE' || keyword === 'DELETE' || keyword === 'NOTE'
  );
}

function readInto(reading: Reading, place: Place, links: Links): void {
  const { block, findings } = place;

  try {
    checkOptions(place);
    for (const clause of clausesOf(place, links)) reading.clauses.push(clause);
    if (block.keyword === 'FROM') reading.namesParent = true;
    if (isSentence(block)) warnOfSentence(place);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;

    if (isSentence(block)) {
      findings.add('warning', block.line, `This is read as prose, since it is no valid ${block.keyword}.`);
      reading.clauses.push({ block, kind: 'effect', apply: asProse(block) });
    } else {
      findings.add('error', block.line, error.message);
    }
  }
}

function clausesOf(place: Place, links: Links): Clause[] {
  const { block } = place;

  switch (block.keyword) {
    case null:
      return [{ block, kind: 'effect', apply: asProse(block) }];
    case 'NOTE':
      return [];
    case 'FROM':
    case 'IMPORT':
      return links.follow(place).map((link) => ({ block, kind: 'link', link }));
    case 'DELETE': {
      const tags = tagsIn(block.content);
      return [
        tags.length > 0 ? { block, kind: 'delete', tags } : { block, kind: 'effect', apply: asProse(block) },
      ];
    }
    default:
      return [{ block, kind: 'effect', apply: READERS[block.keyword](block.content, place) }];
  }
}

/** In a book with no upper-case keyword, "From now on" and "Note that" open commitments, perhaps unmeant. */
function isSentence({ written, content }: Block): boolean {
  return /^[A-Z][a-z]/.test(written) && /^[\p{Ll}\d]\S*\s/u.test(content);
}

function warnOfSentence({ block, findings }: Place): void {
  if (block.keyword === 'DELETE' || (block.keyword ?? '') in INSTRUCTION_READERS) return;

  const message = `${quote(block.written)} is read as the keyword ${block.keyword}, as this book has none in upper case.`;
  findings.add('warning', block.line, message, 'If it is prose, write any one keyword in upper case.');
}
