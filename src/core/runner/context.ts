import { isoTime } from '../../base/clock.ts';
import { clip, paragraphs } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { hostsOf } from '../../book/network-line.ts';
import type { Database } from '../../db/database.ts';
import { unusedAnswersOf, viewOfAction } from '../approvals/approval.ts';
import type { ToolCall } from '../chats/tool-calls.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import { isReport } from '../turns/turn.ts';
import type { EarlierCalls } from './earlier-calls.ts';
import { describeDoor } from './keeper.ts';
import type { Assignment, LiveAttempt } from './live-attempt.ts';
import { QUIET_REPLY } from './quiet.ts';
import { describeFormat } from './reply-format.ts';

const SHOWN_CALLS = 30;
const SHOWN_RESULT_CHARS = 4000;

/** What the runner itself has to tell an attempt: the time, and what became of the earlier ones. */
export async function contextOf(
  db: Database,
  attempt: LiveAttempt,
  earlier: AttemptRow[],
  calls: EarlierCalls,
): Promise<string> {
  const now = db.now();

  return paragraphs(
    `It is now ${localTime(now, attempt.timeZone)}, which is ${isoTime(now)}.`,
    describeSpeaker(attempt.assignment),
    attempt.assignment.isSandboxed &&
      !attempt.capabilities.isBareModel &&
      describeDoor(hostsOf(attempt.agent.definition)),
    isReport(attempt.turn) &&
      `No person sent this message or is waiting for the reply. If there is nothing worth their attention, reply with exactly ${QUIET_REPLY}. Otherwise your final message, after your last tool call, is sent to them, and must hold the whole report.`,
    describeEarlier(earlier, calls),
    earlier.length > 0 && (await describeAnswers(db, attempt.turn.id)),
    describeFormat(attempt.turn, earlier),
  );
}

function describeSpeaker({ turn, agent, speaker, owner }: Assignment): string {
  if (!speaker) return '';

  const person = `${JSON.stringify(speaker.name)}, ${speaker.role === 'admin' ? 'an admin' : 'a member'}`;
  const privacy = agent.memberId
    ? ` Your workspace, memory and plans here are for ${JSON.stringify(owner?.name)} alone.`
    : '';
  if (turn.source === 'person') return `This message is from ${person}.${privacy}`;

  const isPosted = turn.replyChatId !== turn.chatId;
  return `This work is for ${person}${isPosted ? ', who asked for it earlier and gets your final message in their chat' : ''}.${privacy}`;
}

function describeEarlier(earlier: AttemptRow[], { finished, others }: EarlierCalls): string {
  const didRun =
    finished.length + others.length > 0 ||
    earlier.some(({ outcome }) => outcome !== 'held' && outcome !== 'afresh');
  const heading = finished.length > 0 ? 'Its other tool calls' : 'Its tool calls';

  return paragraphs(
    didRun &&
      'An earlier attempt to answer this message was cut off. It may have done part of the work: check before you repeat anything that has side effects.',
    finished.length > 0 &&
      'The tool calls that it finished follow this message, with their results. Go on from there.',
    others.length > 0 && `${heading}:\n${others.slice(-SHOWN_CALLS).map(describeCall).join('\n')}`,
  );
}

function describeCall({ name, state, arguments: input, result }: ToolCall): string {
  const outcome = result === null ? '' : `: ${clip(JSON.stringify(result), SHOWN_RESULT_CHARS)}`;
  return `- ${name} ${clip(JSON.stringify(input), 500)} (${state})${outcome}`;
}

/** The answers that came while the turn was parked. */
async function describeAnswers(db: Database, rootId: string): Promise<string> {
  const approvals = await unusedAnswersOf(db, rootId);

  const lines = approvals.map(({ turnId, action, state, reason }) => {
    const isOwn = turnId === rootId;
    const request = `${isOwn ? 'Your' : "A teammate's"} request to ${viewOfAction(action).summary}`;

    if (state === 'denied') return `${request} was denied${reason ? ` (${reason})` : ''}. Go on without it.`;
    return `${request} was allowed, and has not been carried out. ${isOwn ? 'Make exactly the same call again.' : 'Ask the teammate again.'}`;
  });
  return lines.join('\n');
}
