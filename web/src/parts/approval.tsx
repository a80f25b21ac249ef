import { ShieldQuestionMark } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ActionView, ApprovalView } from '../../../src/api.ts';
import { useAgents } from '../api/agents.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { Diff } from '../ui/diff.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Input } from '../ui/field.tsx';
import { useKept } from '../ui/kept.ts';
import { Card } from '../ui/page.tsx';
import { visible } from '../ui/visible.ts';

const WISHES: Partial<Record<string, string>> = {
  command: 'run a command',
  edit: 'make a change',
  network: 'reach a host that its book does not name',
  read: 'read files',
};

interface Decision {
  decision: 'allow' | 'always' | 'always-tool' | 'deny';
  reason?: string;
}

/** A request with exactly what it would do, and the answers that an admin can give. */
export function Approval({ approval, aside }: { approval: ApprovalView; aside?: ReactNode }): ReactNode {
  const { id, action, agentId } = approval;
  const name = useAgents().data?.find((agent) => agent.id === agentId)?.name ?? 'The agent';
  const [reason = '', kept] = useKept<string>(`denial ${id}`);
  const [isDenying, setDenying] = useState(reason !== '');
  const {
    mutate: decide,
    isPending,
    isSuccess,
  } = useAction((decision: Decision) => api.post(`approvals/${id}`, decision), {
    onSuccess: () => kept.set(undefined),
  });

  return (
    <Card role="group" aria-label="Request for approval" className="flex flex-col gap-3 border-warn/40 p-4">
      <div className="flex gap-2.5">
        <ShieldQuestionMark className="mt-[3px] text-warn" />
        <div className="wrap-anywhere mr-auto">
          <p className="font-medium">
            {name} wants to {WISHES[action.kind] ?? `use ${visible(action.tool)}`}
          </p>
          <p className="whitespace-pre-line text-muted text-xs">{visible(action.paths?.join('\n') ?? '')}</p>
          {action.effect === 'destructive' && (
            <p className="text-muted text-xs">The tool says that it may delete or overwrite things.</p>
          )}
        </div>
        {aside}
      </div>
      <Action action={action} />

      <fieldset disabled={isPending || isSuccess} className="min-w-0">
        {isDenying ? (
          <form
            className="flex gap-2"
            onSubmit={(event) => {
              event.preventDefault();
              decide({ decision: 'deny', reason: reason.trim() || undefined });
            }}
          >
            <Input
              aria-label="Reason"
              placeholder="Tell it why, or what to do instead"
              maxLength={2000}
              autoFocus
              value={reason}
              onChange={({ target }) => kept.set(target.value || undefined)}
            />
            <Button type="submit" variant="danger">
              Deny
            </Button>
            <Button variant="ghost" onClick={() => setDenying(false)}>
              Back
            </Button>
          </form>
        ) : (
          <div className="flex flex-wrap gap-2">
            <Button variant="primary" onClick={() => decide({ decision: 'allow' })}>
              {action.kind === 'network' ? 'Allow this turn' : 'Allow once'}
            </Button>
            <Button
              title={`Exactly this, whenever ${name} asks`}
              onClick={() => decide({ decision: 'always' })}
            >
              Allow always
            </Button>
            {action.kind === 'mcp' && (
              <Button
                title={`Whenever ${name} asks, with any input`}
                onClick={() => decide({ decision: 'always-tool' })}
              >
                Always for this tool
              </Button>
            )}
            <Button variant="ghost" onClick={() => setDenying(true)}>
              Deny…
            </Button>
          </div>
        )}
      </fieldset>
    </Card>
  );
}

function Action({ action: { command, diff, host, tool, input } }: { action: ActionView }): ReactNode {
  if (host) return <Exact text={host} />;

  const whole = <Exact text={`${tool} ${JSON.stringify(input, null, 2)}`} />;
  if (command === undefined && !diff) return whole;

  return (
    <div className="flex flex-col gap-1">
      {command !== undefined && <Exact text={command} />}
      {diff && <Diff text={visible(diff)} />}
      <Disclosure summary="The whole request">{whole}</Disclosure>
    </div>
  );
}

function Exact({ text }: { text: string }): ReactNode {
  return (
    <pre className="wrap-anywhere whitespace-pre-wrap rounded-lg border bg-sunken px-3 py-2 text-sm">
      {visible(text)}
    </pre>
  );
}
