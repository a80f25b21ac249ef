import { Link, useParams } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { WebhookView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { buttonClass } from '../../ui/button.tsx';
import { Field, Input, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Card, Page, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import { Deliveries } from './deliveries.tsx';
import { ExpressionFields, type Expressions } from './expressions.tsx';

export function WebhookPage(): ReactNode {
  const { webhook: id = '' }: { webhook?: string } = useParams({ strict: false });
  const query = useApi<WebhookView>(`hooks/${encodeURIComponent(id)}`);
  return (
    <Loaded isPage query={query}>
      {(webhook) => <Webhook key={webhook.id} webhook={webhook} />}
    </Loaded>
  );
}

function Webhook({ webhook }: { webhook: WebhookView }): ReactNode {
  const agent = useAgents().data?.find(({ id }) => id === webhook.agentId);
  const [expressions, setExpressions] = useState<Expressions>({
    when: webhook.when ?? '',
    select: webhook.select ?? '',
    subject: webhook.subject ?? '',
  });
  const save = useAction(
    (typed: Typed) =>
      api.patch(`hooks/${webhook.id}`, {
        ...expressions,
        instructions: typed('instructions'),
        batchSeconds: Number(typed('batchSeconds')),
        secret: typed('secret') || undefined,
      }),
    { isErrorShown: true, onSuccess: () => toast('The webhook is saved.', 'good') },
  );

  return (
    <Page
      title={webhook.label}
      description={`${webhook.isSigned ? 'A signed webhook' : 'A webhook'} that wakes ${agent?.name ?? 'its agent'}.`}
      actions={
        <Link to="/settings" search={{ tab: 'connections' }} className={buttonClass()}>
          All webhooks
        </Link>
      }
    >
      <Deliveries webhookId={webhook.id} expressions={expressions} onChange={setExpressions} />

      <Section title="Settings" description="The expressions are JMESPath over {event, body}.">
        <Card className="p-4">
          <Form action={save} verb="Save webhook">
            <Field label="Instructions" hint="What the agent should do with each delivery.">
              <Textarea
                name="instructions"
                rows={2}
                maxLength={10_000}
                defaultValue={webhook.instructions ?? ''}
              />
            </Field>
            <ExpressionFields expressions={expressions} onChange={setExpressions} />
            <div className="grid gap-4 sm:grid-cols-2">
              <Field
                label="Batch, in seconds"
                hint="One turn answers all that comes within this time of a delivery."
              >
                <Input
                  name="batchSeconds"
                  type="number"
                  min={0}
                  max={86_400}
                  placeholder="No batching"
                  defaultValue={webhook.batchSeconds ?? ''}
                />
              </Field>
              <Field
                label="New signing secret"
                hint="Slack and Stripe make their own. Leave it empty to change nothing."
              >
                <Input name="secret" type="password" autoComplete="new-password" />
              </Field>
            </div>
          </Form>
        </Card>
      </Section>
    </Page>
  );
}
