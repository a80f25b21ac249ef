import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { StoredAgent } from './agents.ts';

/** By path, a mark that a file keeps when it is moved. */
export type Stamps = Map<string, string>;

export async function stampsOf(projectDir: string, paths: string[]): Promise<Stamps> {
  const stamps: Stamps = new Map();
  const stamp = async (path: string): Promise<void> => {
    // A file that is gone or unreadable has no mark, and is known by its text alone.
    const file = await stat(join(projectDir, path), { bigint: true }).catch(() => undefined);
    if (file?.birthtimeNs) stamps.set(path, `${file.dev} ${file.ino} ${file.birthtimeNs}`);
  };

  await Promise.all(paths.map(stamp));
  return stamps;
}

/**
 * Follows files from one reading to the next. Text cannot tell a book that was moved over its twin from a twin that
 * was renamed, but the file system can. Its marks mean nothing on another machine, so they are not stored.
 */
export class Moves {
  #byStamp = new Map<string, { path: string; agentId: string | null }>();

  /** By its new path, whose each file was that has moved since `remember`: an agent's id, or `null` for nobody's. */
  since(stamps: Stamps): Map<string, string | null> {
    const moves = new Map<string, string | null>();
    for (const [path, stamp] of stamps) {
      const earlier = this.#byStamp.get(stamp);
      if (earlier && earlier.path !== path) moves.set(path, earlier.agentId);
    }
    return moves;
  }

  remember(stamps: Stamps, present: StoredAgent[]): void {
    const ids = new Map(present.map(({ path, id }) => [path, id]));
    this.#byStamp = new Map(
      [...stamps].map(([path, stamp]) => [stamp, { path, agentId: ids.get(path) ?? null }]),
    );
  }
}
