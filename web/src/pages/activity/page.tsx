import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useMe } from '../../api/session.ts';
import { Page } from '../../ui/page.tsx';
import { Budgets } from './budgets.tsx';
import { Forecast } from './forecast.tsx';
import { Grants } from './grants.tsx';
import { Spending } from './spending.tsx';
import { Turns } from './turns.tsx';
import { Usage } from './usage.tsx';

export function ActivityPage({ agent }: { agent?: AgentView }): ReactNode {
  const { isAdmin } = useMe();
  const description = isAdmin
    ? `What ${agent?.name ?? 'your agents'} did, and what it took.`
    : 'What became of your messages.';

  return (
    <Page title="Activity" description={description}>
      {isAdmin && <Usage agent={agent} />}
      {isAdmin && <Spending agent={agent} />}
      {isAdmin && agent && <Budgets agent={agent} />}
      {isAdmin && <Forecast agent={agent} />}
      {isAdmin && agent && <Grants agent={agent} />}
      <Turns agent={agent} />
    </Page>
  );
}
