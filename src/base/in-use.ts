import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DAY_MS } from './clock.ts';

/** Far longer than a turn or a warm session lasts, on any node. */
const UNUSED_MS = 7 * DAY_MS;

/** For folders that lie side by side, each named for its content: marks these as in use, and removes the long unused. */
export async function keepInUse(dirs: string[]): Promise<void> {
  const now = new Date();
  for (const dir of dirs) await utimes(dir, now, now);

  for (const parent of new Set(dirs.map(dirname))) {
    for (const name of await readdir(parent)) {
      const dir = join(parent, name);
      const usedAt = (await stat(dir).catch(() => undefined))?.mtimeMs ?? now.getTime();
      if (usedAt < now.getTime() - UNUSED_MS) await rm(dir, { recursive: true, force: true });
    }
  }
}
