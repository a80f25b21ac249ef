import type { Reader } from '../../db/tables.ts';
import { documentsOf } from './documents.ts';
import type { Original } from './originals.ts';

/** A minute for 5 MB, which is some ten times what it takes to index. */
const REST_MS_PER_CHARACTER = 0.012;
const LONGEST_REST_MS = 300_000;
/** In characters. Reading less than this again costs too little to put off. */
const LARGE = 1_000_000;

export interface Paced {
  originals: Original[];
  /** When the first of the changes that were put off is due. */
  dueInMs?: number;
}

/** A large file that keeps changing, as a log does, passes for unchanged until it has had a rest. */
export async function paced(db: Reader, sourceId: string, originals: Original[]): Promise<Paced> {
  const large = (await documentsOf(db, sourceId)).filter(({ isLive, length }) => isLive && length >= LARGE);
  const stored = new Map(large.map((document) => [document.name, document]));
  const waits: number[] = [];

  const shown = originals.map((original) => {
    const document = stored.get(original.name);
    // An empty stamp asks for the document to be read again.
    if (!document?.stamp || document.stamp === original.stamp) return original;

    const restMs = Math.min(document.length * REST_MS_PER_CHARACTER, LONGEST_REST_MS);
    const waitMs = restMs - Math.abs(Date.now() - document.indexedAt);
    if (waitMs <= 0) return original;

    waits.push(waitMs);
    return { ...original, stamp: document.stamp };
  });
  return { originals: shown, dueInMs: waits.length > 0 ? Math.min(...waits) : undefined };
}
