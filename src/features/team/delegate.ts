import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { clip, paragraphs, storable } from '../../base/text.ts';
import type { Agent, StoredAgent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { type Errand, errandsBeside, openErrand, openErrands } from '../../core/errands/errand.ts';
import { describeOutcome, willBeTold } from '../../core/errands/sequel.ts';
import { type Attempt, defineTool, type Tool } from '../../core/runner/ability.ts';
import { stopWork } from '../../core/turns/end.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { laterTurnsOf } from '../../core/turns/task.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { obstacleOf } from './availability.ts';
import { checkChain } from './chain.ts';
import { createTeamChat } from './exchange.ts';
import type { Teammate } from './teammates.ts';

const Handing = z.object({
  teammate: z.string(),
  message: z.string().describe('The work, with all that it needs: the teammate cannot see your chat'),
});

const REMOVED = { code: 'teammate_removed', message: 'Its book was removed.' };

/** The tool that starts a teammate's turn, and returns at once. */
export function delegateTool(core: Core, teammates: Teammate[]): Tool {
  const names = teammates.map(({ agent }) => agent.name).join(', ');

  return defineTool({
    name: 'team_delegate',
    description: `Hands long work to a teammate (${names}), and returns at once. Its result and files come later, as a new message.`,
    input: Handing,

    async run({ teammate: given, message }, attempt) {
      const agent = teammates.find((it) => isNamed(it, given))?.agent;
      if (!agent) {
        const refusal = `You have no teammate named "${clip(given, 80)}". Name one of these: ${names}.`;
        throw new Fault('not-found', 'unknown_teammate', refusal);
      }
      if (core.agents.require(agent.id).isArchived) {
        const refusal = `${agent.name} cannot take it. ${REMOVED.message} Go on without it, and say so in your reply.`;
        throw new Fault('unavailable', REMOVED.code, refusal);
      }

      const { id, outcome } = await delegate(attempt, agent, message);
      const obstacle = obstacleOf(core, agent.id);
      return {
        id,
        teammate: agent.name,
        delay: obstacle && !obstacle.isLocal ? obstacle.reason : null,
        outcome,
      };
    },

    toText: ({ teammate, delay, outcome }) =>
      outcome ??
      paragraphs(
        `${teammate} has the work. Do not wait for it: end your turn when you have nothing else to do, and its result will come as a new message.`,
        delay && `It cannot begin yet, so say so in your reply. ${delay}`,
      ),
  });
}

function isNamed({ agent, toolName }: Teammate, given: string): boolean {
  return [agent.name, agent.slug, toolName].some((name) => name.toLowerCase() === given.trim().toLowerCase());
}

/** Gives an `outcome` if the same work is done already, and no message will tell of it. */
function delegate(
  attempt: Attempt,
  teammate: Agent,
  text: string,
): Promise<{ id: string; outcome?: string }> {
  return attempt.write(async (tx, cause) => {
    // An attempt that follows a crash may make the same call again.
    const repeated = (await errandsBeside(tx, cause)).findLast(
      (it) =>
        it.turnId === cause.id &&
        it.teammateId === teammate.id &&
        it.text === storable(text) &&
        it.state !== 'withdrawn',
    );
    if (repeated && (await willBeTold(tx, repeated))) return repeated;
    if (repeated?.state === 'answered') return { id: repeated.id, outcome: describeOutcome(repeated) };

    await checkChain(tx, cause, teammate);
    const chat = await createTeamChat(tx, attempt, { id: newId(), agentId: teammate.id, title: null });
    await enqueue(tx, { chat, text, source: 'delegation', cause });

    const given = { id: chat.id, text, teammateId: teammate.id, respondent: teammate.name };
    return openErrand(tx, cause, { ...given, kind: 'delegation' });
  });
}

/** The teammate's turns on a delegation: the first, and any sequels. */
export async function turnsOfDelegation(reader: Reader, { id, taskId }: Errand): Promise<Turn[]> {
  return (await laterTurnsOf(reader, taskId)).filter(({ chatId }) => chatId === id);
}

/** A pause ends, so work waits for it. A removed agent may never return, so its callers are told. */
export async function endDelegationsTo(tx: Tx, { agent }: { agent: StoredAgent }): Promise<void> {
  if (!agent.isArchived) return;

  for (const delegation of await openErrands(tx, { teammateId: agent.id })) {
    const [first] = await turnsOfDelegation(tx, delegation);
    if (first) await stopWork(tx, first.id, REMOVED);
  }
}
