import { systemClock } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Lease } from '../../db/lease.ts';
import type { Confinement } from '../../process/sandbox.ts';
import { holdKeeper } from '../accounts/hold-keeper.ts';
import type { Agent } from '../agents/agents.ts';
import { admit, readmitter } from '../spend/admission.ts';
import { Claimer } from '../turns/claim.ts';
import { turnQueued } from '../turns/enqueue.ts';
import { Sweeper } from '../turns/sweeper.ts';
import { turnChanged, turnReady } from '../turns/transition.ts';
import type { Turn } from '../turns/turn.ts';
import { confinementOf } from './confinement.ts';
import type { RunnerDeps } from './deps.ts';
import type { Interruption } from './live-attempt.ts';
import { run } from './run.ts';

const LOCKED_RETRY_MS = 25;

interface WorkerOptions {
  /** New for each process, and the mark of its children. */
  node: string;
  lease: Lease;
  /** Runs only what was sent through this process, and leaves the rest of the queue for a real server. */
  isPrivate: boolean;
}

interface Running {
  turn: Turn;
  interrupt(reason: Interruption): void;
  done: Promise<void>;
}

/** Claims turns as slots come free, and runs them. */
export class Worker {
  readonly #running = new Set<Running>();
  readonly #stopping = new AbortController();
  readonly #claimer: Claimer;
  readonly #loop: Loop;
  readonly #sweeper: Sweeper;
  readonly #holdKeeper: Loop;
  readonly #readmitter: Loop | undefined;
  #isClaiming = false;
  #isDraining = false;

  constructor(
    private readonly deps: RunnerDeps,
    options: WorkerOptions,
  ) {
    const { db, gate } = deps;
    const chatIds = options.isPrivate ? new Set<string>() : undefined;
    const live = {
      leases: () => [...this.#running].map(({ turn }) => turn),
      lose: ({ id, fence }: Pick<Turn, 'id' | 'fence'>) =>
        this.#interrupt('stale', (turn) => turn.id === id && turn.fence === fence),
    };

    this.#claimer = new Claimer({
      ...options,
      chatIds,
      canRun: (agentId, model) => !gate.blockerOf(agentId, model),
      async admit(tx, turn) {
        let deferral = await admit(tx, deps, turn);
        for (const ability of deps.abilities) deferral ??= await ability.admit?.(tx, turn);
        return deferral;
      },
    });
    // A lock is held for real time, whatever clock the server goes by.
    this.#loop = new Loop('Claiming turns', { log: deps.log, clock: systemClock }, () => this.#claim());
    this.#sweeper = new Sweeper({ ...deps, ...options, live }, this.#loop.wake);
    this.#holdKeeper = holdKeeper(deps, () => {
      this.#isClaiming = true;
      this.#loop.wake();
    });

    this.#readmitter = options.isPrivate ? undefined : readmitter(deps);

    gate.onChange(this.#loop.wake);
    db.subscribe(turnReady, (turn) => {
      if (!turn || !this.#claimer.hasTaken(turn)) this.#loop.wake();
    });
    db.subscribe(turnChanged, (news) => {
      if (!news) return;
      const isOver = (turn: Turn): boolean =>
        news.fence > turn.fence || (news.fence === turn.fence && news.state !== 'running');
      this.#interrupt('stale', (turn) => turn.id === news.id && isOver(turn));
    });

    db.on(turnQueued, (_, turn) => {
      if (turn.lane !== 'unattended') chatIds?.add(turn.chatId);
      // On SQLite the claim then shares the message's commit, which saves a write to disk before the first token.
      if (db.dialect === 'sqlite') this.#loop.wake();
    });
  }

  get isStopping(): boolean {
    return this.#stopping.signal.aborted;
  }

  confinementOf(agent: Agent): Promise<Confinement | null> {
    return confinementOf(this.deps, agent);
  }

  /** Takes back what an earlier server left, and begins claiming once the harnesses are known. */
  async start(): Promise<void> {
    await this.#sweeper.start();
    this.#readmitter?.start();
    this.deps.gate.onChange(this.#holdKeeper.wake);
    this.#holdKeeper.wake();
  }

  /** Looks now for a harness that was missing. */
  checkHarnesses(): void {
    this.#holdKeeper.wake();
  }

  harnessesChecked(): Promise<void> {
    return this.#holdKeeper.settled();
  }

  /** Starts no new chain, and resolves when the running ones have ended. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    await this.#loop.settled();
    await this.#allDone();
  }

  /** Stops the running attempts and queues their turns again, unspent. */
  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#stopping.abort();
    this.#interrupt('shutdown', () => true);

    await this.#allDone();
    await Promise.all([
      this.#sweeper.stop(),
      this.#holdKeeper.stop(),
      this.#readmitter?.stop(),
      this.deps.sessions.stop(),
    ]);
  }

  async #allDone(): Promise<void> {
    while (this.#running.size > 0) await Promise.all([...this.#running].map(({ done }) => done));
  }

  async #claim(): Promise<number | null> {
    const { db, settings } = this.deps;
    if (!this.#isClaiming || settings.current.isPaused) return null;

    const claimed = await db.write((tx) => {
      const turns = [...this.#running].map(({ turn }) => turn);
      const inSlots = turns.filter(({ lane }) => lane !== 'consultation');
      const consultations = settings.current.maxParallel - (turns.length - inSlots.length);

      if (this.#isDraining) {
        return this.#claimer.claim(tx, { slots: 0, consultations, onlyAskedBy: turns.map(({ id }) => id) });
      }

      const isSuspectRunning = inSlots.some(({ isSuspect }) => isSuspect);
      return this.#claimer.claim(tx, {
        slots: settings.current.maxParallel - inSlots.length,
        heldUnattended: inSlots.filter(({ lane }) => lane === 'unattended').length,
        isSuspectRunning,
        consultations,
      });
    });

    for (const turn of claimed) this.#launch(turn);
    return this.#claimer.didSkipLocked ? LOCKED_RETRY_MS : null;
  }

  #launch(turn: Turn): void {
    const controller = new AbortController();
    // The thread's last harness may still be dying, after a cancel.
    const earlier = [...this.#running]
      .filter((other) => other.turn.chatId === turn.chatId && other.turn.thread === turn.thread)
      .map(({ done }) => done);

    const running: Running = {
      turn,
      interrupt: (reason) => controller.abort(reason),
      done: Promise.all(earlier)
        .then(() => run(this.deps, turn, controller, this.#stopping.signal))
        .finally(() => {
          this.#running.delete(running);
          if (!this.#claimer.didEmptyQueue) this.#loop.wake();
        }),
    };
    this.#running.add(running);
  }

  #interrupt(reason: Interruption, matches: (turn: Turn) => boolean): void {
    for (const running of this.#running) if (matches(running.turn)) running.interrupt(reason);
  }
}
