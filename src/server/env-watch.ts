import { isDeepStrictEqual } from 'node:util';
import { SECOND_MS, systemClock } from '../base/clock.ts';
import { Loop } from '../base/loop.ts';
import type { Core } from '../core/core.ts';
import type { Service } from '../features/feature.ts';
import type { Environment } from '../process/environment.ts';
import type { Config } from './config.ts';
import { envWarnings } from './env-advice.ts';

/** Tries refused sign-ins again as soon as the variables may be different: at a start, and when `.env` changes. */
export function envWatch({ holds, harnesses, worker, log }: Core, config: Config): Service {
  let seen: Environment | undefined;
  let seenProblem: string | undefined;
  let warned: string[] = [];

  // A look at the file's stamp works through links, mounts and editors that rename, where a watcher does not.
  // People edit in real time, whatever clock the server goes by.
  const loop = new Loop('Following .env', { log, clock: systemClock }, async () => {
    const current = config.environment();
    const { problem } = config.variables;
    if (current === seen && problem === seenProblem) return SECOND_MS;

    const warnings = envWarnings(config.variables);
    for (const warning of warnings) if (!warned.includes(warning)) log.warn(warning);
    warned = warnings;

    if (!isDeepStrictEqual(current, seen)) {
      if (seen) harnesses.doubtAll();
      // A probe's hold has no end, and is lifted by the probe that passes.
      for (const hold of holds.active()) {
        if (hold.kind === 'not-signed-in' && hold.until !== null) await holds.lift(hold);
      }
      if (seen) worker.checkHarnesses();
    }
    seen = current;
    seenProblem = problem;
    return SECOND_MS;
  });

  return {
    async start() {
      loop.wake();
      await loop.settled();
    },
    stop: () => loop.stop(),
  };
}
