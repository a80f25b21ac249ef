import type { Command } from 'commander';
import type { AgentView, ApprovalView, OutageView, Page, ServerView, TurnView } from '../api.ts';
import { count } from '../base/text.ts';
import { explain } from '../book/diagnostic.ts';
import { type Client, withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say, sayJson, sayTable } from './terminal.ts';

const LISTED_TURNS = 1000;
const TOLD_ABOVE: Record<string, string> = { hold: 'On hold, as above.', outage: 'The outage above.' };

interface Status extends ServerView {
  isRunning: boolean;
  agents: Pick<AgentView, 'id' | 'slug' | 'name' | 'harness' | 'isPaused' | 'waitingFor'>[];
  /** The newest of those that have not ended. */
  turns: TurnView[];
  hasMoreTurns: boolean;
  approvals: ApprovalView[];
  outages: OutageView[];
}

export function addStatus(program: Command): void {
  addCommand(program, 'status', 'show what runs, what waits, and why', [
    'retinue status',
    'retinue status --json',
  ])
    .option('--json', 'print JSON')
    .action(async ({ dir, json }: ProjectOptions & { json?: boolean }) => {
      const status = await withServer(dir, readStatus);
      if (json) sayJson(status);
      else print(status);
    });
}

async function readStatus(client: Client): Promise<Status> {
  const server = await client.get<ServerView>('/api/v1/server');
  const agents = await client.list<AgentView>('/api/v1/agents');
  const turns = await client.get<Page<TurnView>>(`/api/v1/turns?state=open&limit=${LISTED_TURNS}`);

  const stopped = { kind: 'stopped', message: 'No server is running.', until: null };
  const explained = (turn: TurnView): TurnView =>
    client.isPrivate && turn.waitingFor?.kind === 'slot' ? { ...turn, waitingFor: stopped } : turn;

  return {
    ...server,
    isRunning: !client.isPrivate,
    agents: agents.map(({ id, slug, name, harness, isPaused, waitingFor }) => ({
      id,
      slug,
      name,
      harness,
      isPaused,
      waitingFor,
    })),
    turns: turns.items.map(explained).reverse(),
    hasMoreTurns: turns.next !== null,
    approvals: await client.list<ApprovalView>('/api/v1/approvals'),
    outages: await client.list<OutageView>('/api/v1/outages'),
  };
}

function print({
  isRunning,
  url,
  isDemo,
  isPaused,
  holds,
  outages,
  brokenBooks,
  agents,
  turns,
  hasMoreTurns,
}: Status): void {
  if (isRunning) say(`Running at ${url}${isDemo ? ' (the demo, with scripted replies)' : ''}`);
  else say('No server is running. Start one with "retinue start".', 'yellow');
  if (isPaused) say('All agents are paused. Run "retinue resume".', 'yellow');

  for (const { account, model, until, message } of holds) {
    const held = model === null ? account : `${account} (model ${model})`;
    say(`On hold${until ? ` until ${until}` : ''}: ${held}. ${message}`, 'yellow');
  }
  for (const { harness, until, message } of outages) {
    say(
      `Outage: ${harness}. ${message} The next try is at ${until}, or at "retinue resume --holds".`,
      'yellow',
    );
  }
  for (const { path, diagnostics } of brokenBooks) {
    const error = diagnostics.find(({ severity }) => severity === 'error');
    if (error) say(`${path}:${error.line}: error: ${explain(error)}`, 'red');
  }

  say();
  sayTable(
    ['AGENT', 'HARNESS', 'STATE'],
    agents.map((agent) => [agent.slug, agent.harness ?? 'none', stateOf(agent, turns)]),
  );
  if (turns.length === 0) return;

  const slugs = new Map(agents.map(({ id, slug }) => [id, slug]));
  say();
  sayTable(
    ['TURN', 'AGENT', 'FROM', 'STATE', 'WHY'],
    turns.map(({ id, agentId, source, state, waitingFor }) => {
      const why = TOLD_ABOVE[waitingFor?.kind ?? ''] ?? waitingFor?.message ?? '';
      return [id, slugs.get(agentId) ?? agentId, source, state, why];
    }),
  );
  if (hasMoreTurns) say(`Only the newest ${count(LISTED_TURNS, 'turn')} are counted and listed.`, 'dim');
}

function stateOf({ id, waitingFor }: Status['agents'][number], turns: TurnView[]): string {
  const own = turns.filter(({ agentId }) => agentId === id);
  const running = own.filter(({ state }) => state === 'running').length;
  const waiting = own.length - running;

  const blocker = waitingFor?.kind === 'hold' ? 'on hold' : waitingFor?.kind;
  return (
    [blocker, running > 0 && `${running} running`, waiting > 0 && `${waiting} waiting`]
      .filter(Boolean)
      .join(', ') || 'idle'
  );
}
