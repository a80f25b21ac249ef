import { Plug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { McpCheck, McpServerView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';

export function McpServers(): ReactNode {
  const query = usePages<McpServerView>('mcp-servers', { refreshOn: ['agents', 'server'] });

  return (
    <Section
      title="MCP servers"
      description="Those that books name by address. Their logins stay on this server."
    >
      <Rows
        query={query}
        empty={
          <Empty icon={Plug} title="No book names one">
            Write USE MCP and its address in an agent's book.
          </Empty>
        }
      >
        {(server) => <Server key={server.id} {...server} />}
      </Rows>
    </Section>
  );
}

function Server({
  id,
  name,
  host,
  agents,
  canSignIn,
  needsSignIn,
  signedInAt,
  error,
}: McpServerView): ReactNode {
  const path = `mcp-servers/${id}`;
  const [isAsking, setAsking] = useState(false);
  const check = useAction(() => api.post<McpCheck>(`${path}/check`));
  const signIn = useAction(() => api.post<{ url: string }>(`${path}/login`), {
    onSuccess: ({ url }) => location.assign(url),
    isErrorShown: true,
  });
  const signOut = useAction(() => api.delete(`${path}/login`), {
    onSuccess() {
      setAsking(false);
      check.reset();
    },
  });
  const problem = error ?? signIn.error?.message ?? (needsSignIn ? null : check.data?.error?.message);

  return (
    <li className="flex flex-col gap-2 py-2.5 pr-3 pl-4">
      <div className="flex flex-wrap items-center gap-2">
        <div className="wrap-anywhere flex-1 basis-64">
          <p className="flex items-center gap-2 font-medium">
            {name}
            {needsSignIn ? (
              <Badge tone="warn">Needs a sign-in</Badge>
            ) : (
              signedInAt && <Badge tone="good">Signed in</Badge>
            )}
          </p>
          <p className="text-muted text-xs">
            {host} · used by {agents.join(', ')}
          </p>
        </div>

        {signedInAt && (
          <Button
            size="sm"
            variant="ghost"
            aria-label={`Sign out of ${name}`}
            onClick={() => setAsking(true)}
          >
            Sign out
          </Button>
        )}
        <Button
          size="sm"
          aria-label={`Check ${name}`}
          disabled={error !== null}
          isBusy={check.isPending}
          onClick={() => check.mutate()}
        >
          Check
        </Button>
        {canSignIn && (needsSignIn || !signedInAt) && (
          <Button
            size="sm"
            variant={needsSignIn ? 'primary' : undefined}
            aria-label={`Sign in to ${name}`}
            isBusy={signIn.isPending}
            onClick={() => signIn.mutate()}
          >
            Sign in
          </Button>
        )}
      </div>

      <div role="status" className="wrap-anywhere text-sm empty:hidden">
        {problem ? (
          <p className="text-bad">{problem}</p>
        ) : (
          check.data?.error === null && <Tools {...check.data} />
        )}
      </div>

      {isAsking && (
        <Confirm
          title={`Sign out of “${name}”?`}
          description="Its agents lose its tools until it is signed in to again."
          verb="Sign out"
          isBusy={signOut.isPending}
          onConfirm={() => signOut.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
  );
}

function Tools({ tools }: McpCheck): ReactNode {
  return (
    <>
      <p>It works, and has {plural(tools.length, 'tool')}.</p>
      <ul className="mt-1 flex flex-col gap-1">
        {tools.map(({ name, effect }) => (
          <li key={name} className="flex items-center gap-2">
            <code className="text-xs">{name}</code>
            {effect !== 'unknown' && (
              <Badge tone={effect === 'destructive' ? 'warn' : 'neutral'}>{effect}</Badge>
            )}
          </li>
        ))}
      </ul>
    </>
  );
}
