import { count } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import type { Budget } from '../../book/definition.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { StoredAgent } from '../agents/agents.ts';
import { goalChatOf } from '../chats/chats.ts';
import { alert } from '../outbox/alert.ts';
import type { Settings } from '../settings.ts';
import { runningAtCostOf } from '../turns/queries.ts';
import { periodAround } from './period.ts';
import { totalsBy } from './totals.ts';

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

interface Reckoning {
  now: number;
  /** A turn that is being tried again has been counted already, and must not stand in its own way. */
  exceptTurnId?: string;
}

/**
 * The default cap counts the turns that no budget of the book can: all of them in a book with none, and
 * otherwise those that came to nothing in its unit. So no agent is ever without a limit.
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
    balances.push({
      ...budget,
      spent: spending[budget.unit] ?? (turns > 0 ? null : 0),
      turns,
      resetsAt,
      isDefault: false,
    });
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

/** A turn that is running counts from its claim, before the ledger has anything of it. */
async function spendingIn(
  reader: Reader,
  agentId: string,
  { start, end }: { start: number; end: number },
  exceptTurnId = '',
): Promise<Spending> {
  const running = (await runningAtCostOf(reader, agentId)).filter((id) => id !== exceptTurnId);
  const selection = {
    from: start,
    to: end,
    agentId,
    isOfBudgets: true,
    uncounted: [exceptTurnId, ...running],
  };
  const [totals] = await totalsBy(reader, 'agent', selection);
  const { turns = 0, inputTokens = null, outputTokens = null, costUsd = null } = totals ?? {};

  return {
    turns: turns + running.length,
    tokens: inputTokens === null ? null : inputTokens + (outputTokens ?? 0),
    dollars: costUsd,
    withoutTokens: totals?.turnsWithoutTokens ?? 0,
    withoutCost: totals?.turnsAtNoCost ?? 0,
  };
}

/** Of the budgets that are spent, the one that lasts longest. `promised` turns are queued, and not yet counted. */
export function shortfallOf(
  balances: Omit<Balance, 'turns'>[],
  timeZone: string,
  promised = 0,
): Shortfall | undefined {
  const [balance] = balances
    .filter(({ spent, unit, amount }) => isSpent((spent ?? 0) + (unit === 'turns' ? promised : 0), amount))
    .sort((a, b) => b.resetsAt - a.resetsAt);
  if (!balance) return undefined;

  const until = balance.resetsAt;
  return { reason: `The ${describeBudget(balance)} is spent until ${localTime(until, timeZone)}.`, until };
}

/** Sums of cents are a hair off in binary. */
export function isSpent(spent: number, amount: number): boolean {
  return spent + 1e-9 >= amount;
}

/** Such as "budget of $5 per week". */
export function describeBudget({ amount, unit, period, isDefault }: Omit<Balance, 'turns'>): string {
  return `${isDefault ? 'default cap' : 'budget'} of ${describeAmount(amount, unit)} per ${period}`;
}

export function describeAmount(amount: number, unit: Budget['unit']): string {
  if (unit !== 'dollars') return count(Math.round(amount), unit === 'turns' ? 'turn' : 'token');

  const minimumFractionDigits = Number.isInteger(amount) ? 0 : 2;
  return `$${amount.toLocaleString('en-US', { minimumFractionDigits, maximumFractionDigits: amount < 1 ? 4 : 2 })}`;
}

export function announceShortfall(tx: Tx, agentId: string, { reason }: { reason: string }): Promise<void> {
  const advice =
    "Until then, repeating plans are skipped and other unattended work waits. People's messages are still answered. To allow more, set a higher BUDGET in the book.";
  return announce(tx, agentId, { reason, advice, what: 'has spent its budget' });
}

/** Tells the agent's people, unless that reason is the last that they were told. */
export async function announce(
  tx: Tx,
  agentId: string,
  { reason, advice, what }: { reason: string; advice: string; what: string },
): Promise<void> {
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
  await alert(tx, { agentId, chatId, type: 'budget', what, text: `${reason} ${advice}` });
}
