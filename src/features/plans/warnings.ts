import type { StoredAgent } from '../../core/agents/agents.ts';
import { type Balance, type BudgetDeps, balancesOf } from '../../core/spend/budget.ts';
import { uncountedWarning } from '../../core/spend/warning.ts';
import type { Database } from '../../db/database.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import { outrunOf } from './outrun.ts';
import { livePlans } from './plan.ts';

/** The agent's budgets, each with whatever its people should know: it cannot be measured, or will be outrun. */
export async function balancesWithWarnings(
  deps: BudgetDeps & { db: Database; harnesses: Harnesses },
  agent: StoredAgent,
): Promise<(Balance & { warning: string | null })[]> {
  const { db, harnesses } = deps;
  const now = db.now();
  const plans = await livePlans(db, agent.id);

  return (await balancesOf(db, deps, agent, { now })).map((balance) => ({
    ...balance,
    warning: uncountedWarning(harnesses, agent, balance) ?? outrunOf(balance, plans, now + 1) ?? null,
  }));
}
