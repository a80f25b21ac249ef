import { sql } from 'kysely';
import { prepared } from '../db/prepared.ts';
import type { Reader } from '../db/tables.ts';
import type { HistoryMessage } from '../harness/contract.ts';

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

/** The newest messages and replies in the range that fit, oldest first, in the order of their turns. */
export async function readHistory(
  reader: Reader,
  { chatId, after, before, maxTokens, withhold }: Range,
): Promise<HistoryMessage[]> {
  const history: HistoryMessage[] = [];
  let cursor = { position: before, seq: 0 };
  let tokens = 0;

  for (;;) {
    const rows = await selectOlder(reader, { chatId, after, position: cursor.position, seq: cursor.seq });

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

    const last = rows[PAGE - 1];
    if (!last) return history.reverse();
    cursor = last;
  }
}

/** A cut must not leave a reply without its question. */
function fromAQuestion(history: HistoryMessage[]): HistoryMessage[] {
  return history[0]?.role === 'agent' ? history.slice(1) : history;
}
