import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SECOND_MS, sleep, systemClock } from '../../../base/clock.ts';
import { Fault } from '../../../base/errors.ts';
import type { Checkout } from './checkout.ts';

const FIRST_LOOK_MS = SECOND_MS;
/** What git opens without asking what it is: its rules, and the files of a repository inside the checkout. */
const OPENED_BY_GIT = /(^|\/)\.git(ignore$|attributes$|\/)/;

/**
 * Runs a git that reads a checkout's files, and stops it if it waits on a named pipe there. Looking for one means
 * reading every folder, so that is done only once git is slow.
 */
export async function unlessPiped<Result>(
  checkout: Checkout,
  run: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const root = checkout.absolute();
  const stop = new AbortController();
  const { signal } = stop;

  const watch = async (): Promise<void> => {
    for (let waitMs = FIRST_LOOK_MS; !signal.aborted; waitMs *= 2) {
      await sleep(systemClock, waitMs, signal);
      const pipe = await findPipe(root, '', signal);
      if (!pipe) continue;

      const message = `${checkout.inside(pipe)} is a named pipe, which git would wait on for ever. Remove it.`;
      stop.abort(new Fault('conflict', 'named_pipe', message));
    }
  };

  const watching = watch();
  try {
    return await run(signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    stop.abort();
    await watching;
  }
}

async function findPipe(root: string, folder: string, signal: AbortSignal): Promise<string | undefined> {
  if (signal.aborted || folder === '.git') return undefined;

  // Git cannot wait on anything in a folder that is gone or closed.
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isFIFO() && OPENED_BY_GIT.test(path)) return path;

    const inner = entry.isDirectory() && (await findPipe(root, path, signal));
    if (inner) return inner;
  }
  return undefined;
}
