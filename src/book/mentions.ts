import type { Keyword } from './keywords.ts';
import { NOT_INHERITED } from './lineage.ts';
import { type Block, parse } from './parse.ts';
import { isUrl, type Reference, referencesIn, replaceReferences, unwrap } from './references.ts';

// Finds and edits the places where one book names another. All else in the text stays as it is.

export interface Mention {
  keyword: Keyword;
  line: number;
  text: string;
}

/** Whether a reference leads to the book in question. */
export type IsMeant = (reference: Reference) => boolean;

const LINKING = new Set<Keyword | null>(['FROM', 'IMPORT']);

export function mentionsIn(source: string, isMeant: IsMeant): Mention[] {
  return parse(source).blocks.flatMap((block) => {
    const { keyword, contentLine, content } = block;
    if (keyword !== 'TEAM' && keyword !== 'FROM' && keyword !== 'IMPORT' && keyword !== 'DELETE') return [];

    return content.split('\n').flatMap((text, at) => {
      const isFound = isBare(block, isMeant) || referencesIn(text).some(isMeant);
      return isFound ? [{ keyword, line: contentLine + at, text }] : [];
    });
  });
}

export function withName(source: string, name: string): string {
  return source
    .split('\n')
    .with(parse(source).nameLine - 1, name)
    .join('\n');
}

/** In a book whose keywords are in lower case, one in capitals would turn the others into prose. */
export function withId(source: string, id: string): string {
  const { blocks, nameLine } = parse(source);
  const keywords = blocks.filter(({ keyword }) => keyword);
  const hasCapitals = keywords.length === 0 || keywords.some(({ written }) => !/[a-z]/.test(written));
  const line = `${hasCapitals ? 'META ID' : 'meta id'} ${id}`;

  const own = blocks.findLast(({ keyword }) => keyword === 'META ID');
  const lines = source.split('\n');
  if (own) lines.splice(own.line - 1, endOf(own) - own.line + 1, line);
  else lines.splice(nameLine, 0, '', line);
  return lines.join('\n');
}

export function withMentionsRenamed(source: string, isMeant: IsMeant, name: string): string {
  const lines = source.split('\n');

  for (const { keyword, line, text } of mentionsIn(source, isMeant)) {
    const written = lines[line - 1] ?? '';
    lines[line - 1] =
      isBare({ keyword, content: text }, isMeant) && written.includes(text)
        ? `${written.slice(0, written.lastIndexOf(text))}{${name}}`
        : replaceReferences(written, (it) => (isMeant(it) ? `{${name}}` : undefined));
  }
  return lines.join('\n');
}

/** Drops the passages of `TEAM` that are only about that teammate. In one that names others too, it becomes plain text. */
export function withoutTeammate(source: string, isMeant: IsMeant, name: string): string {
  const lines = source.split('\n');

  for (const block of parse(source).blocks.toReversed()) {
    if (block.keyword !== 'TEAM' || !referencesIn(block.content).some(isMeant)) continue;

    let isDropping = false;
    const kept = block.content.split('\n').filter((text) => {
      const references = referencesIn(text);
      if (references.length > 0 || !text) isDropping = references.length > 0 && references.every(isMeant);
      return !isDropping;
    });
    const rest = replaceReferences(kept.join('\n').trim(), (it) => (isMeant(it) ? name : undefined));
    const isEmpty = rest === '';
    const isGapLeft =
      isEmpty && !lines[block.line - 2] && !lines[endOf(block)] && endOf(block) < lines.length;

    const length = endOf(block) - block.line + (isGapLeft ? 2 : 1);
    lines.splice(block.line - 1, length, ...(isEmpty ? [] : [`${block.written} ${rest}`]));
  }
  return lines.join('\n');
}

/** Puts what the other book hands down in place of each `FROM` or `IMPORT` that names it alone. */
export function withParentCopied(source: string, isMeant: IsMeant, parent: string): string {
  const parentLines = parent.split('\n');
  const inherited = parse(parent)
    .blocks.filter(({ keyword }) => !NOT_INHERITED.has(keyword))
    .map((block) => parentLines.slice(block.line - 1, endOf(block)).join('\n'));

  const lines = source.split('\n');
  for (const block of parse(source).blocks.toReversed()) {
    const references = referencesIn(block.content);
    const isAlone = isBare(block, isMeant) || (references.length > 0 && references.every(isMeant));
    if (LINKING.has(block.keyword) && isAlone) {
      lines.splice(block.line - 1, endOf(block) - block.line + 1, inherited.join('\n\n'));
    }
  }
  return lines.join('\n');
}

/** A `FROM` or `IMPORT` of one thing needs no braces. */
function isBare({ keyword, content }: Pick<Block, 'keyword' | 'content'>, isMeant: IsMeant): boolean {
  const whole = unwrap(content).replace(/^@/, '');
  return LINKING.has(keyword) && !isUrl(whole) && isMeant({ kind: 'name', name: whole });
}

/** Its last line. */
function endOf({ contentLine, content }: Block): number {
  return contentLine + content.split('\n').length - 1;
}
