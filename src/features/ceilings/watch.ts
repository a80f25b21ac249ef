import { Loop } from '../../base/loop.ts';
import { localTime } from '../../base/time-zone.ts';
import type { Core } from '../../core/core.ts';
import { serverAlerted } from '../../core/outbox/alert.ts';
import { userById } from '../../core/people/users.ts';
import { describeAmount, isSpent } from '../../core/spend/budget.ts';
import { ceilingNeared, type Standing } from '../../core/spend/ceilings.ts';
import { usageBooked } from '../../core/spend/ledger.ts';
import type { Tx } from '../../db/database.ts';
import { runScript } from '../../db/migrations/script.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** What admins have been told in this month, so that no node tells them again. */
    ceilingNotices: { notice: string; resetsAt: number };
  }
}

export const NOTICE_MIGRATIONS = [
  (tx: Tx) =>
    runScript(tx, 'create table "ceilingNotices" (notice text primary key, "resetsAt" bigint not null);'),
];

const NEAR_SHARE = 0.8;

export function stateOf({ spentUsd, amountUsd }: Standing): 'ok' | 'near' | 'reached' {
  if (isSpent(spentUsd, amountUsd)) return 'reached';
  return isSpent(spentUsd, amountUsd * NEAR_SHARE) ? 'near' : 'ok';
}

/** Tells once when a monthly ceiling is near, and once when it is reached. A raised one is told of afresh. */
export class CeilingWatch {
  /** The people who have spent something since the last look. */
  readonly #spenders = new Set<string>();
  readonly #loop: Loop;

  constructor(private readonly core: Core) {
    this.#loop = new Loop('Watching the ceilings', core, () => this.#look().then(() => null));
  }

  start(): void {
    const { db, settings } = this.core;
    db.subscribe(usageBooked, (call) => {
      if (!call?.costUsd) return;
      if (call.userId) this.#spenders.add(call.userId);
      this.#loop.wake();
    });
    settings.mirror.onChange(this.#loop.wake);
    this.#loop.wake();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #look(): Promise<void> {
    const { ceilings, db, log } = this.core;
    const spenders = [...this.#spenders];
    this.#spenders.clear();

    for (const standing of await ceilings.standings(spenders)) {
      const state = stateOf(standing);
      if (state === 'ok') continue;

      const { userId, amountUsd, resetsAt } = standing;
      const notice = [userId ?? 'server', amountUsd, resetsAt, state].join(' ');
      const told = db.sql.selectFrom('ceilingNotices').select('notice').where('notice', '=', notice);
      if (await told.executeTakeFirst()) continue;

      const title = await db.write((tx) => this.#tell(tx, standing, notice));
      if (title) log.warn(`${title}.`);
    }
  }

  /** Returns the title, unless another node was quicker. */
  async #tell(tx: Tx, standing: Standing, notice: string): Promise<string | undefined> {
    const { userId, amountUsd, spentUsd, resetsAt } = standing;
    await tx.sql.deleteFrom('ceilingNotices').where('resetsAt', '<', tx.now).execute();
    const isNews = await tx.sql
      .insertInto('ceilingNotices')
      .values({ notice, resetsAt })
      .onConflict((conflict) => conflict.doNothing())
      .returning('notice')
      .executeTakeFirst();
    if (!isNews) return undefined;

    const who = userId ? ((await userById(tx, userId))?.name ?? 'A former member') : 'The server';
    const [spent, amount] = [spentUsd, amountUsd].map((it) => describeAmount(it, 'dollars'));
    const title = `${who} has spent ${spent} of the ceiling of ${amount} for this month`;

    const work = `${userId ? 'their ' : ''}work on accounts that are billed by the token`;
    const when =
      stateOf(standing) === 'near' ? `At ${amount}, ${work} will wait` : `From now on, ${work} waits`;
    const text = `${when} until ${localTime(resetsAt, this.core.timeZone())}. To raise the ceiling, open ${this.core.url()}/settings?tab=limits`;

    await tx.fire(serverAlerted, { type: 'budget', title, text });
    tx.publish(ceilingNeared, undefined);
    return title;
  }
}
