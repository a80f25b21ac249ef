import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { DAY_MS } from '../../base/clock.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import type { Service, StartScratch } from '../feature.ts';
import type { TestEvent } from './report.ts';
import type { Order } from './run.ts';

const STOPPING = new Fault(
  'unavailable',
  'stopping',
  'The server stopped before the tests had run. Run them again.',
);

/** The runs of tests on this node. None is stored: a run ends when its client hangs up. */
export class Runs implements Service {
  readonly #dir: string;
  readonly #limit = pLimit(1);
  readonly #stopping = new AbortController();
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly core: Core,
    private readonly startScratch: StartScratch,
  ) {
    this.#dir = join(core.config.dataDir, 'tests');
  }

  /** Refuses an order that cannot run. Otherwise returns the function that runs it, which never rejects. */
  async accept(
    user: User,
    order: Order,
  ): Promise<(hangUp: AbortSignal, tell: (event: TestEvent) => void) => Promise<void>> {
    const { core, startScratch } = this;
    const { planRun, carryOut } = await import('./run.ts');
    const run = await planRun(core, order);
    const host = { core, startScratch, payer: { userId: user.id, agentId: run.agent.id } };
    await this.#sweep();

    return (hangUp, tell) => {
      this.#limit.concurrency = core.settings.current.maxParallel;
      const signal = AbortSignal.any([hangUp, this.#stopping.signal]);
      const running: Promise<void> = carryOut(host, run, {
        dir: join(this.#dir, newId()),
        limit: this.#limit,
        signal,
        tell,
      })
        .then((report) => tell({ type: 'report', report }))
        .catch((error) => {
          if (!(error instanceof Fault)) core.log.error('The tests could not be run', error);
          tell({ type: 'error', message: messageOf(error) });
        })
        .finally(() => this.#running.delete(running));
      this.#running.add(running);
      return running;
    };
  }

  async stop(): Promise<void> {
    this.#stopping.abort(STOPPING);
    await Promise.all(this.#running);
  }

  /** Removes what a crash left. A newer folder may be that of another node's run. */
  async #sweep(): Promise<void> {
    for (const name of await readdir(this.#dir).catch(() => [])) {
      const path = join(this.#dir, name);
      try {
        if ((await stat(path)).mtimeMs < Date.now() - DAY_MS) await rm(path, { recursive: true });
      } catch (error) {
        this.core.log.debug(`${path} was not removed: ${messageOf(error)}`);
      }
    }
  }
}
