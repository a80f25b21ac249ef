import { type Expression, expressionBuilder, type SqlBool, sql } from 'kysely';
import { prepared } from '../../db/prepared.ts';
import type { Tables } from '../../db/tables.ts';

// Unattended work is the agent's own if its outcome stays in its chat. Otherwise it is that of whoever asked.

const WAKE_UPS = 5;
const TEXT_CHARS = 600;

/** Whether a turn is the agent's own work, and had something to report. */
export function isOwnReport(turnId: Expression<string | null>): Expression<SqlBool> {
  const { exists, selectFrom } = expressionBuilder<Tables>();

  return exists(
    selectFrom('turns')
      .select('turns.id')
      .where('turns.id', '=', turnId)
      .where(sql<boolean>`payer = 'agent' and "parentId" is null and "isDelegated" = 0 and "isQuiet" = 0`)
      .whereRef('replyChatId', '=', 'turns.chatId'),
  );
}

interface Audience {
  agentId: string;
  userId: string;
  /** 1 if the agent's own work counts, beside that person's. */
  seesOwn: number;
  since: number;
}

/** The latest that ended, those with something to say first. */
export const recentWakeUps = prepared((builder, { agentId, userId, seesOwn, since }: Audience) => {
  const textOf = (role: 'user' | 'agent') =>
    sql<string | null>`(select substr(text, 1, ${sql.lit(TEXT_CHARS)}) from messages
      where "chatId" = latest."chatId" and position = latest.position and role = ${sql.lit(role)} limit 1)`;

  const latest = builder
    .selectFrom('turns')
    .select(['chatId', 'replyChatId', 'position', 'planId', 'taskId', 'state', 'isQuiet', 'endedAt'])
    .where('agentId', '=', agentId)
    // The condition of their index, word for word.
    .where(sql<boolean>`source in ('wake-up', 'review') and state in ('answered', 'failed')`)
    .where('endedAt', '>', since)
    .where(sql<boolean>`case when "replyChatId" = "chatId" then ${seesOwn} = 1 else "userId" = ${userId} end`)
    .orderBy('isQuiet')
    .orderBy('endedAt', 'desc')
    .limit(sql.lit(WAKE_UPS));

  return builder
    .selectFrom(latest.as('latest'))
    .select(['replyChatId', 'planId', 'taskId', 'state', 'isQuiet', 'endedAt'])
    .select([textOf('user').as('question'), textOf('agent').as('reply')])
    .orderBy('endedAt', 'desc');
});
