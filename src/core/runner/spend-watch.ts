import { restBeforeRetry } from '../../db/outage.ts';
import type { HarnessEvent } from '../../harness/contract.ts';
import type { Reached } from '../spend/ceilings.ts';
import type { Tariff } from '../spend/tariff.ts';
import type { Turn } from '../turns/turn.ts';
import type { RunnerDeps } from './deps.ts';

interface Watched {
  turn: Turn;
  tariff: Tariff;
  signal: AbortSignal;
  /** Resolves once the calls so far are in the ledger, and says whether they are. */
  booked(): Promise<boolean>;
  stop(): void;
}

/** Holds an attempt to its ceilings. */
export class SpendWatch {
  /** The one that it was stopped at. */
  reached: Reached | undefined;

  #isUsingTools = false;
  #hasUncheckedCall = false;
  #isClosed = false;

  constructor(
    private readonly deps: RunnerDeps,
    private readonly attempt: Watched,
  ) {}

  /** While the database is away the answer waits for it, so nothing is spent that cannot be counted. */
  async hasRoom(): Promise<boolean> {
    const { ceilings, clock, log } = this.deps;
    const { turn, tariff, signal, booked, stop } = this.attempt;
    const isOver = (): boolean => signal.aborted || this.#isClosed;
    this.#hasUncheckedCall = false;

    for (let failures = 1; !isOver(); failures++) {
      try {
        if (await booked()) {
          const reached = await ceilings.reached(turn, tariff);
          if (!reached || isOver()) break;
          this.reached = reached;
          stop();
        }
      } catch (error) {
        log.error("A turn's ceilings could not be checked yet", error);
      }
      if (!isOver()) await restBeforeRetry(clock, failures, signal);
    }
    return !isOver();
  }

  /**
   * For a harness that calls its model without asking. A call that ended in words may be the last, and to stop then
   * would only lose an answer that is paid for. So that one is checked when the harness shows that it goes on.
   */
  follow({ type }: HarnessEvent): void {
    if (type === 'text' || type === 'tool-start') this.#isUsingTools = type === 'tool-start';

    const isReport = type === 'usage' || type === 'window';
    const goesOn = this.#isUsingTools || (type === 'usage' && this.#hasUncheckedCall);
    if (type === 'tool-start' || type === 'tool-end' || (isReport && goesOn)) void this.hasRoom();
    else if (type === 'usage') this.#hasUncheckedCall = true;
  }

  close(): void {
    this.#isClosed = true;
  }
}
