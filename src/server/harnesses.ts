import { join } from 'node:path';
import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import { Harnesses } from '../harness/harnesses.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Config } from './config.ts';
import { adviceOnSignIn } from './env-advice.ts';

export function createHarnesses(
  config: Config,
  deps: { supervisor: Supervisor; clock: Clock; log: Logger },
): Harnesses {
  const { environment, redactor, projectDir, allowCredits, harness, model } = config;
  const loginsDir = join(config.dataDir, 'logins');

  return new Harnesses(
    { ...deps, environment, redactor, projectDir, loginsDir, allowCredits, sandboxMode: config.sandbox },
    { harness, model, isForced: config.demo },
    (target, failure) => adviceOnSignIn(config.variables, target, failure),
  );
}
