import type { Command } from 'commander';
import type { AgentView } from '../api.ts';
import { Fault } from '../base/errors.ts';
import { type Client, withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say } from './terminal.ts';

export function addPause(program: Command): void {
  addCommand(program, 'pause [agent]', 'start no more turns, for one agent or all, until resumed', [
    'retinue pause',
    'retinue pause night-fixer',
  ]).action((agent: string | undefined, { dir }: ProjectOptions) =>
    withServer(dir, (client) => pause(client, agent)),
  );

  addCommand(program, 'resume [agent]', 'start turns again', [
    'retinue resume',
    'retinue resume night-fixer',
    'retinue resume --holds',
  ])
    .option('--holds', 'lift the holds on harnesses instead, and try again now whatever waits for a model')
    .action((agent: string | undefined, { dir, holds }: ProjectOptions & { holds?: boolean }) => {
      if (holds && agent) {
        throw new Fault(
          'invalid',
          'invalid_option',
          'A hold is for all agents. Leave out the agent, or --holds.',
        );
      }
      return withServer(dir, (client) => (holds ? liftHolds(client) : resume(client, agent)));
    });
}

async function pause(client: Client, agent: string | undefined): Promise<void> {
  const paused = await client.post<Partial<AgentView>>(pathOf('pause', agent));
  say(
    `${paused.name ? `${paused.name} is` : 'All agents are'} paused. Running turns will finish, and new messages will wait.`,
  );
}

async function resume(client: Client, agent: string | undefined): Promise<void> {
  const resumed = await client.post<Partial<AgentView>>(pathOf('resume', agent));
  say(resumed.name ? `${resumed.name} is resumed. ${resumed.waitingFor?.message ?? ''}`.trim() : 'Resumed.');
  if (agent) return;

  const still = (await client.list<AgentView>('/api/v1/agents')).filter(({ isPaused }) => isPaused);
  for (const { name, slug } of still) {
    say(`${name} was paused by name, and still is. Run "retinue resume ${slug}".`);
  }
}

async function liftHolds(client: Client): Promise<void> {
  await client.call('DELETE', '/api/v1/holds');
  await client.call('POST', '/api/v1/outages/retry');
  say('The holds are lifted. A harness that is still unusable will be held again.');
}

function pathOf(verb: string, agent: string | undefined): string {
  return agent ? `/api/v1/agents/${encodeURIComponent(agent)}/${verb}` : `/api/v1/${verb}`;
}
