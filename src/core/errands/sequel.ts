import { SECOND_MS } from '../../base/clock.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { findChat, lockChat } from '../chats/chats.ts';
import { requireFiles } from '../chats/files.ts';
import { rewordQuestion } from '../chats/messages.ts';
import { enqueue } from '../turns/enqueue.ts';
import { openTurnsIn } from '../turns/queries.ts';
import { advance, changeTurn, requeue } from '../turns/transition.ts';
import { findTurn, isSequel, type Turn } from '../turns/turn.ts';
import { type Closing, closeErrand, type Errand, errandsBeside, isOpen, updateErrand } from './errand.ts';

/** How long a result waits for others that are still being worked on. */
const GATHER_MS = 3 * SECOND_MS;
const REQUEST_CHARS = 2000;
const RESULT_CHARS = 50_000;

/**
 * Closes an open errand, and has the agent that left it go on. The outcome joins a sequel that has not begun, or else
 * queues one. Both happen in this transaction, so each outcome is told exactly once.
 */
export async function resume(tx: Tx, open: Errand, closing: Closing): Promise<Errand> {
  await lockChat(tx, open.chatId);
  const errand = await closeErrand(tx, open, closing);
  const errands = await errandsBeside(tx, errand);
  const files = await requireFiles(tx, errand.chatId, Object.values<string>(JSON.parse(errand.files)));
  const expectsMore = errands.some((other) => isOpen(other) && other.kind === 'delegation');

  let sequel = (await openTurnsIn(tx, errand.chatId)).find(
    (turn) => turn.taskId === errand.taskId && isSequel(turn) && turn.startedAt === null,
  );

  if (sequel) {
    const told = errands.filter(({ id, sequelId }) => id === errand.id || sequelId === sequel?.id);
    await rewordQuestion(tx, sequel, told.map(describeOutcome).join('\n\n---\n\n'), files);
    if (sequel.waitKind === 'batch' && !expectsMore) await requeue(tx, sequel);
  } else {
    const [chat, cause] = [await findChat(tx, errand.chatId), await findTurn(tx, errand.turnId)];
    if (!chat || !cause) throw new Error('An errand has outlived its chat.');

    const source = errand.kind === 'question' ? 'answer' : 'result';
    sequel = await enqueue(tx, { chat, text: describeOutcome(errand), files, source, cause });
    if (expectsMore && source === 'result') await gather(tx, sequel);
  }
  return updateErrand(tx, errand, { sequelId: sequel.id });
}

/** Whether a new message will yet tell its outcome. None will if the turn that left it is retried long afterwards. */
export async function willBeTold(reader: Reader, errand: Errand): Promise<boolean> {
  return isOpen(errand) || (await findTurn(reader, errand.sequelId ?? ''))?.endedAt === null;
}

/** The sequel steps aside, so that the chat goes on meanwhile. */
async function gather(tx: Tx, sequel: Turn): Promise<void> {
  await changeTurn(tx, sequel, {
    waitKind: 'batch',
    waitMessage: 'Waiting a moment for the other results.',
    readyAt: null,
    resumeAt: tx.now + GATHER_MS,
    restingSince: tx.now,
    isAside: 1,
  });
  await advance(tx, sequel);
}

/** For the agent, and for the people who read its chat. */
export function describeOutcome({ kind, text, state, respondent, result }: Errand): string {
  const request = clip(text, REQUEST_CHARS).replace(/^/gm, '> ');
  const whole = result ?? '';
  const outcome = paragraphs(
    clip(whole, RESULT_CHARS),
    whole.length > RESULT_CHARS && '[The rest is left out. For more, ask for it as a file.]',
  );

  if (kind === 'question') {
    return paragraphs('You asked:', request, state === 'answered' && `${respondent} answered:`, outcome);
  }
  return paragraphs(
    `You handed this to ${respondent}:`,
    request,
    state === 'answered' ? `${respondent} has finished:` : `${respondent} did not finish.`,
    outcome,
  );
}
