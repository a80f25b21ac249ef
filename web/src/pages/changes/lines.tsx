import { memo, type ReactNode, useCallback, useDeferredValue, useMemo } from 'react';
import { visible } from '../../ui/visible.ts';
import { CommentBox } from './comments.tsx';
import type { Comment, Drafting, Scope } from './draft.ts';
import { type Line, linesOf } from './patch.ts';

/** The browser lays out only the blocks that are in view. */
const BLOCK_LINES = 100;
const LINE_PX = 20;

const LOOKS = {
  added: 'flex bg-good-soft',
  removed: 'flex bg-bad-soft',
  kept: 'flex',
  note: 'bg-sunken px-3 py-0.5 text-muted',
};
const SIGNS = { added: '+', removed: '−', kept: ' ' };

export interface Commenting {
  scope: Scope;
  /** Those of this diff. */
  comments: Comment[];
  /** A change that has ended has none. */
  drafting: Drafting | undefined;
}

type LinesProps = Commenting & { path: string; patch: string };

export function Lines({ path, patch, scope, comments, drafting }: LinesProps): ReactNode {
  const blocks = useMemo(() => {
    const lines = linesOf(patch);
    return Array.from({ length: Math.ceil(lines.length / BLOCK_LINES) }, (_, index) =>
      lines.slice(index * BLOCK_LINES, (index + 1) * BLOCK_LINES),
    );
  }, [patch]);
  // The start of a long file is shown before the rest is rendered.
  const shown = useDeferredValue(blocks, blocks.slice(0, 1));
  const begin = useCallback(
    ({ number, side, text }: Line) =>
      drafting?.put({ scope, path, side, line: number, quote: text, text: '' }),
    [drafting, scope, path],
  );
  const own = comments.filter((comment) => comment.path === path);

  return shown.map((lines, block) => (
    <div
      key={block}
      className="wrap-anywhere whitespace-pre-wrap font-mono text-xs/5"
      style={{
        contentVisibility: 'auto',
        containIntrinsicHeight: `auto ${lines.length * LINE_PX}px`,
        tabSize: 4,
      }}
    >
      {lines.map((line, index) => (
        <Row
          key={index}
          line={line}
          comment={own.find((it) => it.line === line.number && it.side === line.side)}
          drafting={drafting}
          begin={begin}
        />
      ))}
    </div>
  ));
}

interface RowProps extends Pick<Commenting, 'drafting'> {
  line: Line;
  comment: Comment | undefined;
  begin(line: Line): void;
}

const Row = memo(function Row({ line, comment, drafting, begin }: RowProps): ReactNode {
  const { kind, number, text } = line;
  if (kind === 'note') return <div className={LOOKS.note}>{visible(text)}</div>;

  return (
    <>
      <div className={LOOKS[kind]}>
        <button
          type="button"
          aria-label={`Comment on ${kind === 'kept' ? 'unchanged' : kind} line ${number}`}
          disabled={!drafting || !!comment}
          className="flex w-16 shrink-0 select-none justify-end whitespace-pre pr-2 text-muted -outline-offset-2 hover:bg-selected"
          onClick={() => begin(line)}
        >
          {`${number} ${SIGNS[kind]}`}
        </button>
        <code className="min-w-0 pr-2">{visible(text)}</code>
      </div>
      {comment && drafting && <CommentBox comment={comment} drafting={drafting} />}
    </>
  );
});
