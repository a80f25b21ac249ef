import { keepPreviousData } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Download, FileQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ExcerptView } from '../../../src/api.ts';
import { apiUrl, withQuery } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { Button, buttonClass, IconButton } from '../ui/button.tsx';
import { CitationContext } from '../ui/citation.tsx';
import type { Cited } from '../ui/cited.ts';
import { classes } from '../ui/classes.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Empty, Failed, Loaded } from '../ui/states.tsx';
import { PdfPages } from './pdf.tsx';

/** Tables and headings. All else is shown as it stands, since Markdown would join its lines and number its clauses anew. */
const MARKED = /^((?:\|.*\n?)+|#{1,6} .*\n?)/m;

/** Lets the citations inside it open the agent's documents. */
export function Sources({
  agentId,
  children,
}: {
  agentId: string | undefined;
  children: ReactNode;
}): ReactNode {
  const [cited, setCited] = useState<Cited>();

  return (
    <>
      <CitationContext value={agentId ? setCited : undefined}>{children}</CitationContext>
      {agentId && cited && (
        <SourceDialog agentId={agentId} cited={cited} onClose={() => setCited(undefined)} />
      )}
    </>
  );
}

function SourceDialog({
  agentId,
  cited,
  onClose,
}: {
  agentId: string;
  cited: Cited;
  onClose(): void;
}): ReactNode {
  const [from, setFrom] = useState<number>();
  const [isDrawn, setDrawn] = useState(false);
  const knowledge = `agents/${agentId}/knowledge`;
  const query = useApi<ExcerptView>(withQuery(`${knowledge}/text`, { ...cited, from }), {
    placeholderData: keepPreviousData,
  });

  function contentOf(excerpt: ExcerptView): ReactNode {
    const { name, isFile, page } = excerpt;
    const file = withQuery(`${knowledge}/file`, { name });

    return (
      <>
        <div className="mb-3 flex flex-wrap items-center gap-2 text-sm">
          <span className="flex flex-1 items-center gap-1 whitespace-nowrap text-muted">
            {!isDrawn && <Pager excerpt={excerpt} onMove={setFrom} />}
          </span>
          {isFile && /\.pdf$/i.test(name) && (
            <Button size="sm" variant="ghost" onClick={() => setDrawn(!isDrawn)}>
              {isDrawn ? 'Show the text' : 'Show the original'}
            </Button>
          )}
          {isFile && (
            <a href={apiUrl(file)} download className={buttonClass({ size: 'sm' })}>
              <Download className="size-3.5" />
              Download
            </a>
          )}
        </div>
        {isDrawn ? (
          <PdfPages path={file} startAt={page ?? 1} renderError={(error) => <Failed error={error} />} />
        ) : (
          <Passages key={excerpt.earlier} passages={excerpt.passages} />
        )}
      </>
    );
  }

  return (
    <Dialog isWide title={cited.name.split('/').at(-1) || cited.name} onClose={onClose}>
      <Loaded query={query}>{contentOf}</Loaded>
    </Dialog>
  );
}

function Pager({ excerpt, onMove }: { excerpt: ExcerptView; onMove(from: number): void }): ReactNode {
  const { page, pages, earlier, later } = excerpt;
  if (earlier === null && later === null) return null;

  return (
    <>
      <IconButton
        icon={ChevronLeft}
        label="Earlier"
        disabled={earlier === null}
        onClick={() => onMove(earlier ?? 0)}
      />
      {page !== null && <span aria-live="polite">{`Page ${page} of ${pages}`}</span>}
      <IconButton
        icon={ChevronRight}
        label="Later"
        disabled={later === null}
        onClick={() => onMove(later ?? 0)}
      />
    </>
  );
}

function Passages({ passages }: Pick<ExcerptView, 'passages'>): ReactNode {
  if (passages.length === 0) return <Empty icon={FileQuestion} title="No text was read from this document" />;

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
    <div tabIndex={0} className="max-h-[60dvh] overflow-y-auto">
      {passages.map(({ text, isSought }, at) => (
        <div
          key={at}
          ref={isSought ? reveal : undefined}
          className={classes('border-l-2 py-1 pl-3', isSought ? 'border-accent' : 'border-transparent')}
        >
          <PassageText text={text} />
        </div>
      ))}
    </div>
  );
}

function reveal(passage: HTMLElement | null): void {
  passage?.scrollIntoView({ block: 'nearest' });
}

export function PassageText({ text }: { text: string }): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      {text.split(MARKED).map((part, at) =>
        at % 2 ? (
          <Markdown key={at} text={part} />
        ) : (
          <p key={at} dir="auto" className="wrap-anywhere whitespace-pre-wrap empty:hidden">
            {part.trim()}
          </p>
        ),
      )}
    </div>
  );
}
