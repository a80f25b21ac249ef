import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { LibraryEntry } from './library.ts';

/** An agent's file as it was once read, good or broken: where it lay, and the name and the rest that it held. */
export interface Sighting {
  path: string;
  slug: string | null;
  /** A hash of all that follows the name. */
  body: string | null;
}

/** Enough to know a book again on a branch that is some edits behind. */
const KEPT_SIGHTINGS = 30;

export function sightingOf({ path, slug, source }: LibraryEntry): Sighting {
  const body = source === null ? null : hash('sha256', source.trim().replace(/^[^\n]*/, ''), 'base64url');
  return { path, slug, body };
}

/** The sightings, newest first, with this entry's among them. */
export function withSighting(earlier: Sighting[], entry: LibraryEntry): Sighting[] {
  // A file with no name, such as one that is caught empty in the middle of a save, says only where it is.
  const latest = {
    ...(entry.slug === null && earlier[0] ? earlier[0] : sightingOf(entry)),
    path: entry.path,
  };
  return [latest, ...earlier.filter((one) => !isDeepStrictEqual(one, latest))].slice(0, KEPT_SIGHTINGS);
}
