import { diff3Merge } from 'node-diff3';

/** What to keep of lines that both sides changed. */
export type Choice = 'mine' | 'theirs' | 'both';

export interface Merge {
  /** Each place where the two changed the same lines in different ways. */
  overlaps: { mine: string[]; theirs: string[] }[];
  text(choice: Choice): string;
}

/** Joins two edits of one text, line by line. */
export function merge(base: string, mine: string, theirs: string): Merge {
  if (theirs === base || theirs === mine) return { overlaps: [], text: () => mine };

  const regions = diff3Merge(mine.split('\n'), base.split('\n'), theirs.split('\n'));
  return {
    overlaps: regions.flatMap(({ conflict }) => (conflict ? { mine: conflict.a, theirs: conflict.b } : [])),
    text: (choice) =>
      regions
        .flatMap(({ ok = [], conflict }) => {
          if (!conflict) return ok;
          return [...(choice === 'mine' ? [] : conflict.b), ...(choice === 'theirs' ? [] : conflict.a)];
        })
        .join('\n'),
  };
}
