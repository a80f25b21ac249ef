import { sql } from 'kysely';
import { latestPossible } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Tx } from '../../db/database.ts';
import type { Lease } from '../../db/lease.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected, rejoined } from '../../db/signals.ts';
import type { Settings } from '../settings.ts';
import { endLeftovers } from './node.ts';
import { reclaim } from './release.ts';
import { endRest, turnResting } from './transition.ts';
import { lockTurn, type Turn } from './turn.ts';

type Holding = Pick<Turn, 'id' | 'fence' | 'node' | 'leaseUntil'>;

interface SweeperDeps extends StoreDeps {
  settings: Settings;
  node: string;
  lease: Lease;
  /** This node's attempts. */
  live: {
    leases(): Pick<Turn, 'id' | 'fence'>[];
    /** The attempt is no longer its turn's. */
    lose(attempt: Pick<Turn, 'id' | 'fence'>): void;
  };
}

const RESUMED_AT_ONCE = 100;

/** The queue's timekeeper: renews our leases, takes back expired ones, and ends back-offs and deferrals. */
export class Sweeper {
  readonly #loop: Loop;
  /** Others may have been unable to renew for the same reason that we could not see them. */
  #graceUntil = 0;
  #wasCutOff = true;

  /** `onSweep` is the safety net under every notification. */
  constructor(
    private readonly deps: SweeperDeps,
    onSweep: () => void,
  ) {
    this.#loop = new Loop('Sweeping the queue', deps, async () => {
      const restMs = await this.#sweep();
      onSweep();
      return restMs;
    });

    deps.db.subscribe(turnResting, this.#loop.wake);
    deps.db.subscribe(reconnected, this.#loop.wake);
    deps.db.subscribe(rejoined, () => {
      this.#wasCutOff = true;
    });
  }

  /** On SQLite we are the only server, so whatever was running has died, and is taken back at once. */
  async start(): Promise<void> {
    if (this.deps.db.dialect === 'sqlite') {
      const leases = await this.#readLeases();
      await endLeftovers(
        this.deps.node,
        leases.flatMap(({ node }) => node ?? []),
      );
      await Promise.all(leases.map((lease) => this.#reclaim(lease)));
    }
    this.#loop.wake();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #sweep(): Promise<number> {
    const { db, lease } = this.deps;
    try {
      await this.#keepLeases();
      const resumeAt = await this.#resumeDue();
      return Math.min(lease.ms / 3, resumeAt - db.now());
    } catch (error) {
      this.#wasCutOff = true;
      throw error;
    }
  }

  async #keepLeases(): Promise<void> {
    const { db, live, node, lease } = this.deps;
    const ours = live.leases();
    const leases = await this.#readLeases();

    if (this.#wasCutOff) this.#graceUntil = lease.from(db.now());
    this.#wasCutOff = false;

    const isSame = (a: Pick<Turn, 'id' | 'fence'>) => (b: Pick<Turn, 'id' | 'fence'>) =>
      a.id === b.id && a.fence === b.fence;
    for (const attempt of ours) if (!leases.some(isSame(attempt))) live.lose(attempt);

    if (ours.length > 0) await db.write((tx) => renew(tx, node, ours, lease));

    for (const held of leases) {
      const isExpired = [held.leaseUntil, this.#graceUntil].every((until) =>
        lease.hasLapsed(until, db.now()),
      );
      if (isExpired && !live.leases().some(isSame(held))) await this.#reclaim(held);
    }
  }

  #readLeases(): Promise<Holding[]> {
    return this.deps.db.sql
      .selectFrom('turns')
      .select(['id', 'fence', 'node', 'leaseUntil'])
      .where('state', '=', sql.lit('running'))
      .execute();
  }

  #reclaim({ id, fence, leaseUntil }: Holding): Promise<void> {
    return this.deps.db.write(async (tx) => {
      const turn = await lockTurn(tx, id);
      const isUnchanged = turn?.state === 'running' && turn.fence === fence && turn.leaseUntil === leaseUntil;
      if (isUnchanged) await reclaim(tx, turn, this.deps.settings.current.maxAttempts);
    });
  }

  /** Returns when it should next be called. */
  async #resumeDue(): Promise<number> {
    const { db } = this.deps;
    const isMistimed = sql<boolean>`"restingSince" > ${latestPossible(db.now())}`;
    const all = db.sql
      .selectFrom('turns')
      .select(['id', 'resumeAt'])
      .where('resumeAt', 'is not', null)
      .$narrowType<{ resumeAt: number }>();

    for (const turn of await all.where(isMistimed).execute()) await db.write((tx) => endRest(tx, turn));

    const resting = await all.orderBy('resumeAt').orderBy('position').limit(RESUMED_AT_ONCE).execute();

    for (const turn of resting) {
      if (turn.resumeAt > db.now()) return turn.resumeAt;
      await db.write((tx) => endRest(tx, turn));
    }
    return resting.length === RESUMED_AT_ONCE ? db.now() : Number.POSITIVE_INFINITY;
  }
}

/** Skips a turn that is locked, rather than risk a deadlock. There are two more chances before it expires. */
async function renew(tx: Tx, node: string, turns: Pick<Turn, 'id'>[], lease: Lease): Promise<void> {
  const renewable = tx.sql
    .selectFrom('turns')
    .select('id')
    .where(
      'id',
      'in',
      turns.map(({ id }) => id),
    )
    .where((eb) => eb.and({ node, state: 'running' }))
    .$if(tx.dialect === 'postgres', (query) => query.forNoKeyUpdate().skipLocked());

  await tx.sql
    .updateTable('turns')
    .set({ leaseUntil: lease.from(tx.now) })
    .where('id', 'in', renewable)
    .execute();
}
