import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import { type Plan, plansChanged } from './plan.ts';
import { CORRECTION_MS, rewindPlans } from './rewind.ts';
import { type Sighting, settle } from './settle.ts';
import { gateOf } from './view.ts';
import type { WakeUpDeps } from './wake-up.ts';
import { runGate } from './when.ts';

/** Timers stand still while the machine sleeps, and know nothing of the clock being set. */
const LONGEST_REST_MS = 15 * SECOND_MS;
/** They share a commit. Requests are served between one such batch and the next. */
const SLOTS_AT_ONCE = 50;
const GATES_AT_ONCE = 32;

/** Fires the slots that fall due, with one timer for the next. Any number may run on one database. */
export class Scheduler {
  readonly #loop: Loop;
  readonly #gates = new Set<Promise<void>>();
  #lastNow = Infinity;
  #mayHaveWay = true;

  constructor(private readonly deps: StoreDeps & WakeUpDeps & { harnesses: Harnesses }) {
    this.#loop = new Loop('Firing plans', deps, (signal) => this.#round(signal));
  }

  start(): void {
    const { db, gate } = this.deps;
    db.subscribe(plansChanged, this.#loop.wake);
    db.subscribe(reconnected, this.#loop.wake);
    gate.onChange(() => {
      this.#mayHaveWay = true;
      this.#loop.wake();
    });
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    await Promise.all(this.#gates);
  }

  async #round(signal: AbortSignal): Promise<number> {
    const { db, gate } = this.deps;
    if (db.now() < this.#lastNow - CORRECTION_MS) await rewindPlans(db);
    this.#lastNow = db.now();

    while (!signal.aborted) {
      await gate.fresh();
      if (this.#mayHaveWay) await this.#recallDeferred();

      const soonest = await this.#readSoonest();
      const now = db.now();
      const due = soonest.filter(({ checkAt }) => checkAt <= now);
      if (due.length === 0) return Math.min(LONGEST_REST_MS, (soonest[0]?.checkAt ?? Infinity) - now);

      const results = await Promise.allSettled(due.map((seen) => this.#settle(seen, signal)));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }
    return LONGEST_REST_MS;
  }

  /** A resume or a higher budget may have cleared the way for a deferred slot. */
  async #recallDeferred(): Promise<void> {
    const { db } = this.deps;
    this.#mayHaveWay = false;

    const deferred = db.sql.selectFrom('plans').select('id').where('deferral', 'is not', null);
    if (!(await deferred.limit(1).executeTakeFirst())) return;

    await db.write((tx) =>
      tx.sql
        .updateTable('plans')
        .set((eb) => ({ checkAt: eb.ref('dueAt') }))
        .where('deferral', 'is not', null)
        .execute(),
    );
  }

  #readSoonest(): Promise<(Sighting & { checkAt: number })[]> {
    return this.deps.db.sql
      .selectFrom('plans')
      .select(['id', 'agentId', 'checkAt'])
      .where('checkAt', 'is not', null)
      .$if(this.#gates.size >= GATES_AT_ONCE, (query) => query.where('gate', 'is', null))
      .$narrowType<{ checkAt: number }>()
      .orderBy('checkAt')
      .limit(SLOTS_AT_ONCE)
      .execute();
  }

  async #settle(seen: Sighting, signal: AbortSignal): Promise<void> {
    const { db, log } = this.deps;
    const leased = await db.write((tx) => settle(tx, this.deps, seen));
    if (!leased) return;

    const running = this.#passGate(leased, signal)
      .catch((error) => log.error(`The gate of plan ${leased.id} will be run again`, error))
      .finally(() => {
        this.#gates.delete(running);
        this.#loop.wake();
      });
    this.#gates.add(running);
  }

  async #passGate(plan: Plan, signal: AbortSignal): Promise<void> {
    const { db, agents, harnesses } = this.deps;
    const gate = gateOf(plan);
    if (!gate) return;

    const finding = await runGate(harnesses.host, agents.require(plan.agentId), gate, signal);
    await db.write((tx) => settle(tx, this.deps, plan, finding));
  }
}
