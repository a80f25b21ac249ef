import { Link } from '@tanstack/react-router';
import { Plus, Webhook } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, NewWebhook, WebhookView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { AgentField } from '../../ui/agent-field.tsx';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Revocable } from './revocable.tsx';
import { Secrets } from './secrets.tsx';

export function Webhooks(): ReactNode {
  const query = usePages<WebhookView>('hooks', { refreshOn: ['webhooks'] });
  const agents = useAgents().data ?? [];
  const [isMaking, setMaking] = useState(false);

  return (
    <Section
      title="Webhooks"
      description="Whatever is posted to one becomes a message to its agent."
      actions={
        <Button variant="primary" icon={Plus} disabled={agents.length === 0} onClick={() => setMaking(true)}>
          New webhook
        </Button>
      }
    >
      <Rows
        query={query}
        empty={
          <Empty icon={Webhook} title="No webhooks yet">
            Let GitHub, a monitor or a script wake an agent up.
          </Empty>
        }
      >
        {({ id, label, agentId, isSigned, lastUsedAt }) => (
          <Revocable key={id} icon={Webhook} label={label} path={`hooks/${id}`}>
            To {agents.find((agent) => agent.id === agentId)?.name ?? 'a removed agent'}
            {isSigned && ' · signed'} ·{' '}
            {lastUsedAt ? (
              <>
                used <RelativeTime time={lastUsedAt} />
              </>
            ) : (
              'never used'
            )}{' '}
            ·{' '}
            <Link to="/webhooks/$webhook" params={{ webhook: id }} className="link">
              Deliveries and settings<span className="sr-only"> of {label}</span>
            </Link>
          </Revocable>
        )}
      </Rows>
      {isMaking && <MakeWebhook agents={agents} onClose={() => setMaking(false)} />}
    </Section>
  );
}

function MakeWebhook({ agents, onClose }: { agents: AgentView[]; onClose(): void }): ReactNode {
  const make = useAction(
    (typed: Typed) =>
      api.post<NewWebhook>(`agents/${typed('agent')}/hooks`, {
        label: typed('label'),
        instructions: typed('instructions') || undefined,
        preset: typed('preset') || undefined,
        isSigned: typed('signed') !== '',
      }),
    { isErrorShown: true },
  );

  if (make.data) {
    const { url, secret } = make.data;
    return (
      <Secrets
        title="Your new webhook"
        description="Copy it now: it is not shown again. Keep the address as you would a key."
        secrets={{ Address: url, ...(secret && { 'Signing secret': secret }) }}
        onClose={onClose}
      />
    );
  }

  return (
    <Dialog title="New webhook" onClose={onClose}>
      <Form action={make} verb="Make webhook" onCancel={onClose}>
        <Field label="What it is for">
          <Input name="label" required maxLength={100} autoComplete="off" placeholder="GitHub issues" />
        </Field>
        <AgentField agents={agents} />
        <Field label="Instructions" hint="What the agent should do with each delivery.">
          <Textarea name="instructions" rows={3} maxLength={10_000} />
        </Field>
        <Field
          label="What gets through"
          hint="You can narrow this down on the webhook's page. In GitHub's form, choose “Send me everything”, or it sends only pushes."
        >
          <Select name="preset">
            <option value="">Every delivery</option>
            <option value="github">GitHub: new issues, pull requests, comments and failed runs</option>
          </Select>
        </Field>
        <label className="flex items-center gap-2 text-sm">
          <input type="checkbox" name="signed" className="size-4 accent-accent" />
          Refuse deliveries that are not signed
        </label>
      </Form>
    </Dialog>
  );
}
