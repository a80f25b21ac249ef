import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import { type Diagnostic, explain } from '../../book/diagnostic.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { topic } from '../../db/signals.ts';
import type { Agent, Agents } from './agents.ts';
import { type Change, changesOf } from './changes.ts';
import { FolderWatcher } from './folder-watcher.ts';
import { type LibraryEntry, type LibraryOptions, loadLibrary, sourcesOf } from './library.ts';
import { Moves, stampsOf } from './moves.ts';
import { dropNewcomer, readNewcomers, saveNewcomer } from './newcomers.ts';
import { recordBooks } from './record.ts';

/** The books' diagnostics changed, whether or not an agent did. */
export const diagnosticsChanged = topic('diagnostics');

/** No watcher sees another machine change a shared volume, or the network or folder come back that a broken book lacks. */
const SWEEP_MS = MINUTE_MS;

/** Keeps the recorded agents in step with the files in `agents/`. */
export class Bookshelf {
  readonly options: LibraryOptions;

  readonly #contentProblems = new Map<string, string | null>();
  readonly #loop: Loop;
  readonly #watcher: FolderWatcher;
  readonly #moves = new Moves();
  #diagnostics = new Map<string, Diagnostic[]>();
  #sources: string[] | undefined;

  constructor(
    private readonly deps: StoreDeps & { agents: Agents },
    options: LibraryOptions,
  ) {
    this.options = { ...options, contentProblem: (path) => this.#contentProblems.get(path) ?? null };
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

  /** Has `write` create a book, which is then a new agent, whichever had its path or its name before. */
  async create<File>(path: string, write: () => File | Promise<File>): Promise<File> {
    const { db } = this.deps;
    // A file that was removed a moment ago must be known to be gone, or the new one would pass for an edit of it.
    await this.refresh();

    // It is recorded before the file exists, since any node may be the first to read that.
    const isFree = !existsSync(join(this.options.projectDir, path));
    if (isFree) await db.write((tx) => saveNewcomer(tx, { path, isAwaited: 1 }));
    try {
      return await write();
    } catch (error) {
      // Where there is a file after all, another request created it, and needs the record.
      if (isFree && !existsSync(join(this.options.projectDir, path)))
        await db.write((tx) => dropNewcomer(tx, path));
      throw error;
    } finally {
      await this.refresh();
    }
  }

  /** Takes word of what cannot be read in a source of knowledge, which is then a warning in the books that name it. */
  noteContentProblem(path: string, problem: string | null): void {
    if ((this.#contentProblems.get(path) ?? null) === problem) return;

    this.#contentProblems.set(path, problem);
    // A worker does not follow the books, and must not begin to.
    if (this.#sources) this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#watcher.stop();
  }

  /** Where the books were read from. A worker, which does not follow them, looks each time. */
  async sources(): Promise<string[]> {
    return this.#sources ?? sourcesOf(await loadLibrary({ projectDir: this.options.projectDir }));
  }

  /** By path, for each file that has any. */
  get diagnostics(): ReadonlyMap<string, Diagnostic[]> {
    return this.#diagnostics;
  }

  diagnosticsOf(agent: Agent): Diagnostic[] {
    const found = [...(this.#diagnostics.get(agent.path) ?? []), ...this.#offerToRestore(agent)];
    if (!agent.definition.id || agent.definition.id === agent.id) return found;

    const message = `This agent already has the id "${agent.id}", and keeps it along with its chats.`;
    return [...found, { severity: 'warning', line: 1, message, suggestion: `Write META ID ${agent.id}` }];
  }

  /** A new agent in a removed one's place may have been meant as that one. The note lasts until the first edit. */
  #offerToRestore({ version, path, slug }: Agent): Diagnostic[] {
    if (version > 1) return [];

    const [earlier] = this.deps.agents.removed().filter((one) => one.path === path || one.slug === slug);
    if (!earlier) return [];

    const message = `This agent does not have the chats, memory and plans of the removed "${earlier.name}" (${earlier.path}).`;
    return [
      {
        severity: 'info',
        line: 1,
        message,
        suggestion: `To bring that one back instead, write META ID ${earlier.id}`,
      },
    ];
  }

  async #read(): Promise<void> {
    const startedAt = Date.now();
    const { entries, folders } = await loadLibrary(this.options);
    this.#sources = sourcesOf({ entries, folders });

    // The project folder is watched for `agents/` itself coming or going.
    const watched = [this.options.projectDir, ...folders];
    const unwatched = watched.filter((folder) => !this.#watcher.isWatching(folder));
    this.#watcher.watch(watched, (folder, name) => name === 'agents' || folders.includes(folder));
    // A file that arrived in a new folder between the reading and the watching would otherwise be missed.
    if (unwatched.some((folder) => changedSince(folder, startedAt))) this.#loop.wake();

    await this.#record(entries);
    this.#report(entries);
  }

  async #record(entries: LibraryEntry[]): Promise<void> {
    const { db, agents } = this.deps;
    const stamps = await stampsOf(
      this.options.projectDir,
      entries.map(({ path }) => path),
    );
    const reading = { entries, moves: this.#moves.since(stamps) };

    const due = changesOf(reading, [...agents.mirror.value.byId.values()], await readNewcomers(db));
    if (due.agents.length + due.arrived.length + due.settled.length > 0) {
      const changes = await db.write((tx) => recordBooks(tx, reading));
      await agents.mirror.fresh();
      for (const change of changes) this.#announce(change);
    }
    this.#moves.remember(stamps, agents.list());
  }

  #announce({ agent: { id, name, path, isArchived }, previous }: Change): void {
    if (!previous || previous.isArchived === isArchived) return;

    this.deps.log.info(
      isArchived
        ? `${name} is archived, since its book is no longer at ${path}. Put the book back, or write "META ID ${id}" in another, to restore it.`
        : `${name} is restored from ${path}, with its chats, memory and plans.`,
    );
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
