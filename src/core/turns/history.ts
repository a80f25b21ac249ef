import { hash } from 'node:crypto';
import { sql } from 'kysely';
import { count, paragraphs, storable } from '../../base/text.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import type { HistoryMessage } from '../../harness/contract.ts';
import { FILE_COUNT, filesOfMessages, type StoredFile, withAttachments } from '../chats/files.ts';
import { questionOf } from '../chats/messages.ts';

const PAGE = 64;
const RECENT_REPORTS = 5;
/** What a model spends on the framing of each message. */
const MESSAGE_TOKENS = 4;

/** By bytes, so that it holds for scripts that take a token a character too. */
export function estimateTokens(text: string): number {
  return MESSAGE_TOKENS + Math.ceil(Buffer.byteLength(text) / 3.5);
}

interface Range {
  chatId: string;
  /** Turn positions, both left out. */
  after: number;
  before: number;
  maxTokens: number;
  /** Of a thread, only its last few reports are read. The thread of people reads the whole chat. */
  thread: string;
  /** Whether the model is sent all of it at every turn, and so gains by a beginning that stays. */
  isResent?: boolean;
  /** Whether a message's text is given without the lines that name its files, as for storing it again. */
  isRaw?: boolean;
}

interface Cursor {
  position: number;
  seq: number;
}

/** Who wrote a message, if that is not the chat's owner, as in a group. */
const GUEST_NAME = sql<string | null>`(select messages."authorName" from chats
  where chats.id = messages."chatId" and chats."ownerId" <> messages."authorId")`;

const selectOlder = prepared(
  (
    builder,
    { chatId, thread, after, position, seq }: Cursor & { chatId: string; thread?: string; after: number },
  ) => {
    const reports = builder
      .selectFrom('turns')
      .select('position')
      .where('chatId', '=', chatId)
      .where('thread', '=', thread ?? '')
      // The condition of their index, word for word.
      .where(sql<boolean>`thread <> '' and state = 'answered' and "isQuiet" = 0`)
      .orderBy('position', 'desc')
      .limit(sql.lit(RECENT_REPORTS));

    return builder
      .selectFrom('messages')
      .leftJoin('turns', 'turns.id', 'turnId')
      .select(['role', 'text', 'messages.position', 'seq', 'state', 'startedAt', 'endedAt'])
      .select(['turns.chatId as turnChatId', 'messageSeq', 'messages.id', FILE_COUNT.as('fileCount')])
      .select(GUEST_NAME.as('guest'))
      .where('messages.chatId', '=', chatId)
      .where('messages.position', '>', after)
      .where(sql<boolean>`(messages.position, seq) < (${position}, ${seq})`)
      .$if(thread !== undefined, (messages) => messages.where('messages.position', 'in', reports))
      .orderBy('messages.position', 'desc')
      .orderBy('seq', 'desc')
      .limit(sql.lit(PAGE));
  },
);

export type PastMessage = Pick<HistoryMessage, 'role' | 'text'> & { files?: StoredFile[] };

export interface History {
  messages: PastMessage[];
  /** The position of the newest message that lost its middle, if any did. */
  shortenedAt?: number;
  /** The position of the newest message that was left out, with all before it, if any was. */
  droppedAt?: number;
  /** Whether it holds a message whose turn was stopped part-way. */
  hasStopped?: boolean;
}

type Entry = PastMessage & { position: number; tokens: number; isStopped?: boolean };

/**
 * The newest messages and replies in the range that fit, oldest first, in the order of their turns. A long message
 * loses its middle before it pushes out all that came before it.
 */
export async function readHistory(reader: Reader, range: Range): Promise<History> {
  const longTokens = range.maxTokens / 16;
  const entries: Entry[] = [];

  let leastTokens = 0;
  for await (const entry of withSteering(newestFirst(reader, range))) {
    entries.push(entry);
    leastTokens += Math.min(entry.tokens, longTokens);
    if (leastTokens > range.maxTokens) break;
  }

  const history: History = { messages: [] };
  let room = range.maxTokens;
  let olderTokens = entries.reduce((sum, { tokens }) => sum + tokens, 0);

  for (const { role, text, files, position, tokens, isStopped } of entries) {
    olderTokens -= tokens;
    const kept = Math.min(tokens, Math.max(room - Math.min(olderTokens, room / 4), longTokens));
    if (kept > room) {
      history.droppedAt = position;
      // A cut must not leave a reply without its question.
      if (history.messages.at(-1)?.role === 'agent') history.messages.pop();
      break;
    }

    if (kept < tokens) history.shortenedAt ??= position;
    history.messages.push({ role, text: kept < tokens ? shortened(text, kept / tokens) : text, files });
    history.hasStopped ||= isStopped;
    room -= kept;
  }

  if (range.isResent && history.droppedAt !== undefined) {
    const kept = steadyLength(entries.slice(0, history.messages.length));
    history.messages.length = kept;
    history.droppedAt = entries[kept]?.position;
  }

  history.messages.reverse();
  return history;
}

/**
 * How many of the newest entries to keep, so that the next turns begin at the same one and the provider's cache
 * serves them. Of the questions in the oldest quarter, that is the one whose position has the lowest hash.
 */
function steadyLength(entries: Entry[]): number {
  const hashOf = ({ position }: Entry): string => hash('sha1', String(position));
  const oldest = entries.slice(Math.floor(entries.length * 0.75)).filter(({ role }) => role === 'user');
  const [first] = oldest.sort((a, b) => (hashOf(a) < hashOf(b) ? -1 : 1));
  return first ? entries.indexOf(first) + 1 : entries.length;
}

/** A message and those that steered its turn share a position and a reply, and are read as one. */
async function* withSteering(entries: AsyncGenerator<Entry>): AsyncGenerator<Entry> {
  let later: Entry | undefined;

  for await (const entry of entries) {
    if (entry.role === 'user' && later?.role === 'user' && later.position === entry.position) {
      const files: StoredFile[] = [...(entry.files ?? []), ...(later.files ?? [])];
      later = {
        ...entry,
        text: paragraphs(entry.text, later.text),
        files,
        tokens: entry.tokens + later.tokens,
      };
    } else {
      if (later) yield later;
      later = entry;
    }
  }
  if (later) yield later;
}

async function* newestFirst(
  reader: Reader,
  { chatId, thread, after, before, isRaw }: Range,
): AsyncGenerator<Entry> {
  let cursor: Cursor | undefined = { position: before, seq: 0 };

  while (cursor) {
    const { position, seq }: Cursor = cursor;
    const rows = await selectOlder(reader, { chatId, thread: thread || undefined, after, position, seq });

    for (const row of rows) {
      const { id, role, text, fileCount, position, state, turnChatId, messageSeq, guest } = row;
      // One that never began, or that will have a turn of its own, must not be taken for part of this one.
      const isWithheld =
        role === 'user' && state !== null && (row.startedAt === null || row.endedAt === null);
      if (role === 'notice' || isWithheld) continue;

      const files = fileCount > 0 ? await filesOfMessages(reader, [id]) : undefined;
      const said = guest ? `${guest}: ${text}` : text;
      const whole = withAttachments(role, said, files ?? []);
      if (whole === '') continue;

      const tokens = estimateTokens(whole);
      yield { role, text: isRaw ? said : whole, position, tokens, files, isStopped: state === 'cancelled' };
      if (turnChatId && messageSeq && turnChatId !== chatId) {
        const question = await questionOf(reader, { chatId: turnChatId, messageSeq });
        const asked = `[No person wrote this. A plan of yours woke you with it.]\n${question}`;
        yield { role: 'user', text: asked, position, tokens: estimateTokens(asked) };
      }
    }
    cursor = rows[PAGE - 1];
  }
}

function shortened(text: string, share: number): string {
  const endChars = Math.floor((text.length * share) / 2);
  const gap = `[${count(text.length - 2 * endChars, 'character')} are left out here, to fit the model's window.]`;
  return storable(paragraphs(text.slice(0, endChars), gap, text.slice(text.length - endChars)));
}
