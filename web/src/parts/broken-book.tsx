import { Link } from '@tanstack/react-router';
import { FileX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ServerView } from '../../../src/api.ts';
import { useAgents } from '../api/agents.ts';
import { buttonClass } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';

const LISTED_ERRORS = 3;

/** Renders nothing for a book with no errors. */
export function BrokenBook({ path, diagnostics }: ServerView['brokenBooks'][number]): ReactNode {
  const agent = useAgents().data?.find(({ book }) => book?.path === path);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return null;

  const mend = (
    <Link to="/book" search={{ path }} className={buttonClass({ size: 'sm' })}>
      Open the book
    </Link>
  );

  return (
    <Notice
      tone="bad"
      icon={FileX}
      title={`${path} ${agent ? 'is broken, so its last good version runs' : 'is broken, and was not loaded'}`}
      actions={mend}
    >
      {errors
        .slice(0, LISTED_ERRORS)
        .map(({ line, message, suggestion = '' }) => `Line ${line}: ${message} ${suggestion}`)
        .join('\n')}
    </Notice>
  );
}
