import { SECOND_MS, sleep, systemClock } from '../../base/clock.ts';
import { lockTurn } from '../../core/turns/turn.ts';
import type { Database, Tx } from '../../db/database.ts';
import { Lease } from '../../db/lease.ts';
import type { Reader } from '../../db/tables.ts';

/**
 * What a place has been shown of a turn that has not ended. The listener writes drafts and the outbox writes the
 * reply, maybe on two nodes: so a draft is begun only while the turn runs, and the reply waits for one under way.
 */
export interface Draft {
  turnId: string;
  /** The kind of wait that the place was last told of. */
  toldWait: string | null;
  messageId: string | null;
  /** Set from the first send that may have arrived. It lies ahead while a send or an edit is under way. */
  busyUntil: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    drafts: Draft;
  }
}

export const DRAFT_TIMEOUT_MS = 8 * SECOND_MS;
const BUSY = new Lease(DRAFT_TIMEOUT_MS + 2 * SECOND_MS);
const LOOK_EVERY_MS = 50;

export function findDraft({ sql }: Reader, turnId: string): Promise<Draft | undefined> {
  return sql.selectFrom('drafts').selectAll().where('turnId', '=', turnId).executeTakeFirst();
}

export async function saveDraft(tx: Tx, turnId: string, changes: Partial<Draft>): Promise<void> {
  await tx.sql
    .insertInto('drafts')
    .values({ turnId, ...changes })
    .onConflict((conflict) => conflict.column('turnId').doUpdateSet(changes))
    .execute();
}

/** Gives the message to edit, `null` if one is to be sent, and nothing if neither may be done. */
export async function beginDraft(tx: Tx, turnId: string): Promise<string | null | undefined> {
  if ((await lockTurn(tx, turnId))?.state !== 'running') return undefined;

  const { messageId = null, busyUntil = null } = (await findDraft(tx, turnId)) ?? {};
  // One may have arrived whose id was never learned, and a second would stand beside it.
  if (messageId === null && busyUntil !== null) return undefined;

  await saveDraft(tx, turnId, { busyUntil: BUSY.from(tx.now) });
  return messageId;
}

/** For a turn that has just ended. Says whether its outcome has a draft to replace. */
export async function closeDraft(tx: Tx, turnId: string): Promise<boolean> {
  const draft = await findDraft(tx, turnId);
  if (draft?.busyUntil === null) await dropDraft(tx, turnId);
  return !!draft && draft.busyUntil !== null;
}

export async function dropDraft(tx: Tx, turnId: string): Promise<void> {
  await tx.sql.deleteFrom('drafts').where('turnId', '=', turnId).execute();
}

/** The message that holds an ended turn's draft, once nothing is being written to it. */
export async function restingDraft(
  db: Database,
  turnId: string,
  signal: AbortSignal,
): Promise<string | null> {
  for (;;) {
    const draft = await findDraft(db, turnId);
    if (!draft || signal.aborted || BUSY.hasLapsed(draft.busyUntil, db.now()))
      return draft?.messageId ?? null;
    // It is the network that is waited for, whatever clock the server goes by.
    await sleep(systemClock, LOOK_EVERY_MS, signal);
  }
}
