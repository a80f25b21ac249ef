import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckView } from '../../../../src/api.ts';

const MARKS: Record<string, ReactNode> = {
  error: <CircleAlert role="img" aria-label="Error" className="mt-0.5 text-bad" />,
  warning: <TriangleAlert role="img" aria-label="Warning" className="mt-0.5 text-warn" />,
};
const NOTE = <Info role="img" aria-label="Note" className="mt-0.5 text-muted" />;

interface ProblemsProps {
  check: UseQueryResult<CheckView>;
  onPick(line: number): void;
}

export function Problems({ check: { data, error }, onPick }: ProblemsProps): ReactNode {
  const diagnostics = data?.diagnostics ?? [];

  return (
    <section
      aria-label="Problems"
      aria-live="polite"
      className="max-h-[30%] shrink-0 overflow-y-auto border-t bg-sunken py-1 text-sm"
    >
      {diagnostics.length === 0 && (
        <p className="flex items-center gap-2 px-4 py-1.5 text-muted">
          {data && <CircleCheck className="text-good" />}
          {data ? 'No problems' : error ? `The book could not be checked. ${error.message}` : 'Checking…'}
        </p>
      )}
      {diagnostics.map(({ severity, line, message, suggestion }, index) => (
        <button
          key={index}
          type="button"
          className="flex w-full gap-2 px-4 py-1.5 text-left -outline-offset-2 hover:bg-hover"
          onClick={() => onPick(line)}
        >
          {MARKS[severity] ?? NOTE}
          <span className="wrap-anywhere flex-1">
            {message} <span className="text-muted">{suggestion}</span>
          </span>
          <span className="shrink-0 text-muted tabular-nums">Line {line}</span>
        </button>
      ))}
    </section>
  );
}
