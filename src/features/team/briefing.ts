import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Agents } from '../../core/agents/agents.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { Reader } from '../../db/tables.ts';
import type { Preparation } from '../../core/runner/ability.ts';
import { findTurn } from '../../core/turns/turn.ts';

const SHOWN_QUESTION_CHARS = 1000;
/** Shared among the answers. */
const SHOWN_ANSWERS_CHARS = 60_000;

/** Tells a teammate who is asking, and lends it the caller's projects to read. */
export async function briefTeammate(db: Reader, agents: Agents, parentId: string): Promise<Preparation> {
  const parent = await findTurn(db, parentId);
  const caller = parent && agents.find(parent.agentId);
  if (!caller) return {};

  // The caller could have made it a link to anywhere.
  const projects = join(caller.workspace, 'projects');
  const isLent = lstatSync(projects, { throwIfNoEntry: false })?.isDirectory();

  return {
    readable: isLent ? [projects] : [],
    context: paragraphs(
      `This message is from your teammate ${caller.name}, an agent. Your reply goes back to it as the answer.`,
      isLent && `You may read, but not change, its projects folder: ${projects}`,
    ),
  };
}

/**
 * The consultations that a turn's earlier attempts finished. Their tool calls are not enough: an answer may have
 * come just before a crash, and the record of a call is cut short.
 */
export async function describeFinished(
  { sql }: Reader,
  agents: Agents,
  turn: { id: string; rootId: string | null },
): Promise<string> {
  const finished = await sql
    .selectFrom('turns')
    .innerJoin('messages as question', (on) =>
      on.onRef('question.chatId', '=', 'turns.chatId').onRef('question.seq', '=', 'turns.messageSeq'),
    )
    .innerJoin('messages as answer', (on) =>
      on.onRef('answer.chatId', '=', 'turns.chatId').onRef('answer.position', '=', 'turns.position'),
    )
    .select(['agentId', 'question.text as question', 'answer.text as answer'])
    .where('rootId', '=', turn.rootId ?? turn.id)
    .where('parentId', '=', turn.id)
    .where('answer.role', '=', 'agent')
    .orderBy('turns.endedAt')
    .execute();
  if (finished.length === 0) return '';

  const lines = finished.map(({ agentId, question, answer }) =>
    JSON.stringify({
      teammate: agents.find(agentId)?.name,
      question: clip(question, SHOWN_QUESTION_CHARS),
      answer: clip(answer, Math.floor(SHOWN_ANSWERS_CHARS / finished.length)),
    }),
  );
  return `These consultations finished in an earlier attempt. Use their answers rather than asking again:\n${lines.join('\n')}`;
}
