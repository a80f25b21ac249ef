import { distance } from 'fastest-levenshtein';
import { fold } from './slug.ts';

/** The candidate that `word` is most likely a typo of, ignoring case and diacritics. */
export function nearest<T extends string>(
  word: string,
  candidates: Iterable<T>,
  lettersPerSlip = 3,
): T | null {
  const typed = fold(word);
  let best: T | null = null;
  let bestDistance = Math.max(1, Math.floor(typed.length / lettersPerSlip)) + 1;

  for (const candidate of candidates) {
    const meant = fold(candidate);
    if (Math.abs(meant.length - typed.length) >= bestDistance) continue;

    const edits = isSwap(typed, meant) ? 1 : distance(typed, meant);
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** Two neighbouring letters in the wrong order are one slip, though they are two edits. */
function isSwap(typed: string, meant: string): boolean {
  let at = 0;
  while (at < typed.length && typed[at] === meant[at]) at++;

  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  return typed !== meant && swapped === meant;
}
