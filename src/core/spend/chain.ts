import { sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { firstTurnOf, laterTurnsOf, pathTo } from '../turns/task.ts';
import type { Turn } from '../turns/turn.ts';
import { type Sum, TOKENS } from './sums.ts';

/** What a turn and all that came of it have spent, since an admin last let them go on. */
export interface Share extends Sum {
  agentId: string;
  /** The part of the dollars that is billed by the token. */
  billed: number;
}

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

/** The shares that a call of this turn adds to: the whole task's first, and its own last. */
export async function sharesOf(reader: Reader, turn: Turn): Promise<[Share, ...Share[]]> {
  const root = await firstTurnOf(reader, turn);
  const rows = await selectByTurn(reader, { rootId: root.id });
  const links = root === turn ? [] : await laterTurnsOf(reader, root.id);

  const shareOf = (link: Turn): Share => {
    const own = rows.filter(({ turnId }) => link === root || pathTo(turnId, links).includes(link));
    const sum = (name: 'tokens' | 'dollars' | 'billed'): number =>
      own.reduce((total, row) => total + (row[name] ?? 0), 0);
    return { agentId: link.agentId, tokens: sum('tokens'), dollars: sum('dollars'), billed: sum('billed') };
  };
  return [shareOf(root), ...pathTo(turn.id, links).map(shareOf)];
}

/** Of the input tokens of a turn that began a task, those that were read from a provider's cache. */
export async function cachedTokensOf({ sql }: Reader, rootId: string): Promise<number> {
  const sum = sql.selectFrom('spend').select(({ fn }) => fn.sum<number | null>('cachedTokens').as('tokens'));
  return (await sum.where('rootId', '=', rootId).executeTakeFirst())?.tokens ?? 0;
}

/** Has the task's shares begin again from nothing. What it spent still counts in every period. */
export async function excuseSpending(tx: Tx, rootId: string): Promise<void> {
  await tx.sql.updateTable('spend').set({ isExcused: 1 }).where('rootId', '=', rootId).execute();
}
