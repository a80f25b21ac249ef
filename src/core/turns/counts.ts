import { sql } from 'kysely';
import type { Reader } from '../../db/tables.ts';
import type { Turn } from './turn.ts';
export type OpenTurns = Pick<Turn, 'agentId' | 'lane' | 'state' | 'waitKind'> & {
  count: number;
  since: number;
  /** The oldest of them. */
  firstId: string;
};

/** The turns that have not ended, in groups. With `userId`, that person's alone. */
export function countOpenTurns({ sql }: Reader, userId?: string): Promise<OpenTurns[]> {
  return (
    sql
      .selectFrom('turns')
      .select(['agentId', 'lane', 'state', 'waitKind'])
      .select(({ fn }) => [fn.countAll<number>().as('count'), fn.min<number>('createdAt').as('since')])
      .select(({ fn }) => fn.min<string>('id').as('firstId'))
      // By their own index, rather than by that of the agents, which holds every turn there ever was.
      .where('id', 'in', sql.selectFrom('turns').select('id').where('endedAt', 'is', null))
      .where((eb) => eb.and({ userId }))
      .groupBy(['agentId', 'lane', 'state', 'waitKind'])
      .execute()
  );
}

type HeldUp = Pick<Turn, 'planId' | 'waitMessage' | 'resumeAt'> & { waitKind: NonNullable<Turn['waitKind']> };

/** The wake-ups that have a wait of their own. */
export function heldUpWakeUps({ sql }: Reader): Promise<HeldUp[]> {
  return sql
    .selectFrom('turns')
    .select(['planId', 'waitKind', 'waitMessage', 'resumeAt'])
    .where('id', 'in', sql.selectFrom('turns').select('id').where('endedAt', 'is', null))
    .where('source', '=', 'wake-up')
    .where('waitKind', 'is not', null)
    .$narrowType<Pick<HeldUp, 'waitKind'>>()
    .execute();
}

interface TurnsOfSpan {
  span: number;
  turns: number;
  unattendedTurns: number;
  failedTurns: number;
}

/** The turns that were queued since then, by spans of time that are numbered from the epoch. */
export function countTurnsSince(
  reader: Reader,
  since: number,
  spanMs: number,
  agentId?: string,
): Promise<TurnsOfSpan[]> {
  return reader.sql
    .selectFrom('turns')
    .select([
      sql<number>`"createdAt" / ${sql.lit(spanMs)}`.as('span'),
      sql<number>`count(*)`.as('turns'),
      sql<number>`count(*) filter (where payer = 'agent' and coalesce("taskId", "rootId", id) = id)`.as(
        'unattendedTurns',
      ),
      sql<number>`count(*) filter (where state = 'failed')`.as('failedTurns'),
    ])
    .where('createdAt', '>=', since)
    .where((eb) => eb.and({ agentId }))
    .groupBy('span')
    .execute();
}
