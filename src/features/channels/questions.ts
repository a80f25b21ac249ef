import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { maySeeErrand } from '../../core/errands/access.ts';
import { answerQuestion } from '../../core/errands/answer.ts';
import { choicesOf, type Errand, findErrand, isOpen } from '../../core/errands/errand.ts';
import { type User, userById } from '../../core/people/users.ts';
import type { Tx } from '../../db/database.ts';
import type { Waiting } from './arrivals.ts';
import { bindingOf, type Destination, homesOf, nearest } from './bindings.ts';
import { literal } from './letters.ts';
import { personAt } from './pairings.ts';
import { type Answerer, ask, promptsAt, settle } from './prompts.ts';
import { placeOf, type Station } from './station.ts';

const SUBJECT = 'question:';
const ANSWER_PREFIX = /^(?:\/answer\s+|answer:\s*)/i;
const LEADING_QUOTE = /^(?:>.*\n)+\s*/;

/** Asks where the work reports, or else the person in private. The admins stand in for nobody, and hear by `NOTIFY`. */
export async function putQuestion(tx: Tx, core: Core, question: Errand): Promise<void> {
  const title = `${core.agents.require(question.agentId).name} has a question`;
  const choices = choicesOf(question);
  const text = paragraphs(
    `**${literal(title)}**`,
    question.text,
    choices.map((choice) => `- ${literal(choice)}`).join('\n'),
    'To answer in your own words, begin a message with "Answer:".',
  );

  for (const to of await destinationsOf(tx, core, question)) {
    await ask(tx, to, SUBJECT + question.id, { title, text }, Object.fromEntries(choices.entries()));
  }
}

async function destinationsOf(tx: Tx, { agents }: Core, question: Errand): Promise<Destination[]> {
  const agentIds = [question.replyAgentId, question.agentId];
  const named = agentIds.flatMap((id) => agents.require(id).definition.notify.map(({ address }) => address));
  const isOfMember = (await userById(tx, question.userId))?.role === 'member';

  const binding = await bindingOf(tx, question.replyChatId);
  const destinations: Destination[] = binding ? [binding] : [];
  const homes = await homesOf(tx, agents);

  for (const userId of new Set(homes.map((home) => home.userId))) {
    const user = await userById(tx, userId);
    const isAdmin = user?.role === 'admin';
    const isNamed = isAdmin && !isOfMember && named.includes(`@${user.name}`);
    const isAsked = !binding && (question.userId === null ? isAdmin : question.userId === userId);

    if (!isAsked && !isNamed) continue;
    const own = nearest(homes, userId, agentIds, isNamed);
    destinations.push(...own.filter(({ pairingId }) => pairingId !== binding?.pairingId));
  }
  return destinations;
}

export function closeQuestion(tx: Tx, { id, state, respondent, result }: Errand): Promise<void> {
  const outcome = state === 'answered' ? `${respondent} answered: ${result}` : 'It needs no answer now.';
  return settle(tx, SUBJECT + id, `**${literal(outcome.replace(/\s+/g, ' '))}**`);
}

export const pickChoice: Answerer = async (tx, core, user, id, index) => {
  const question = await findErrand(tx, id);
  const answer = question && choicesOf(question)[Number(index)];
  if (!answer) throw new Fault('not-found', 'unknown_question', 'This question is no longer there.');

  await answerQuestion(tx, core, { id, user, answer });
  return 'Answered.';
};

/**
 * The question that a message plainly answers, of those that were put at its place: it replies to the question, says
 * so, or repeats a choice. Anything else is an ordinary message.
 */
export async function answerIn(
  core: Core,
  at: Destination,
  { user, text, repliesTo }: { user: User; text: string; repliesTo?: string },
): Promise<{ question: Errand; answer: string } | undefined> {
  const prompts = await promptsAt(core.db, at, SUBJECT, repliesTo);
  const repliedTo = prompts.filter(({ messageId }) => messageId === repliesTo);
  const said = text.replace(LEADING_QUOTE, '');

  const open: Errand[] = [];
  for (const { subject } of repliedTo.length > 0 ? repliedTo : prompts) {
    const question = await findErrand(core.db, subject.slice(SUBJECT.length));
    if (question && isOpen(question) && maySeeErrand(core, user, question)) open.push(question);
  }

  // In a group, an admin may answer another person's question too.
  const isOwn = ({ userId }: Errand): number => Number(userId === user.id);
  for (const question of open.sort((a, b) => isOwn(b) - isOwn(a))) {
    const choice = choicesOf(question).find((each) => each.toLowerCase() === said.toLowerCase());
    const isAnswer = choice || repliedTo.length > 0 || ANSWER_PREFIX.test(said);
    if (isAnswer) return { question, answer: choice ?? said.replace(ANSWER_PREFIX, '') };
  }
  return undefined;
}

/**
 * After an outage, all that was written meanwhile arrives in one breath. This ends it where an answer begins or ends,
 * so that the answer is taken alone, with the files that follow it.
 */
export async function apartFromAnswer(station: Station, breath: Waiting[]): Promise<Waiting[]> {
  const { core, service } = station;
  const [first, second] = breath.filter(({ text }) => text !== '');
  const person = first && second && (await personAt(core.db, service, first.account.id));
  if (!person) return breath;

  const at = placeOf(station, first, person.pairing.id);
  for (const message of breath) {
    // Replies to one question go together, so only the words count here.
    if (await answerIn(core, at, { user: person.user, text: message.text.trim() }))
      return breath.slice(0, breath.indexOf(message === first ? second : message));
  }
  return breath;
}
