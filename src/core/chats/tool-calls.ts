import * as z from 'zod';
import { clip } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { appendEvent } from './events.ts';

interface ToolCallRow {
  turnId: string;
  id: string;
  seq: number;
  attempt: number;
  name: string;
  state: string;
  arguments: string;
  result: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    toolCalls: ToolCallRow;
  }
}

export const ToolCall = z
  .object({
    id: z.string(),
    name: z.string(),
    state: z.string().describe('running, done, failed, denied or interrupted'),
    arguments: z.unknown(),
    result: z.unknown(),
  })
  .meta({ id: 'ToolCall' });
export type ToolCall = z.infer<typeof ToolCall>;

/** Past this, the record of arguments or a result keeps only the beginning. The harness saw all of it. */
const KEPT_CHARS = 64_000;

const OLD_CHARS = 1000;
/** For all the calls of a turn, where they are sent along with a message. */
const LISTED_CHARS = 2 ** 20;

/** The attempt that a call belongs to. */
interface Caller {
  id: string;
  chatId: string;
  fence: number;
}

/** Records a call, or its new state. */
export async function saveToolCall(tx: Tx, turn: Caller, call: ToolCall): Promise<void> {
  const { id, name, state } = call;
  const row = { id, name, state, arguments: bounded(call.arguments), result: bounded(call.result) };
  const seq = await appendEvent(tx, turn.chatId, 'tool', { turnId: turn.id, ...viewOf(row) });

  await tx.sql
    .insertInto('toolCalls')
    .values({ ...row, turnId: turn.id, attempt: turn.fence, seq })
    .onConflict((conflict) => conflict.columns(['turnId', 'id']).doUpdateSet(row))
    .execute();
}

const selectRunning = prepared((sql, { turnId }: { turnId: string }) =>
  sql.selectFrom('toolCalls').selectAll().where('turnId', '=', turnId).where('state', '=', 'running'),
);

/** Marks the calls that an attempt left running. */
export async function interruptToolCalls(tx: Tx, turn: Caller): Promise<void> {
  const rows = await selectRunning(tx, { turnId: turn.id });
  for (const row of rows) await saveToolCall(tx, turn, { ...viewOf(row), state: 'interrupted' });
}

/** Keeps the beginning of its arguments and its result, which is under 4,200 characters in all. */
export async function shortenToolCall(tx: Tx, row: ToolCallRow): Promise<void> {
  const { arguments: input, result } = viewOf(row);
  await tx.sql
    .updateTable('toolCalls')
    .set({ arguments: bounded(input, OLD_CHARS), result: bounded(result, OLD_CHARS) })
    .where((eb) => eb.and({ turnId: row.turnId, id: row.id }))
    .execute();
}

/** In the order they began, by turn. */
export async function toolCallsOf({ sql }: Reader, turnIds: string[]): Promise<Map<string, ToolCall[]>> {
  const calls = new Map<string, ToolCall[]>(turnIds.map((id) => [id, []]));
  if (turnIds.length === 0) return calls;

  const rows = await sql
    .selectFrom('toolCalls')
    .selectAll()
    .where('turnId', 'in', turnIds)
    .orderBy('seq')
    .execute();
  for (const row of rows) calls.get(row.turnId)?.push(viewOf(row));
  return calls;
}

/** With the longest arguments and results cut until they fit together. An export has them whole. */
export function abridged(calls: ToolCall[]): ToolCall[] {
  const lengths = calls
    .flatMap((call) => [call.arguments, call.result].map((value) => JSON.stringify(value ?? null).length))
    .sort((a, b) => a - b);

  let room = LISTED_CHARS;
  for (const [at, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - at));
    if (length > share) {
      const cut = (value: unknown): unknown => JSON.parse(bounded(value, share));
      return calls.map((call) => ({ ...call, arguments: cut(call.arguments), result: cut(call.result) }));
    }
    room -= length;
  }
  return calls;
}

function viewOf(row: Omit<ToolCallRow, 'turnId' | 'seq' | 'attempt'>): ToolCall {
  const { id, name, state } = row;
  return { id, name, state, arguments: JSON.parse(row.arguments), result: JSON.parse(row.result ?? 'null') };
}

/** JSON of the value, with its long strings cut first so that its shape survives if it can. */
function bounded(value: unknown, maxChars = KEPT_CHARS): string {
  const whole = JSON.stringify(value ?? null);
  if (whole.length <= maxChars) return whole;

  const cut = JSON.stringify(value, (_, part) =>
    typeof part === 'string' ? clip(part, maxChars / 4) : part,
  );
  return cut.length <= 2 * maxChars ? cut : JSON.stringify(clip(whole, maxChars));
}
