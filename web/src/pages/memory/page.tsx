import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useMe } from '../../api/session.ts';
import { Page } from '../../ui/page.tsx';
import { Entries } from './entries.tsx';

export function MemoryPage({ agent }: { agent: AgentView }): ReactNode {
  const description = useMe().isAdmin
    ? `What ${agent.name} remembers in admins' chats and unattended work.`
    : `What ${agent.name} remembers from your chats. Admins can see it, and other members cannot.`;

  return (
    <Page title="Memory" description={description}>
      <Entries agent={agent} />
    </Page>
  );
}
