import type { Agent } from '../../core/agents/agents.ts';
import { findChat } from '../../core/chats/chats.ts';
import { isGroupId } from '../../core/people/groups.ts';
import type { User } from '../../core/people/users.ts';
import { userById } from '../../core/people/users.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { firstTurnOf } from '../../core/turns/task.ts';
import { findTurn, type Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Ownership, Plan } from './plan.ts';
import { activePlans, changePlan, findPlan, livePlans, lockPlans, requirePlan, unknownPlan } from './plan.ts';
import { dropPlan, pausePlan } from './stop.ts';
/** Who changes an agent's plans: a person, or with a `turn`, the agent itself. */
export interface Author {
  /** In the space of whoever it is done for. */
  agent: Agent;
  /** For a plan that names none. */
  timeZone: string;
  turn?: Turn;
  /** The person whose chat or plan the turn is of. */
  owner?: User;
}

export function authorOf({ agent, timeZone, turn, owner }: Attempt): Author {
  return { agent, timeZone, turn, owner };
}

/** A plan is that of whoever asked for it in a chat, and reports there. One set anywhere else is the agent's own. */
export async function ownershipOf(reader: Reader, { turn, owner }: Author): Promise<Ownership> {
  const root = turn && (await firstTurnOf(reader, turn));
  const ownerId = owner?.id ?? root?.userId;
  const isAskedInChat = root && ownerId && (await findChat(reader, root.replyChatId))?.kind !== 'goal';
  if (!isAskedInChat) return { ownerId: null, replyChatId: null, replyAgentId: null };

  return { ownerId, replyChatId: root.replyChatId, replyAgentId: root.replyAgentId ?? root.agentId };
}

/** In a member's space, the agent knows that member's plans. In its own, it knows all but those of members. */
export async function isInSight(reader: Reader, { memberId }: Agent, { ownerId }: Plan): Promise<boolean> {
  return memberId ? ownerId === memberId : (await userById(reader, ownerId))?.role !== 'member';
}

export async function plansInSight(reader: Reader, agent: Agent): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const plan of await livePlans(reader, agent.id))
    if (await isInSight(reader, agent, plan)) plans.push(plan);
  return plans;
}

/** For a request. A member may reach only their own. */
export async function planFor(reader: Reader, user: User, id: string): Promise<Plan> {
  const plan = await requirePlan(reader, id);
  if (user.role === 'admin' || plan.ownerId === user.id) return plan;
  throw unknownPlan(id);
}

/** If the chat was deleted, the outcome went to a new one, and so will the plan's next. */
export async function followReplyChat(tx: Tx, { turn }: { turn: Turn }): Promise<void> {
  if (turn.planId === null || turn.replyChatId === turn.chatId) return;

  const plan = await findPlan(tx, turn.planId ?? '');
  if (plan?.replyChatId && plan.replyChatId !== turn.replyChatId && !(await findChat(tx, plan.replyChatId))) {
    await changePlan(tx, plan, { replyChatId: turn.replyChatId });
  }
}

export async function endPlansOf(tx: Tx, { id: ownerId }: User): Promise<void> {
  const plans = await tx.sql
    .selectFrom('plans')
    .select(['id', 'agentId'])
    .where('ownerId', '=', ownerId)
    .execute();

  for (const { id, agentId } of plans) {
    await lockPlans(tx, agentId);
    // One that had ended is cancelled too, or it could be run again, in the agent's own space.
    await changePlan(tx, await dropPlan(tx, await requirePlan(tx, id)), { state: 'cancelled' });
  }
}

/** A group's plan would go on reporting to whoever set it up. Others there may want it, so an admin decides. */
export async function pauseGroupPlansBy(tx: Tx, user: User): Promise<void> {
  for (const { id, agentId, ownerId, originTurnId } of await activePlans(tx)) {
    const isTheirs = isGroupId(ownerId) && (await findTurn(tx, originTurnId ?? ''))?.userId === user.id;
    if (!isTheirs) continue;

    await lockPlans(tx, agentId);
    await pausePlan(tx, await requirePlan(tx, id));
  }
}
