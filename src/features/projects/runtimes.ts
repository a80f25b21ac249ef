import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { topic } from '../../db/signals.ts';
import type { Project } from './folder.ts';
import { IDLE_MS, type Recipe, Runtime, type RuntimeDeps, type Serving } from './runtime.ts';

const MAX_RUNTIMES = 8;

const projectStopped = topic<string>('project-stopped');

/** The projects that this node serves. */
export class Runtimes {
  readonly #all = new Map<string, Runtime>();
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly deps: RuntimeDeps) {
    deps.db.subscribe(projectStopped, (key) => void (key && this.#all.get(key)?.end()));
  }

  runs(project: Project): boolean {
    return this.#all.has(keyOf(project));
  }

  /** A static project counts as served on every node until it is stopped, since a visit can start it. */
  kindOf(project: Project): Recipe['kind'] | undefined {
    return (
      this.#all.get(keyOf(project))?.recipe.kind ?? (existsSync(this.#markOf(project)) ? 'static' : undefined)
    );
  }

  /** Replaces whatever serves the project in another way. */
  async start(project: Project, recipe: Recipe): Promise<Serving> {
    const serving = await this.#run(project, recipe);

    const mark = this.#markOf(project);
    mkdirSync(dirname(mark), { recursive: true });
    if (recipe.kind === 'static') writeFileSync(mark, project.folder ?? '');
    else rmSync(mark, { force: true });
    return serving;
  }

  async visit(project: Project): Promise<Serving> {
    const running = this.#all.get(keyOf(project));
    if (running) return running.serving;
    if (this.kindOf(project)) {
      const folder = readFileSync(this.#markOf(project), 'utf8') || undefined;
      return this.#run({ ...project, folder }, { kind: 'static' });
    }

    const message = `${project.name} is not running here. Ask ${project.agent.name} to start it again.`;
    throw new Fault('not-found', 'project_not_running', message);
  }

  async stop(project: Project): Promise<void> {
    rmSync(this.#markOf(project), { force: true });
    await this.#all.get(keyOf(project))?.end();
    await this.deps.db.write(async (tx) => tx.publish(projectStopped, keyOf(project)));
  }

  async close(): Promise<void> {
    for (const runtime of this.#all.values()) void runtime.end();
    await Promise.all(this.#closing);
  }

  #run(project: Project, recipe: Recipe): Promise<Serving> {
    const key = keyOf(project);
    const running = this.#all.get(key);
    if (running?.isOf(project, recipe)) {
      running.touch();
      return running.serving;
    }

    void running?.end();
    this.#makeRoom();
    const runtime = new Runtime(this.deps, project, recipe, (closing) => {
      this.#all.delete(key);
      this.#closing.add(closing);
      void closing.then(() => this.#closing.delete(closing));
    });
    this.#all.set(key, runtime);
    return runtime.serving;
  }

  /** A static project gives way, since its link will start it again. */
  #makeRoom(): void {
    if (this.#all.size < MAX_RUNTIMES) return;

    const [idlest] = [...this.#all.values()]
      .filter(({ recipe }) => recipe.kind === 'static')
      .sort((a, b) => a.usedAt - b.usedAt);
    if (!idlest) {
      const message = `${MAX_RUNTIMES} projects are running, which is the limit. Stop one, or wait until one has had no visit for ${IDLE_MS / MINUTE_MS} minutes.`;
      throw new Fault('too-many', 'too_many_runtimes', message);
    }
    void idlest.end();
  }

  #markOf(project: Project): string {
    return join(this.deps.dataDir, 'served', keyOf(project));
  }
}

function keyOf({ agent, name }: Project): string {
  return `${basename(agent.workspace)}/${name}`;
}
