import { Fault } from '../../../base/errors.ts';
import type { Repository } from '../git/repository.ts';
import type { Change } from './change.ts';

/**
 * What a head stood on when it was recorded. The source can move on or be rewritten, and a change must then not carry
 * along commits of the user's that they have dropped or have not pushed.
 */
export interface Footing {
  /** Where it left the base. */
  fork: string;
  /** The source's commits right below its own, on whichever branch. */
  commits: string[];
}

/**
 * The source may have been rewritten since the work began, so a head also stands on all that it has kept of `earlier`
 * footings. `revised` is its change, whose own branches in the source do not count.
 */
export async function footingOf(
  repository: Repository,
  { head, fork }: { head: string; fork: string },
  earlier: Footing[],
  revised: Change | undefined,
): Promise<Footing> {
  const own = [revised?.takenAs, revised?.publication?.branch].map((name) => name && `refs/heads/${name}`);
  const others = [...(await repository.refs())].flatMap(([name, id]) => (own.includes(name) ? [] : `^${id}`));
  const input = `${[head, ...others].join('\n')}\n`;
  const listing = await repository.git(['rev-list', '--boundary', '--stdin'], { input });
  const commits = new Set([...listing.matchAll(/^-(\w+)$/gm)].map(([, id = '']) => id));

  // Above the fork are the commits that the head has and the base lacks.
  const above = new Set((await repository.git(['rev-list', `${fork}..${head}`])).split('\n'));
  for (const commit of earlier.flatMap((it) => it.commits)) if (above.has(commit)) commits.add(commit);

  return { fork: earlier.find((it) => above.has(it.fork))?.fork ?? fork, commits: [...commits] };
}

/** Refuses if the change would bring back commits that the user has dropped. `tip` is the base's. */
export async function requireFooting(repository: Repository, change: Change, tip: string): Promise<void> {
  const { footing } = change.summary;
  if (!footing) return;

  let isSound = await repository.contains(tip, footing.fork);
  for (const commit of footing.commits) isSound &&= await repository.isInSource(commit);
  if (isSound) return;

  const message = `The change builds on commits that are not on ${change.base} any more, and would bring them back. Ask the agent to move its own commits onto the present ${change.base}, or take the change and merge it yourself.`;
  throw new Fault('conflict', 'base_rewritten', message);
}
