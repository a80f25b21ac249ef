import { posix } from 'node:path';
import { nameKey } from './slug.ts';

export type Reference = { kind: 'name'; name: string } | { kind: 'url'; url: string };

const URL_IN_TEXT = /https?:\/\/[^\s<>"`{}]+/giu;
const REFERENCE = new RegExp(
  `(${URL_IN_TEXT.source})|\\{([^{}\\n]+)\\}|(?<![\\p{L}\\p{N}])@([\\p{L}\\p{N}][\\p{L}\\p{N}\\p{M}_-]*)`,
  'giu',
);
const NOBODY = new Set(['void', 'null', 'none', 'nil']);

/** Each `{Any Name}`, `{{Any Name}}`, `@Name` and URL in a text. */
export function referencesIn(text: string): Reference[] {
  return Array.from(text.matchAll(REFERENCE), ([, url, braced, tagged]): Reference => {
    if (url) return { kind: 'url', url: withoutPunctuation(url) };

    const name = (braced ?? tagged ?? '').trim();
    return isUrl(name) ? { kind: 'url', url: name } : { kind: 'name', name };
  });
}

/** Writes each reference anew, but for those to which `rewrite` gives nothing. */
export function replaceReferences(
  text: string,
  rewrite: (reference: Reference) => string | undefined,
): string {
  return text.replace(REFERENCE, (written: string, url: string | undefined) => {
    const [reference] = referencesIn(written);
    const rewritten = reference && rewrite(reference);
    if (rewritten === undefined) return written;
    return url ? rewritten + url.slice(withoutPunctuation(url).length) : rewritten;
  });
}

/** What `DELETE` compares. */
export function tagsIn(text: string): string[] {
  return referencesIn(text)
    .map((reference) => (reference.kind === 'name' ? nameKey(reference.name) : ''))
    .filter(Boolean);
}

export function urlsIn(text: string): string[] {
  return (text.match(URL_IN_TEXT) ?? []).map(withoutPunctuation).filter(isUrl);
}

export function isUrl(text: string): boolean {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}

export function isNobody(name: string): boolean {
  return NOBODY.has(name.toLowerCase());
}

export function isPerson(name: string): boolean {
  return name.toLowerCase() === 'user';
}

/** A value without the braces, quotes or angle brackets that may stand around all of it. */
export function unwrap(text: string): string {
  const inner = /^(?:\{\{?([^{}]*)\}\}?|"([^"]*)"|'([^']*)'|“([^”]*)”|`([^`]*)`|<([^<>]*)>)$/.exec(text);
  return inner ? inner.slice(1).join('').trim() : text;
}

/** Where a path written in a book leads, seen from the project folder. */
export function pathFrom(dir: string, written: string): string {
  const path = written.replaceAll('\\', '/');
  const joined =
    posix.isAbsolute(path) || /^[a-z]:\//i.test(path) ? posix.normalize(path) : posix.join(dir, path);
  return joined.replace(/(?<=.)\/$/, '');
}

/** A URL in a sentence is followed by the sentence's own full stop or bracket. */
function withoutPunctuation(url: string): string {
  let spareBrackets = url.split(')').length - url.split('(').length;
  let end = url.length;

  while (`.,;:!?'*]”`.includes(url.charAt(end - 1)) || (url[end - 1] === ')' && spareBrackets-- > 0)) end--;
  return url.slice(0, end);
}

export function splitFirstWord(content: string): [string, string] {
  const first = /^(?:"[^"]*"|'[^']*'|\{[^{}]*\}(?!\})|\S*)/.exec(content)?.[0] ?? '';
  return [unwrap(first), content.slice(first.length).trim()];
}

export function lastSegment(path: string): string {
  return path.split('/').findLast(Boolean) ?? '';
}
