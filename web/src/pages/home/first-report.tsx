import { CalendarClock, X } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { Page, PlanView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { useApi } from '../../api/queries.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { readStored, writeStored } from '../../ui/stored.ts';

const ReportForm = lazy(async () => ({ default: (await import('./report-form.tsx')).ReportForm }));

const DECLINED = 'no first report';

/** Leads a newcomer to their first plan. It is gone once any agent has had one. */
export function FirstReport(): ReactNode {
  const [isDeclined, setDeclined] = useState(() => !!readStored(DECLINED));
  const [isOpen, setOpen] = useState(false);
  const { data: agents = [] } = useAgents();
  const plans = useApi<Page<PlanView>>('plans?all=true&limit=1', {
    refreshOn: ['plans'],
    enabled: !isDeclined,
  });

  function decline(): void {
    writeStored(DECLINED, 'true');
    setDeclined(true);
  }

  return (
    <>
      {!isDeclined && agents.length > 0 && plans.data?.items.length === 0 && (
        <Notice
          tone="accent"
          icon={CalendarClock}
          title="Have an agent report to you"
          actions={
            <>
              <Button size="sm" variant="primary" onClick={() => setOpen(true)}>
                Set up a report
              </Button>
              <IconButton icon={X} size="sm" label="Not now" onClick={decline} />
            </>
          }
        >
          Say what you want to know and when. Its reports arrive in the inbox here.
        </Notice>
      )}
      <Suspense>{isOpen && <ReportForm agents={agents} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
