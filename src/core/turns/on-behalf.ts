import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Chat } from '../chats/chats.ts';
import { openErrands } from '../errands/errand.ts';
import { REVOKED } from '../people/credentials.ts';
import { holdAccess, keysOf, lockAccess } from '../people/keys.ts';
import type { User } from '../people/users.ts';
import { stopWork } from './end.ts';

// A turn lasts no longer than the access of whoever asked for it. Signing out is no loss of access.

declare module '../../db/tables.ts' {
  interface Tables {
    keyTurns: { turnId: string; keyId: string };
  }
}

const upsertKeyTurn = prepared((sql, row: { turnId: string; keyId: string }) =>
  sql
    .insertInto('keyTurns')
    .values(row)
    .onConflict((conflict) =>
      conflict.column('turnId').doUpdateSet((eb) => ({ keyId: eb.ref('excluded.keyId') })),
    ),
);

/**
 * Queues a turn for a person. Their request was let in some time ago, so this looks again, under a lock that a
 * revocation waits for: either this refuses, or the revocation finds the turn.
 */
export async function onBehalfOf<Queued extends { id: string | null } | undefined>(
  tx: Tx,
  user: User,
  queue: () => Promise<Queued>,
): Promise<Queued> {
  const { keyId } = user;
  if (!(await holdAccess(tx, user))) throw REVOKED;

  const turn = await queue();
  if (keyId && turn?.id) await upsertKeyTurn(tx, { turnId: turn.id, keyId });
  return turn;
}

/** Comes before the key is deleted, which forgets what its turns were. */
export async function cancelTurnsOfKey(tx: Tx, keyId: string): Promise<void> {
  await lockAccess(tx, [keyId]);

  for (const { id } of await unfinishedWork(tx, [keyId])) await stopWork(tx, id, REVOKED_TURN);
}

/** Cancels what a user asked for, or retried with a key, but in the chats that `mayStay` names. */
export async function cancelTurnsOfUser(
  tx: Tx,
  userId: string,
  mayStay: (chat: Pick<Chat, 'ownerId' | 'agentId' | 'originAgentId'>) => boolean = () => false,
): Promise<void> {
  const keys = (await keysOf(tx, userId)).map(({ id }) => id);
  await lockAccess(tx, keys, userId);

  for (const { id, ...chat } of await unfinishedWork(tx, keys, userId)) {
    if (!mayStay(chat)) await stopWork(tx, id, REVOKED_TURN);
  }
}

const REVOKED_TURN = {
  code: REVOKED.code,
  message: 'The access of whoever asked for this turn was revoked.',
};

/**
 * The turns that are open or have an open errand. Last first, so that none becomes the head on its way out. A
 * teammate's turns end with the work that they are for.
 */
async function unfinishedWork(tx: Tx, keyIds: string[], userId = '') {
  const withErrands = (await openErrands(tx)).map(({ turnId }) => turnId);
  const open = tx.sql.selectFrom('turns').select('id').where('endedAt', 'is', null);
  const ofKeys = tx.sql
    .selectFrom('keyTurns')
    .select('turnId')
    .where('keyId', 'in', ['', ...keyIds]);

  return (
    tx.sql
      .selectFrom('turns')
      // A wake-up is recorded in the goal chat, and belongs to the one in which it reports.
      .leftJoin('chats as replyChat', 'replyChat.id', 'replyChatId')
      .innerJoin('chats', (join) =>
        join.on((eb) => eb('chats.id', '=', eb.fn.coalesce('replyChat.id', 'chatId'))),
      )
      .select(['turns.id', 'chats.ownerId', 'chats.agentId', 'chats.originAgentId'])
      .where((eb) => eb('turns.id', 'in', open).or('turns.id', 'in', ['', ...withErrands]))
      .where((eb) => eb('userId', '=', userId).or('turns.id', 'in', ofKeys).or('taskId', 'in', ofKeys))
      .where('rootId', 'is', null)
      .where('isDelegated', '=', 0)
      .orderBy('chatId')
      .orderBy('turns.position', 'desc')
      .execute()
  );
}
