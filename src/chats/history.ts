import { sql } from 'kysely';
import type { Reader } from '../db/tables.ts';
import type { HistoryMessage } from '../harness/contract.ts';

const FIRST_PAGE = 64;
const LONGEST_PAGE = 512;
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

/** The newest messages and replies in the range that fit, oldest first, in the order of their turns. */
export async function readHistory(
  reader: Reader,
  { chatId, after, before, maxTokens, withhold }: Range,
): Promise<HistoryMessage[]> {
  const history: HistoryMessage[] = [];
  let cursor = { position: before, seq: 0 };
  let tokens = 0;

  for (let size = FIRST_PAGE; ; size = Math.min(size * 4, LONGEST_PAGE)) {
    const rows = await reader.sql
      .selectFrom('messages')
      .select(['role', 'text', 'position', 'seq', 'turnId'])
      .where('chatId', '=', chatId)
      .where('position', '>', after)
      .where(sql<boolean>`(position, seq) < (${cursor.position}, ${cursor.seq})`)
      .orderBy('position', 'desc')
      .orderBy('seq', 'desc')
      .limit(size)
      .execute();

    const answered = new Set(rows.flatMap(({ role, turnId }) => (role === 'agent' ? turnId : [])));
    const unanswered = rows.flatMap(({ role, turnId }) =>
      role === 'user' && turnId && !answered.has(turnId) ? turnId : [],
    );
    const withheld = new Set(unanswered.length > 0 ? await withhold(unanswered) : []);

    for (const { role, text, turnId } of rows) {
      if (role === 'notice' || text === '' || withheld.has(turnId ?? '')) continue;
      tokens += estimateTokens(text);
      if (tokens > maxTokens) return fromAQuestion(history.reverse());
      history.push({ role, text });
    }

    const last = rows[size - 1];
    if (!last) return history.reverse();
    cursor = last;
  }
}

/** A cut must not leave a reply without its question. */
function fromAQuestion(history: HistoryMessage[]): HistoryMessage[] {
  return history[0]?.role === 'agent' ? history.slice(1) : history;
}
