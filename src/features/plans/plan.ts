import { randomBytes } from 'node:crypto';
import { Fault } from '../../base/errors.ts';
import type { HistoryMode } from '../../book/definition.ts';
import { quote } from '../../book/mistake.ts';
import type { Schedule } from '../../book/schedule/schedule.ts';
import { type Chat, goalChatOf, lockChat } from '../../core/chats/chats.ts';
import { changed } from '../../core/subjects.ts';
import { turnReady } from '../../core/turns/transition.ts';
import type { Tx } from '../../db/database.ts';
import type { Page, Paging } from '../../db/paging.ts';
import { readPage } from '../../db/paging.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';

export interface Plan extends Schedule {
  id: string;
  agentId: string;
  message: string;
  origin: 'book' | 'agent' | 'person';
  /** The turn that set it. */
  originTurnId: string | null;
  /** The person who asked for it, and the chat in which they did. With none, it is the agent's own. */
  ownerId: string | null;
  replyChatId: string | null;
  /** The agent of that chat, which is another if the plan was set in a consultation. */
  replyAgentId: string | null;
  /** In place of the book's. */
  model: string | null;
  history: HistoryMode;
  /** For a book's plan: its `SCHEDULE` line as written, and JSON of its `WHEN`. */
  line: string | null;
  gate: string | null;
  /** For another plan: the words in which its repeat was given, less any time zone. */
  wording: string | null;

  state: 'active' | 'paused' | 'ended' | 'cancelled';
  /** The next slot. A plan that has one is *live*: active or paused. */
  dueAt: number | null;
  /** When the scheduler should next look: at `dueAt`, or later while the slot is deferred or its gate runs. */
  checkAt: number | null;
  /** Why its single slot is overdue. */
  deferral: string | null;
  /** For a plan whose `SCHEDULE` has left the book: the `state` and `dueAt` that it gets back with the line. */
  shelvedState: Plan['state'] | null;
  shelvedDueAt: number | null;

  runCount: number;
  slotCount: number;
  lastTurnId: string | null;
  createdAt: number;
  updatedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    plans: Plan;
  }
}

/** A query can take only so many parameters. */
const IDS_AT_ONCE = 1000;

export const plansChanged = changed('plans');

/** Whatever changes an agent's plans takes this first. It is the goal chat's lock, which a wake-up needs anyway. */
export async function lockPlans(tx: Tx, agentId: string): Promise<Chat> {
  const chat = await goalChatOf(tx, agentId);
  await lockChat(tx, chat.id);

  // A claim passes over a locked chat, and must look again afterwards.
  if (tx.dialect === 'postgres') tx.publish(turnReady, undefined);
  return chat;
}

export function findPlan({ sql }: Reader, id: string): Promise<Plan | undefined> {
  return sql.selectFrom('plans').selectAll().where('id', '=', id).executeTakeFirst();
}

/** With `agentId`, another agent's plan is treated as one that does not exist. */
export async function requirePlan(reader: Reader, id: string, agentId?: string): Promise<Plan> {
  const plan = await findPlan(reader, id);
  if (plan && plan.agentId === (agentId ?? plan.agentId)) return plan;
  throw unknownPlan(id);
}

export function unknownPlan(id: string): Fault {
  return new Fault(
    'not-found',
    'unknown_plan',
    `There is no plan ${quote(id)}. List the plans to see their ids.`,
  );
}

export function livePlans(reader: Reader, agentId: string): Promise<Plan[]> {
  return selectLive(reader, { agentId });
}

const selectLive = prepared((sql, { agentId }: { agentId: string }) =>
  sql
    .selectFrom('plans')
    .selectAll()
    .where('agentId', '=', agentId)
    .where('dueAt', 'is not', null)
    .orderBy('createdAt')
    .orderBy('id'),
);

/** Oldest first. */
export function activePlans({ sql }: Reader, agentId?: string): Promise<Plan[]> {
  return sql
    .selectFrom('plans')
    .selectAll()
    .where('dueAt', 'is not', null)
    .where((eb) => eb.and({ agentId, state: 'active' as const }))
    .orderBy('createdAt')
    .orderBy('id')
    .execute();
}

export async function plansById({ sql }: Reader, ids: string[]): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (let at = 0; at < ids.length; at += IDS_AT_ONCE) {
    const some = ids.slice(at, at + IDS_AT_ONCE);
    plans.push(...(await sql.selectFrom('plans').selectAll().where('id', 'in', some).execute()));
  }
  return plans;
}

/** The changes that make `dueAt` the next slot. With none the plan ends, and a paused one stays paused. */
export function nextDue(
  { state }: Pick<Plan, 'state'>,
  dueAt: number | null,
): Pick<Plan, 'state' | 'dueAt' | 'checkAt' | 'deferral'> {
  if (dueAt === null) return { state: 'ended', dueAt, checkAt: null, deferral: null };
  if (state === 'paused') return { state, dueAt, checkAt: null, deferral: null };
  return { state: 'active', dueAt, checkAt: dueAt, deferral: null };
}

export type Ownership = Pick<Plan, 'ownerId' | 'replyChatId' | 'replyAgentId'>;

type NewPlan = Schedule &
  Pick<Plan, 'agentId' | 'message' | 'origin' | 'dueAt'> &
  Partial<Pick<Plan, 'originTurnId' | 'line' | 'wording' | 'gate' | 'model' | 'history'> & Ownership>;

export async function insertPlan(tx: Tx, fields: NewPlan): Promise<Plan> {
  const plan: Plan = {
    // Short, since people type it and models copy it.
    id: randomBytes(6).toString('hex'),
    originTurnId: null,
    ownerId: null,
    replyChatId: null,
    replyAgentId: null,
    model: null,
    history: 'recent',
    line: null,
    wording: null,
    gate: null,
    shelvedState: null,
    shelvedDueAt: null,
    runCount: 0,
    slotCount: 0,
    lastTurnId: null,
    createdAt: tx.now,
    updatedAt: tx.now,
    ...fields,
    ...nextDue({ state: 'active' }, fields.dueAt),
  };
  await tx.sql.insertInto('plans').values(plan).execute();
  tx.publish(plansChanged, undefined);
  return plan;
}

export async function changePlan(tx: Tx, plan: Plan, changes: Partial<Plan>): Promise<Plan> {
  const stamped = { ...changes, updatedAt: tx.now };
  await tx.sql.updateTable('plans').set(stamped).where('id', '=', plan.id).execute();
  tx.publish(plansChanged, undefined);
  return { ...plan, ...stamped };
}

/** Oldest first. */
export function listPlans(
  { sql }: Reader,
  match: Partial<Pick<Plan, 'agentId' | 'ownerId'>>,
  query: Paging & { all: boolean },
): Promise<Page<Plan>> {
  const plans = sql
    .selectFrom('plans')
    .selectAll()
    .where((eb) => eb.and(match))
    .$if(!query.all, (rows) => rows.where('dueAt', 'is not', null));
  return readPage(plans, ['plans', 'createdAt', 'asc'], query);
}
