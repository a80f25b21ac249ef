import { constants } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { describeHold } from '../../core/accounts/holds.ts';
import { recordBooks } from '../../core/agents/record.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Case } from './case.ts';
import type { Cast, Role } from './cast.ts';
import { notRun, play } from './play.ts';
import { type RunView, sumOf } from './report.ts';
import { type Host, Stage } from './stage.ts';

/** One version of an agent, ready to be tested. Its books are recorded and its knowledge is indexed once, in a database that each case gets a copy of. */
export class Subject {
  private constructor(
    private readonly host: Host,
    private readonly dir: string,
    private readonly cast: Cast,
    private readonly database: string,
  ) {}

  /** All that it writes is under `dir`. */
  static async prepare(
    host: Host,
    dir: string,
    cast: Cast,
    judge: Role,
    signal: AbortSignal,
  ): Promise<Subject> {
    const stage = await Stage.open(host, join(dir, newId()));
    const { db, agents, settings, config } = stage.core;
    try {
      const entries = [...cast, judge].map((role) => ({
        ...role,
        slug: role.definition.slug,
        source: role.path,
        diagnostics: [],
      }));
      await db.write((tx) => recordBooks(tx, { entries, moves: new Map() }));
      await agents.mirror.fresh();
      // A person asked for the run, so a wake-up in it does not wait for a subscription's allowance.
      await settings.change({
        usdPerTurn: host.core.settings.current.usdPerTurn,
        unattendedWindowPercent: null,
      });
      await unlessAborted(stage.ready(), signal);
    } finally {
      await stage.close();
    }
    return new Subject(host, dir, cast, config.database);
  }

  async run(tested: Case, signal: AbortSignal): Promise<RunView> {
    signal.throwIfAborted();
    const obstacle = await this.#obstacle();
    if (obstacle) return { ...notRun(obstacle), ...sumOf([]), durationMs: 0 };

    const { clock, log } = this.host.core;
    const startedAt = clock.now();
    const dataDir = join(this.dir, newId());
    await mkdir(dataDir, { mode: 0o700 });
    await copyFile(this.database, join(dataDir, basename(this.database)), constants.COPYFILE_FICLONE);

    const stage = await Stage.open(this.host, dataDir, tested.tools);
    const played = await play(stage, this.cast[0].definition.slug, tested, signal).catch((error) =>
      notRun(messageOf(error)),
    );
    const cost = await stage.close();
    await rm(dataDir, { recursive: true, force: true }).catch((error) =>
      log.warn(`${dataDir} could not be removed`, error),
    );

    signal.throwIfAborted();
    return { ...played, ...cost, durationMs: clock.now() - startedAt };
  }

  /** What the real kernel knows, and a scratch one would have to find out by calling the model. */
  async #obstacle(): Promise<string | undefined> {
    const { gate, settings, harnesses, holds } = this.host.core;
    await gate.fresh();
    if (settings.current.isPaused) return 'All agents are paused. Run "retinue resume".';

    const [hold] = harnesses
      .lineupOf(this.cast[0].definition)
      .flatMap((target) => holds.against(target) ?? []);
    return hold && describeHold(hold);
  }
}
