import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { MarkView, Page } from '../../../../src/api.ts';
import { useApi } from '../../api/queries.ts';

/** The link to an agent's bad replies, while it has any. For admins only. */
export function MarksTab({
  agentId,
  params,
  className,
}: {
  agentId: string;
  params: { agent: string };
  className: string;
}): ReactNode {
  const marks = useApi<Page<MarkView>>(`agents/${agentId}/marks?limit=1`, { refreshOn: ['marks'] });
  if (!marks.data?.items.length) return null;

  return (
    <Link to="/agents/$agent/bad-replies" params={params} className={`${className} whitespace-nowrap`}>
      Bad replies
    </Link>
  );
}
