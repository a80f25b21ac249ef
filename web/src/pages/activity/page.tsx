import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useMe } from '../../api/session.ts';
import { Page } from '../../ui/page.tsx';
import { PageRow } from '../../ui/place-link.tsx';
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
    <>
      {isAdmin && !agent && <Pages current="Turns" />}
      <Page title="Activity" description={description}>
        {isAdmin && <Usage agent={agent} />}
        {isAdmin && agent && <Grants agent={agent} />}
        <Turns agent={agent} />
      </Page>
    </>
  );
}

export function SpendingPage({ agent }: { agent?: AgentView }): ReactNode {
  return (
    <>
      {!agent && <Pages current="Spending" />}
      <Page
        title="Spending"
        description={`What ${agent ? `${agent.name} has` : 'your agents have'} cost, and what is still to come.`}
      >
        {agent && <Budgets agent={agent} />}
        <Spending agent={agent} />
        <Forecast agent={agent} />
      </Page>
    </>
  );
}

/** For all agents together. One agent's pages get this row from their frame. */
function Pages({ current }: { current: 'Turns' | 'Spending' }): ReactNode {
  return (
    <PageRow
      section="Activity"
      pages={[
        { name: 'Turns', to: '/activity', isCurrent: current === 'Turns' },
        { name: 'Spending', to: '/activity/spending', isCurrent: current === 'Spending' },
      ]}
    />
  );
}
