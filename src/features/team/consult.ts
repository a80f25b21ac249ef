import * as z from 'zod';
import { Fault, messageOf } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { findChat } from '../../core/chats/chats.ts';
import { replyTo } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import { type Attempt, defineTool, type Tool } from '../../core/runner/ability.ts';
import { awaitEnd } from '../../core/turns/await-end.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { StaleAttempt } from '../../core/turns/fence.ts';
import type { Turn } from '../../core/turns/turn.ts';
import { obstacleOf, reasonToGiveUp } from './availability.ts';
import { checkChain } from './chain.ts';
import { type Chip, chipOf, createTeamChat, teamChatId } from './exchange.ts';
import type { Teammate } from './teammates.ts';

const Question = z.object({
  message: z.string().describe('Your question, with all that it needs: the teammate cannot see your chat'),
});

/** The tool that puts a question to one teammate, and returns its answer. */
export function consultTool(deps: Core, teammate: Teammate): Tool {
  const { agent, toolName, instructions } = teammate;

  return defineTool({
    name: toolName,
    description: paragraphs(
      `Asks your teammate ${agent.name}, and returns its answer. Calling again in this turn continues the conversation.`,
      instructions,
      agent.definition.profile.description,
    ),
    input: Question,

    async run({ message }, attempt, report): Promise<Chip> {
      const obstacle = obstacleOf(deps, agent.id);
      if (obstacle && !obstacle.isLocal) throw noAnswer(teammate, obstacle.reason);

      const asked = await ask(attempt, teammate, message);
      const { chatId } = asked;
      report(chipOf(attempt.agent, teammate, chatId, [message]));

      const whyStuck = (turn: Turn): Fault | undefined => {
        const reason = reasonToGiveUp(deps, turn);
        return reason ? new Fault('unavailable', 'teammate_unavailable', reason) : undefined;
      };
      const ended = await attempt
        .waitFor(awaitEnd(deps, asked, { signal: attempt.signal, whyStuck }))
        .catch((error) => {
          throw attempt.signal.aborted ? new StaleAttempt() : noAnswer(teammate, messageOf(error));
        });
      if (ended?.state !== 'answered') {
        throw noAnswer(teammate, ended?.errorMessage ?? 'Its chat was deleted.');
      }
      return chipOf(attempt.agent, teammate, chatId, [
        message,
        paragraphs(await replyTo(deps.db, ended), ended.caveat && `[${ended.caveat}]`),
      ]);
    },

    toText: ({ response }) => response || `${agent.name} finished without a word.`,
  });
}

/** A turn has one chat with each teammate, which is what makes a second question a follow-up. */
function ask(attempt: Attempt, { agent }: Teammate, text: string): Promise<Turn> {
  const id = teamChatId(attempt, `teammate ${agent.id}`);

  return attempt.write(async (tx, parent) => {
    await checkChain(tx, parent, agent);

    const chat =
      (await findChat(tx, id)) ?? (await createTeamChat(tx, attempt, { id, agentId: agent.id, title: null }));
    return enqueue(tx, { chat, text, source: 'teammate', cause: parent });
  });
}

function noAnswer({ agent }: Teammate, reason: string): Fault {
  const message = `${agent.name} could not answer. ${reason}\nGo on without its answer, and say so in your reply.`;
  return new Fault('unavailable', 'no_answer', message);
}
