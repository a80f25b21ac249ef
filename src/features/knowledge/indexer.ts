import type { LimitFunction } from 'p-limit';
import { backOffMs } from '../../base/back-off.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { Bookshelf } from '../../core/agents/bookshelf.ts';
import { FolderWatcher } from '../../core/agents/folder-watcher.ts';
import { changed } from '../../core/subjects.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { refresh } from './refresh.ts';
import { labelOf, statusesOf } from './source.ts';

/** For changes that no watcher reports, as on a volume shared between machines. */
const FILES_SWEEP_MS = 5 * MINUTE_MS;
const BUSY_RETRY_MS = 5 * SECOND_MS;
/** How long after a source appears a turn may wait for it. A small one is ready well before. */
const GRACE_MS = 3 * SECOND_MS;

/** Keeps one source's index fresh: files as they change, a URL at each start and daily. */
export class Indexer {
  /** Resolves after the first round, or soon in any case. */
  readonly started: Promise<void>;

  readonly #loop: Loop;
  readonly #watcher: FolderWatcher;
  #folders = new Set<string>();
  #failures = 0;

  constructor(
    private readonly deps: StoreDeps & { projectDir: string; outbound: Outbound; bookshelf: Bookshelf },
    private readonly source: KnowledgeSource,
    limit: LimitFunction,
  ) {
    this.#loop = new Loop(`Indexing ${labelOf(source)}`, deps, (signal) => limit(() => this.#round(signal)));
    this.#watcher = new FolderWatcher(deps.log, this.#loop.wake);
    this.#loop.wake();

    // By the real clock, which bounds a real wait.
    const graceOver = new Promise<void>((resolve) => setTimeout(resolve, GRACE_MS).unref());
    this.started = Promise.race([this.#loop.settled(), graceOver]);
  }

  /** Resolves when no round is under way. */
  settled(): Promise<void> {
    return this.#loop.settled();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#watcher.stop();
  }

  async #round(signal: AbortSignal): Promise<number> {
    signal.throwIfAborted();
    const { db, log, projectDir, outbound } = this.deps;

    const folders = new Set<string>();
    const result = await refresh(db, this.source, {
      projectDir,
      outbound,
      signal,
      onFolder: (folder) => folders.add(folder),
    });
    this.#watch(folders);
    if (result.type === 'changed') db.broadcast(changed('knowledge'), undefined);
    await this.#reportProblem();

    if (result.type === 'changed' && result.error) {
      log.warn(`Knowledge ${labelOf(this.source)}: ${result.error}`);
    }
    this.#failures = result.isReachable ? 0 : this.#failures + 1;

    if (result.type === 'busy-elsewhere') return BUSY_RETRY_MS;
    if (result.dueInMs !== undefined) return result.dueInMs;
    if (this.source.kind === 'path') return FILES_SWEEP_MS;
    return result.isReachable
      ? DAY_MS
      : backOffMs({ firstMs: MINUTE_MS, longestMs: HOUR_MS }, this.#failures);
  }

  /** Shows on the book's line, whichever node did the indexing. */
  async #reportProblem(): Promise<void> {
    if (this.source.kind !== 'path') return;

    const [status] = await statusesOf(this.deps.db, [this.source]);
    this.deps.bookshelf.noteContentProblem(this.source.path, status?.error ?? null);
  }

  #watch(folders: Set<string>): void {
    // What changed in a folder between its reading and its watching takes one more round to see.
    if ([...folders].some((folder) => !this.#folders.has(folder))) this.#loop.wake();

    this.#folders = folders;
    this.#watcher.watch(folders);
  }
}
