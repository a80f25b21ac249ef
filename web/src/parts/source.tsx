import { keepPreviousData } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Download, FileQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ExcerptView } from '../../../src/api.ts';
import { apiUrl, withQuery } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { buttonClass, IconButton } from '../ui/button.tsx';
import { CitationContext, type Cited } from '../ui/citation.tsx';
import { classes } from '../ui/classes.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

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
  const knowledge = `agents/${agentId}/knowledge`;
  const query = useApi<ExcerptView>(withQuery(`${knowledge}/text`, { ...cited, from }), {
    placeholderData: keepPreviousData,
  });

  return (
    <Dialog isWide title={cited.name.split('/').at(-1) || cited.name} onClose={onClose}>
      <Loaded query={query}>
        {({ name, isFile, page, pages, passages, earlier, later }) => (
          <div className="flex min-h-0 flex-col gap-3">
            <div className="flex items-center gap-1 text-muted text-sm">
              {(earlier !== null || later !== null) && (
                <>
                  <IconButton
                    icon={ChevronLeft}
                    label="Earlier"
                    disabled={earlier === null}
                    onClick={() => setFrom(earlier ?? 0)}
                  />
                  {page !== null && <span aria-live="polite">{`Page ${page} of ${pages}`}</span>}
                  <IconButton
                    icon={ChevronRight}
                    label="Later"
                    disabled={later === null}
                    onClick={() => setFrom(later ?? 0)}
                  />
                </>
              )}
              {isFile && (
                <a
                  href={apiUrl(withQuery(`${knowledge}/file`, { name }))}
                  download
                  className={`${buttonClass({ size: 'sm' })} ml-auto text-ink`}
                >
                  <Download className="size-3.5" />
                  Download
                </a>
              )}
            </div>

            {passages.length === 0 && (
              <Empty icon={FileQuestion} title="No text was read from this document" />
            )}
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard */}
            <div key={earlier} tabIndex={0} className="max-h-[60dvh] overflow-y-auto">
              {passages.map(({ text, isSought }, at) => (
                <div
                  key={at}
                  ref={isSought ? reveal : undefined}
                  className={classes(
                    'border-l-2 py-1 pl-3',
                    isSought ? 'border-accent' : 'border-transparent',
                  )}
                >
                  <PassageText text={text} />
                </div>
              ))}
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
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
