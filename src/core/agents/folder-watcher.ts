import { type FSWatcher, watch } from 'node:fs';
import type { CancelTimer } from '../../base/clock.ts';
import { systemClock } from '../../base/clock.ts';
import { codeOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';

/** An editor that saves by renaming leaves a moment with no file, which must not look like a removal. */
const QUIET_MS = 80;
/** A folder that never falls quiet must not put off the news for ever. */
const LONGEST_WAIT_MS = 1000;

/** Says when anything changed directly in some folders. One watch a folder, however many files it holds. */
export class FolderWatcher {
  #watchers = new Map<string, FSWatcher>();
  #cancelTimer: CancelTimer | undefined;
  #firstChangeAt: number | undefined;

  constructor(
    private readonly log: Logger,
    private readonly onChange: () => void,
  ) {}

  /** Replaces the set. Each is watched afresh, since a folder may have been swapped for one of the same name. */
  watch(folders: Iterable<string>, matters: (folder: string, name: string) => boolean = () => true): void {
    const earlier = this.#watchers;
    this.#watchers = new Map();

    for (const folder of new Set(folders)) {
      try {
        const watcher = watch(
          folder,
          (_, name) => (name === null || matters(folder, name)) && this.#changed(),
        );
        this.#watchers.set(folder, watcher.on('error', this.#changed));
      } catch (error) {
        if (codeOf(error) !== 'ENOENT') this.log.warn(`Changes in ${folder} cannot be watched`, error);
      }
    }
    for (const watcher of earlier.values()) watcher.close();
  }

  isWatching(folder: string): boolean {
    return this.#watchers.has(folder);
  }

  stop(): void {
    this.watch([]);
    this.#cancelTimer?.();
  }

  readonly #changed = (): void => {
    this.#firstChangeAt ??= performance.now();
    const waitMs = Math.min(QUIET_MS, this.#firstChangeAt + LONGEST_WAIT_MS - performance.now());

    this.#cancelTimer?.();
    this.#cancelTimer = systemClock.after(waitMs, () => {
      this.#firstChangeAt = undefined;
      this.onChange();
    });
  };
}
