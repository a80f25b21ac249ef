import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { clip, paragraphs, storable } from '../../base/text.ts';
import { addMessage } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import {
  type Errand,
  errandsBeside,
  openErrand,
  openErrands,
  withChoices,
} from '../../core/errands/errand.ts';
import { recapOf } from '../../core/errands/recap.ts';
import { describeOutcome, willBeTold } from '../../core/errands/sequel.ts';
import { type Ability, type Attempt, defineTool } from '../../core/runner/ability.ts';
import { type Turn, taskOf } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { ASK_PERSON } from '../../harness/own-questions.ts';

const QUESTION_CHARS = 2000;
const CHOICE_CHARS = 200;
const MAX_CHOICES = 10;
const MAX_OPEN_IN_TASK = 5;
/** Of one agent, for one person. A webhook's turns could otherwise fill the inbox. */
const MAX_OPEN = 50;

// The limits are checked by hand, since a schema's would be sent with every request to a model.
const Asking = z.object({ question: z.string(), choices: z.array(z.string()).optional() });

const askPerson = defineTool({
  name: ASK_PERSON,
  description: 'Leave a question for your person. The answer comes later, as a new message.',
  input: Asking,

  async run({ question, choices = [] }, attempt) {
    const text = storable(question.trim());
    const offered = [...new Set(choices.map((choice) => storable(choice.trim())).filter(Boolean))];
    checkWording(text, offered);

    return attempt.write(async (tx, turn) => {
      const asked = await ask(tx, { agent: attempt.agent, turn }, text, offered);
      return { id: asked.id, outcome: (await willBeTold(tx, asked)) ? undefined : describeOutcome(asked) };
    });
  },

  toText: ({ outcome }) =>
    outcome ??
    'The question is asked, and has no answer yet. Do what does not depend on it, and end your turn. The answer will come as a new message.',
});

export function questionsAbility({ db }: Core): Ability {
  return {
    async prepare({ turn }) {
      // Whoever waits for this very reply, an agent or a program, would never see the sequel.
      if (turn.parentId || turn.replyFormat) return {};

      const { planId, agentId } = turn;
      const open = planId ? await openErrands(db, { kind: 'question', planId, agentId }) : [];
      const earlier = open.filter(({ taskId }) => taskId !== taskOf(turn));
      return {
        tools: [askPerson],
        context: paragraphs(await recapOf(db, turn), ...earlier.map(describeEarlier)),
      };
    },
  };
}

function checkWording(text: string, choices: string[]): void {
  const isSound =
    text !== '' &&
    text.length <= QUESTION_CHARS &&
    choices.length <= MAX_CHOICES &&
    choices.every(({ length }) => length <= CHOICE_CHARS);
  if (isSound) return;

  const message = `A question has 1 to ${QUESTION_CHARS} characters, and at most ${MAX_CHOICES} choices of ${CHOICE_CHARS}. Word it again.`;
  throw new Fault('invalid', 'invalid_question', message);
}

async function ask(
  tx: Tx,
  { agent, turn }: Pick<Attempt, 'agent' | 'turn'>,
  text: string,
  choices: string[],
): Promise<Errand> {
  // An attempt that follows a crash may make the same call again, even after the answer has come.
  const repeated = (await errandsBeside(tx, turn)).find(
    (it) =>
      it.kind === 'question' &&
      it.text === text &&
      (it.state === 'open' || (it.turnId === turn.id && it.state === 'answered')),
  );
  if (repeated) return repeated;

  checkRoom(turn, await openErrands(tx, { kind: 'question', agentId: agent.id }));
  const question = await openErrand(tx, turn, { kind: 'question', text, choices: JSON.stringify(choices) });

  await addMessage(tx, {
    id: question.id,
    chatId: question.replyChatId,
    turnId: question.replyChatId === turn.chatId ? turn.id : null,
    role: 'notice',
    text: `${agent.name} asks: ${withChoices(question)}`,
  });
  return question;
}

function checkRoom(turn: Turn, open: Errand[]): void {
  // A model words the same question anew at each slot, so the words cannot tell whether it is the same.
  const earlier = turn.planId && open.find((it) => it.planId === turn.planId && it.taskId !== taskOf(turn));
  if (earlier) throw new Fault('conflict', 'question_open', describeEarlier(earlier));

  const isFull =
    open.filter(({ taskId }) => taskId === taskOf(turn)).length >= MAX_OPEN_IN_TASK ||
    open.filter(({ userId }) => userId === turn.userId).length >= MAX_OPEN;
  if (isFull) {
    const message = 'Too many of your questions are still unanswered. Put this one in your reply.';
    throw new Fault('too-many', 'too_many_questions', message);
  }
}

function describeEarlier({ text }: Errand): string {
  return `An earlier wake-up of this plan asked ${JSON.stringify(clip(text, 300))}, and will go on when it has the answer. Until then, ask nothing more, do not report that it is open, and leave what depends on it.`;
}
