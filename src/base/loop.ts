import { backOffMs } from './back-off.ts';
import { type CancelTimer, type Clock, SECOND_MS } from './clock.ts';
import type { Logger } from './logger.ts';

/** Does one round of work and says how long to rest before the next, or `null` to rest until woken. */
type Round = (signal: AbortSignal) => Promise<number | null>;

const BACK_OFF = { firstMs: 250, longestMs: 10 * SECOND_MS };

/** A background job: its rounds never overlap, no wake is lost, and a round that throws is tried again. */
export class Loop {
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;
  #cancelTimer: CancelTimer | undefined;
  #isWoken = false;
  #failures = 0;

  constructor(
    private readonly name: string,
    private readonly deps: { clock: Clock; log: Logger },
    private readonly round: Round,
  ) {}

  /** Runs a round now, or right after the one under way. The first wake starts the loop. */
  readonly wake = (): void => {
    if (this.#stopping.signal.aborted) return;

    this.#isWoken = true;
    this.#running ??= this.#run();
  };

  start(): void {
    this.wake();
  }

  /** Resolves when no round is under way or owed. */
  async settled(): Promise<void> {
    await this.#running;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#cancelTimer?.();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    this.#cancelTimer?.();

    let restMs: number | null;
    do {
      this.#isWoken = false;
      restMs = await this.#tryRound(signal);
    } while (this.#isWoken && this.#failures === 0 && !signal.aborted);

    this.#running = undefined;
    if (restMs !== null && !signal.aborted) this.#cancelTimer = this.deps.clock.after(restMs, this.wake);
  }

  async #tryRound(signal: AbortSignal): Promise<number | null> {
    const { clock } = this.deps;
    const startedAt = clock.now();

    try {
      const restMs = await this.round(signal);
      this.#failures = 0;
      // A round that outlasted its rest gets none: the clock may have jumped, as when the machine sleeps.
      const tookMs = clock.now() - startedAt;
      return restMs !== null && tookMs >= Math.max(restMs, SECOND_MS) ? 0 : restMs;
    } catch (error) {
      if (!signal.aborted) this.deps.log.error(`${this.name} failed and will be tried again`, error);
      return backOffMs(BACK_OFF, ++this.#failures);
    }
  }
}
