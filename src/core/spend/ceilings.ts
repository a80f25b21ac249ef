import type { Database } from '../../db/database.ts';
import type { Agents } from '../agents/agents.ts';
import type { Turn } from '../turns/turn.ts';
import { type BudgetDeps, type Shortfall, shortfallOf } from './budget.ts';
import { periodAround } from './period.ts';
import { Sums } from './sums.ts';

type CeilingsDeps = BudgetDeps & { db: Database; agents: Agents };

/** Says whether a turn has room for another call of its model. */
export class Ceilings {
  readonly #sums: Sums;

  constructor(private readonly deps: CeilingsDeps) {
    this.#sums = new Sums(deps.db);
  }

  /** `agentId` is of the agent that began the chain. */
  async reached(turn: Turn, agentId: string): Promise<Shortfall | undefined> {
    if (turn.isAwaited) return undefined;

    const { db, agents, timeZone } = this.deps;
    const balances = [];
    for (const budget of agents.require(agentId).definition.budgets) {
      if (budget.unit === 'turns') continue;

      const span = periodAround(budget.period, timeZone(), db.now());
      const spent = (await this.#sums.of('agent', agentId, span))[budget.unit];
      balances.push({ ...budget, spent, turns: 0, resetsAt: span.end, isDefault: false });
    }
    return shortfallOf(balances, timeZone());
  }
}
