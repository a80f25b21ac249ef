import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import type { Agents } from '../agents/agents.ts';
import type { StoredFile } from '../chats/files.ts';
import type { User } from '../people/users.ts';
import { onBehalfOf } from '../turns/on-behalf.ts';
import { lockTurn, type Turn } from '../turns/turn.ts';
import { maySeeErrand } from './access.ts';
import { type Closing, closeErrand, type Errand, findErrand, isOpen, updateErrand } from './errand.ts';
import { resume } from './sequel.ts';

const ANSWER_CHARS = 20_000;

interface Answering {
  id: string;
  user: User;
}

interface Answer {
  answer: string;
  /** Stored in the chat of the turn that asked. */
  files?: StoredFile[];
}

/** The one way to answer a question, from wherever the person is. The first answer wins, and any other is refused. */
export async function answerQuestion(
  tx: Tx,
  deps: { agents: Agents },
  { id, user, answer, files = [] }: Answering & Answer,
): Promise<Errand> {
  const result = answer.trim();
  if (result === '' || result.length > ANSWER_CHARS) {
    const message = `An answer has 1 to ${ANSWER_CHARS.toLocaleString('en-US')} characters. Write one, or pick a choice.`;
    throw new Fault('invalid', 'invalid_answer', message);
  }

  // The sequel lasts as long as the access of whoever began the work, and not of the key that answered.
  await onBehalfOf(tx, user, async () => undefined);
  const { question } = await lockOpenQuestion(tx, deps, { id, user });
  const given = { files: JSON.stringify(Object.fromEntries(files.map((file) => [file.path, file.id]))) };
  return resume(tx, await updateErrand(tx, question, given), {
    state: 'answered',
    result,
    respondent: user.name,
  });
}

/** Closes a question with no answer. That starts no turn, but for a delegate, which still owes its caller a result. */
export async function dismissQuestion(tx: Tx, deps: { agents: Agents }, given: Answering): Promise<Errand> {
  const { question, turn } = await lockOpenQuestion(tx, deps, given);
  const { name } = given.user;
  const closing: Closing = {
    state: 'cancelled',
    result: `${name} dismissed it without an answer.`,
    respondent: name,
  };

  return turn.isDelegated ? resume(tx, question, closing) : closeErrand(tx, question, closing);
}

async function lockOpenQuestion(
  tx: Tx,
  deps: { agents: Agents },
  { id, user }: Answering,
): Promise<{ question: Errand; turn: Turn }> {
  const seen = await findErrand(tx, id);
  const turn =
    seen?.kind === 'question' && maySeeErrand(deps, user, seen) && (await lockTurn(tx, seen.turnId));
  const question = turn && (await findErrand(tx, id));

  if (!turn || !question) {
    throw new Fault('not-found', 'unknown_question', 'There is no such question. List the open ones.');
  }
  if (isOpen(question)) return { question, turn };

  const cause = question.state === 'answered' ? `${question.respondent} has answered it.` : question.result;
  throw new Fault(
    'conflict',
    'question_closed',
    `This question is closed. ${cause} To say more, write in the chat.`,
  );
}
