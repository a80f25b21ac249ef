import { Link } from '@tanstack/react-router';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMe, useServer } from '../../api/session.ts';
import { buttonClass } from '../../ui/button.tsx';
import { Page } from '../../ui/page.tsx';
import { Agents } from './agents.tsx';
import { FirstReport } from './first-report.tsx';
import { Inbox } from './inbox.tsx';

const BILLING: Partial<Record<string, string>> = {
  subscription: ', on a subscription',
  tokens: ', billed by the token',
};

export function HomePage(): ReactNode {
  const { isAdmin } = useMe();
  const { data: server } = useServer();
  const harness =
    server?.harness?.isUsable && !server.isDemo && server.holds.length === 0 ? server.harness : undefined;

  const description =
    harness &&
    `Agents answer through ${harness.name}${harness.model ? ` (${harness.model})` : ''}${BILLING[harness.billing] ?? ''}.`;
  const newAgent = isAdmin && (
    <Link to="/new-agent" className={buttonClass()}>
      <Plus className="size-3.5" /> New agent
    </Link>
  );

  return (
    <Page title="Home" description={description} actions={newAgent}>
      <Inbox />
      {isAdmin && harness && <FirstReport />}
      <Agents />
    </Page>
  );
}
