import * as z from 'zod';
import { backOffMs } from '../../base/back-off.ts';
import { HOUR_MS, isoTime, latestPossible, MINUTE_MS } from '../../base/clock.ts';
import type { Tx } from '../../db/database.ts';
import { Mirror, type StoreDeps } from '../../db/mirror.ts';
import { hook, topic } from '../../db/signals.ts';
import type { Failure, Target } from '../../harness/contract.ts';
import { postNotice } from '../chats/messages.ts';
import type { Turn } from '../turns/turn.ts';
import { covers, describeScope, modelScopeOf, type Scope } from './scope.ts';

/**
 * The row outlasts `until`, and goes only when the account answers again or a person lifts it. So a trial that
 * fails prolongs the same hold, with no second notice.
 */
export interface Hold extends Scope {
  /** The node whose installation or login is at fault, or empty for a limit that all nodes share. */
  node: string;
  kind: Failure['kind'];
  message: string;
  /** When a turn may try again. With none, the hold lasts until a probe passes. */
  until: number | null;
  strikes: number;
  createdAt: number;
  /** When `until` was worked out. */
  renewedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    holds: Hold;
  }
}

export const HoldView = z
  .object({
    account: z.string(),
    model: z.string().nullable().describe('The one model that is held, or none if the whole account is'),
    kind: z.string().describe('usage-limit, not-signed-in, not-installed or misconfigured'),
    message: z.string(),
    until: z.iso.datetime().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Hold' });
export type HoldView = z.infer<typeof HoldView>;

export function viewOfHold({ account, model, kind, message, until, createdAt }: Hold): HoldView {
  return {
    account,
    model: model || null,
    kind,
    message,
    until: isoTime(until),
    createdAt: isoTime(createdAt),
  };
}

/** The account of the hold that stands while no harness at all is usable. */
export const ANY_HARNESS = 'any harness';

export const holdsChanged = topic('holds');
/** Fired once for a hold, however often it is prolonged. `turn` is the one that ran into it. */
export const holdPlaced = hook<{ hold: Hold; turn: Turn | null }>('hold-placed');

interface Cause {
  account: string;
  /** Left out if the whole account is at fault. */
  model?: string;
  failure: Failure;
  /** A probe can tell when its own finding is mended. What a turn found, only another turn can. */
  foundBy: 'probe' | 'turn';
  turn: Turn | null;
}

export class Holds {
  private constructor(
    private readonly deps: StoreDeps,
    private readonly node: string,
    readonly mirror: Mirror<Hold[]>,
  ) {}

  /** `node` is a name that stays the same when this node restarts. */
  static async open(deps: StoreDeps, node: string): Promise<Holds> {
    const mirror = await Mirror.open(deps, holdsChanged, () =>
      deps.db.sql
        .selectFrom('holds')
        .selectAll()
        .where('node', 'in', ['', node])
        .orderBy('createdAt')
        .execute(),
    );
    return new Holds(deps, node, mirror);
  }

  /** Those in force on this node. */
  active(): Hold[] {
    return this.mirror.value.filter((hold) => isInForce(hold, this.deps.db.now()));
  }

  /** The hold on the whole of an account. */
  on(account: string): Hold | undefined {
    return this.active().find((hold) => hold.account === account && hold.model === '');
  }

  /** What keeps the target from answering. Of a hold on its account and one on its model, the one that ends later. */
  against(target: Target): Hold | undefined {
    return this.active()
      .filter((hold) => covers(hold, target))
      .sort(byEnd)
      .at(-1);
  }

  async place(tx: Tx, { account, model = '', failure, foundBy, turn }: Cause): Promise<void> {
    const node = failure.kind === 'usage-limit' ? '' : this.node;
    await tx.lock(`hold ${account}`);
    const earlier = await tx.sql
      .selectFrom('holds')
      .selectAll()
      .where((eb) => eb.and({ account, model, node }))
      .executeTakeFirst();

    // Turns that ran side by side into the same limit are one strike.
    const strikes = (earlier?.strikes ?? 0) + (earlier && isInForce(earlier, tx.now) ? 0 : 1);
    const until = foundBy === 'probe' ? null : endOf(failure, strikes, tx.now);
    const hold = {
      account,
      model,
      node,
      kind: failure.kind,
      message: failure.message,
      until,
      strikes,
      createdAt: earlier?.createdAt ?? tx.now,
      renewedAt: tx.now,
    };

    await tx.sql
      .insertInto('holds')
      .values(hold)
      .onConflict((conflict) => conflict.columns(['account', 'model', 'node']).doUpdateSet(hold))
      .execute();
    tx.publish(holdsChanged, undefined);
    if (earlier) return;

    if (turn) await postNotice(tx, turn, describeHold(hold), 'wait');
    await tx.fire(holdPlaced, { hold, turn });
  }

  /** The target has answered, so a hold whose time ran out is over. Costs nothing if there is none. */
  async forgetExpired(tx: Tx, target: Target): Promise<void> {
    if (!this.mirror.value.some((hold) => covers(hold, target))) return;

    const { account, model } = modelScopeOf(target);
    await tx.sql
      .deleteFrom('holds')
      .where('account', '=', account)
      .where('model', 'in', ['', model])
      .where('node', 'in', ['', this.node])
      .where((eb) => eb('until', '<=', tx.now).or('renewedAt', '>', latestPossible(tx.now)))
      .execute();
    tx.publish(holdsChanged, undefined);
  }

  /** Lifts those that match, on every node. */
  async lift({ account, model, node }: Partial<Pick<Hold, 'account' | 'model' | 'node'>>): Promise<void> {
    await this.deps.db.write(async (tx) => {
      await tx.sql
        .deleteFrom('holds')
        .where((eb) => eb.and({ account, model, node }))
        .execute();
      tx.publish(holdsChanged, undefined);
    });
    await this.mirror.fresh();
  }
}

function isInForce({ until, renewedAt }: Hold, now: number): boolean {
  return until === null || (until > now && renewedAt <= latestPossible(now));
}

export function byEnd(a: Hold, b: Hold): number {
  return (a.until ?? Number.MAX_SAFE_INTEGER) - (b.until ?? Number.MAX_SAFE_INTEGER);
}

export function describeHold({ account, model, message, until }: Hold): string {
  if (account === ANY_HARNESS) return message;
  return `${describeScope({ account, model })} is on hold${until === null ? '' : ` until ${isoTime(until)}`}. ${message}`;
}

/**
 * The stated reset, or else a wait that doubles. A reset that has twice proved wrong only lengthens that wait.
 * Trying a login again costs nothing, so its wait starts short.
 */
function endOf({ kind, retryAt = 0 }: Failure, strikes: number, now: number): number {
  if (retryAt > now && strikes <= 2) return Math.ceil(retryAt);

  const [firstMs, longestMs] =
    kind === 'usage-limit' ? [15 * MINUTE_MS, 2 * HOUR_MS] : [MINUTE_MS, 30 * MINUTE_MS];
  return Math.max(Math.ceil(retryAt), now + backOffMs({ firstMs, longestMs }, strikes));
}
