import { type Command, InvalidArgumentError } from 'commander';
import type { NewWebhook, Page, WebhookDelivery, WebhookView } from '../api.ts';
import { Fault } from '../base/errors.ts';
import { printable } from '../base/text.ts';
import { type Client, withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { readSecret } from './secret.ts';
import { dirOf } from './subcommand.ts';
import { complain, say, sayJson, sayTable } from './terminal.ts';

const GITHUB_EVENTS =
  'By default GitHub sends only pushes, which the preset drops. In its form, choose "Let me select individual events", and tick Issues, Issue comments, Pull requests, Pull request reviews, Pull request review comments and Workflow runs.';

export function addHooks(program: Command): void {
  const hooks = addCommand(program, 'hooks', 'list the inbound webhooks, or make, change or revoke one', [
    'retinue hooks',
    'retinue hooks add assistant alerts',
  ])
    .option('--json', 'print JSON')
    .action(list);

  const adding = addCommand(
    hooks,
    'add <agent> <label>',
    'make a webhook, and print its secret URL this once',
    [
      'retinue hooks add assistant alerts --subject body.host --batch-seconds 60',
      'retinue hooks add reviewer github --preset github --signed --instructions "Review each new pull request."',
    ],
  );
  withFields(adding)
    .option('--preset <sender>', 'start from the expressions for "github"')
    .option('--signed', 'require a signature, and print the secret for it on a second line')
    .action(add);

  const editing = addCommand(hooks, 'edit <id>', 'change a webhook. An empty value clears', [
    `retinue hooks edit ID --when "body.severity == 'critical'"`,
  ]);
  withFields(editing).action(async (id: string, { dir: _, ...fields }: Fields, command: Command) => {
    await withServer(dirOf(command), async (client) =>
      client.call('PATCH', await pathOf(client, id), fields),
    );
    say('Changed.');
  });

  addCommand(hooks, 'secret <id>', 'store the signing secret that the sender made, as Slack and Stripe do', [
    'retinue hooks secret ID',
    'retinue hooks secret ID < secret.txt',
  ]).action((id: string, _options, command: Command) =>
    withServer(dirOf(command), async (client) => {
      const path = await pathOf(client, id);
      const { label } = await client.get<WebhookView>(path);
      await client.call('PATCH', path, {
        secret: await readSecret('signing secret', printable(label)),
      });
      say('Stored. A delivery must now be signed with it.');
    }),
  );

  addCommand(hooks, 'deliveries <id>', "say what became of a webhook's latest deliveries", [
    'retinue hooks deliveries ID',
    'retinue hooks deliveries LABEL',
  ])
    .option('--json', 'print JSON')
    .action(listDeliveries);

  addCommand(hooks, 'revoke <id>', 'revoke a webhook at once', ['retinue hooks revoke ID']).action(
    async (id: string, _options, command: Command) => {
      await withServer(dirOf(command), async (client) => client.call('DELETE', await pathOf(client, id)));
      say('Revoked.');
    },
  );
}

type Fields = ProjectOptions &
  Partial<Pick<WebhookView, 'instructions' | 'when' | 'select' | 'subject' | 'batchSeconds'>>;

function withFields(command: Command): Command {
  return command
    .option('--instructions <text>', 'what the agent is to do with a delivery')
    .option('--when <expression>', 'drop a delivery unless this JMESPath over {event, body} is true')
    .option('--select <expression>', 'give the agent this in place of the body')
    .option('--subject <expression>', 'give each value of this a chat of its own')
    .option('--batch-seconds <seconds>', 'answer the deliveries of this many seconds in one turn', seconds);
}

function seconds(text: string): number {
  if (!/^\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
  return Number(text);
}

/** A label stands for the id, if only one webhook has it. */
async function pathOf(client: Client, given: string): Promise<string> {
  const labelled = (await client.list<WebhookView>('/api/v1/hooks')).filter(({ label }) => label === given);
  if (labelled.length > 1) {
    const message = `Several webhooks have the label "${given}". Name one by its id, from "retinue hooks".`;
    throw new Fault('conflict', 'ambiguous_webhook', message);
  }
  return `/api/v1/hooks/${encodeURIComponent(labelled[0]?.id ?? given)}`;
}

function listDeliveries(id: string, _options: object, command: Command): Promise<void> {
  return withServer(dirOf(command), async (client) => {
    const { items } = await client.get<Page<WebhookDelivery>>(
      `${await pathOf(client, id)}/deliveries?limit=50`,
    );
    if (command.optsWithGlobals().json) return sayJson(items);
    if (items.length === 0) return say('It has had no deliveries.');

    const rows = items.map(({ number, receivedAt, event, outcome, reason, turn }) => [
      String(number),
      receivedAt,
      event ?? '',
      turn?.state ?? outcome,
      turn?.waitingFor?.message ?? turn?.error?.message ?? reason ?? '',
    ]);
    sayTable(['NUMBER', 'RECEIVED', 'EVENT', 'OUTCOME', 'WHY'], rows);
  });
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
  { dir: _, signed, ...fields }: Fields & { preset?: string; signed?: boolean },
  command: Command,
): Promise<void> {
  const path = `/api/v1/agents/${encodeURIComponent(agent)}/hooks`;
  const { url, secret } = await withServer(
    dirOf(command),
    (client) => client.post<NewWebhook>(path, { ...fields, label, isSigned: signed }),
    { mustBeRunning: true },
  );

  say(url);
  if (secret) say(secret);
  complain(
    `Keep ${secret ? 'the URL and the signing secret' : 'this URL'} now: there is no second showing.`,
    'dim',
  );
  if (fields.preset === 'github') complain(GITHUB_EVENTS, 'dim');
}
