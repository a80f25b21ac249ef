import { CatchBoundary } from '@tanstack/react-router';
import { lazy, memo, type ReactNode, Suspense } from 'react';
import { CopyButton } from './copy-button.tsx';

const Highlighted = lazy(async () => ({ default: (await import('./highlight.ts')).Highlighted }));

/** Some grammars take quadratic time. */
const HIGHLIGHTED_CHARS = 30_000;

interface CodeProps {
  text: string;
  language?: string;
  /** In place of the language's name. */
  label?: string;
}

export const Code = memo(function Code({ text, language, label = language ?? 'text' }: CodeProps): ReactNode {
  return (
    <figure className="min-w-0 overflow-hidden rounded-xl border bg-sunken">
      <figcaption className="flex items-center justify-between pt-1 pr-1 pl-3.5 text-muted text-xs">
        <span className="truncate">{label}</span>
        <CopyButton text={text} label="Copy code" />
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard */}
      <pre tabIndex={0} className="overflow-x-auto px-3.5 pt-0.5 pb-3 text-ink text-sm -outline-offset-2">
        <code>
          {language && text.length <= HIGHLIGHTED_CHARS ? (
            <CatchBoundary getResetKey={() => language} errorComponent={() => text}>
              <Suspense fallback={text}>
                <Highlighted text={text} language={language} />
              </Suspense>
            </CatchBoundary>
          ) : (
            text
          )}
        </code>
      </pre>
    </figure>
  );
});
