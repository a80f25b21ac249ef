import { randomUUID } from 'node:crypto';
import type { Updateable } from 'kysely';
import { MINUTE_MS } from '../../base/clock.ts';
import type { Database, Tx } from '../../db/database.ts';
import { Lease } from '../../db/lease.ts';
import type { Tables } from '../../db/tables.ts';
import { NOT_YET_INDEXED } from './source.ts';

/** Each write renews it. A node that stays silent for longer is overtaken, and its next write refused. */
const LEASE = new Lease(MINUTE_MS);

/** The right to write one source's index, which one node has at a time. */
export class IndexWriter {
  readonly #holder = randomUUID();

  private constructor(
    private readonly db: Database,
    private readonly sourceId: string,
    private readonly signal: AbortSignal,
  ) {}

  /** `null` while another node is at work on the source. */
  static take(db: Database, id: string, signal: AbortSignal): Promise<IndexWriter | null> {
    const lease = new IndexWriter(db, id, signal);

    return db.write(async (tx) => {
      const fresh = { ...NOT_YET_INDEXED, id, leasedBy: null, leasedUntil: 0 };
      const { leasedUntil } = await tx.sql
        .insertInto('knowledgeSources')
        .values(fresh)
        // Changes nothing, and locks the row.
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ id }))
        .returning('leasedUntil')
        .executeTakeFirstOrThrow();
      // SQLite has one node, so any lease found there is left from a crash.
      if (tx.dialect === 'postgres' && !LEASE.hasLapsed(leasedUntil, tx.now)) return null;

      await tx.sql
        .updateTable('knowledgeSources')
        .set({ leasedBy: lease.#holder, leasedUntil: LEASE.from(tx.now) })
        .where('id', '=', id)
        .execute();
      return lease;
    });
  }

  readonly write = <T>(work: (tx: Tx) => Promise<T>): Promise<T> => {
    this.signal.throwIfAborted();

    return this.db.write(async (tx) => {
      if (!(await this.update(tx, { leasedUntil: LEASE.from(tx.now) }))) {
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
