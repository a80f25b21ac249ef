import { DAY_MS } from '../../base/clock.ts';
import { clip } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { recentWakeUps } from '../../core/turns/reports.ts';
import type { Database } from '../../db/database.ts';

const RECENT_MS = 7 * DAY_MS;
const QUESTION_CHARS = 80;
const REPLY_CHARS = 240;
const WENT_ON = 'you handed work over or asked a question, and any report came in a later turn';

/** A line for each recent wake-up that the person may see, and that is not in this chat already. */
export async function describeWakeUps(db: Database, attempt: Attempt): Promise<string> {
  const { turn, agent, chat, owner, timeZone } = attempt;
  if (turn.source !== 'person' || chat.kind !== 'user') return '';

  const wakeUps = await recentWakeUps(db, {
    agentId: agent.id,
    userId: owner?.id ?? '',
    seesOwn: agent.memberId ? 0 : 1,
    since: db.now() - RECENT_MS,
  });

  const lines = wakeUps
    .filter(({ replyChatId, isQuiet, state }) => replyChatId !== chat.id || isQuiet || state === 'failed')
    // Of a plan's quiet runs, only the last is news.
    .filter(({ isQuiet, planId }, at, all) => !isQuiet || all.findIndex((it) => it.planId === planId) === at)
    .map(({ endedAt, question, reply, state, isQuiet, taskId }) => {
      const silence = taskId ? WENT_ON : 'you had nothing to report';
      const outcome = isQuiet ? silence : `you reported ${quoted(reply, REPLY_CHARS)}`;
      const when = localTime(endedAt ?? 0, timeZone);
      return `- ${when}, ${quoted(question, QUESTION_CHARS)}: ${state === 'failed' ? 'it failed' : outcome}.`;
    });
  return lines.length > 0 ? `Your recent wake-ups, the latest first:\n${lines.join('\n')}` : '';
}

function quoted(text: string | null, length: number): string {
  return JSON.stringify(clip((text ?? '').replace(/\s+/g, ' ').trim(), length));
}
