import { localTime } from '../../base/time-zone.ts';
import type { Database } from '../../db/database.ts';
import { topic } from '../../db/signals.ts';
import type { Agents } from '../agents/agents.ts';
import type { Turn } from '../turns/turn.ts';
import { type BudgetDeps, describeAmount, isSpent, shortfallOf } from './budget.ts';
import { type Share, sharesOf } from './chain.ts';
import { hasBeenBilled } from './ledger.ts';
import { periodAround } from './period.ts';
import { Sums } from './sums.ts';
import { isLocal, type Tariff } from './tariff.ts';
import { windowUsedTo } from './windows.ts';

/** A ceiling that leaves no room for another call. */
export interface Reached {
  kind: 'turn' | 'budget' | 'month' | 'window';
  reason: string;
  /** When there will be room again, if time alone makes any. */
  until: number | null;
}

/** One of the server's monthly ceilings, and what has been billed against it. */
export interface Standing {
  name: 'usdPerMonth' | 'usdPerPersonPerMonth';
  userId: string | null;
  amountUsd: number;
  spentUsd: number;
  resetsAt: number;
}

/** A monthly ceiling has come near, or is reached. */
export const ceilingNeared = topic('ceiling-neared');

/** For a scratch kernel, whose spending counts against the ceilings of another. */
export type OuterCeilings = (tariff: Tariff) => Promise<Reached | undefined>;

/** Says whether a turn has room for another call of its model. It goes by the ledger, and so by all nodes. */
export class Ceilings {
  readonly #sums: Sums;

  constructor(private readonly deps: BudgetDeps & { db: Database; agents: Agents; outer?: OuterCeilings }) {
    this.#sums = new Sums(deps.db);
  }

  /** Of those that are reached, the one that lasts longest. */
  async reached(turn: Turn, tariff: Tariff): Promise<Reached | undefined> {
    const shares = await sharesOf(this.deps.db, turn);
    const [chain] = shares;

    const ofTurn = this.#ofTurn(shares, tariff);
    if (ofTurn) return { kind: 'turn', reason: ofTurn, until: null };

    const ofPeriods = [
      await (this.deps.outer?.(tariff) ?? this.#ofMonth(turn, chain.billed, tariff)),
      await this.#ofBudgets(turn, chain),
      await this.#ofWindows(turn, tariff),
    ];
    return ofPeriods.flatMap((it) => it ?? []).sort((a, b) => (b.until ?? 0) - (a.until ?? 0))[0];
  }

  /** The monthly ceiling that a new turn for this person, or for nobody, would run into. */
  async ahead(userId: string | null, tariffOf: () => Promise<Tariff>): Promise<Reached | undefined> {
    const standings = await this.standings(userId ? [userId] : []);
    if (!standings.some(({ spentUsd, amountUsd }) => isSpent(spentUsd, amountUsd))) return undefined;
    return this.#ofMonth({ userId, isExcused: 0 }, 0, await tariffOf());
  }

  /** The server's own, and those of these people. A ceiling that is lifted has none. */
  async standings(userIds: string[]): Promise<Standing[]> {
    const { db, settings, timeZone } = this.deps;
    const span = periodAround('month', timeZone(), db.now());

    const standings: Standing[] = [];
    for (const userId of [null, ...userIds]) {
      const name = userId === null ? 'usdPerMonth' : 'usdPerPersonPerMonth';
      const amountUsd = settings.current[name];
      if (amountUsd === null) continue;

      const { dollars } = await this.#sums.of(userId === null ? 'server' : 'person', userId ?? '', span);
      standings.push({ name, userId, amountUsd, spentUsd: dollars, resetsAt: span.end });
    }
    return standings;
  }

  #ofTurn(shares: [Share, ...Share[]], tariff: Tariff): string | undefined {
    for (const share of shares) {
      const { name, definition } = this.deps.agents.require(share.agentId);
      const spent = definition.turnBudgets.find(({ amount, unit }) => isSpent(share[unit], amount));
      if (spent) return `${name}'s budget of ${describeAmount(spent.amount, spent.unit)} per turn is spent.`;
    }

    const { usdPerTurn } = this.deps.settings.current;
    if (usdPerTurn === null || tariff.isSubscription || !isSpent(shares[0].billed, usdPerTurn))
      return undefined;
    return `The server's ceiling of ${describeAmount(usdPerTurn, 'dollars')} per turn is reached.`;
  }

  async #ofMonth(
    turn: Pick<Turn, 'userId' | 'isExcused'>,
    billed: number,
    tariff: Tariff,
  ): Promise<Reached | undefined> {
    if (tariff.isSubscription || (tariff.price?.input === 0 && tariff.price.output === 0)) return undefined;

    const standing = (await this.standings(turn.userId ? [turn.userId] : [])).find(
      ({ spentUsd, amountUsd }) => isSpent(spentUsd, amountUsd) && !isExcused(turn, billed, amountUsd),
    );
    if (!standing || (billed === 0 && (await this.#isFree(tariff)))) return undefined;

    const { userId, amountUsd, resetsAt: until } = standing;
    const ceiling = `${describeAmount(amountUsd, 'dollars')} per ${userId ? 'person per ' : ''}month`;
    const reason = `The server's ceiling of ${ceiling} is reached until ${localTime(until, this.deps.timeZone())}.`;
    return { kind: 'month', reason, until };
  }

  /** What looks like a local model may be a proxy, which shows when it states a cost. */
  async #isFree(tariff: Tariff): Promise<boolean> {
    const { db, timeZone } = this.deps;
    if (tariff.price || !isLocal(tariff)) return false;
    return !(await hasBeenBilled(db, tariff, periodAround('month', timeZone(), db.now()).start));
  }

  /** A budget in turns was asked when the turn was claimed. */
  async #ofBudgets(turn: Turn, chain: Share): Promise<Reached | undefined> {
    const { db, agents, timeZone } = this.deps;
    if (turn.isAwaited) return undefined;

    const balances = [];
    for (const { amount, unit, period } of agents.require(chain.agentId).definition.budgets) {
      if (unit === 'turns' || isExcused(turn, chain[unit], amount)) continue;

      const span = periodAround(period, timeZone(), db.now());
      const spent = (await this.#sums.of('agent', chain.agentId, span))[unit];
      balances.push({ amount, unit, period, spent, resetsAt: span.end, isDefault: false });
    }

    const shortfall = shortfallOf(balances, timeZone());
    return shortfall && { kind: 'budget', ...shortfall };
  }

  async #ofWindows(turn: Turn, { account, isSubscription }: Tariff): Promise<Reached | undefined> {
    const { db, settings, timeZone } = this.deps;
    const percent = settings.current.unattendedWindowPercent;
    if (!isSubscription || turn.isAwaited || turn.isExcused || percent === null) return undefined;

    const window = await windowUsedTo(db, account, percent, db.now());
    if (!window) return undefined;

    const reason = `The subscription of ${account} has used ${percent}% of its allowance, and the rest is kept for people until ${localTime(window.resetsAt, timeZone())}.`;
    return { kind: 'window', reason, until: window.resetsAt };
  }
}

/** A turn that an admin has let go on may spend a ceiling's amount once more, so that even it cannot run away. */
function isExcused(turn: Pick<Turn, 'isExcused'>, spentSince: number, amount: number): boolean {
  return !!turn.isExcused && (spentSince === 0 || !isSpent(spentSince, amount));
}
