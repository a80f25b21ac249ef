import type { Command } from 'commander';
import type { NewWebhook, WebhookView } from '../api.ts';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { dirOf } from './subcommand.ts';
import { complain, say, sayJson, sayTable } from './terminal.ts';

export function addHooks(program: Command): void {
  const hooks = addCommand(program, 'hooks', 'list the inbound webhooks, or make or revoke one', [
    'retinue hooks',
    'retinue hooks add assistant alerts',
  ])
    .option('--json', 'print JSON')
    .action(list);

  addCommand(hooks, 'add <agent> <label>', 'make a webhook, and print its secret URL this once', [
    'retinue hooks add assistant alerts',
    'retinue hooks add reviewer github --signed --instructions "Review each new pull request."',
  ])
    .option('--instructions <text>', 'what the agent is to do with a delivery')
    .option('--signed', "require GitHub's kind of signature, and print the secret for it on a second line")
    .action(add);

  addCommand(hooks, 'revoke <id>', 'revoke a webhook at once', ['retinue hooks revoke ID']).action(
    async (id: string, _options, command: Command) => {
      await withServer(dirOf(command), (client) =>
        client.call('DELETE', `/api/v1/hooks/${encodeURIComponent(id)}`),
      );
      say('Revoked.');
    },
  );
}

function list({ dir, json }: ProjectOptions & { json?: boolean }): Promise<void> {
  return withServer(dir, async (client) => {
    const all = await client.list<WebhookView>('/api/v1/hooks');
    if (json) return sayJson(all);
    if (all.length === 0) return say('There are no webhooks. Make one with "retinue hooks add AGENT LABEL".');

    const agents = await client.list<{ id: string; slug: string }>('/api/v1/agents');
    const rows = all.map(({ id, agentId, label, isSigned, lastUsedAt }) => [
      id,
      agents.find((agent) => agent.id === agentId)?.slug ?? agentId,
      label,
      isSigned ? 'yes' : 'no',
      lastUsedAt ?? 'never',
    ]);
    sayTable(['ID', 'AGENT', 'LABEL', 'SIGNED', 'LAST USED'], rows);
  });
}

/** The URL begins with the server's address, which only a running one knows. */
async function add(
  agent: string,
  label: string,
  { instructions, signed }: { instructions?: string; signed?: boolean },
  command: Command,
): Promise<void> {
  const path = `/api/v1/agents/${encodeURIComponent(agent)}/hooks`;
  const { url, secret } = await withServer(
    dirOf(command),
    (client) => client.post<NewWebhook>(path, { label, instructions, isSigned: signed }),
    { mustBeRunning: true },
  );

  say(url);
  if (secret) say(secret);
  complain(
    `Keep ${secret ? 'the URL and the signing secret' : 'this URL'} now: there is no second showing.`,
    'dim',
  );
}
