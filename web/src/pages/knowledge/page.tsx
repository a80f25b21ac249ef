import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { Sources } from '../../parts/source.tsx';
import { Page } from '../../ui/page.tsx';
import { Documents } from './documents.tsx';
import { Trial } from './trial.tsx';

export function KnowledgePage({ agent }: { agent: AgentView }): ReactNode {
  return (
    <Sources agentId={agent.id}>
      <Page
        title="Knowledge"
        description={`What ${agent.name} answers from. Everyone who may chat with it can read these documents.`}
      >
        <Trial agent={agent} />
        <Documents agent={agent} />
      </Page>
    </Sources>
  );
}
