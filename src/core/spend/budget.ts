import { sql } from 'kysely';
import type { StoredAgent } from '../agents/agents.ts';
import { count } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import type { Budget } from '../../book/definition.ts';
import { goalChatOf } from '../chats/chats.ts';
import { addMessage } from '../chats/messages.ts';
import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { periodAround } from './period.ts';
import type { Settings } from '../settings.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** The last thing that each agent's people were told. */
    budgetNotices: { agentId: string; reason: string };
  }
}

export interface BudgetDeps {
  settings: Settings;
  timeZone(): string;
}

/** A budget, and what the agent's unattended turns have taken from it in this period. */
export interface Balance extends Budget {
  /** `null` if there were turns, and none of them reported it. */
  spent: number | null;
  turns: number;
  resetsAt: number;
  isDefault: boolean;
}

/** Why unattended work cannot launch, and until when. */
export interface Shortfall {
  reason: string;
  until: number;
}

/** Fired with the notice, which is posted in the goal chat once for each period of a budget. */
export const budgetSpent = hook<{ agentId: string; chatId: string; text: string }>('budget-spent');

interface Reckoning {
  now: number;
  /** A turn that is being tried again has been counted already, and must not stand in its own way. */
  exceptTurnId?: string;
}

/**
 * The default cap counts the turns that no budget of the book can: all of them in a book with none, and
 * otherwise those whose harness reported nothing to count. So no agent is ever without a limit.
 */
export async function balancesOf(
  reader: Reader,
  deps: BudgetDeps,
  { id, definition: { budgets } }: StoredAgent,
  reckoning: Reckoning,
): Promise<Balance[]> {
  const read = async (period: Budget['period']): Promise<Spending & { resetsAt: number }> => {
    const span = periodAround(period, deps.timeZone(), reckoning.now);
    return { ...(await spendingIn(reader, id, span, reckoning.exceptTurnId)), resetsAt: span.end };
  };

  const balances: Balance[] = [];
  for (const budget of budgets) {
    const spending = await read(budget.period);
    const { turns, resetsAt } = spending;
    balances.push({ ...budget, spent: turns && spending[budget.unit], turns, resetsAt, isDefault: false });
  }

  const has = (unit: Budget['unit']): boolean => budgets.some((budget) => budget.unit === unit);
  if (has('turns')) return balances;

  const { turns: all, withoutTokens, withoutCost, resetsAt } = await read('day');
  const turns = has('tokens') ? withoutTokens : has('dollars') ? withoutCost : all;
  if (budgets.length > 0 && turns === 0) return balances;

  const amount = deps.settings.current.unattendedTurnsPerDay;
  return [
    ...balances,
    { amount, unit: 'turns', period: 'day', spent: turns, turns, resetsAt, isDefault: true },
  ];
}

interface Spending {
  turns: number;
  tokens: number | null;
  dollars: number | null;
  withoutTokens: number;
  withoutCost: number;
}

function spendingIn(
  reader: Reader,
  agentId: string,
  { start, end }: { start: number; end: number },
  exceptTurnId = '',
): Promise<Spending> {
  return (
    reader.sql
      .selectFrom('turns')
      .select([
        sql<number>`count(*) filter (where id <> ${exceptTurnId})`.as('turns'),
        sql<number | null>`cast(sum("inputTokens" + "outputTokens") as bigint)`.as('tokens'),
        sql<number | null>`sum("costUsd")`.as('dollars'),
        sql<number>`count("endedAt") filter (where "inputTokens" is null)`.as('withoutTokens'),
        sql<number>`count("endedAt") filter (where "costUsd" is null)`.as('withoutCost'),
      ])
      .where('lane', '=', sql.lit('unattended'))
      .where('agentId', '=', agentId)
      .where('claimedAt', '>=', start)
      .where('claimedAt', '<', end)
      // A claim that ended in a hold spent nothing.
      .where(sql<boolean>`(attempts > 0 or state = 'waiting' or "inputTokens" is not null)`)
      .executeTakeFirstOrThrow()
  );
}

/** Of the budgets that are spent, the one that lasts longest. `promised` turns are queued, and not yet counted. */
export function shortfallOf(balances: Balance[], timeZone: string, promised = 0): Shortfall | undefined {
  const [balance] = balances
    // Sums of cents are a hair off in binary.
    .filter(({ spent, unit, amount }) => (spent ?? 0) + (unit === 'turns' ? promised : 1e-9) >= amount)
    .sort((a, b) => b.resetsAt - a.resetsAt);
  if (!balance) return undefined;

  const until = balance.resetsAt;
  return { reason: `The ${describeBudget(balance)} is spent until ${localTime(until, timeZone)}.`, until };
}

/** Such as "budget of $5 per week". */
export function describeBudget({ amount, unit, period, isDefault }: Balance): string {
  return `${isDefault ? 'default cap' : 'budget'} of ${describeAmount(amount, unit)} per ${period}`;
}

export function describeAmount(amount: number, unit: Budget['unit']): string {
  if (unit !== 'dollars') return count(Math.round(amount), unit === 'turns' ? 'turn' : 'token');

  const minimumFractionDigits = Number.isInteger(amount) ? 0 : 2;
  return `$${amount.toLocaleString('en-US', { minimumFractionDigits, maximumFractionDigits: 4 })}`;
}

/** Tells the agent's people, unless they have been told this already. */
export async function announceShortfall(tx: Tx, agentId: string, { reason }: Shortfall): Promise<void> {
  const isNews = await tx.sql
    .insertInto('budgetNotices')
    .values({ agentId, reason })
    .onConflict((conflict) =>
      conflict.column('agentId').doUpdateSet({ reason }).where('budgetNotices.reason', '<>', reason),
    )
    .returning('agentId')
    .executeTakeFirst();
  if (!isNews) return;

  const { id: chatId } = await goalChatOf(tx, agentId);
  const text = `${reason} Until then, repeating plans are skipped and other unattended work waits. People's messages are still answered. To allow more, set a higher BUDGET in the book.`;
  await addMessage(tx, { chatId, role: 'notice', text });
  await tx.fire(budgetSpent, { agentId, chatId, text });
}
