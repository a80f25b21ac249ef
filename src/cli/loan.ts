import { join, resolve } from 'node:path';
import { sleep, systemClock } from '../base/clock.ts';
import { takeSoleUse } from '../db/sole-use.ts';
import { dataDirOf } from '../server/paths.ts';
import { complain } from './terminal.ts';

const WAIT_STEP_MS = 50;
/** A wait that nobody would notice is not worth a line, which cron would send as mail. */
const SILENT_STEPS = 40;

/**
 * A command does its work under this lock when it borrows another's private server, and the owner stops that
 * server under it. So a server never ends in the middle of a loan, unless its owner is killed.
 */
export async function withLoanLock<Result>(dir: string, work: () => Promise<Result>): Promise<Result> {
  const path = join(dataDirOf(resolve(dir)), 'loan.lock');

  let release = takeSoleUse(path);
  for (let steps = 0; !release; release = takeSoleUse(path)) {
    if (++steps === SILENT_STEPS) complain('Waiting for another command to finish.', 'dim');
    await sleep(systemClock, WAIT_STEP_MS);
  }

  try {
    return await work();
  } finally {
    release();
  }
}
