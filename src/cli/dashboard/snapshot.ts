import type { Core } from '../../core/core.ts';
import { statusOf } from '../../features/status/agent-status.ts';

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
  const { statuses, runs } = await statusOf(core, core.agents.list());

  const agents = statuses.map(({ agentId, state, running, queued, awaitingApproval }) => ({
    name: core.agents.nameOf(agentId),
    state,
    running,
    waiting: queued + awaitingApproval,
  }));
  const wakeUps = runs
    .slice(0, WAKE_UPS_SHOWN)
    .flatMap(({ plan: { agentId, message }, runsAt }) =>
      runsAt === null ? [] : { agent: core.agents.nameOf(agentId), dueAt: runsAt, message },
    );

  return {
    isPaused: core.settings.current.isPaused,
    agents: agents.sort((a, b) => b.running - a.running || b.waiting - a.waiting),
    wakeUps,
  };
}
