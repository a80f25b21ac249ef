import { structuredPatch } from 'diff';
import { type ReactNode, useMemo } from 'react';
import { Diff } from '../../ui/diff.tsx';

/** Comparing two unrelated texts takes quadratic time. */
const MOST_CHANGED_LINES = 2000;

export function Changes({ from, to }: { from: string; to: string }): ReactNode {
  const hunks = useMemo(
    () => structuredPatch('', '', from, to, '', '', { context: 3, maxEditLength: MOST_CHANGED_LINES })?.hunks,
    [from, to],
  );

  if (!hunks) return <p className="text-muted text-sm">The two differ in too many lines to compare.</p>;
  if (hunks.length === 0) return <p className="text-muted text-sm">The text is the same.</p>;

  const lines = hunks.flatMap((hunk) => [
    `@ line ${hunk.newStart}`,
    ...hunk.lines.filter((line) => !line.startsWith('\\')),
  ]);
  return <Diff text={lines.join('\n')} />;
}
