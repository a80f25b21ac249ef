import { type SelectQueryBuilder, sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Sql, Tables } from '../../db/tables.ts';
import type { Lane, Turn } from './turn.ts';

// The queries of a claim, all on the index of ready turns.

export interface Filter {
  skipsSuspects?: boolean;
  chatIds?: Iterable<string>;
  parentIds?: Iterable<string>;
}

export type ReadyTurns = SelectQueryBuilder<Tables, 'turns', object>;

export function readyTurns(builder: Sql, lane: Lane, filter: Filter = {}): ReadyTurns {
  // Bound, the lane would have SQLite plan the query anew each time, to see whether a partial index applies.
  let query = builder.selectFrom('turns').where('lane', '=', sql.lit(lane)).where('readyAt', 'is not', null);

  if (filter.skipsSuspects) query = query.where('isSuspect', '=', 0);
  if (filter.chatIds) query = query.where('chatId', 'in', ['', ...filter.chatIds]);
  if (filter.parentIds) query = query.where('parentId', 'in', ['', ...filter.parentIds]);
  return query.orderBy('turns.agentId').orderBy('readyAt');
}

/** For each lane, the agent whose turn it is after the given one, or `null` if nothing is ready there. */
export type Rota = Partial<Record<Lane, string | null>>;

const selectRota = prepared((builder, cursors: Record<Lane, string>) => {
  const nextIn = (lane: Lane) => {
    const first = readyTurns(builder, lane).select('agentId').limit(1);
    return sql<string | null>`coalesce(${first.where('agentId', '>', cursors[lane])}, ${first})`.as(lane);
  };
  return builder.selectNoFrom([nextIn('person'), nextIn('unattended'), nextIn('consultation')]);
});

export async function readRota(tx: Tx, cursors: Record<Lane, string>): Promise<Rota> {
  return (await selectRota(tx, cursors))[0] ?? {};
}

/** Locks a chat with its turn. Only a head is ever ready, so skipping one cannot reorder its chat. */
export function oldestOf(ready: ReadyTurns, agentId: string, dialect: Tx['dialect']) {
  return ready
    .selectAll('turns')
    .where('turns.agentId', '=', agentId)
    .limit(1)
    .$if(dialect === 'postgres', (query) =>
      query.innerJoin('chats', 'chats.id', 'chatId').forNoKeyUpdate().skipLocked(),
    );
}

const oldestIn = (lane: Lane) =>
  prepared((builder, { agentId }: { agentId: string }, dialect) =>
    oldestOf(readyTurns(builder, lane), agentId, dialect),
  );

const SELECT_OLDEST = {
  person: oldestIn('person'),
  unattended: oldestIn('unattended'),
  consultation: oldestIn('consultation'),
};

/** The same with no filter, which is nearly every claim. */
export async function lockOldest(tx: Tx, lane: Lane, agentId: string): Promise<Turn | undefined> {
  return (await SELECT_OLDEST[lane](tx, { agentId }))[0];
}
