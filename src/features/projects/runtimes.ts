import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Agent, Agents } from '../../core/agents/agents.ts';
import { changed } from '../../core/subjects.ts';
import { topic } from '../../db/signals.ts';
import { type Project, requireProject } from './folder.ts';
import { IDLE_MS, type Recipe, Runtime, type RuntimeDeps, type Serving } from './runtime.ts';

/** In the data folder, a mark for each static project that is served. */
export const SERVED = 'served';

const MAX_RUNTIMES = 8;

const projectStopped = topic<string>('project-stopped');

/** The projects that this node serves. */
export class Runtimes {
  readonly #all = new Map<string, Runtime>();
  readonly #closing = new Set<Promise<void>>();
  /** The last of each project, until it is started or stopped again. */
  readonly #crashes = new Map<string, string>();
  readonly #folders = new Map<string, string | undefined>();

  constructor(private readonly deps: RuntimeDeps & { agents: Agents }) {
    deps.db.subscribe(projectStopped, (key) => void (key && this.#all.get(key)?.end()));
    deps.agents.mirror.onChange(() => {
      for (const runtime of this.#all.values()) {
        if (this.#obstacleTo(runtime.project, runtime.recipe.kind)) void runtime.end();
      }
    });
  }

  crashOf(project: Project): string | undefined {
    return this.#crashes.get(keyOf(project));
  }

  /** Where it was last served from, if that was a checkout. */
  folderOf(project: Project): string | undefined {
    const mark = this.#markOf(project);
    return (
      this.#folders.get(keyOf(project)) ?? ((existsSync(mark) && readFileSync(mark, 'utf8')) || undefined)
    );
  }

  /** Its folder may be gone while its server runs on. */
  find(agent: Agent, name: string): Project {
    return this.#all.has(keyOf({ agent, name })) ? { agent, name } : requireProject(agent, name);
  }

  /** A static project counts as served on every node until it is stopped, since a visit can start it. */
  kindOf(project: Project): Recipe['kind'] | undefined {
    const isMarked = existsSync(this.#markOf(project)) && !this.#obstacleTo(project, 'static');
    return this.#all.get(keyOf(project))?.recipe.kind ?? (isMarked ? 'static' : undefined);
  }

  /** Replaces whatever serves the project in another way. */
  async start(project: Project, recipe: Recipe): Promise<Serving> {
    const serving = await this.#run(project, recipe);

    const mark = this.#markOf(project);
    mkdirSync(dirname(mark), { recursive: true });
    if (recipe.kind === 'static') writeFileSync(mark, project.folder ?? '');
    else rmSync(mark, { force: true });
    this.#announce();
    return serving;
  }

  async visit(project: Project): Promise<Serving> {
    const running = this.#all.get(keyOf(project));
    if (running) return running.serving;
    if (this.kindOf(project)) {
      const folder = readFileSync(this.#markOf(project), 'utf8') || undefined;
      return this.#run({ ...project, folder }, { kind: 'static' });
    }

    const { name, agent } = project;
    const state = this.crashOf(project) ? 'has crashed' : 'is not running here';
    const message =
      this.#obstacleTo(project, 'dev') ?? `${name} ${state}. Ask ${agent.name} to start it again.`;
    throw new Fault('not-found', 'project_not_running', message);
  }

  async stop(project: Project): Promise<void> {
    rmSync(this.#markOf(project), { force: true });
    this.#crashes.delete(keyOf(project));
    await this.#all.get(keyOf(project))?.end();
    await this.deps.db.write(async (tx) => tx.publish(projectStopped, keyOf(project)));
    this.#announce();
  }

  async endAllOf(agentId: string): Promise<void> {
    for (const runtime of this.#all.values()) if (runtime.project.agent.id === agentId) void runtime.end();
    await Promise.all(this.#closing);
  }

  async close(): Promise<void> {
    for (const runtime of this.#all.values()) void runtime.end();
    await Promise.all(this.#closing);
  }

  #run(project: Project, recipe: Recipe): Promise<Serving> {
    const obstacle = this.#obstacleTo(project, recipe.kind);
    if (obstacle) throw new Fault('conflict', 'agent_not_running', obstacle);

    const key = keyOf(project);
    const running = this.#all.get(key);
    if (running?.isOf(project, recipe)) {
      running.touch();
      return running.serving;
    }

    void running?.end();
    this.#makeRoom();
    this.#crashes.delete(key);
    this.#folders.set(key, project.folder);
    const runtime: Runtime = new Runtime(this.deps, project, recipe, (closing) => {
      this.#all.delete(key);
      if (runtime.crash) this.#crashes.set(key, runtime.crash);
      this.#announce();
      this.#closing.add(closing);
      void closing.then(() => this.#closing.delete(closing));
    });
    this.#all.set(key, runtime);
    return runtime.serving;
  }

  /** A paused agent's files can still be looked at, but none of its programs runs. */
  #obstacleTo({ agent: { id, name } }: Project, kind: Recipe['kind']): string | undefined {
    const agent = this.deps.agents.find(id);
    if (!agent || agent.isArchived) return `${name} has been removed, so its projects are not served.`;
    if (!agent.isPaused || kind === 'static') return undefined;
    return `${name} is paused, so its servers do not run. An admin can resume it.`;
  }

  #announce(): void {
    this.deps.db.broadcast(changed('previews'), undefined);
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
    return join(this.deps.dataDir, SERVED, keyOf(project));
  }
}

function keyOf({ agent, name }: Project): string {
  return `${basename(agent.workspace)}/${name}`;
}
