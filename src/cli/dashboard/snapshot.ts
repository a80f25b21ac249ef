import type { Core } from '../../core/core.ts';
import { countOpenTurns } from '../../core/turns/counts.ts';
import { soonestPlans } from '../../features/plans/timing.ts';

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
  const counts = new Map<string, number>();
  for (const { agentId, state, count } of await countOpenTurns(db)) {
    counts.set(`${state} ${agentId}`, (counts.get(`${state} ${agentId}`) ?? 0) + count);
  }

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
  const plans = await soonestPlans(
    db,
    WAKE_UPS_SHOWN,
    agents.removed().map(({ id }) => id),
  );

  return plans.flatMap(({ agentId, dueAt, message }) =>
    dueAt === null ? [] : { agent: agents.require(agentId).name, dueAt, message },
  );
}
