import { type CancelTimer, type Clock, MINUTE_MS } from '../../base/clock.ts';
import type { Logger } from '../../base/logger.ts';
import type { Link } from './link.ts';

const IDLE_LINKS = 16;
const IDLE_MS = 10 * MINUTE_MS;

interface Entry {
  link: Link;
  key: string;
  /** A turn may begin before the one ahead of it has let go. */
  users: number;
  cancelTimer?: CancelTimer;
}

interface Loan {
  link: Link;
  release(options: { keep: boolean }): Promise<void>;
}

/** Keeps links from one turn to the next, so that a program need not start for each. */
export class Pool {
  /** Least recently used first. */
  readonly #entries = new Map<string, Entry>();
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly deps: { clock: Clock; log: Logger }) {}

  /** The link that was kept at that place if its key still holds, and otherwise a new one. */
  async take(place: string, key: string, open: () => Link): Promise<Loan> {
    if (this.#entries.get(place)?.key !== key) await this.#evict(place);

    const entry = this.#entries.get(place) ?? { link: open(), key, users: 0 };
    entry.users++;
    entry.cancelTimer?.();
    this.#entries.delete(place);
    this.#entries.set(place, entry);

    return { link: entry.link, release: ({ keep }) => this.#release(place, entry, keep) };
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#closing, ...[...this.#entries.keys()].map((place) => this.#evict(place))]);
  }

  async #release(place: string, entry: Entry, keep: boolean): Promise<void> {
    if (--entry.users > 0 || this.#entries.get(place) !== entry) return;
    if (!keep) return this.#evict(place);

    entry.cancelTimer = this.deps.clock.after(IDLE_MS, () => void this.#evict(place));
    const idle = [...this.#entries].filter(([, { users }]) => users === 0);
    for (const [oldest] of idle.slice(0, -IDLE_LINKS)) void this.#evict(oldest);
  }

  async #evict(place: string): Promise<void> {
    const entry = this.#entries.get(place);
    if (!entry) return;

    entry.cancelTimer?.();
    this.#entries.delete(place);
    const closing = entry.link
      .close()
      .catch((error) => this.deps.log.warn('An MCP server could not be closed', error));
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }
}
