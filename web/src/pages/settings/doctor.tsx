import { CircleAlert, CircleCheck, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Finding, Page } from '../../../../src/api.ts';
import { useApi } from '../../api/queries.ts';
import { useServer } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Told } from '../../ui/told.tsx';

const MARKS = {
  ok: <CircleCheck role="img" aria-label="Works" className="mt-0.5 text-good" />,
  warning: <TriangleAlert role="img" aria-label="Warning" className="mt-0.5 text-warn" />,
  failed: <CircleAlert role="img" aria-label="Failed" className="mt-0.5 text-bad" />,
};

export function Doctor(): ReactNode {
  // It starts each harness's program, so it runs only when asked.
  const query = useApi<Page<Finding>>('doctor', { refetchOnWindowFocus: false });
  const version = useServer().data?.version;

  return (
    <Section
      title="Health"
      description={`What “retinue doctor” finds${version ? ` on Retinue ${version}` : ''}. It calls no model.`}
      actions={
        <Button icon={RefreshCw} isBusy={query.isFetching} onClick={() => query.refetch()}>
          Check again
        </Button>
      }
    >
      <Card className="flex flex-col">
        <Loaded query={query}>
          {({ items }) => (
            <ul className="divide-y text-sm">
              {items.map(({ name, status, message }) => (
                <li key={name + message} className="flex gap-3 px-4 py-3">
                  {MARKS[status]}
                  <div className="wrap-anywhere grid flex-1 gap-x-4 sm:grid-cols-[9rem_1fr]">
                    <span className="font-medium">{name}</span>
                    <span className="whitespace-pre-line text-muted">
                      <Told>{message}</Told>
                    </span>
                  </div>
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}
