import { Fault } from '../../base/errors.ts';
import type { Config } from '../config.ts';
import type { Teardown } from '../teardown.ts';

/** Starts the scripted model, and returns a configuration that can reach no other. */
export async function setUpDemo(_config: Config, _teardown: Teardown): Promise<Config> {
  throw new Fault('unavailable', 'no_demo', 'This build has no demo.');
}
