import { clip, paragraphs } from '../../base/text.ts';
import type { Reader } from '../../db/tables.ts';
import { questionOf, replyTo } from '../chats/messages.ts';
import { firstTurnOf, laterTurnsOf } from '../turns/task.ts';
import { isReport, isSequel, type Turn } from '../turns/turn.ts';
import { type Errand, errandsBeside, isOpen } from './errand.ts';

const ERRAND_CHARS = 300;
/** Shared among the earlier turns. */
const EARLIER_CHARS = 60_000;

/** Tells a sequel, or a later attempt, where its task stands. */
export async function recapOf(reader: Reader, turn: Turn): Promise<string> {
  if (turn.taskId === null || turn.parentId !== null) return '';

  const errands = await errandsBeside(reader, turn);
  const open = errands.filter(isOpen);
  const closed = errands.filter((errand) => !isOpen(errand) && errand.turnId === turn.id);

  return paragraphs(
    isSequel(turn) &&
      'The server wrote this message, to bring you the outcome of what you handed over or asked. Go on with that work.',
    isSequel(turn) && turn.thread && (await describeEarlier(reader, turn)),
    closed.length > 0 && `An earlier attempt left these, which have ended:\n${list(closed)}`,
    open.length > 0 &&
      `These are still open. Do not repeat them: each outcome will come as a new message.\n${list(open)}`,
    open.length > 0 &&
      `Keep your conclusion until they have come${isReport(turn) ? ', and report only what cannot wait' : ''}.`,
  );
}

function list(errands: Errand[]): string {
  return errands
    .map(({ kind, respondent, text, state }) => {
      const what = kind === 'question' ? 'Your question' : `Handed to ${respondent}`;
      return `- ${what} (${state}): ${JSON.stringify(clip(text, ERRAND_CHARS))}`;
    })
    .join('\n');
}

/** The history of a plan or a webhook holds only its last few reports, and these turns may have made none. */
async function describeEarlier(reader: Reader, turn: Turn): Promise<string> {
  const first = await firstTurnOf(reader, turn);
  const earlier = [first, ...(await laterTurnsOf(reader, first.id))].filter(
    ({ chatId, endedAt }) => chatId === turn.chatId && endedAt !== null,
  );
  const chars = Math.floor(EARLIER_CHARS / earlier.length / 2);

  const lines = earlier.map(async (it) =>
    JSON.stringify({
      message: clip(await questionOf(reader, it), chars),
      reply: it.state === 'answered' ? clip(await replyTo(reader, it), chars) : null,
    }),
  );
  return `Your earlier turns on this work:\n${(await Promise.all(lines)).join('\n')}`;
}
