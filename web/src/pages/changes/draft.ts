import { useMemo } from 'react';
import type { Review } from '../../../../src/api.ts';
import { useKept } from '../../ui/kept.ts';

const MAX_COMMENTS = 100;
const QUOTED_CHARS = 300;

/** Which of a change's diffs is meant. */
export type Scope = { head: string; since?: string; uncommitted?: boolean };

export type Comment = Review['comments'][number] & { scope: Scope; quote: string };

interface Draft {
  text: string;
  comments: Comment[];
}

const EMPTY: Draft = { text: '', comments: [] };

export interface Drafting {
  write(text: string): void;
  /** Adds the comment, or replaces the one on its line. */
  put(comment: Comment): void;
  remove(comment: Comment): void;
  /** Keeps whatever has been typed since. */
  forget(sent: Draft): void;
}

/** A review that is not sent yet. Every key press is kept in the browser, and its tabs share it. */
export function useDraft(changeId: string): [Draft, Drafting] {
  const [draft = EMPTY, kept] = useKept<Draft>(`review ${changeId}`);

  const drafting = useMemo((): Drafting => {
    const update = (change: (draft: Draft) => Partial<Draft>): void => {
      const before = kept.get() ?? EMPTY;
      const after = { ...before, ...change(before) };
      kept.set(after.text || after.comments.length > 0 ? after : undefined);
    };

    return {
      write: (text) => update(() => ({ text })),
      put: (comment) =>
        update(({ comments }) => ({
          comments: comments.some((it) => isOnSameLine(it, comment))
            ? comments.map((it) => (isOnSameLine(it, comment) ? comment : it))
            : [...comments, comment],
        })),
      remove: (comment) =>
        update(({ comments }) => ({ comments: comments.filter((it) => !isOnSameLine(it, comment)) })),
      forget: (sent) =>
        update(({ text, comments }) => ({
          text: text === sent.text ? '' : text,
          comments: comments.filter(
            (it) => !sent.comments.some((gone) => isOnSameLine(it, gone) && it.text === gone.text),
          ),
        })),
    };
  }, [kept]);

  return [draft, drafting];
}

/** Whether its line number holds in that diff. A commit's own lines are the same whatever it is compared with. */
export function belongsTo({ scope, side }: Comment, { head, since, uncommitted }: Scope): boolean {
  return (
    scope.head === head && scope.uncommitted === uncommitted && (side === 'new' || scope.since === since)
  );
}

function isOnSameLine(a: Comment, b: Comment): boolean {
  return a.path === b.path && a.line === b.line && a.side === b.side && belongsTo(a, b.scope);
}

export function placeOf({ path, line, side, scope }: Comment): string {
  const where = scope.uncommitted ? 'the uncommitted work' : `commit ${scope.head.slice(0, 10)}`;
  return `${path}, line ${line} ${side === 'old' ? 'before' : 'in'} ${where}`;
}

/** The server quotes the lines of one diff. A comment on any other goes in the text, with the line as it was read. */
export function reviewOf({ text, comments }: Draft, { head, since }: Scope): Review {
  const written = comments.filter((comment) => comment.text.trim());
  const placed = written.filter((comment) => belongsTo(comment, { head, since })).slice(0, MAX_COMMENTS);
  const quoted = written
    .filter((comment) => !placed.includes(comment))
    .map(
      (comment) => `${placeOf(comment)}:\n\n    ${comment.quote.slice(0, QUOTED_CHARS)}\n\n${comment.text}`,
    );

  return {
    head,
    since,
    text: [text, ...quoted].join('\n\n').trim(),
    comments: placed.map(({ path, line, side, text }) => ({ path, line, side, text })),
  };
}
