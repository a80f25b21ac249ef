import { SECOND_MS } from '../../base/clock.ts';
import { usageBooked } from '../../core/spend/ledger.ts';
import { turnEnded } from '../../core/turns/end.ts';
import type { Lane, Turn } from '../../core/turns/turn.ts';
import type { Database, Tx } from '../../db/database.ts';
import { on, topic } from '../../db/signals.ts';
import type { Usage } from '../../harness/contract.ts';
import { slotTimeOf } from '../plans/index.ts';
import { Histogram } from './histogram.ts';

interface Measure extends Pick<Turn, 'lane' | 'state'> {
  waitMs: number | null;
  latenessMs: number | null;
}

const turnMeasured = topic<Measure>('turn-measured');

export const TALLY_HANDLERS = [
  on(turnEnded, async (tx, { turn }) => tx.publish(turnMeasured, await measure(tx, turn))),
];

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
  #netUsd = 0;

  constructor(db: Database) {
    db.subscribe(turnMeasured, (measured) => measured && this.#countTurn(measured));
    db.subscribe(usageBooked, (usage) => usage && this.#countUsage(usage));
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
    // A harness's total may correct its calls' prices downward, and a counter must not fall.
    this.#netUsd += costUsd ?? 0;
    this.usage.costUsd = Math.max(this.usage.costUsd, this.#netUsd);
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
  const { lane, state, startedAt, createdAt } = turn;
  if (startedAt === null) return { lane, state, waitMs: null, latenessMs: null };

  const dueAt = await slotTimeOf(tx, turn);
  const latenessMs = dueAt === undefined ? null : Math.max(startedAt - dueAt, 0);
  return { lane, state, waitMs: Math.max(startedAt - createdAt, 0), latenessMs };
}
