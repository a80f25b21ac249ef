import { backOffMs } from '../../base/back-off.ts';
import { isoTime, latestPossible, MINUTE_MS } from '../../base/clock.ts';
import type { Tx } from '../../db/database.ts';
import { Mirror, type StoreDeps } from '../../db/mirror.ts';
import { hook, topic } from '../../db/signals.ts';
import type { Target } from '../../harness/contract.ts';
import { postNotice } from '../chats/messages.ts';
import type { Turn } from '../turns/turn.ts';
import { covers, describeScope, modelScopeOf, type Scope } from './scope.ts';

/**
 * A model that was unreachable or busy, and has not answered since. Unlike a hold it stops no turn: it only puts the
 * model behind its fallbacks. So an agent that has none goes on trying, and is often the first to find it back.
 */
interface Outage extends Scope {
  strikes: number;
  /** When the model gets its place in front of its fallbacks again, for a trial. */
  until: number;
  isAnnounced: 0 | 1;
  createdAt: number;
  failedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    outages: Outage;
  }
}

const BACK_OFF = { firstMs: MINUTE_MS, longestMs: 10 * MINUTE_MS };
/** Time alone would not do, since the machine may have slept between two failures. */
const LASTING = { ms: 15 * MINUTE_MS, strikes: 3 };

const outagesChanged = topic('outages');
/** Fired once for an outage, however many turns and agents run into it. */
export const outageLasted = hook<{ scope: Scope; text: string; turn: Turn }>('outage-lasted');

export interface Breakdown {
  target: Target;
  message: string;
  retryAt?: number;
}

export class Outages {
  private constructor(
    private readonly deps: StoreDeps,
    readonly mirror: Mirror<Outage[]>,
  ) {}

  static async open(deps: StoreDeps): Promise<Outages> {
    const load = (): Promise<Outage[]> =>
      deps.db.sql.selectFrom('outages').selectAll().orderBy('account').orderBy('model').execute();
    return new Outages(deps, await Mirror.open(deps, outagesChanged, load));
  }

  isDown(target: Target): boolean {
    const outage = this.#of(target);
    return outage !== undefined && isInForce(outage, this.deps.db.now());
  }

  /** The first that is not down. If all are, they are tried in rotation. */
  choose(targets: Target[]): Target | undefined {
    const failedAt = (target: Target): number => this.#of(target)?.failedAt ?? 0;
    return (
      targets.find((target) => !this.isDown(target)) ??
      targets.toSorted((a, b) => failedAt(a) - failedAt(b))[0]
    );
  }

  async record(tx: Tx, turn: Turn, { target, message, retryAt = 0 }: Breakdown): Promise<void> {
    const scope = modelScopeOf(target);
    await tx.lock(`outage ${scope.account}`);
    const earlier = await tx.sql
      .selectFrom('outages')
      .selectAll()
      .where((eb) => eb.and(scope))
      .executeTakeFirst();

    // Failures that come close together are one strike.
    const standing = earlier && isInForce(earlier, tx.now) ? earlier : undefined;
    const strikes = standing?.strikes ?? (earlier?.strikes ?? 0) + 1;
    const createdAt = earlier?.createdAt ?? tx.now;
    const isLasting = strikes >= LASTING.strikes && tx.now - createdAt >= LASTING.ms;
    const outage: Outage = {
      ...scope,
      strikes,
      until: Math.max(Math.ceil(retryAt), standing?.until ?? tx.now + backOffMs(BACK_OFF, strikes)),
      isAnnounced: isLasting || earlier?.isAnnounced ? 1 : 0,
      createdAt,
      failedAt: tx.now,
    };

    await tx.sql
      .insertInto('outages')
      .values(outage)
      .onConflict((conflict) => conflict.columns(['account', 'model']).doUpdateSet(outage))
      .execute();
    tx.publish(outagesChanged, undefined);
    if (!isLasting || earlier?.isAnnounced) return;

    const text = `${describeScope(scope)} has been unavailable since ${isoTime(createdAt)}. An agent with a fallback uses that. Other unattended work waits, and goes on by itself when the model is back. ${message}`;
    await postNotice(tx, turn, text, 'wait');
    await tx.fire(outageLasted, { scope, text, turn });
  }

  /** The model has answered. Costs nothing if it had no outage. */
  async end(tx: Tx, target: Target): Promise<void> {
    if (!this.#of(target)) return;

    await tx.sql
      .deleteFrom('outages')
      .where((eb) => eb.and(modelScopeOf(target)))
      .execute();
    tx.publish(outagesChanged, undefined);
  }

  #of(target: Target): Outage | undefined {
    return this.mirror.value.find((outage) => covers(outage, target));
  }
}

function isInForce({ until, failedAt }: Outage, now: number): boolean {
  return until > now && failedAt <= latestPossible(now);
}
