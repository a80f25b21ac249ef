import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { postNotice } from '../chats/messages.ts';
import type { Database, Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { endRest } from '../turns/transition.ts';
import type { Turn, WaitingFor } from '../turns/turn.ts';

// An outage is stored nowhere but in the turns that wait for it to end.

export const OutageView = z
  .object({
    harness: z.string(),
    model: z.string().nullable(),
    turns: z.int().describe('How many wait for it. More may be queued behind them'),
    message: z.string(),
    until: z.iso.datetime().describe('When it is next tried'),
  })
  .meta({ id: 'Outage' });
export type OutageView = z.infer<typeof OutageView>;

type Answerer = Pick<Turn, 'harness' | 'model'>;
type Postponed = Answerer & { id: string; agentId: string; wait: string; resumeAt: number };

export function modelOf({ harness, model }: Answerer): string {
  return JSON.stringify([harness, model]);
}

/** The next to be tried comes first. */
export function postponedTurns({ sql }: Reader): Promise<Postponed[]> {
  return sql
    .selectFrom('turns')
    .select(['id', 'agentId', 'harness', 'model', 'wait', 'resumeAt'])
    .where('resumeAt', 'is not', null)
    .where('wait', 'like', '{"kind":"outage"%')
    .$narrowType<{ wait: string; resumeAt: number }>()
    .orderBy('resumeAt')
    .execute();
}

/** Fired with the notice. */
export const outageLasted = hook<{ agentId: string; chatId: string; text: string }>('outage-lasted');

/** Tells the agent's people, unless an older turn of the agent waits too and so has done it. */
export async function announceOutage(tx: Tx, turn: Turn, cause: string): Promise<void> {
  const waiting = await postponedTurns(tx);
  if (waiting.some(({ id, agentId }) => agentId === turn.agentId && id < turn.id)) return;

  const text = `The model has been unavailable for a while. Unattended work waits, and goes on by itself when it is back. ${cause}`;
  await postNotice(tx, turn, text);
  await tx.fire(outageLasted, { agentId: turn.agentId, chatId: turn.chatId, text });
}

/** Cuts their waits short. */
export async function tryNow(db: Database, turns: Postponed[]): Promise<void> {
  for (const turn of turns) await db.write((tx) => endRest(tx, turn));
}

export async function outagesOf(reader: Reader): Promise<OutageView[]> {
  const outages = new Map<string, OutageView>();

  for (const turn of await postponedTurns(reader)) {
    const { harness, model, resumeAt } = turn;
    const { message }: WaitingFor = JSON.parse(turn.wait);
    const first = { harness: harness ?? '', model, turns: 0, message, until: isoTime(resumeAt) };

    const outage = outages.get(modelOf(turn)) ?? first;
    outages.set(modelOf(turn), { ...outage, turns: outage.turns + 1 });
  }
  return [...outages.values()];
}
