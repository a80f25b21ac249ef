import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Under `npm start`, one Ctrl+C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 200;

/** Turns signals into ever firmer requests: to drain (if it may), to stop, and then to exit at once. */
export class Shutdown {
  readonly #draining = new AbortController();
  readonly #stopping = new AbortController();
  readonly drainAsked = abortOf(this.#draining.signal);
  readonly stopAsked = abortOf(this.#stopping.signal);
  #interruptedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly mayDrain: boolean) {
    for (const signal of SIGNALS) process.on(signal, () => this.#receive(signal));
  }

  readonly stop = (): void => this.#stopping.abort();

  #receive(signal: (typeof SIGNALS)[number]): void {
    if (signal === 'SIGINT') {
      if (performance.now() - this.#interruptedAt < ECHO_MS) return;
      this.#interruptedAt = performance.now();
    }

    if (this.#stopping.signal.aborted) {
      // A closing terminal hangs up more than once. Otherwise the watchdog ends whatever is left.
      if (signal !== 'SIGHUP') process.exit(128 + constants.signals[signal]);
    } else if (signal === 'SIGTERM' && this.mayDrain && !this.#draining.signal.aborted) {
      this.#draining.abort();
    } else this.stop();
  }
}

function abortOf(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
}
