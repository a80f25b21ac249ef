import { sql } from 'kysely';
import type { Reader } from '../../db/tables.ts';
import { findTurn, type Turn, taskOf } from './turn.ts';

// A task is a turn and all that came of it: consultations, delegated turns and sequels. Its limits hold for them together.

/** The turn that began the task. Its agent is the one whose budgets pay. */
export async function firstTurnOf(reader: Reader, turn: Turn): Promise<Turn> {
  return (taskOf(turn) !== turn.id && (await findTurn(reader, taskOf(turn)))) || turn;
}

/** Who is held up by a turn: its own agent, that of its chain's `root`, and the one that began the task. */
export async function heldUpBy(reader: Reader, turn: Turn): Promise<{ root: Turn; agentIds: string[] }> {
  const root = (turn.rootId && (await findTurn(reader, turn.rootId))) || turn;
  return { root, agentIds: [turn, root, await firstTurnOf(reader, turn)].map(({ agentId }) => agentId) };
}

/** All of a task's turns but the first. */
export function laterTurnsOf({ sql }: Reader, taskId: string): Promise<Turn[]> {
  return sql
    .selectFrom('turns')
    .selectAll()
    .where((eb) => eb('taskId', '=', taskId).or('rootId', '=', taskId))
    .where('id', '!=', taskId)
    .orderBy('createdAt')
    .orderBy('id')
    .execute();
}

/** Of those turns, the ones that lead to that one, and then itself. */
export function pathTo<Link extends Pick<Turn, 'id' | 'causeId'>>(id: string | null, turns: Link[]): Link[] {
  const turn = turns.find((it) => it.id === id);
  return turn ? [...pathTo(turn.causeId, turns), turn] : [];
}

/** Of each chain, the id of one running turn that has the most callers waiting for it. */
export async function deepestRunning({ sql: builder }: Reader): Promise<string[]> {
  const running = await builder
    .selectFrom('turns')
    .select(['id', 'rootId', 'parentId as causeId'])
    .where('state', '=', sql.lit('running'))
    .execute();
  const depthOf = ({ id }: { id: string }): number => pathTo(id, running).length;

  running.sort((a, b) => depthOf(a) - depthOf(b) || a.id.localeCompare(b.id));
  return [...new Map(running.map(({ id, rootId }) => [rootId ?? id, id])).values()];
}
