import { randomUUID } from 'node:crypto';
import type { Updateable } from 'kysely';
import { MINUTE_MS } from '../../base/clock.ts';
import type { Database, Tx } from '../../db/database.ts';
import type { Tables } from '../../db/tables.ts';
import { NOT_YET_INDEXED } from './source.ts';

/** Each write renews it. A node that stays silent for longer is overtaken, and its next write refused. */
const LEASE_MS = MINUTE_MS;

/** The right to write one source's index, which one node has at a time. */
export class Lease {
  readonly #holder = randomUUID();

  private constructor(
    private readonly db: Database,
    private readonly sourceId: string,
    private readonly signal: AbortSignal,
  ) {}

  /** `null` while another node is at work on the source. */
  static take(db: Database, id: string, signal: AbortSignal): Promise<Lease | null> {
    const lease = new Lease(db, id, signal);

    return db.write(async (tx) => {
      const fresh = { ...NOT_YET_INDEXED, id, leasedBy: null, leasedUntil: 0 };
      await tx.sql
        .insertInto('knowledgeSources')
        .values(fresh)
        .onConflict((on) => on.doNothing())
        .execute();

      const taken = await tx.sql
        .updateTable('knowledgeSources')
        .set({ leasedBy: lease.#holder, leasedUntil: tx.now + LEASE_MS })
        .where('id', '=', id)
        // SQLite has one node, so any lease found there is left from a crash.
        .$if(tx.dialect === 'postgres', (query) => query.where('leasedUntil', '<=', tx.now))
        .executeTakeFirstOrThrow();
      return taken.numUpdatedRows > 0 ? lease : null;
    });
  }

  readonly write = <T>(work: (tx: Tx) => Promise<T>): Promise<T> => {
    this.signal.throwIfAborted();

    return this.db.write(async (tx) => {
      if (!(await this.update(tx, { leasedUntil: tx.now + LEASE_MS }))) {
        throw new Error('Another node took over.');
      }
      return work(tx);
    });
  };

  /** Changes the source's row, and says whether the lease still holds. */
  async update({ sql }: Tx, changes: Updateable<Tables['knowledgeSources']>): Promise<boolean> {
    const { numUpdatedRows } = await sql
      .updateTable('knowledgeSources')
      .set(changes)
      .where('id', '=', this.sourceId)
      .where('leasedBy', '=', this.#holder)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  async release(): Promise<void> {
    await this.db.write((tx) => this.update(tx, { leasedBy: null, leasedUntil: 0 }));
  }
}
