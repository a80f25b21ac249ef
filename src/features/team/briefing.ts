import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { clip, paragraphs } from '../../base/text.ts';
import type { Agents } from '../../core/agents/agents.ts';
import { questionOf, replyTo } from '../../core/chats/messages.ts';
import { withPerson } from '../../core/people/space.ts';
import type { Attempt, Preparation } from '../../core/runner/ability.ts';
import { consultationsIn } from '../../core/turns/queries.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Reader } from '../../db/tables.ts';

const SHOWN_QUESTION_CHARS = 1000;
/** Shared among the answers. */
const SHOWN_ANSWERS_CHARS = 60_000;

/** Tells a teammate who is asking, and lends it the caller's projects to read. */
export async function briefTeammate(
  db: Reader,
  agents: Agents,
  { turn, chat, owner }: Attempt,
): Promise<Preparation> {
  const parent = chat.originTurnId && (await findTurn(db, chat.originTurnId));
  const caller = parent && agents.find(parent.agentId);
  if (!caller) return {};

  // The caller could have made it a link to anywhere.
  const projects = join(withPerson(caller, owner).workspace, 'projects');
  const isLent = lstatSync(projects, { throwIfNoEntry: false })?.isDirectory();

  return {
    readable: isLent ? [projects] : [],
    context: paragraphs(
      turn.isDelegated
        ? `Your teammate ${caller.name}, an agent, handed you this work. Once you wait for nothing more, your last reply goes back to it as the result, with the files that you sent. That reply must hold the whole result.`
        : `This message is from your teammate ${caller.name}, an agent. Your reply goes back to it as the answer.`,
      isLent && `You may read, but not change, its projects folder: ${projects}`,
    ),
  };
}

/**
 * The consultations that a turn's earlier attempts finished. Their tool calls are not enough: an answer may have
 * come just before a crash, and the record of a call is cut short.
 */
export async function describeFinished(
  db: Reader,
  agents: Agents,
  turn: { id: string; rootId: string | null },
): Promise<string> {
  const consultations = await consultationsIn(db, turn.rootId ?? turn.id);
  const finished = consultations.filter(
    ({ parentId, state }) => parentId === turn.id && state === 'answered',
  );
  if (finished.length === 0) return '';

  const lines = finished.map(async (asked) =>
    JSON.stringify({
      teammate: agents.find(asked.agentId)?.name,
      question: clip(await questionOf(db, asked), SHOWN_QUESTION_CHARS),
      answer: clip(await replyTo(db, asked), Math.floor(SHOWN_ANSWERS_CHARS / finished.length)),
    }),
  );
  return `These consultations finished in an earlier attempt. Use their answers rather than asking again:\n${(await Promise.all(lines)).join('\n')}`;
}
