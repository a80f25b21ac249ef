import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { HistoryMessage, ReplyFormat } from '../../harness/contract.ts';
import type { Agent } from '../agents/agents.ts';
import { type Chat, createChat, findChat, updateChat } from '../chats/chats.ts';
import { addMessage } from '../chats/messages.ts';
import type { Core } from '../core.ts';
import { chatFor } from '../people/access.ts';
import type { User } from '../people/users.ts';
import { enqueue } from './enqueue.ts';
import { onBehalfOf } from './on-behalf.ts';
import { isLastInChat } from './queries.ts';
import { lockTurn, type Turn } from './turn.ts';

/** A person's message, from a client that waits for the reply. */
export interface Question {
  user: User;
  agent: Agent;
  text: string;
  /** Continues this chat, which has its history already. */
  chatId?: string;
  history?: HistoryMessage[];
  /** The turn whose reply ends the history. Its chat goes on, unless that has had another turn since. */
  afterTurnId?: string;
  instructions?: string;
  format?: ReplyFormat;
}

/** The agent will not run for some time, which is longer than a client should be kept waiting. */
export class Blocked extends Fault {
  constructor(
    kind: 'too-many' | 'unavailable',
    code: string,
    message: string,
    readonly until: string | null = null,
    /** It is this node that lacks a harness or a login, and another may have it. */
    readonly isLocal = false,
  ) {
    super(kind, code, message);
  }
}

export function blockOf({ gate, agents, harnesses, holds, db }: Core, agentId: string): Blocked | undefined {
  const blocker = gate.blockerOf(agentId);
  if (!blocker || blocker.kind === 'slot') return undefined;

  const { kind, message, until } = blocker;
  if (kind !== 'hold') return new Blocked('unavailable', `agent_${kind}`, message);

  const lineup = harnesses.lineupOf(agents.require(agentId).definition);
  const isLimited = lineup.map((target) => holds.against(target)?.kind === 'usage-limit');
  return isLimited.length > 0 && isLimited.every(Boolean)
    ? new Blocked('too-many', 'usage_limit', message, until)
    : new Blocked('unavailable', 'harness_on_hold', message, until, db.dialect === 'postgres');
}

/** Queues the question, or refuses before anything is stored. */
export async function ask(deps: Core, question: Question): Promise<Turn> {
  const { user, agent, text, chatId, history = [], format } = question;
  const instructions = question.instructions ? storable(question.instructions) : null;
  const continued = chatId === undefined ? undefined : await continuedChat(deps, question, chatId);

  await deps.gate.fresh();
  const block = blockOf(deps, agent.id);
  if (block?.code === 'harness_on_hold') deps.worker.checkHarnesses();
  if (block && !block.isLocal) throw block;

  const queue = async (tx: Tx): Promise<Turn> => {
    const chat =
      continued ??
      (await chatAfter(tx, question)) ??
      (await seededChat(tx, { agentId: agent.id, ownerId: user.id, instructions }, history));

    // A client that names its chat need not repeat its instructions. One that sends everything has dropped them.
    const isKept = instructions === chat.instructions || (continued && instructions === null);
    if (!isKept) await updateChat(tx, chat.id, { instructions });

    const replyFormat = format && JSON.stringify(format);
    return enqueue(tx, { chat, text, source: 'person', user, replyFormat });
  };
  return deps.db.write((tx) => onBehalfOf(tx, user, () => queue(tx)));
}

/** A new chat that begins with messages which need no answer. */
export async function seededChat(
  tx: Tx,
  fields: Omit<Parameters<typeof createChat>[1], 'kind'>,
  history: HistoryMessage[],
): Promise<Chat> {
  const chat = await createChat(tx, { ...fields, kind: 'user' });
  for (const { role, text } of history) await addMessage(tx, { chatId: chat.id, role, text });
  return chat;
}

async function chatAfter(tx: Tx, { user, agent, afterTurnId }: Question): Promise<Chat | undefined> {
  const turn = afterTurnId === undefined ? undefined : await lockTurn(tx, afterTurnId);
  if (turn?.agentId !== agent.id || !(await isLastInChat(tx, turn))) return undefined;

  const chat = await findChat(tx, turn.chatId);
  return chat?.ownerId === user.id ? chat : undefined;
}

async function continuedChat(deps: Core, { user, agent }: Question, id: string): Promise<Chat> {
  const chat = await chatFor(deps, user, id);
  if (chat.kind === 'user' && chat.agentId === agent.id) return chat;

  const cause = chat.kind === 'user' ? `is not with ${agent.name}` : `is a ${chat.kind} chat`;
  throw new Fault('invalid', 'wrong_chat', `That chat ${cause}. Leave its id out to start a new one.`);
}
