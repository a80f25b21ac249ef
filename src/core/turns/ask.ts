import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { ReplyFormat } from '../../harness/contract.ts';
import type { Agent } from '../agents/agents.ts';
import { type Chat, createChat, findChat, updateChat } from '../chats/chats.ts';
import { withCopiedFiles } from '../chats/copy-files.ts';
import { discardUploads, keepUpload, removeFiles, type Upload } from '../chats/file-store.ts';
import { insertFile, type StoredFile } from '../chats/files.ts';
import { addMessage } from '../chats/messages.ts';
import type { Core } from '../core.ts';
import { chatFor } from '../people/access.ts';
import type { User } from '../people/users.ts';
import { enqueue } from './enqueue.ts';
import type { PastMessage } from './history.ts';
import { onBehalfOf } from './on-behalf.ts';
import { isLastInChat } from './queries.ts';
import { lockTurn, type Turn } from './turn.ts';

export interface SentMessage {
  role: 'user' | 'agent';
  text: string;
  uploads?: Upload[];
  /** Those that it has in the chat from which it was recalled. */
  files?: StoredFile[];
}

/** A person's message, from a client that waits for the reply. */
export interface Question {
  user: User;
  agent: Agent;
  text: string;
  uploads?: Upload[];
  /** Continues this chat, which has its history already. */
  chatId?: string;
  history?: SentMessage[];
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
  const { user, agent, text, chatId, format } = question;
  const instructions = question.instructions ? storable(question.instructions) : null;
  const continued = chatId === undefined ? undefined : await continuedChat(deps, question, chatId);

  await deps.gate.fresh();
  const block = blockOf(deps, agent.id);
  if (block?.code === 'harness_on_hold') deps.worker.checkHarnesses();
  if (block && !block.isLocal) throw block;

  const staged = await stage(deps, question, continued);

  const queue = async (tx: Tx): Promise<Turn | undefined> => {
    const { home, history, files, isSettled } = staged;
    const followed = continued ?? (isSettled && !staged.chat ? undefined : await chatAfter(tx, question));
    if (staged.chat && !followed) return undefined;

    const chat = followed ?? (await seededChat(tx, { ...home, instructions }, history));
    for (const file of files) await insertFile(tx, file);

    // A client that names its chat need not repeat its instructions. One that sends everything has dropped them.
    const isKept = instructions === chat.instructions || (continued && instructions === null);
    if (!isKept) await updateChat(tx, chat.id, { instructions });

    const replyFormat = format && JSON.stringify(format);
    return enqueue(tx, { chat, text, files, source: 'person', user, replyFormat });
  };

  const turn = await deps.db
    .write((tx) => onBehalfOf(tx, user, () => queue(tx)))
    .catch(async (error) => {
      // After any other error the write may have committed.
      if (error instanceof Fault) await staged.discard();
      throw error;
    });
  if (turn) return turn;

  // Another question went on in that chat while the files were written.
  await staged.discard();
  return ask(deps, { ...question, afterTurnId: undefined });
}

/** Puts a question's files on disk. They lie in their chat's folder, so with any the chat is settled here. */
async function stage(deps: Core, question: Question, continued: Chat | undefined) {
  const { user, agent, uploads = [], history: sent = [] } = question;
  const isSettled = uploads.length > 0 || sent.some((it) => it.uploads?.length || it.files?.length);
  const chat = continued ?? (isSettled ? await deps.db.write((tx) => chatAfter(tx, question)) : undefined);
  const home = { id: chat?.id ?? newId(), agentId: agent.id, ownerId: chat ? chat.ownerId : user.id };

  const keep = async (each: Upload[]): Promise<StoredFile[]> => {
    const kept: StoredFile[] = [];
    for (const upload of each) kept.push(await keepUpload(deps, home, upload));
    return kept;
  };

  const history: PastMessage[] = [];
  for (const { role, text, files = [], uploads = [] } of chat ? [] : await withCopiedFiles(deps, home, sent))
    history.push({ role, text, files: [...files, ...(await keep(uploads))] });

  const files = await keep(uploads);
  const discard = (): Promise<void> => (chat ? discardUploads(deps, home, files) : removeFiles(deps, home));
  return { chat, home, history, files, isSettled, discard };
}

/** A new chat that begins with messages which need no answer. */
export async function seededChat(
  tx: Tx,
  fields: Omit<Parameters<typeof createChat>[1], 'kind'>,
  history: PastMessage[],
): Promise<Chat> {
  const chat = await createChat(tx, { ...fields, kind: 'user' });
  for (const { role, text, files = [] } of history) {
    for (const file of files) await insertFile(tx, file);
    await addMessage(tx, { chatId: chat.id, role, text, files });
  }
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
