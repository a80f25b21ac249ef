import { mkdirSync, statSync, utimesSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join, parse } from 'node:path';
import { DAY_MS } from '../../base/clock.ts';
import { keepsOwnData } from '../../harness/capabilities.ts';
import { isForTeammate, type Turn } from '../turns/turn.ts';

// What harnesses and caches keep for a workspace. A folder that can be made again goes once it is out of use.

const WEEK_MS = 7 * DAY_MS;
const WEEKLY = /@\d+$/;

/** Makes the folder, and marks it as in use by the turn. */
export function useStateFolder(dataDir: string, workspace: string, name: string, turn: Turn): string {
  const folder = join(dataDir, 'state', basename(workspace), name);
  mkdirSync(folder, { recursive: true });
  const now = new Date(turn.claimedAt ?? turn.createdAt);
  utimesSync(folder, now, now);
  return folder;
}

/**
 * Unattended work leaves a conversation behind at every turn, which only that harness could delete. So it moves to a
 * new folder each week.
 */
export function stateNameOf(harness: string, turn: Turn): string {
  const { thread, payer, createdAt } = turn;
  const isUnattended = thread !== '' || (payer === 'agent' && isForTeammate(turn));
  return isUnattended && !keepsOwnData(harness) ? `${harness}@${Math.floor(createdAt / WEEK_MS)}` : harness;
}

/** Removes those that were last used before the time given for their kind. */
export async function removeIdleState(
  dataDir: string,
  before: { weekly: number; other: number },
): Promise<void> {
  for (const workspace of await foldersIn(join(dataDir, 'state'))) {
    for (const folder of await foldersIn(workspace)) {
      // A driver may keep a further folder beside its own, under the same name with an ending.
      const { name } = parse(folder);
      const usedAt = statSync(join(workspace, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const isIdle = usedAt < before[WEEKLY.test(name) ? 'weekly' : 'other'];
      if (isIdle && !keepsOwnData(name)) await rm(folder, { recursive: true, force: true });
    }
  }
}

async function foldersIn(path: string): Promise<string[]> {
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(path, name));
}
