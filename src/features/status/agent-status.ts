import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { type Errand, openErrands } from '../../core/errands/errand.ts';
import { countOpenTurns, type OpenTurns } from '../../core/turns/counts.ts';
import { turnsById } from '../../core/turns/queries.ts';
import { type Turn, viewOfTurn, WaitingFor } from '../../core/turns/turn.ts';
import { comingRuns, type Outlook } from '../plans/index.ts';

export const AgentStatus = z.object({
  agentId: z.string(),
  state: z
    .string()
    .describe(
      'needs approval, working, paused, on hold, out of budget, waiting, has a question, waiting for teammates, broken book or idle',
    ),
  waitingFor: WaitingFor.nullable().describe('What holds up its turns, or else its plans'),
  chatId: z.string().nullable().describe('Of the turn that waits, if one does'),
  running: z.int(),
  queued: z.int(),
  awaitingApproval: z.int(),
  questions: z.int().describe('Those that it has asked and that are open'),
  delegations: z.int().describe('What it has handed over and still waits for'),
  nextWakeUpAt: z.iso
    .datetime()
    .nullable()
    .describe('When a plan will really run, which a pause, a hold or a budget may put off'),
});
export type AgentStatus = z.infer<typeof AgentStatus>;

const STATE_OF_WAIT: Partial<Record<string, string>> = {
  approval: 'needs approval',
  paused: 'paused',
  hold: 'on hold',
  budget: 'out of budget',
  ceiling: 'out of budget',
};

/** Of the waits of an agent's turns, the one to speak of comes first. */
const WAITS: Turn['waitKind'][] = ['approval', 'budget', 'outage', 'back-off', 'batch', null];

/**
 * What each agent is doing, what it waits for and what happens next. Every screen and command that says so goes by
 * this. With `memberId`, only that member's turns and plans count.
 */
export async function statusOf(
  core: Core,
  agents: Agent[],
  memberId?: string,
): Promise<{ statuses: AgentStatus[]; runs: Outlook[] }> {
  const [open, runs] = await Promise.all([countOpenTurns(core.db, memberId), comingRuns(core, memberId)]);
  const errandsOf = byAgent(await openErrands(core.db, { userId: memberId }), ({ agentId }) => agentId);
  const openOf = byAgent(open, ({ agentId }) => agentId);
  const runsOf = byAgent(runs, ({ plan }) => plan.agentId);

  const waiting = [...openOf.values()].flatMap((groups) => firstWaiting(groups) ?? []);
  const turns = new Map(
    [...(await turnsById(core.db, waiting)).values()].map((turn) => [turn.agentId, turn]),
  );

  const statuses = agents.map((agent): AgentStatus => {
    const { id } = agent;
    const countOf = (matches: (group: OpenTurns) => boolean): number =>
      (openOf.get(id) ?? []).filter(matches).reduce((sum, { count }) => sum + count, 0);
    const running = countOf(({ state }) => state === 'running');
    const errands = errandsOf.get(id) ?? [];
    const [turn, own = []] = [turns.get(id), runsOf.get(id)];

    const ofTurn = turn && viewOfTurn(turn).waitingFor;
    const ofPlans = own.find(({ waitingFor }) => waitingFor)?.waitingFor ?? null;
    const blocker = core.gate.blockerOf(id);
    const ofAgent = blocker?.kind === 'slot' ? null : blocker;
    const waitingFor = ofTurn?.kind === 'approval' ? ofTurn : (ofAgent ?? ofTurn ?? ofPlans);

    const isBroken = !memberId && core.bookshelf.diagnosticsOf(agent).some((it) => it.severity === 'error');
    return {
      agentId: id,
      state: stateOf(waitingFor, running > 0, errands, isBroken),
      waitingFor,
      chatId: turn ? (memberId ? turn.replyChatId : turn.chatId) : null,
      running,
      queued: countOf(({ state }) => state === 'queued'),
      awaitingApproval: countOf(({ waitKind }) => waitKind === 'approval'),
      questions: errands.filter(({ kind }) => kind === 'question').length,
      delegations: errands.filter(({ kind }) => kind === 'delegation').length,
      nextWakeUpAt: isoTime(own[0]?.runsAt ?? null),
    };
  });
  return { statuses, runs };
}

function stateOf(
  waitingFor: WaitingFor | null,
  isRunning: boolean,
  errands: Errand[],
  isBroken: boolean,
): string {
  if (isRunning && waitingFor?.kind !== 'approval') return 'working';
  if (waitingFor) return STATE_OF_WAIT[waitingFor.kind] ?? 'waiting';
  if (isBroken) return 'broken book';
  if (errands.some(({ kind }) => kind === 'question')) return 'has a question';
  return errands.length > 0 ? 'waiting for teammates' : 'idle';
}

function firstWaiting(groups: OpenTurns[]): string | undefined {
  return groups
    .filter(({ state, waitKind }) => state !== 'running' || waitKind !== null)
    .sort((a, b) => WAITS.indexOf(a.waitKind) - WAITS.indexOf(b.waitKind) || a.since - b.since)[0]?.firstId;
}

function byAgent<Item>(items: Item[], agentIdOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(agentIdOf(item)) ?? [];
    group.push(item);
    groups.set(agentIdOf(item), group);
  }
  return groups;
}
