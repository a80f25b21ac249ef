import { HOUR_MS } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { type Balance, balancesOf, describeBudget, shortfallOf } from '../../core/spend/budget.ts';
import { periodAround } from '../../core/spend/period.ts';
import type { Deferral } from '../../core/turns/claim.ts';
import type { Tx } from '../../db/database.ts';
import { needOfPlans } from '../plans/index.ts';
import { turnsSince } from './delivery.ts';
import type { Webhook } from './webhook.ts';

/** Fewer turns than this in a period are no flood, however small the budget. */
const UNPACED_TURNS = 10;

/**
 * Why the agent's budgets have no room now for a new turn of this webhook, if they have none. `ahead` of its turns
 * are queued, and will go first.
 */
export async function waitFor(
  tx: Tx,
  core: Core,
  webhook: Webhook,
  ahead = 0,
): Promise<Deferral | undefined> {
  const balances = await balancesOf(tx, core, core.agents.require(webhook.agentId), { now: tx.now });
  const shortfall = shortfallOf(balances, core.timeZone(), ahead);
  if (shortfall) return { message: shortfall.reason, until: shortfall.until };

  for (const balance of balances) {
    const room = await turnsLeftIn(tx, webhook.agentId, balance);
    if (room <= ahead) {
      const message = `What is left of the ${describeBudget(balance)} is kept for the agent's plans.`;
      // A plan may be paused or cancelled meanwhile.
      return { message, until: Math.min(balance.resetsAt, tx.now + HOUR_MS) };
    }

    const { start, end } = periodAround(balance.period, core.timeZone(), tx.now);
    const taken = await turnsSince(tx, webhook.id, start);
    // Half of its share may go at once. The rest is let out evenly, so that a flood leaves room for a later alert.
    const until = Math.ceil(start + (end - start) * ((2 * (taken + ahead)) / (taken + room) - 1));
    if (taken + ahead >= UNPACED_TURNS && until > tx.now) {
      const message = `This webhook has used over half of what the ${describeBudget(balance)} leaves it, so the rest is spread over the ${balance.period}.`;
      return { message, until };
    }
  }
  return undefined;
}

/** How many more turns fit beside the plans. In tokens and dollars, a turn is taken to cost this period's average. */
async function turnsLeftIn(tx: Tx, agentId: string, balance: Balance): Promise<number> {
  const { amount, unit, turns, resetsAt } = balance;
  const spent = balance.spent ?? 0;
  const perTurn = unit === 'turns' ? 1 : spent / Math.max(turns, 1);

  const planned = await needOfPlans(tx, agentId, { now: tx.now, until: resetsAt, unit, perTurn });
  const left = amount - spent - planned;
  if (left <= 0) return 0;
  // With no plan to protect, the last turn may have whatever remains.
  return planned > 0 ? Math.floor(left / perTurn + 1e-9) : Math.ceil(left / perTurn);
}
