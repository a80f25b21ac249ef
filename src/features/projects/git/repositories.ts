import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Core } from '../../../core/core.ts';
import { type Project, REPOSITORIES } from '../folder.ts';
import { type Git, gitOf, isUrl } from './git.ts';
import { Repository } from './repository.ts';

/** The server's copies: one for each project of each workspace, so that no member reads another's commits. */
export class Repositories {
  readonly #git: Git;
  readonly #stopping = new AbortController();
  /** The end of each line of work that is under way. */
  readonly #lines = new Map<string, Promise<unknown>>();
  /** Callers share a fetch that has not begun. One that has may miss the commit that they came for. */
  readonly #nextFetches = new Map<string, Promise<void>>();

  constructor(private readonly core: Pick<Core, 'supervisor' | 'config'>) {
    this.#git = gitOf(core.supervisor, () => core.config.environment(), this.#stopping.signal);
  }

  of({ agent, name }: Project): Repository {
    const { dataDir, projectDir } = this.core.config;
    const source = agent.definition.projects.find((it) => it.name === name);
    const dir = join(dataDir, REPOSITORIES, basename(agent.workspace), `${name}.git`);
    return new Repository(this.#git, dir, source && addressOf(source.repository, projectDir), source?.branch);
  }

  /** It has a line of its own, so that a source which hangs holds up nothing else. */
  fetch(repository: Repository): Promise<void> {
    const { dir } = repository;
    const next =
      this.#nextFetches.get(dir) ??
      this.#inLine(`fetch ${dir}`, () => {
        this.#nextFetches.delete(dir);
        return repository.fetch();
      });
    this.#nextFetches.set(dir, next);
    return next;
  }

  /** Orders this node's work on a project's checkouts and changes. Between nodes, each write checks what it read. */
  alone<Result>(repository: Repository, work: () => Promise<Result>): Promise<Result> {
    return this.#inLine(repository.dir, work);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#lines.values());
  }

  #inLine<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#lines.get(key) ?? Promise.resolve()).then(work);
    const end = Promise.allSettled([result]).then(() => {
      if (this.#lines.get(key) === end) this.#lines.delete(key);
    });
    this.#lines.set(key, end);
    return result;
  }
}

function addressOf(repository: string, projectDir: string): string {
  if (repository.startsWith('file:')) return fileURLToPath(repository);
  return isUrl(repository) ? repository : resolve(projectDir, repository);
}
