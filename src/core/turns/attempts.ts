import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
export type AttemptOutcome =
  | 'answered'
  | 'failed'
  | 'cancelled'
  /** Its server died or lost the lease. */
  | 'lost'
  // The rest are not spent.
  | 'stopped'
  | 'held'
  | 'parked'
  /** It reached a ceiling on spending. */
  | 'capped'
  /** The harness's conversation was unusable, and the next attempt starts a new one. */
  | 'afresh';

export interface AttemptRow {
  turnId: string;
  number: number;
  outcome: AttemptOutcome;
  harness: string | null;
  errorCode: string | null;
  errorMessage: string | null;
  startedAt: number;
  endedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    attempts: AttemptRow;
  }
}

export const insertAttempt = prepared((sql, attempt: AttemptRow) =>
  sql.insertInto('attempts').values(attempt),
);

/** The turn's ended attempts, in order. */
export function attemptsOf(
  { sql }: Reader,
  turnId: string,
  { after = 0, limit = Number.MAX_SAFE_INTEGER } = {},
): Promise<AttemptRow[]> {
  return sql
    .selectFrom('attempts')
    .selectAll()
    .where('turnId', '=', turnId)
    .where('number', '>', after)
    .orderBy('number')
    .limit(limit)
    .execute();
}
