import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS } from '../base/clock.ts';
import { Loop } from '../base/loop.ts';
import { type Diagnostic, explain } from '../book/diagnostic.ts';
import type { StoreDeps } from '../db/mirror.ts';
import { topic } from '../db/signals.ts';
import type { Agent, Agents } from './agents.ts';
import { FolderWatcher } from './folder-watcher.ts';
import { type LibraryEntry, type LibraryOptions, loadLibrary } from './library.ts';
import { changesOf, recordBooks } from './record.ts';

/** The books' diagnostics changed, whether or not an agent did. */
export const diagnosticsChanged = topic('diagnostics');

/** No watcher sees another machine change a shared volume, or the network or folder come back that a broken book lacks. */
const SWEEP_MS = MINUTE_MS;

/** Keeps the recorded agents in step with the files in `agents/`. */
export class Bookshelf {
  readonly #loop: Loop;
  readonly #watcher: FolderWatcher;
  #diagnostics = new Map<string, Diagnostic[]>();

  constructor(
    private readonly deps: StoreDeps & { agents: Agents },
    readonly options: LibraryOptions,
  ) {
    this.#loop = new Loop('Reading the books', deps, async () => {
      await this.#read();
      const isAnyBroken = [...this.#diagnostics.values()].flat().some(({ severity }) => severity === 'error');
      return isAnyBroken || deps.db.dialect === 'postgres' ? SWEEP_MS : null;
    });
    this.#watcher = new FolderWatcher(deps.log, this.#loop.wake);
  }

  /** Reads the books now, and from then on whenever they change. */
  async refresh(): Promise<void> {
    this.#loop.wake();
    await this.#loop.settled();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#watcher.stop();
  }

  /** By path, for each file that has any. */
  get diagnostics(): ReadonlyMap<string, Diagnostic[]> {
    return this.#diagnostics;
  }

  diagnosticsOf(agent: Agent): Diagnostic[] {
    const found = this.#diagnostics.get(agent.path) ?? [];
    if (!agent.definition.id || agent.definition.id === agent.id) return found;

    const message = `This agent already has the id "${agent.id}", and keeps it along with its chats.`;
    return [...found, { severity: 'warning', line: 1, message, suggestion: `Write META ID ${agent.id}` }];
  }

  async #read(): Promise<void> {
    const { db, agents } = this.deps;
    const startedAt = Date.now();
    const { entries, folders } = await loadLibrary(this.options);

    // The project folder is watched for `agents/` itself coming or going.
    const watched = [this.options.projectDir, ...folders];
    const unwatched = watched.filter((folder) => !this.#watcher.isWatching(folder));
    this.#watcher.watch(watched, (folder, name) => name === 'agents' || folders.includes(folder));
    // A file that arrived in a new folder between the reading and the watching would otherwise be missed.
    if (unwatched.some((folder) => changedSince(folder, startedAt))) this.#loop.wake();

    if (changesOf(entries, [...agents.mirror.value.byId.values()]).length > 0) {
      await db.write((tx) => recordBooks(tx, entries));
      await agents.mirror.fresh();
    }
    this.#report(entries);
  }

  #report(entries: LibraryEntry[]): void {
    const earlier = this.#diagnostics;
    this.#diagnostics = new Map(
      entries
        .filter(({ diagnostics }) => diagnostics.length > 0)
        .map(({ path, diagnostics }) => [path, diagnostics]),
    );
    if (isDeepStrictEqual(earlier, this.#diagnostics)) return;

    for (const [path, diagnostics] of this.#diagnostics) {
      if (isDeepStrictEqual(earlier.get(path), diagnostics)) continue;
      for (const diagnostic of diagnostics) {
        if (diagnostic.severity === 'error') {
          this.deps.log.warn(`${path}:${diagnostic.line}: error: ${explain(diagnostic)}`);
        }
      }
    }
    this.deps.db.broadcast(diagnosticsChanged, undefined);
  }
}

/** Errs toward yes: file times come from a coarser clock than ours. */
function changedSince(folder: string, time: number): boolean {
  const changedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs;
  return changedAt !== undefined && changedAt > time - 20 && changedAt <= Date.now() + 20;
}
