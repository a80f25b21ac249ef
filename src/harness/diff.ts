import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';

/** Comparing two long, unlike texts takes minutes. Past this, one is shown as removed and the other as added. */
const MAX_EDIT_LINES = 1000;

/** A unified diff, for a person who is asked to approve the change. */
export function diffOf(path: string, before: string, after: string): string {
  const options = { maxEditLength: MAX_EDIT_LINES, headerOptions: FILE_HEADERS_ONLY };
  const marked = (text: string, mark: string): string => text && `${text.replace(/^/gm, mark)}\n`;

  return (
    createTwoFilesPatch(path, path, before, after, undefined, undefined, options) ??
    `--- ${path}\n+++ ${path}\n${marked(before, '-')}${marked(after, '+')}`
  );
}
