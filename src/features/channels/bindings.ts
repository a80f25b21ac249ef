import { DAY_MS } from '../../base/clock.ts';
import { storable } from '../../base/text.ts';
import type { Agents } from '../../core/agents/agents.ts';
import { type Chat, createChat, findChat } from '../../core/chats/chats.ts';
import { groupIdOf } from '../../core/people/groups.ts';
import type { Database, Tx } from '../../db/database.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import type { Incoming, RecentHome } from './channel.ts';

/** A place at one agent's bot. */
export interface Destination {
  agentId: string;
  /** The service's name, a colon and the bot's own id. */
  botId: string;
  place: string;
  /** Whose private place it is, if it is a paired person's. */
  pairingId: string | null;
}

/** Ties a chat to a place for good, so that a reminder finds its way back after `/new`. */
export interface Binding extends Destination {
  chatId: string;
  /** What is written at the place goes to this chat. */
  isCurrent: Flag;
}

declare module '../../db/tables.ts' {
  interface Tables {
    bindings: Binding;
  }
}

const IN_A_GROUP =
  'This chat is held in a group, and everyone there reads your replies. You are shown only the messages that address you.';

export function bindingOf({ sql }: Reader, chatId: string): Promise<Binding | undefined> {
  return sql.selectFrom('bindings').selectAll().where('chatId', '=', chatId).executeTakeFirst();
}

export function bindingsAt(
  { sql }: Reader,
  { agentId, botId, place, pairingId }: Destination,
): Promise<Binding[]> {
  return sql
    .selectFrom('bindings')
    .selectAll()
    .where((eb) => eb.and({ agentId, botId, place }))
    .where('pairingId', pairingId ? '=' : 'is', pairingId)
    .execute();
}

/** The place's current chat, which is made if it has none. A group's is nobody's own. */
export async function chatAt(tx: Tx, at: Destination, { audience }: Incoming, userId: string): Promise<Chat> {
  const current = (await bindingsAt(tx, at)).find(({ isCurrent }) => isCurrent);
  const existing = current && (await findChat(tx, current.chatId));
  if (existing) return existing;

  const isGroup = audience.kind === 'group';
  const ownerId = isGroup
    ? await groupIdOf(tx, `${at.botId} ${audience.id}`, storable(audience.title))
    : userId;
  const instructions = isGroup ? IN_A_GROUP : null;
  const chat = await createChat(tx, { agentId: at.agentId, kind: 'user', ownerId, instructions });

  await tx.sql
    .insertInto('bindings')
    .values({ ...at, chatId: chat.id, isCurrent: 1 })
    .execute();
  return chat;
}

/** The next message at the place begins a new chat. */
export async function leaveChat(tx: Tx, at: Destination): Promise<void> {
  const ids = (await bindingsAt(tx, at)).filter(({ isCurrent }) => isCurrent).map(({ chatId }) => chatId);
  await tx.sql
    .updateTable('bindings')
    .set({ isCurrent: 0 })
    .where('chatId', 'in', ['', ...ids])
    .execute();
}

type Home = Destination & { userId: string };

/** Where paired people can be reached in private, by the bots that books still name. */
export async function homesOf({ sql }: Reader, agents: Agents): Promise<Home[]> {
  const homes = await sql
    .selectFrom('homes')
    .innerJoin('pairings', 'pairings.id', 'pairingId')
    .innerJoin('connections', 'connections.botId', 'homes.botId')
    .select(['agentId', 'homes.botId', 'place', 'pairingId', 'userId', 'pairings.service'])
    .orderBy('pairings.createdAt')
    .orderBy('agentId')
    .execute();

  return homes.filter(({ agentId, service }) => {
    const agent = agents.find(agentId);
    return agent && !agent.isArchived && agent.definition.channels.some((line) => line.service === service);
  });
}

/** A bot's homes, each with the later of a long weekend ago and the time at which its person was paired. */
export async function recentHomes(db: Database, botId: string): Promise<RecentHome[]> {
  const homes = await db.sql
    .selectFrom('homes')
    .innerJoin('pairings', 'pairings.id', 'pairingId')
    .select(['accountId', 'place', 'pairings.createdAt'])
    .where('botId', '=', botId)
    .execute();
  return homes.map(({ createdAt, ...home }) => ({
    ...home,
    since: Math.max(createdAt, db.now() - 4 * DAY_MS),
  }));
}

/** A person's homes at the bots of the first of these agents that has any. `mayBorrow` lets another agent's bot do. */
export function nearest(homes: Home[], userId: string, agentIds: string[], mayBorrow: boolean): Home[] {
  const theirs = homes.filter((home) => home.userId === userId);
  const agentId = agentIds.find((id) => theirs.some((home) => home.agentId === id));
  return agentId ? theirs.filter((home) => home.agentId === agentId) : theirs.slice(0, mayBorrow ? 1 : 0);
}
