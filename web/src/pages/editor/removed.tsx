import { Link, useNavigate } from '@tanstack/react-router';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useAgents, useRemovedAgents } from '../../api/agents.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Card, Page, Section } from '../../ui/page.tsx';
import { toast } from '../../ui/toast.tsx';
import { useKeptEdit } from './draft.ts';
import { Erase } from './erase.tsx';

export function RemovedAgents(): ReactNode {
  const agents = useRemovedAgents();
  if (agents.length === 0) return null;

  return (
    <Section title="Removed agents" description="Open one to restore it, or to erase it for good.">
      <Card className="overflow-hidden">
        <ul className="divide-y">
          {agents.map((agent) => (
            <li key={agent.id}>
              <Link
                to="/agents/$agent/book"
                params={{ agent: agent.id }}
                className="flex items-center gap-2.5 px-4 py-3 -outline-offset-2 hover:bg-hover"
              >
                <Avatar agent={agent} size="sm" />
                <span className="truncate font-medium">{agent.name}</span>
                <span className="truncate font-mono text-muted text-xs">{agent.book?.path}</span>
                <ChevronRight className="ml-auto text-faint" />
              </Link>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}

/** In place of the editor, for an agent whose book is gone. */
export function Removed({
  agent,
  path,
  version,
}: {
  agent: AgentView;
  path: string;
  version: number;
}): ReactNode {
  const navigate = useNavigate();
  const [edit, kept] = useKeptEdit(agent.id);
  const [isErasing, setErasing] = useState(false);
  const isNameTaken = useAgents().data?.some(({ id, name }) => id !== agent.id && name === agent.name);

  const restore = useAction(
    (typed: Typed) => api.post<AgentView>(`agents/${agent.id}/restore`, { name: typed('name') }),
    {
      isErrorShown: true,
      onSuccess({ name }) {
        toast(`${name} is restored.`);
        return navigate({ to: '.', params: { agent: agent.id }, replace: true });
      },
    },
  );

  return (
    <Page
      title={`${agent.name} is removed`}
      description={`${path} is gone, so nothing of it runs. Its chats, memory, plans and workspace are kept.`}
    >
      <Section
        title="Restore"
        description={`Writes version ${version} of its book back. Its plans and waiting messages go on${agent.isPaused ? ' once you resume it' : ''}. Books that were mended when it was removed stay as they are.`}
      >
        <Card className="p-4">
          <Form action={restore} verb="Restore" about={agent.id}>
            <Field
              label="Name"
              hint={isNameTaken && 'Another agent has this name now, so choose a new one.'}
              className="max-w-sm"
            >
              <Input name="name" required autoComplete="off" maxLength={200} defaultValue={agent.name} />
            </Field>
          </Form>
        </Card>
      </Section>

      {edit && (
        <Section title="Your unsaved text" description="It is back in the editor once the agent is restored.">
          <Code label="Book" text={edit.source} />
        </Section>
      )}

      <Section
        title="Erase"
        description="Deletes all that is kept of it, for good."
        actions={<Button onClick={() => setErasing(true)}>Erase…</Button>}
      >
        {isErasing && (
          <Erase agent={agent} onErased={() => kept.set(undefined)} onClose={() => setErasing(false)} />
        )}
      </Section>
    </Page>
  );
}
