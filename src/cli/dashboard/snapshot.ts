import type { Core } from '../../features/feature.ts';

export interface AgentRow {
  name: string;
  state: string;
  running: number;
  waiting: number;
}

interface WakeUp {
  agent: string;
  dueAt: number;
  message: string;
}

export interface Snapshot {
  isPaused: boolean;
  /** The busiest first. */
  agents: AgentRow[];
  wakeUps: WakeUp[];
}

const WAKE_UPS_SHOWN = 3;

export async function takeSnapshot(core: Core): Promise<Snapshot> {
  return {
    isPaused: core.settings.current.isPaused,
    agents: await readAgents(core),
    wakeUps: await readWakeUps(core),
  };
}

async function readAgents({ db, agents, gate }: Core): Promise<AgentRow[]> {
  const groups = await db.sql
    .selectFrom('turns')
    .select(({ fn }) => ['agentId', 'state', fn.countAll<number>().as('count')])
    .where('endedAt', 'is', null)
    .groupBy(['agentId', 'state'])
    .execute();
  const counts = new Map(groups.map(({ agentId, state, count }) => [`${state} ${agentId}`, Number(count)]));

  const rows = agents.list().map(({ id, name }) => {
    const [running = 0, queued = 0, parked = 0] = ['running', 'queued', 'waiting'].map((it) =>
      counts.get(`${it} ${id}`),
    );
    return {
      name,
      state: stateOf({ running, queued, parked }, gate.blockerOf(id)?.kind),
      running,
      waiting: queued + parked,
    };
  });
  return rows.sort((a, b) => b.running - a.running || b.waiting - a.waiting);
}

function stateOf(
  { running, queued, parked }: Record<'running' | 'queued' | 'parked', number>,
  blocker?: string,
): string {
  if (running > 0) return 'working';
  if (blocker === 'paused') return 'paused';
  if (blocker === 'hold') return 'on hold';
  if (parked > 0) return 'needs approval';
  return queued > 0 ? 'waiting' : 'idle';
}

async function readWakeUps({ db, agents }: Core): Promise<WakeUp[]> {
  const plans = await db.sql
    .selectFrom('plans')
    .innerJoin('agents', 'agents.id', 'agentId')
    .select(['agentId', 'dueAt', 'message'])
    .where('checkAt', 'is not', null)
    .where('isArchived', '=', 0)
    .orderBy('checkAt')
    .limit(WAKE_UPS_SHOWN)
    .execute();

  return plans.flatMap(({ agentId, dueAt, message }) =>
    dueAt === null ? [] : { agent: agents.require(agentId).name, dueAt, message },
  );
}
