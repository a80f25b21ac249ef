import { Fault } from '../../base/errors.ts';
import type { Database } from '../../db/database.ts';
import type { Agent, Agents } from '../agents/agents.ts';
import { type Chat, findChat } from '../chats/chats.ts';
import { findTurn, type Turn } from '../turns/turn.ts';
import { isGroup } from './groups.ts';
import { plainName } from './roster.ts';
import type { User } from './users.ts';

// Who may see what. Whatever a user may not see is answered as if it did not exist.

interface Stores {
  db: Database;
  agents: Agents;
}

export function maySeeAgent(user: User, agent: Agent | undefined): boolean {
  if (user.role === 'admin') return true;
  if (!agent) return false;
  // Only people who may see the agent start a group's turns.
  if (isGroup(user)) return true;

  const { people, profile } = agent.definition;
  return people ? people.map(plainName).includes(user.name) : profile.visibility !== 'private';
}

/** A consultation goes with the chat that it came from, whoever the teammate is. */
export function maySeeChat(
  { agents }: Stores,
  user: User,
  chat: Pick<Chat, 'ownerId' | 'agentId' | 'originAgentId'>,
): boolean {
  if (user.role === 'admin') return true;
  return chat.ownerId === user.id && maySeeAgent(user, agents.find(chat.originAgentId ?? chat.agentId));
}

export function agentFor({ agents }: Stores, user: User, idOrSlug: string): Agent {
  return agents.require(idOrSlug, (agent) => maySeeAgent(user, agent));
}

export async function chatFor(stores: Stores, user: User, id: string): Promise<Chat> {
  const chat = await findChat(stores.db, id);
  if (chat && maySeeChat(stores, user, chat)) return chat;
  throw new Fault(
    'not-found',
    'unknown_chat',
    "There is no such chat. List the agent's chats, or start a new one.",
  );
}

export async function turnFor(stores: Stores, user: User, id: string): Promise<Turn> {
  const turn = await findTurn(stores.db, id);
  const chat = turn && (await findChat(stores.db, user.role === 'admin' ? turn.chatId : turn.replyChatId));
  if (turn && chat && maySeeChat(stores, user, chat)) return turn;
  throw new Fault(
    'not-found',
    'unknown_turn',
    'There is no such turn. Use the "turnId" that sending a message returned.',
  );
}
