import type { Command } from 'commander';
import type {
  AgentOverview,
  AgentView,
  ApprovalView,
  DelegationView,
  Need,
  OutageView,
  Page,
  QuestionView,
  ServerView,
  TurnView,
} from '../api.ts';
import { clip, count } from '../base/text.ts';
import { localTime } from '../base/time-zone.ts';
import { explain } from '../book/diagnostic.ts';
import { type Client, withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { printErrands } from './errands.ts';
import { say, sayJson, sayTable } from './terminal.ts';

const LISTED_TURNS = 1000;
const DETAIL_CHARS = 100;
const PRINTED_APART = ['hold', 'outage', 'broken-book', 'question'];
const TOLD_ABOVE: Record<string, string> = { hold: 'On hold, as above.', outage: 'The outage above.' };

interface Status extends ServerView {
  isRunning: boolean;
  agents: (Pick<AgentView, 'id' | 'slug' | 'name' | 'harness' | 'isPaused' | 'waitingFor'> & {
    status: AgentOverview | undefined;
  })[];
  needs: Need[];
  /** The newest of those that have not ended. */
  turns: TurnView[];
  hasMoreTurns: boolean;
  approvals: ApprovalView[];
  outages: OutageView[];
  questions: QuestionView[];
  delegations: DelegationView[];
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
      else {
        print(status);
        printErrands(status);
      }
    });
}

async function readStatus(client: Client): Promise<Status> {
  const server = await client.get<ServerView>('/api/v1/server');
  const agents = await client.list<AgentView>('/api/v1/agents');
  const overview = await client.list<AgentOverview>('/api/v1/overview');
  const statuses = new Map(overview.map((status) => [status.agentId, status]));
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
      status: statuses.get(id),
    })),
    needs: await client.list<Need>('/api/v1/needs'),
    turns: turns.items.map(explained).reverse(),
    hasMoreTurns: turns.next !== null,
    approvals: await client.list<ApprovalView>('/api/v1/approvals'),
    outages: await client.list<OutageView>('/api/v1/outages'),
    questions: await client.list<QuestionView>('/api/v1/questions'),
    delegations: await client.list<DelegationView>('/api/v1/delegations'),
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
  needs,
  turns,
  hasMoreTurns,
}: Status): void {
  if (isRunning) say(`Running at ${url}${isDemo ? ' (the demo, with scripted replies)' : ''}`);
  else say('No server is running. Start one with "retinue start".', 'yellow');
  if (isPaused) say('All agents are paused. Run "retinue resume".', 'yellow');

  for (const { account, model, until, message } of holds) {
    const held = model === null ? account : `${account} (model ${model})`;
    say(`On hold${until ? ` until ${shown(until)}` : ''}: ${held}. ${message}`, 'yellow');
  }
  for (const { harness, until, message } of outages) {
    say(
      `Outage: ${harness}. ${message} The next try is at ${shown(until)}, or at "retinue resume --holds".`,
      'yellow',
    );
  }
  for (const { path, diagnostics } of brokenBooks) {
    const error = diagnostics.find(({ severity }) => severity === 'error');
    if (error) say(`${path}:${error.line}: error: ${explain(error)}`, 'red');
  }

  say();
  sayTable(
    ['AGENT', 'HARNESS', 'STATE', 'NEXT WAKE-UP'],
    agents.map(({ slug, harness, status }) => [
      slug,
      harness ?? 'none',
      status ? describeState(status) : '',
      isRunning && status?.nextWakeUpAt ? shown(status.nextWakeUpAt) : '',
    ]),
  );

  const rest = needs.filter(({ kind }) => !PRINTED_APART.includes(kind));
  if (rest.length > 0) {
    say();
    sayTable(
      ['NEEDS YOU', 'DETAILS', 'WHERE'],
      rest.map(({ title, text, link }) => [title, clip(text, DETAIL_CHARS), isRunning ? url + link : '']),
    );
  }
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

function describeState({ state, running, queued, awaitingApproval }: AgentOverview): string {
  const waiting = queued + awaitingApproval;
  return [state, running > 0 && `${running} running`, waiting > 0 && `${waiting} waiting`]
    .filter(Boolean)
    .join(', ');
}

/** In the zone of whoever runs the command. */
function shown(time: string): string {
  return localTime(Date.parse(time), Intl.DateTimeFormat().resolvedOptions().timeZone);
}
