import { createHash } from 'node:crypto';
import { clip } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { type Chat, createChat } from '../../core/chats/chats.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import type { Tx } from '../../db/database.ts';
import type { Teammate } from './teammates.ts';

// An exchange shows in two places: as a chip on the caller's reply, and as a chat under the teammate.

/** The result of a `team_chat_…` call: Promptbook's shape, and the chat that holds all of it. */
export interface Chip {
  teammate: { url: string; label: string; instructions: string; toolName: string };
  request: string;
  /** `null` until the teammate has answered. */
  response: string | null;
  conversation: { sender: 'AGENT' | 'TEAMMATE'; name: string; content: string }[];
  chatId: string;
  /** The caller's harness wrote both sides, and the teammate never ran. */
  isOwnAccount?: true;
}

/** Shared among the messages. A tool call's record loses its shape if it grows much longer. */
const CONVERSATION_CHARS = 32_000;

/** `texts` alternate, the caller's first. */
export function chipOf(caller: Agent, teammate: Teammate, chatId: string, texts: string[]): Chip {
  const { agent, url, instructions, toolName } = teammate;
  const isLong = texts.reduce((sum, { length }) => sum + length, 0) > CONVERSATION_CHARS;

  return {
    teammate: { url, label: agent.name, instructions, toolName },
    request: texts[0] ?? '',
    response: texts.findLast((_, index) => index % 2 === 1) ?? null,
    conversation: texts.map((text, index) => ({
      ...(index % 2 === 0
        ? { sender: 'AGENT', name: caller.name }
        : { sender: 'TEAMMATE', name: agent.name }),
      content: isLong ? clip(text, Math.floor(CONVERSATION_CHARS / texts.length)) : text,
    })),
    chatId,
  };
}

/** The same for the same turn and key, in any attempt. It begins with the turn's time, as other ids do. */
export function teamChatId({ turn }: Attempt, key: string): string {
  const hash = createHash('sha256').update(`${turn.id} ${key}`).digest('hex');
  return `${turn.id.slice(0, 14)}8${hash.slice(0, 3)}-8${hash.slice(3, 6)}-${hash.slice(6, 18)}`;
}

/** It has the owner of the chat or plan that it came from, and so the same audience and the same space. */
export function createTeamChat(
  tx: Tx,
  { chat, turn, owner }: Attempt,
  fields: Pick<Chat, 'id' | 'agentId' | 'title'>,
): Promise<Chat> {
  return createChat(tx, {
    ...fields,
    kind: 'team',
    ownerId: owner?.id ?? null,
    originAgentId: chat.originAgentId ?? chat.agentId,
    originChatId: chat.id,
    originTurnId: turn.id,
  });
}
