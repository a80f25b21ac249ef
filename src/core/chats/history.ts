import { sql } from 'kysely';
import { count, paragraphs, storable } from '../../base/text.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import type { HistoryMessage } from '../../harness/contract.ts';
import type { Message } from './messages.ts';

const PAGE = 64;
/** What a model spends on the framing of each message. */
const MESSAGE_TOKENS = 4;

/** By bytes, so that it holds for scripts that take a token a character too. */
function estimateTokens(text: string): number {
  return MESSAGE_TOKENS + Math.ceil(Buffer.byteLength(text) / 3.5);
}

interface Range {
  chatId: string;
  /** Turn positions, both left out. */
  after: number;
  before: number;
  maxTokens: number;
  /** Says which of these turns, which may have no reply, are to be left out. */
  withhold(turnIds: string[]): Promise<string[]>;
}

type Row = Pick<Message, 'role' | 'text' | 'position' | 'seq' | 'turnId'>;

const selectOlder = prepared(
  (
    builder,
    { chatId, after, position, seq }: { chatId: string; after: number; position: number; seq: number },
  ) =>
    builder
      .selectFrom('messages')
      .select(['role', 'text', 'position', 'seq', 'turnId'])
      .where('chatId', '=', chatId)
      .where('position', '>', after)
      .where(sql<boolean>`(position, seq) < (${position}, ${seq})`)
      .orderBy('position', 'desc')
      .orderBy('seq', 'desc')
      .limit(sql.lit(PAGE)),
);

export interface History {
  messages: HistoryMessage[];
  /** The position of the newest message that lost its middle, if any did. */
  shortenedAt?: number;
  /** The position of the newest message that was left out, with all before it, if any was. */
  droppedAt?: number;
}

type Entry = HistoryMessage & { position: number; tokens: number };

/**
 * The newest messages and replies in the range that fit, oldest first, in the order of their turns. A long message
 * loses its middle before it pushes out all that came before it.
 */
export async function readHistory(reader: Reader, range: Range): Promise<History> {
  const longTokens = range.maxTokens / 16;
  const entries: Entry[] = [];

  let leastTokens = 0;
  for await (const entry of newestFirst(reader, range)) {
    entries.push(entry);
    leastTokens += Math.min(entry.tokens, longTokens);
    if (leastTokens > range.maxTokens) break;
  }

  const history: History = { messages: [] };
  let room = range.maxTokens;
  let olderTokens = entries.reduce((sum, { tokens }) => sum + tokens, 0);

  for (const { role, text, position, tokens } of entries) {
    olderTokens -= tokens;
    const kept = Math.min(tokens, Math.max(room - Math.min(olderTokens, room / 4), longTokens));
    if (kept > room) {
      history.droppedAt = position;
      // A cut must not leave a reply without its question.
      if (history.messages.at(-1)?.role === 'agent') history.messages.pop();
      break;
    }

    if (kept < tokens) history.shortenedAt ??= position;
    history.messages.push({ role, text: kept < tokens ? shortened(text, kept / tokens) : text });
    room -= kept;
  }

  history.messages.reverse();
  return history;
}

async function* newestFirst(
  reader: Reader,
  { chatId, after, before, withhold }: Range,
): AsyncGenerator<Entry> {
  for (let cursor: { position: number; seq: number } | undefined = { position: before, seq: 0 }; cursor; ) {
    const rows: Row[] = await selectOlder(reader, {
      chatId,
      after,
      position: cursor.position,
      seq: cursor.seq,
    });

    const answered = new Set(rows.flatMap(({ role, turnId }) => (role === 'agent' ? turnId : [])));
    const unanswered = rows.flatMap(({ role, turnId }) =>
      role === 'user' && turnId && !answered.has(turnId) ? turnId : [],
    );
    const withheld = new Set(unanswered.length > 0 ? await withhold(unanswered) : []);

    for (const { role, text, turnId, position } of rows) {
      if (role === 'notice' || text === '' || withheld.has(turnId ?? '')) continue;
      yield { role, text, position, tokens: estimateTokens(text) };
    }
    cursor = rows[PAGE - 1];
  }
}

function shortened(text: string, share: number): string {
  const endChars = Math.floor((text.length * share) / 2);
  const gap = `[${count(text.length - 2 * endChars, 'character')} are left out here, to fit the model's window.]`;
  return storable(paragraphs(text.slice(0, endChars), gap, text.slice(text.length - endChars)));
}
