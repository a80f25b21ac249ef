import { Fault } from '../../base/errors.ts';
import { withId, withName } from '../../book/mentions.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import { findVersion } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { BookFiles } from './book-files.ts';
import { type Mending, Mentions } from './mentions.ts';
import { newName } from './names.ts';
import { keepReplaced } from './replaced.ts';

const UNTOUCHED: Mending = { mended: [], left: [] };

/** Renames, removes and restores agents by editing their books, as a person would. The bookshelf does the rest. */
export class Life {
  readonly #files: BookFiles;

  constructor(private readonly core: Core) {
    this.#files = new BookFiles(core.bookshelf.options.projectDir);
  }

  /** The file keeps its path, which paths in other books and the book's own tests rely on. */
  async rename(agent: Agent, typed: string, mends: boolean): Promise<Mending> {
    const { path, source, revision } = this.#files.read(present(agent).path);
    const { name } = newName(this.core, typed, agent);
    const renamed = withName(source, name);

    const drafts = new Map([[path, renamed]]);
    const { entries } = await loadLibrary({ ...this.core.bookshelf.options, drafts });
    const error = entries.find((it) => it.path === path)?.diagnostics.find((it) => it.severity === 'error');
    if (error) {
      const message = `The name would not take effect, since line ${error.line} of ${path} has an error. ${error.message} Mend that first.`;
      throw new Fault('conflict', 'book_broken', message);
    }

    // Nothing is awaited between the writes, so that the books are never read half changed.
    const mentions = mends ? await Mentions.of(this.core, agent) : undefined;
    this.#files.save(path, renamed, revision);
    return this.#read(mentions?.rename(name));
  }

  /** For a rename that was made in the text of the book. */
  async mend(agent: Agent): Promise<Mending> {
    return this.#read((await Mentions.of(this.core, present(agent))).rename(agent.name));
  }

  async remove(agent: Agent, mends: boolean): Promise<Mending> {
    if (agent.isArchived) return UNTOUCHED;

    const file = this.#files.read(agent.path);
    await keepReplaced(this.core, file);
    const mending = mends ? await (await Mentions.of(this.core, agent)).drop(file.source) : undefined;
    this.#files.remove(file);
    return this.#read(mending);
  }

  /** Writes its last good version back, beside any book that has taken its path. */
  async restore(agent: Agent, typed = agent.name): Promise<void> {
    if (!agent.isArchived) return;

    const { source = '' } = (await findVersion(this.core.db, agent.id, agent.version)) ?? {};
    const { name } = newName(this.core, typed, agent);
    const path = this.#files.freePath(agent.path);
    const text = name === agent.name ? source : withName(source, name);

    // Its text and its place say which agent it is, unless they have changed or another has had that place.
    const isShared = this.core.agents.removed().some((it) => it.id !== agent.id && it.path === path);
    const isPlain = name === agent.name && path === agent.path && !isShared;
    const file = this.#files.save(path, isPlain ? text : withId(text, agent.id), null);
    await this.#read();
    if (!this.core.agents.require(agent.id).isArchived) return;

    // The id in a book with errors does not count, so the file would be left as nobody's.
    const error = this.core.bookshelf.diagnostics.get(path)?.find(({ severity }) => severity === 'error');
    this.#files.remove(file);
    await this.#read();
    const message = `${agent.name} was not restored, since its book has an error now. ${error?.message} Mend that first.`;
    throw new Fault('conflict', 'book_broken', message);
  }

  async #read(mending = UNTOUCHED): Promise<Mending> {
    await this.core.bookshelf.refresh();
    return mending;
  }
}

function present(agent: Agent): Agent {
  if (!agent.isArchived) return agent;
  throw new Fault('conflict', 'agent_removed', `${agent.name} has been removed. Restore it first.`);
}
