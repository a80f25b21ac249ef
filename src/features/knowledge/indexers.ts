import pLimit from 'p-limit';
import { Loop } from '../../base/loop.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { Agent, Agents } from '../../core/agents/agents.ts';
import type { Bookshelf } from '../../core/agents/bookshelf.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { documentsOf, removeDocuments } from './documents.ts';
import { IndexWriter } from './index-writer.ts';
import { Indexer } from './indexer.ts';
import { sourcesOf } from './names.ts';
import { idOf, NOT_YET_INDEXED } from './source.ts';

/** One indexer for each source that some agent names. */
export class Indexers {
  readonly #running = new Map<string, Indexer>();
  #retired: Promise<unknown> = Promise.resolve();
  /** Apart, so that slow sites hold up no files. */
  readonly #slots = { path: pLimit(3), url: pLimit(6) };
  readonly #cleaner: Loop;
  #isStopped = false;

  constructor(
    private readonly deps: StoreDeps & {
      agents: Agents;
      bookshelf: Bookshelf;
      projectDir: string;
      outbound: Outbound;
    },
  ) {
    this.#cleaner = new Loop('Removing unused knowledge', deps, async (signal) => {
      await this.#retired;
      await this.#removeUnused(signal);
      return null;
    });
  }

  /** Indexes the sources of every agent, now and as the books change. */
  followAgents(): void {
    this.deps.agents.mirror.onChange(() => this.#follow());
    this.#follow();
  }

  /** Gives sources that have only just appeared a moment, so that an agent's first answer has them. */
  async started(sources: KnowledgeSource[]): Promise<void> {
    await Promise.all(sources.map((source) => this.#indexerOf(source)?.started));
  }

  /** Waits for the sources of every agent to be indexed whole. */
  async ready(): Promise<void> {
    const sources = [...sourcesById(this.deps.agents.list()).values()];
    await Promise.all(sources.map((source) => this.#indexerOf(source)?.settled()));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    const indexers = [...this.#running.values()];
    await Promise.all([this.#cleaner.stop(), this.#retired, ...indexers.map((indexer) => indexer.stop())]);
  }

  #indexerOf(source: KnowledgeSource): Indexer | undefined {
    const id = idOf(source);
    if (!this.#running.has(id) && !this.#isStopped) {
      this.#running.set(id, new Indexer(this.deps, source, this.#slots[source.kind]));
    }
    return this.#running.get(id);
  }

  #follow(): void {
    const wanted = sourcesById(this.deps.agents.list());
    for (const source of wanted.values()) this.#indexerOf(source);

    for (const [id, indexer] of this.#running) {
      if (wanted.has(id)) continue;
      this.#running.delete(id);
      this.#retired = Promise.all([this.#retired, indexer.stop()]).then(() => {});
    }
    this.#cleaner.wake();
  }

  async #removeUnused(signal: AbortSignal): Promise<void> {
    const { db, agents } = this.deps;
    const stored = await db.sql.selectFrom('knowledgeSources').select('id').execute();
    // An archived agent keeps its index: its file may be away only for a checkout.
    const named = (): Map<string, unknown> => sourcesById(agents.mirror.value.byId.values());
    const used = named();

    for (const { id } of stored) {
      if (used.has(id) || named().has(id)) continue;

      const lease = await IndexWriter.take(db, id, signal);
      if (!lease) continue;

      // Should the source be named again meanwhile, its indexer takes over and finds it unfinished.
      await lease.write((tx) => lease.update(tx, NOT_YET_INDEXED));
      await removeDocuments(
        lease.write,
        (await documentsOf(db, id)).map((document) => document.id),
      );
      await lease.write(({ sql }) => sql.deleteFrom('knowledgeSources').where('id', '=', id).execute());
    }
  }
}

function sourcesById(agents: Iterable<Agent>): Map<string, KnowledgeSource> {
  const sources = [...agents].flatMap(({ definition }) => sourcesOf(definition));
  return new Map(sources.map((source) => [idOf(source), source]));
}
