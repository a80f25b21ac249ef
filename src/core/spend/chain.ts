import { sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { consultationsIn } from '../turns/queries.ts';
import { findTurn, type Turn } from '../turns/turn.ts';
import { type Sum, TOKENS } from './sums.ts';

/** What a turn and its consultations have spent, since an admin last let them go on. */
export interface Share extends Sum {
  agentId: string;
  /** The part of the dollars that is billed by the token. */
  billed: number;
}

type Link = Pick<Turn, 'id' | 'agentId' | 'parentId'>;

const selectByTurn = prepared((builder, { rootId }: { rootId: string }) =>
  builder
    .selectFrom('spend')
    .select(({ fn }) => [
      'turnId',
      fn.sum<number | null>(TOKENS).as('tokens'),
      fn.sum<number | null>('costUsd').as('dollars'),
      fn.sum<number | null>(sql`"costUsd" * "isBilled"`).as('billed'),
    ])
    .where('rootId', '=', rootId)
    .where('isExcused', '=', sql.lit(0))
    .groupBy('turnId'),
);

/** The shares that a call of this turn adds to: the whole chain's first, and its own last. */
export async function sharesOf(reader: Reader, turn: Turn): Promise<[Share, ...Share[]]> {
  const rootId = turn.rootId ?? turn.id;
  const rows = await selectByTurn(reader, { rootId });
  const root = (turn.rootId && (await findTurn(reader, rootId))) || turn;
  const links: Link[] = turn.rootId ? await consultationsIn(reader, rootId) : [];

  /** The consultations that lead to a turn, itself included. */
  const pathTo = (id: string | null): Link[] => {
    const link = links.find((it) => it.id === id);
    return link ? [...pathTo(link.parentId), link] : [];
  };

  const shareOf = (link: Link): Share => {
    const own = rows.filter(({ turnId }) => link === root || pathTo(turnId).includes(link));
    const sum = (name: 'tokens' | 'dollars' | 'billed'): number =>
      own.reduce((total, row) => total + (row[name] ?? 0), 0);
    return { agentId: link.agentId, tokens: sum('tokens'), dollars: sum('dollars'), billed: sum('billed') };
  };
  return [shareOf(root), ...pathTo(turn.id).map(shareOf)];
}

/** Has the chain's shares begin again from nothing. What it spent still counts in every period. */
export async function excuseSpending(tx: Tx, rootId: string): Promise<void> {
  await tx.sql.updateTable('spend').set({ isExcused: 1 }).where('rootId', '=', rootId).execute();
}
