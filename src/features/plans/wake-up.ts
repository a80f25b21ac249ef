import { HOUR_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { isSingle } from '../../book/schedule/schedule.ts';
import type { Gate } from '../../core/accounts/gate.ts';
import type { Agents } from '../../core/agents/agents.ts';
import type { Chat } from '../../core/chats/chats.ts';
import { alert } from '../../core/outbox/alert.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { userById } from '../../core/people/users.ts';
import { announceShortfall, type BudgetDeps, balancesOf, shortfallOf } from '../../core/spend/budget.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { openTurnsIn } from '../../core/turns/queries.ts';
import { laterTurnsOf } from '../../core/turns/task.ts';
import { findTurn, isReport, type Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { livePlans, lockPlans, type Plan } from './plan.ts';
import { lastSlotOf, type NewSlot } from './slot.ts';
import { withdrawWakeUp } from './stop.ts';
import type { Finding } from './when.ts';

export interface WakeUpDeps extends BudgetDeps {
  agents: Agents;
  gate: Gate;
}

/** Why a slot cannot fire now, and when that may have changed. */
export interface Obstacle {
  reason: string;
  until: number;
}

export async function obstacleOf(
  tx: Tx,
  deps: WakeUpDeps,
  chat: Chat,
  plan: Plan,
): Promise<Obstacle | undefined> {
  // A resume is heard of at once. The hour is only the safety net.
  const until = tx.now + HOUR_MS;
  const blocker = deps.gate.blockerOf(plan.agentId);
  if (blocker?.kind === 'paused' || blocker?.kind === 'archived') return { reason: blocker.message, until };

  const owner = await userById(tx, plan.ownerId);
  if (owner && !maySeeAgent(owner, deps.agents.find(plan.replyAgentId ?? plan.agentId))) {
    return { reason: `${owner.name} may no longer use this agent.`, until };
  }

  const open = await openTurnsIn(tx, chat.id);
  // A single slot follows an unfinished turn only if that turn planned it, or a person ran it early.
  const last = open.find(({ id }) => id === plan.lastTurnId) ?? (await restOfLastWakeUp(tx, plan));
  if (!isSingle(plan) && last) {
    const wait = blocker?.kind === 'hold' ? blocker.message : last.waitMessage;
    const cause = wait ? ` ${wait}` : '';
    return { reason: `It overlapped the plan's last wake-up, which had not finished.${cause}`, until };
  }

  const promised = open.filter(
    (turn) =>
      isReport(turn) &&
      !turn.taskId &&
      turn.state === 'queued' &&
      !turn.attempts &&
      turn.inputTokens === null,
  );
  const balances = await balancesOf(tx, deps, deps.agents.require(plan.agentId), { now: tx.now });
  const shortfall = shortfallOf(balances, deps.timeZone(), promised.length);

  // Behind a hold, the same queued turns would claim each new day's budget, with a notice each time.
  if (shortfall && blocker?.kind !== 'hold') await announceShortfall(tx, plan.agentId, shortfall);
  return shortfall;
}

/** A turn that came of it, and has not ended. An open question has none, and so holds up no slot. */
async function restOfLastWakeUp(tx: Tx, { lastTurnId }: Plan): Promise<Turn | undefined> {
  return lastTurnId
    ? (await laterTurnsOf(tx, lastTurnId)).find(({ endedAt }) => endedAt === null)
    : undefined;
}

/** Queues the plan's wake-up, unless its gate found no cause. Returns what to record. */
export async function wakeUp(
  tx: Tx,
  chat: Chat,
  plan: Plan,
  { finding, user }: { finding?: Finding; user?: User },
): Promise<Pick<NewSlot, 'outcome' | 'reason' | 'turnId'>> {
  if (finding?.type === 'nothing') return { outcome: 'skipped', reason: 'The WHEN command printed nothing.' };
  if (finding?.type === 'failure') return fail(tx, chat, plan, finding.reason);

  const text = paragraphs(
    plan.message,
    finding?.type === 'news' && `The WHEN command printed:\n\n${finding.text}`,
  );
  try {
    const turn = await enqueue(tx, {
      chat,
      text,
      source: 'wake-up',
      user,
      userId: plan.ownerId,
      timeZone: plan.timeZone,
      thread: plan.id,
      planId: plan.id,
      causeId: plan.originTurnId,
      replyChatId: plan.replyChatId ?? chat.id,
      replyAgentId: plan.replyAgentId,
      askedModel: plan.model,
      history: plan.history,
    });
    return { outcome: 'fired', turnId: turn.id };
  } catch (error) {
    // It refuses before it writes.
    if (error instanceof Fault) return fail(tx, chat, plan, error.message);
    throw error;
  }
}

/** A run of failures gets one notice. */
async function fail(
  tx: Tx,
  chat: Chat,
  plan: Plan,
  reason: string,
): Promise<Pick<NewSlot, 'outcome' | 'reason'>> {
  if ((await lastSlotOf(tx, plan))?.outcome !== 'failed') {
    const text = `Plan ${plan.id} could not run. ${reason}`;
    await alert(tx, {
      agentId: plan.agentId,
      chatId: chat.id,
      type: 'failure',
      what: 'could not run a plan',
      text,
    });
  }
  return { outcome: 'failed', reason };
}

/** Tokens and dollars are known only afterwards, so a turn may spend what queued wake-ups were counting on. */
export async function skipUnaffordable(tx: Tx, deps: WakeUpDeps, ended: Turn): Promise<void> {
  if (!isReport(ended) || ended.state === 'cancelled') return;

  const agent = deps.agents.find(ended.agentId);
  if (!agent?.definition.budgets.some(({ unit }) => unit !== 'turns')) return;

  const shortfall = shortfallOf(await balancesOf(tx, deps, agent, { now: tx.now }), deps.timeZone());
  if (!shortfall) return;

  await lockPlans(tx, agent.id);
  for (const plan of await livePlans(tx, agent.id)) {
    if (isSingle(plan) || plan.gate !== null || plan.lastTurnId === null) continue;
    // A run that a person asked for is never skipped, and neither is one that has work to go on with.
    const last = await findTurn(tx, plan.lastTurnId);
    if (!last || last.isAwaited || last.isExcused || last.inputTokens !== null) continue;

    const { runCount } = await withdrawWakeUp(tx, plan, shortfall.reason);
    if (runCount < plan.runCount) await announceShortfall(tx, agent.id, shortfall);
  }
}
