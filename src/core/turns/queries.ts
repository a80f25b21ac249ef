import { sql } from 'kysely';
import type { Page, Paging } from '../../db/paging.ts';
import { readPage } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';
import type { Chat } from '../chats/chats.ts';
import type { Turn, ViewedTurn } from './turn.ts';
import { isReport, TURN_VIEW_COLUMNS, taskOf } from './turn.ts';
// What the rest of the server reads of turns, besides one by its id.

export async function turnsById({ sql }: Reader, ids: string[]): Promise<Map<string, Turn>> {
  const turns =
    ids.length > 0 ? await sql.selectFrom('turns').selectAll().where('id', 'in', ids).execute() : [];
  return new Map(turns.map((turn) => [turn.id, turn]));
}

export function findByKey(
  { sql }: Reader,
  chatId: string,
  idempotencyKey: string,
): Promise<Turn | undefined> {
  return sql
    .selectFrom('turns')
    .selectAll()
    .where((eb) => eb.and({ chatId, idempotencyKey }))
    .executeTakeFirst();
}

export async function isLastInChat({ sql }: Reader, { chatId, messageSeq }: Turn): Promise<boolean> {
  const later = sql
    .selectFrom('turns')
    .select('id')
    .where('chatId', '=', chatId)
    .where('messageSeq', '>', messageSeq);
  return !(await later.limit(1).executeTakeFirst());
}

/** Those of a chat that have not ended, in order. */
export function openTurnsIn({ sql }: Reader, chatId: string): Promise<Turn[]> {
  return sql
    .selectFrom('turns')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('endedAt', 'is', null)
    .orderBy('position')
    .execute();
}

/** The agent's turns that have not ended, and that people wrote or that go on from an answer or a result. */
export function openMessagesOf({ sql }: Reader, agentId: string): Promise<Turn[]> {
  return sql
    .selectFrom('turns')
    .selectAll()
    .where('agentId', '=', agentId)
    .where('source', 'in', ['person', 'answer', 'result'])
    .where('endedAt', 'is', null)
    .orderBy('position')
    .execute();
}

/** The agent's wake-ups that are queued, and that no budget has counted yet. */
export function unstartedWakeUpsOf({ sql }: Reader, agentId: string): Promise<Pick<Turn, 'planId'>[]> {
  const goalChat = sql
    .selectFrom('chats')
    .select('id')
    .where('agentId', '=', agentId)
    .where('kind', '=', 'goal');
  return sql
    .selectFrom('turns')
    .select('planId')
    .where('chatId', '=', goalChat)
    .where('endedAt', 'is', null)
    .where('startedAt', 'is', null)
    .where('planId', 'is not', null)
    .execute();
}

/** The consultations that a turn led to, at any depth, in the order in which they were asked. */
export function consultationsIn({ sql }: Reader, rootId: string): Promise<Turn[]> {
  return sql.selectFrom('turns').selectAll().where('rootId', '=', rootId).orderBy('createdAt').execute();
}

/** The next to be resumed comes first. */
export function turnsWaitingFor(
  { sql }: Reader,
  waitKind: 'outage',
): Promise<(Turn & { resumeAt: number })[]> {
  return sql
    .selectFrom('turns')
    .selectAll()
    .where('resumeAt', 'is not', null)
    .where('waitKind', '=', waitKind)
    .$narrowType<{ resumeAt: number }>()
    .orderBy('resumeAt')
    .orderBy('position')
    .execute();
}

/** Those that a budget or a ceiling holds up, the oldest first. */
export function turnsWaitingForRoom({ sql }: Reader): Promise<Turn[]> {
  const open = sql.selectFrom('turns').select('id').where('endedAt', 'is', null);
  return sql
    .selectFrom('turns')
    .selectAll()
    .where('id', 'in', open.where('waitKind', '=', 'budget'))
    .orderBy('createdAt')
    .orderBy('position')
    .execute();
}

/** The ids of the tasks that are running on the agent's budgets. */
export async function runningAtCostOf({ sql: builder }: Reader, agentId: string): Promise<string[]> {
  const running = await builder
    .selectFrom('turns')
    .select(['id', 'agentId', 'payer', 'parentId', 'rootId', 'taskId', 'isDelegated'])
    .where('state', '=', sql.lit('running'))
    .execute();
  return running.filter((turn) => turn.agentId === agentId && isReport(turn)).map(taskOf);
}

export async function hasTurnIn({ sql }: Reader, states: ('queued' | 'running')[]): Promise<boolean> {
  const open = sql.selectFrom('turns').select('id').where('endedAt', 'is', null).where('state', 'in', states);
  return !!(await open.limit(1).executeTakeFirst());
}

interface Filter {
  agentId?: string;
  state?: 'open' | 'stopped' | 'answered' | 'failed' | 'cancelled';
  /** Only those in this person's chats. */
  ownerId?: string;
}

/** Newest first, each with what decides who may see its chat. */
export function listTurns(
  { sql }: Reader,
  { agentId, state, ownerId }: Filter,
  paging: Paging,
): Promise<Page<ViewedTurn & Pick<Turn, 'userId'> & Pick<Chat, 'ownerId' | 'originAgentId'>>> {
  // The few that are open, unanswered or a member's are found by their own indexes, not by a walk through all.
  const open = sql.selectFrom('turns').select('id').where('endedAt', 'is', null);
  const owned = sql
    .selectFrom('chats')
    .select('id')
    .where('ownerId', '=', ownerId ?? '');
  const rows = sql
    .selectFrom('turns')
    .innerJoin('chats', 'chats.id', 'chatId')
    .select([...TURN_VIEW_COLUMNS.map((column) => `turns.${column}` as const), 'ownerId', 'originAgentId'])
    .select('turns.userId')
    .where((eb) =>
      eb.and({
        'turns.agentId': agentId,
        state: state === 'open' || state === 'stopped' ? undefined : state,
      }),
    )
    .$if(state === 'open', (turns) => turns.where('turns.id', 'in', open))
    .$if(state === 'stopped', (turns) =>
      turns.where('turns.id', 'in', open.where('waitKind', '=', 'budget').where('resumeAt', 'is', null)),
    )
    .$if(state === 'failed' || state === 'cancelled', (turns) => turns.where('errorCode', 'is not', null))
    .$if(ownerId !== undefined, (turns) => turns.where('chatId', 'in', owned));

  return readPage(rows, ['turns', 'createdAt', 'desc'], paging);
}
