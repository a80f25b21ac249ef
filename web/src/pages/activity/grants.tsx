import type { ReactNode } from 'react';
import type { AgentView, GrantView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { More } from '../../ui/more.tsx';
import { Card, Section } from '../../ui/page.tsx';

/** Shows nothing for an agent that was never allowed anything for good. */
export function Grants({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<GrantView>(`agents/${agent.id}/grants`, { refreshOn: ['approvals'] });
  const revoke = useAction((id: string) => api.delete(`agents/${agent.id}/grants/${encodeURIComponent(id)}`));
  if (!query.data?.length) return null;

  return (
    <Section title="Always allowed" description={`${agent.name} does these without asking.`}>
      <Card className="divide-y">
        {query.data.map(({ id, action, isForAnyInput }) => (
          <div key={id} className="flex items-center justify-between gap-3 py-2 pr-2 pl-4">
            <code className="wrap-anywhere whitespace-pre-wrap text-xs">
              {action.command ?? action.summary}
              {action.kind === 'mcp' &&
                (isForAnyInput ? ', with any input' : ` ${JSON.stringify(action.input)}`)}
            </code>
            <Button size="sm" onClick={() => revoke.mutate(id)}>
              Ask again
            </Button>
          </div>
        ))}
        <More query={query} />
      </Card>
    </Section>
  );
}
