import { type CancelTimer, MINUTE_MS } from '../../base/clock.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Environment } from '../../process/environment.ts';
import { freePort } from '../../process/server-process/port.ts';
import type { ServerProcess } from '../../process/server-process/server-process.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { type DevScript, devServer } from './dev-server.ts';
import type { Project } from './folder.ts';
import { Gateway } from './gateway.ts';
import { proxyTo } from './proxy.ts';
import { staticSite } from './static-site.ts';

/** `port`: the agent runs a server by itself, on a port that we name. */
export type Recipe = { kind: 'static' } | { kind: 'port' } | ({ kind: 'dev' } & DevScript);

export interface Serving {
  gateway: Gateway;
  /** Where the project's own server listens, if it has one. */
  port?: number;
}

export interface RuntimeDeps extends StoreDeps {
  supervisor: Supervisor;
  dataDir: string;
  host: string;
  environment(): Environment;
}

export const IDLE_MS = 30 * MINUTE_MS;

/** One served project. It ends by itself if it cannot start, crashes or has no visitors. */
export class Runtime {
  readonly serving: Promise<Serving>;
  usedAt = 0;
  /** Why it ended, if its server crashed. */
  crash: string | undefined;

  #process: ServerProcess | undefined;
  #cancelTimer: CancelTimer | undefined;
  #ending: Promise<void> | undefined;

  constructor(
    private readonly deps: RuntimeDeps,
    readonly project: Project,
    readonly recipe: Recipe,
    private readonly onEnd: (closing: Promise<void>) => void,
  ) {
    this.touch();
    this.serving = this.#start();
    this.serving.catch(() => this.end());
  }

  isOf({ folder }: Project, recipe: Recipe): boolean {
    const scriptOf = (it: Recipe): string => (it.kind === 'dev' ? it.script : '');
    return (
      folder === this.project.folder &&
      recipe.kind === this.recipe.kind &&
      scriptOf(recipe) === scriptOf(this.recipe)
    );
  }

  readonly touch = (): void => {
    if (this.#ending) return;

    this.usedAt = this.deps.clock.now();
    this.#cancelTimer?.();
    this.#cancelTimer = this.deps.clock.after(IDLE_MS, () => void this.end());
  };

  /** Never rejects. */
  end(): Promise<void> {
    if (!this.#ending) {
      this.#cancelTimer?.();
      this.#ending = this.#close().catch((error) =>
        this.deps.log.error('A project did not stop cleanly', error),
      );
      this.onEnd(this.#ending);
    }
    return this.#ending;
  }

  async #start(): Promise<Serving> {
    const port = await this.#startServer();
    const site = port === undefined ? staticSite(this.project) : proxyTo(port, this.#process?.socketPath);
    return { gateway: await Gateway.open(this.deps.host, site, this.touch), port };
  }

  async #startServer(): Promise<number | undefined> {
    const { recipe, project, deps } = this;
    if (recipe.kind !== 'dev') return recipe.kind === 'port' ? freePort() : undefined;

    const onCrash = (error: Error): void => {
      deps.log.warn(`${project.agent.slug}: ${error.message}`);
      this.crash = error.message;
      void this.end();
    };
    this.#process = devServer(project, recipe, {
      supervisor: deps.supervisor,
      env: deps.environment(),
      onCrash,
    });
    return Number(new URL(await this.#process.start()).port);
  }

  async #close(): Promise<void> {
    const closeGateway = this.serving.then(
      ({ gateway }) => gateway.close(),
      () => {},
    );
    await Promise.all([this.#process?.stop(), closeGateway]);
  }
}
