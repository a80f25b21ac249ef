import { SECOND_MS } from '../../base/clock.ts';
import type { Database, Tx } from '../../db/database.ts';
import { topic } from '../../db/signals.ts';
import type { Usage } from '../../harness/contract.ts';
import { turnEnded } from '../../core/turns/end.ts';
import type { Lane, Turn } from '../../core/turns/turn.ts';
import { usageRecorded } from '../../core/spend/ledger.ts';
import { Histogram } from './histogram.ts';

interface Measure extends Pick<Turn, 'lane' | 'state'> {
  waitMs: number | null;
  latenessMs: number | null;
}

const turnMeasured = topic<Measure>('turn-measured');
const usageMeasured = topic<Usage>('usage-measured');

/**
 * What all nodes have done since this one started. It is counted in memory from the news, so a scrape reads no
 * history, a turn writes nothing more, and a deleted chat makes no counter fall.
 */
export class Tally {
  readonly lanes = {
    person: laneTally(),
    unattended: laneTally(),
    consultation: laneTally(),
  } satisfies Record<Lane, unknown>;
  readonly lateness = new Histogram();
  readonly usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

  constructor(db: Database) {
    db.on(turnEnded, async (tx, { turn }) => tx.publish(turnMeasured, await measure(tx, turn)));
    db.on(usageRecorded, (tx, usage) => tx.publish(usageMeasured, usage));
    db.subscribe(turnMeasured, (measured) => measured && this.#countTurn(measured));
    db.subscribe(usageMeasured, (usage) => usage && this.#countUsage(usage));
  }

  #countTurn({ lane, state, waitMs, latenessMs }: Measure): void {
    const { outcomes, waits } = this.lanes[lane];
    outcomes.set(state, (outcomes.get(state) ?? 0) + 1);
    if (waitMs !== null) waits.observe(waitMs / SECOND_MS);
    if (latenessMs !== null) this.lateness.observe(latenessMs / SECOND_MS);
  }

  #countUsage({ inputTokens, outputTokens, costUsd }: Usage): void {
    this.usage.inputTokens += inputTokens;
    this.usage.outputTokens += outputTokens;
    this.usage.costUsd += costUsd ?? 0;
  }
}

/** Each series starts at zero, or Prometheus would miss its first rise. */
function laneTally(): { outcomes: Map<string, number>; waits: Histogram } {
  return {
    outcomes: new Map(['answered', 'failed', 'cancelled'].map((state) => [state, 0])),
    waits: new Histogram(),
  };
}

async function measure(tx: Tx, turn: Turn): Promise<Measure> {
  const { lane, state, startedAt, createdAt, source } = turn;
  if (startedAt === null) return { lane, state, waitMs: null, latenessMs: null };

  const dueAt = source === 'wake-up' ? await dueAtOf(tx, turn) : undefined;
  const latenessMs = dueAt === undefined ? null : Math.max(startedAt - dueAt, 0);
  return { lane, state, waitMs: Math.max(startedAt - createdAt, 0), latenessMs };
}

async function dueAtOf(tx: Tx, { id, agentId }: Turn): Promise<number | undefined> {
  const slot = await tx.sql
    .selectFrom('plans')
    .innerJoin('slots', 'slots.planId', 'plans.id')
    .select('slots.dueAt')
    .where((eb) => eb.and({ agentId, lastTurnId: id, turnId: id, isManual: 0 as const }))
    .executeTakeFirst();
  return slot?.dueAt;
}
