import { systemClock } from '../../base/clock.ts';
import type { Logger } from '../../base/logger.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import { Supervisor } from '../../process/supervisor.ts';
import type { Config } from '../../server/config.ts';
import { createHarnesses } from '../../server/harnesses.ts';

/** For a command that has no log file, and whose findings say all that went wrong. */
export const QUIET_LOG: Logger = { debug() {}, info() {}, warn() {}, error() {} };

/** Lends the project's harnesses to a command, with no server and no database. */
export async function withHarnesses<Result>(
  config: Config,
  work: (harnesses: Harnesses) => Promise<Result>,
): Promise<Result> {
  const supervisor = new Supervisor();
  const harnesses = createHarnesses(config, { supervisor, clock: systemClock, log: QUIET_LOG });
  try {
    return await work(harnesses);
  } finally {
    await harnesses.stop();
    await supervisor.stop();
  }
}
