import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import { cancel } from '../../core/turns/end.ts';
import { StaleAttempt } from '../../core/turns/fence.ts';
import { turnChanged } from '../../core/turns/transition.ts';
import { findTurn, lockTurn, type Turn } from '../../core/turns/turn.ts';
import { type AvailabilityDeps, obstacleOf } from './availability.ts';

/** How long other nodes get to claim what this one cannot run. */
const OTHER_NODES_MS = 5 * SECOND_MS;
/** The safety net under the notifications. */
const LOOK_AGAIN_MS = 30 * SECOND_MS;

/** Follows the consultations that this node's attempts wait for, wherever they run. */
export class Watcher {
  readonly #loops = new Map<string, Loop>();

  constructor(private readonly deps: StoreDeps & AvailabilityDeps) {
    const wakeAll = (): void => {
      for (const loop of this.#loops.values()) loop.wake();
    };

    deps.gate.onChange(wakeAll);
    deps.db.subscribe(reconnected, wakeAll);
    deps.db.subscribe(turnChanged, (news) => {
      if (!news) wakeAll();
      else if (news.state !== 'running') this.#loops.get(news.id)?.wake();
    });
  }

  /** The turn once it has ended, or nothing if its chat was deleted. One that cannot run is cancelled. */
  async ended(id: string, signal: AbortSignal): Promise<Turn | undefined> {
    let giveUp = (): void => {};

    try {
      return await new Promise((resolve, reject) => {
        giveUp = () => reject(new StaleAttempt());
        if (signal.aborted) return giveUp();
        signal.addEventListener('abort', giveUp);

        const loop = new Loop('Waiting for a teammate', this.deps, async () => {
          const turn = await findTurn(this.deps.db, id);
          if (turn?.endedAt === null) return this.#tend(turn);

          resolve(turn);
          return null;
        });
        this.#loops.set(id, loop);
        loop.wake();
      });
    } finally {
      signal.removeEventListener('abort', giveUp);
      await this.#loops.get(id)?.stop();
      this.#loops.delete(id);
    }
  }

  /** Returns when to look at the open turn again. */
  async #tend(turn: Turn): Promise<number> {
    const { db } = this.deps;

    if (this.#whyStuck(turn)) {
      await db.write(async (tx) => {
        const locked = await lockTurn(tx, turn.id);
        const message = locked && this.#whyStuck(locked);
        if (message) await cancel(tx, turn.id, { code: 'teammate_unavailable', message });
      });
    }
    return turn.readyAt === null ? LOOK_AGAIN_MS : SECOND_MS;
  }

  #whyStuck({ state, agentId, readyAt }: Turn): string | undefined {
    if (state !== 'queued') return undefined;

    const obstacle = obstacleOf(this.deps, agentId);
    const wasPassedOver = readyAt !== null && this.deps.db.now() - readyAt >= OTHER_NODES_MS;
    return obstacle?.isLocal && !wasPassedOver ? undefined : obstacle?.reason;
  }
}
