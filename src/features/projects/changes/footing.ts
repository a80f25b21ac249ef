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

/** A revision still stands on all that it has kept of its `earlier` state's footing. */
export async function footingOf(
  repository: Repository,
  { head, fork }: { head: string; fork: string },
  earlier: Change | undefined,
): Promise<Footing> {
  const own = [earlier?.takenAs, earlier?.publication?.branch].map((name) => name && `refs/heads/${name}`);
  const others = [...(await repository.refs())].flatMap(([name, id]) => (own.includes(name) ? [] : `^${id}`));
  const input = `${[head, ...others].join('\n')}\n`;
  const listing = await repository.git(['rev-list', '--boundary', '--stdin'], { input });
  const commits = new Set([...listing.matchAll(/^-(\w+)$/gm)].map(([, id = '']) => id));

  const before = earlier?.summary.footing;
  for (const commit of before?.commits ?? [])
    if (await repository.contains(head, commit)) commits.add(commit);

  const isForkLost =
    before &&
    (await repository.contains(head, before.fork)) &&
    !(await repository.contains(fork, before.fork));
  return { fork: isForkLost ? before.fork : fork, commits: [...commits] };
}

/** Refuses if the base, whose commit is `tip`, has lost commits that the change would bring back. */
export async function requireFooting(repository: Repository, change: Change, tip: string): Promise<void> {
  const { footing } = change.summary;
  if (!footing || (await repository.contains(tip, footing.fork))) return;

  const message = `The change builds on commits that are no longer on ${change.base}, and would bring them back. Ask the agent to move its own commits onto the present ${change.base}, or take the change and merge it yourself.`;
  throw new Fault('conflict', 'base_rewritten', message);
}
